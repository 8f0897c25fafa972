# What the program and the shell around Halyard may do: descriptors, signals, children, exits.
script_tests += tests/process/inherited_children.sh
script_tests += tests/process/binary_output.sh
script_tests += tests/process/global_exit.sh
check_PROGRAMS += tests/process/global_exit
script_tests += tests/process/global_exit_on_hosts.sh
