# Costs that must grow no faster than the number of blocks, teams, forests or graphs.
script_tests += tests/scaling/alignment.sh tests/scaling/chains.sh tests/scaling/checkpoint.sh \
	tests/scaling/deadlock.sh tests/scaling/growth.sh
check_PROGRAMS += tests/scaling/alignment tests/scaling/audit tests/scaling/chains \
	tests/scaling/checkpoint tests/scaling/deadlock tests/scaling/growth \
	tests/scaling/team_rounds
EXTRA_DIST += tests/scaling/growth.h
tests_scaling_audit_LDADD = libinternal.la
tests_scaling_team_rounds_LDADD = libinternal.la
script_tests += tests/scaling/lock_messages.sh
check_PROGRAMS += tests/scaling/lock_messages
