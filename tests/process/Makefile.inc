# What the program and the shell around Halyard may do: descriptors, signals, children, exits.
script_tests += tests/process/inherited_children.sh
script_tests += tests/process/binary_output.sh
script_tests += tests/process/global_exit.sh
check_PROGRAMS += tests/process/global_exit
script_tests += tests/process/global_exit_on_hosts.sh
script_tests += tests/process/programs.sh tests/process/locked_memory.sh
check_PROGRAMS += tests/process/blocked_signals tests/process/closed_descriptors \
	tests/process/environment tests/process/fork_handlers tests/process/locked_memory \
	tests/process/main_thread_exits
script_tests += tests/process/lost_clients.sh
check_PROGRAMS += tests/process/lost_clients
tests_process_lost_clients_LDADD = $(PMIX_LIBS)
script_tests += tests/process/child_programs.sh
check_PROGRAMS += tests/process/child_programs
