# The unit tests of the rings run here too. cross.sh runs them for Arm.
unit_tests += tests/unit/rpc tests/unit/device_queue tests/unit/socket_ring
tests_unit_rpc_LDADD = libinternal.la
tests_unit_device_queue_LDADD = libinternal.la
tests_unit_socket_ring_LDADD = libinternal.la

script_tests += tests/arm/cross.sh
EXTRA_DIST += tests/arm/instructions.c
