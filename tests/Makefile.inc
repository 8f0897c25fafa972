# Each test is a script or a program. Status 77 means that it was skipped.
TEST_EXTENSIONS = .sh
SH_LOG_COMPILER = bash
LOG_COMPILER = bash $(srcdir)/tests/support/run.sh
AM_TESTS_ENVIRONMENT = export source_dir='$(abs_top_srcdir)' build_dir='$(abs_top_builddir)' \
	built_with_cuda='$(if $(NVCC),true,false)' built_with_ucx='$(if $(UCX_LIBRARY),true,false)' \
	test_flags='$(CFLAGS) $(LDFLAGS)' MAKE='$(MAKE)';

unit_tests = tests/unit/allocator tests/unit/combine tests/unit/copy tests/unit/copy_choices \
	tests/unit/thread_pool tests/unit/handles tests/unit/p2p tests/unit/pipeline \
	tests/unit/placement tests/unit/headroom tests/unit/sizes tests/unit/wait_value \
	tests/unit/topology tests/unit/dynamic tests/unit/nics tests/unit/waiting tests/unit/fibers \
	tests/unit/id_decoder tests/unit/gpu_algorithms tests/unit/gpu_pieces
tests_unit_allocator_LDADD = libinternal.la
tests_unit_combine_LDADD = libinternal.la
tests_unit_copy_LDADD = libinternal.la
tests_unit_copy_choices_LDADD = libinternal.la
tests_unit_thread_pool_LDADD = libinternal.la
tests_unit_fibers_LDADD = libinternal.la
tests_unit_id_decoder_LDADD = libinternal.la
tests_unit_gpu_algorithms_LDADD = libinternal.la
tests_unit_gpu_pieces_LDADD = libinternal.la
tests_unit_handles_LDADD = libinternal.la
tests_unit_dynamic_LDADD = libinternal.la
tests_unit_nics_LDADD = libinternal.la
tests_unit_p2p_LDADD = libinternal.la
tests_unit_pipeline_LDADD = libinternal.la
tests_unit_placement_LDADD = libinternal.la
tests_unit_headroom_LDADD = libinternal.la
tests_unit_sizes_LDADD = libinternal.la
tests_unit_wait_value_LDADD = libinternal.la
tests_unit_topology_LDADD = libinternal.la
tests_unit_waiting_LDADD = libinternal.la
tests_unit_waiting_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=clock_gettime,--wrap=nanosleep,--wrap=sched_yield
if HAVE_UCX
unit_tests += tests/unit/decoder
tests_unit_decoder_LDADD = libinternal.la
endif

host_tests = tests/host/atomics tests/host/barriers tests/host/buffers \
	tests/host/exchanges tests/host/forests \
	tests/host/graph_collectives tests/host/graph_progress tests/host/graph_uses tests/host/graphs \
	tests/host/half_sums tests/host/heap tests/host/large_collectives \
	tests/host/lifecycle tests/host/locks tests/host/nvshmem \
	tests/host/random tests/host/random_graphs \
	tests/host/reductions tests/host/rma tests/host/same_bits \
	tests/host/signals tests/host/statics tests/host/strided \
	tests/host/staging tests/host/tasks \
	tests/host/team_lists tests/host/teams tests/host/threads tests/host/waits

script_tests = \
	tests/host/broadcasts.sh \
	tests/host/cg.sh tests/host/termination.sh tests/host/examples.sh tests/host/forest_errors.sh \
	tests/host/graph_errors.sh tests/host/graph_examples.sh tests/host/grouped.sh tests/host/hosts.sh \
	tests/host/limits.sh tests/host/memory.sh tests/host/misuse.sh tests/host/network.sh \
	tests/host/nvshmem_errors.sh \
	tests/host/checks.sh tests/host/sanitizers.sh tests/host/settings.sh tests/host/start_up.sh \
	tests/host/slow_link.sh tests/host/isolation.sh tests/host/stuck.sh tests/host/valgrind.sh \
	tests/host/unique_id.sh tests/host/unique_id_on_hosts.sh \
	tests/models/check.sh tests/soak/soak.sh \
	tests/interface/headers.sh tests/interface/layers.sh tests/interface/per_thread.sh \
	tests/interface/nvshmem.sh tests/interface/routines.sh \
	tests/tools/delegate.sh tests/tools/delegate_hosts.sh \
	tests/tools/install.sh tests/tools/mpirun.sh tests/tools/oshcc.sh tests/tools/oshcc_cuda.sh \
	tests/tools/oshinfo.sh tests/tools/oshrun.sh tests/tools/oshtest.sh tests/tools/plot.sh tests/tools/quoting.sh \
	tests/profile/profile.sh

check_PROGRAMS = $(unit_tests) $(host_tests) tests/host/termination tests/host/memory \
	tests/host/misuse tests/host/forest_errors tests/host/graph_errors tests/host/network \
	tests/host/checks tests/host/isolation tests/host/stuck tests/profile/workload \
	tests/host/broadcasts tests/host/local_operands tests/host/slow_link tests/host/unique_id \
	tests/soak/driver tests/soak/job
tests_host_isolation_LDADD = libinternal.la
tests_host_local_operands_LDADD = libinternal.la
tests_host_same_bits_LDADD = $(LDADD) -lm
tests_host_staging_LDADD = libinternal.la
tests_host_tasks_LDADD = libinternal.la
tests_soak_driver_LDADD =
if HAVE_UCX
check_PROGRAMS += tests/host/failed_request
tests_host_failed_request_LDADD = libinternal.la
endif

include tests/arm/Makefile.inc
include tests/cluster/Makefile.inc
include tests/docs/Makefile.inc
include tests/gpu/Makefile.inc
include tests/interface/Makefile.inc
include tests/packaging/Makefile.inc
include tests/process/Makefile.inc
include tests/scaling/Makefile.inc

TESTS = $(unit_tests) $(host_tests) $(script_tests)

EXTRA_DIST += $(script_tests) tests/host/idle.c tests/interface/from_mpi.c \
	tests/interface/generics.c tests/interface/old.c tests/interface/profiler.c \
	tests/interface/with_mpi.c tests/models tests/profile/files.py tests/profile/listener.c \
	tests/support tests/tools/faults.c

.PHONY: soak
soak:
	$(MAKE) check TESTS=tests/soak/soak.sh SOAK_PERCENT=100 TEST_SECONDS=3600
	cat tests/soak/soak.log
