# What the program and the shell around Halyard may do: descriptors, signals, children, exits.
script_tests += tests/process/inherited_children.sh
script_tests += tests/process/binary_output.sh
