# What the program and the shell around Halyard may do: descriptors, signals, children, exits.
