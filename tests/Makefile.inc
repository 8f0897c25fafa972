# Each test is a script or a program. Status 77 means that it was skipped.
TEST_EXTENSIONS = .sh
SH_LOG_COMPILER = bash
LOG_COMPILER = bash $(srcdir)/tests/support/run.sh
AM_TESTS_ENVIRONMENT = export source_dir='$(abs_top_srcdir)' build_dir='$(abs_top_builddir)' \
	built_with_cuda='$(if $(NVCC),true,false)' built_with_ucx='$(if $(UCX_LIBRARY),true,false)' \
	test_flags='$(CFLAGS) $(LDFLAGS)' MAKE='$(MAKE)';

unit_tests = tests/unit/allocator tests/unit/combine tests/unit/copy tests/unit/copy_choices \
	tests/unit/crew tests/unit/handles tests/unit/links tests/unit/pipeline \
	tests/unit/placement tests/unit/room tests/unit/sizes tests/unit/stream_form \
	tests/unit/topology
tests_unit_allocator_LDADD = libinternal.la
tests_unit_combine_LDADD = libinternal.la
tests_unit_copy_LDADD = libinternal.la
tests_unit_copy_choices_LDADD = libinternal.la
tests_unit_crew_LDADD = libinternal.la
tests_unit_handles_LDADD = libinternal.la
tests_unit_links_LDADD = libinternal.la
tests_unit_pipeline_LDADD = libinternal.la
tests_unit_placement_LDADD = libinternal.la
tests_unit_room_LDADD = libinternal.la
tests_unit_sizes_LDADD = libinternal.la
tests_unit_stream_form_LDADD = libinternal.la
tests_unit_topology_LDADD = libinternal.la
if HAVE_UCX
unit_tests += tests/unit/decoder
tests_unit_decoder_LDADD = libinternal.la
endif

host_tests = tests/host/atomics tests/host/barriers tests/host/exchanges tests/host/forests \
	tests/host/graph_progress tests/host/graph_uses tests/host/graphs \
	tests/host/heap tests/host/large_collectives tests/host/lifecycle tests/host/locks \
	tests/host/random tests/host/random_graphs \
	tests/host/reductions tests/host/rma tests/host/signals tests/host/statics tests/host/strided \
	tests/host/teams tests/host/threads tests/host/waits

script_tests = \
	tests/host/cg.sh tests/host/ending.sh tests/host/examples.sh tests/host/forest_errors.sh \
	tests/host/graph_errors.sh tests/host/graph_examples.sh tests/host/grouped.sh tests/host/hosts.sh \
	tests/host/limits.sh tests/host/memory.sh tests/host/misuse.sh tests/host/network.sh \
	tests/host/checks.sh tests/host/sanitizers.sh tests/host/settings.sh tests/host/start_up.sh \
	tests/host/strangers.sh tests/host/stuck.sh tests/host/valgrind.sh \
	tests/models/check.sh tests/soak/soak.sh \
	tests/interface/headers.sh tests/interface/layers.sh tests/interface/routines.sh \
	tests/tools/handover.sh tests/tools/handover_hosts.sh \
	tests/tools/install.sh tests/tools/mpirun.sh tests/tools/oshcc.sh tests/tools/oshcc_cuda.sh \
	tests/tools/oshinfo.sh tests/tools/oshrun.sh tests/tools/plot.sh tests/tools/quoting.sh \
	tests/profile/profile.sh \
	tests/gpu/cg.sh tests/gpu/copies.sh tests/gpu/forests.sh tests/gpu/graphs.sh \
	tests/gpu/cpu_calls.sh tests/gpu/examples.sh tests/gpu/interface.sh tests/gpu/linking.sh \
	tests/gpu/misuse.sh tests/gpu/mps.sh tests/gpu/nvshmem.sh tests/gpu/proxy.sh \
	tests/gpu/sanitizer.sh tests/gpu/seeing.sh tests/gpu/stuck.sh

include tests/arm/Makefile.inc
include tests/docs/Makefile.inc
include tests/packaging/Makefile.inc

check_PROGRAMS = $(unit_tests) $(host_tests) tests/host/ending tests/host/memory tests/host/misuse \
	tests/host/forest_errors tests/host/graph_errors tests/host/network \
	tests/host/checks tests/host/strangers tests/host/stuck tests/profile/workload \
	tests/soak/driver tests/soak/job
tests_host_strangers_LDADD = libinternal.la
tests_soak_driver_LDADD =
TESTS = $(unit_tests) $(host_tests) $(script_tests)

gpu_tests = tests/gpu/agent tests/gpu/collectives tests/gpu/copies tests/gpu/forests \
	tests/gpu/graphs tests/gpu/kernels tests/gpu/misuse tests/gpu/nvshmem tests/gpu/proxy \
	tests/gpu/streams tests/gpu/stuck
gpu_libraries = tests/gpu/libfirst.so tests/gpu/libsecond.so
cuda_tests += $(gpu_tests) $(gpu_libraries) tests/gpu/linking tests/gpu/linking_rdc \
	tests/gpu/linking_plugin.so
cuda_sources += $(gpu_tests:=.cu) tests/gpu/linking.cu tests/gpu/linking_other.cu
cuda_headers += tests/support/atomics.h tests/support/check.h tests/support/comparisons.h \
	tests/support/forests.h tests/support/gpu.cuh tests/support/graphs.h tests/support/leaving.h \
	tests/support/nodes.h

$(gpu_tests): %: %-cu.o
tests/gpu/nvshmem-cu.o: private cuda_flags = --nvshmem
tests/gpu/linking_other-cu.o: private cuda_flags = -fPIC
tests/gpu/linking_plugin.so: private cuda_flags = -shared
tests/gpu/linking_plugin.so: tests/gpu/linking_other-cu.o
$(gpu_libraries): private cuda_flags = -shared -fPIC -Wl,-soname,$(@F) \
	-DGREET=greet_from_$(patsubst lib%.so,%,$(@F))
$(gpu_libraries): tests/gpu/linking_other.cu $(public_headers)
tests/gpu/linking: private cuda_flags = '-Wl,-rpath,$$ORIGIN'
tests/gpu/linking: tests/gpu/linking-cu.o tests/gpu/linking_other-cu.o $(gpu_libraries)
tests/gpu/linking_rdc: private cuda_flags = -rdc=true '-Wl,-rpath,$$ORIGIN'
tests/gpu/linking_rdc: tests/gpu/linking.cu tests/gpu/linking_other.cu $(gpu_libraries) \
	$(public_headers)

EXTRA_DIST += $(script_tests) tests/gpu/modules.c tests/host/idle.c tests/interface/from_mpi.c \
	tests/interface/generics.c tests/interface/old.c tests/interface/profiler.c \
	tests/interface/with_mpi.c tests/models tests/profile/files.py tests/profile/listener.c \
	tests/support

.PHONY: soak
soak:
	$(MAKE) check TESTS=tests/soak/soak.sh SOAK_PERCENT=100 TEST_SECONDS=3600
	cat tests/soak/soak.log
