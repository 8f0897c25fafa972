script_tests += \
	tests/gpu/cg.sh tests/gpu/copies.sh tests/gpu/forests.sh tests/gpu/graphs.sh \
	tests/gpu/cpu_calls.sh tests/gpu/examples.sh tests/gpu/interface.sh tests/gpu/linking.sh \
	tests/gpu/misuse.sh tests/gpu/mps.sh tests/gpu/nvshmem.sh tests/gpu/oshtest.sh tests/gpu/proxy.sh \
	tests/gpu/runtime.sh tests/gpu/sanitizer.sh tests/gpu/diagnostics.sh tests/gpu/stuck.sh \
	tests/gpu/nonblocking.sh tests/gpu/operands.sh tests/gpu/register.sh tests/gpu/teams.sh \
	tests/gpu/mismatches.sh tests/gpu/stream_collectives.sh

gpu_tests = tests/gpu/service_kernel tests/gpu/collectives tests/gpu/copies tests/gpu/forests \
	tests/gpu/graphs tests/gpu/kernels tests/gpu/misuse tests/gpu/nvshmem tests/gpu/per_thread \
	tests/gpu/proxy tests/gpu/runtime tests/gpu/streams tests/gpu/stuck \
	tests/gpu/nonblocking tests/gpu/operands tests/gpu/register tests/gpu/teams \
	tests/gpu/mismatches tests/gpu/stream_collectives
gpu_libraries = tests/gpu/libfirst.so tests/gpu/libsecond.so
cuda_tests += $(gpu_tests) $(gpu_libraries) tests/gpu/linking tests/gpu/linking_rdc \
	tests/gpu/linking_plugin.so
cuda_sources += $(gpu_tests:=.cu) tests/gpu/linking.cu tests/gpu/linking_other.cu \
	tests/gpu/stuck_other.cu
cuda_headers += tests/support/atomics.h tests/support/check.h tests/support/comparisons.h \
	tests/support/forests.h tests/support/gpu.cuh tests/support/graphs.h tests/support/leaving.h \
	tests/support/nodes.h tests/support/data.cuh tests/support/resources.h \
	tests/support/steps.cuh tests/support/symmetric.cuh tests/support/terms.h

$(gpu_tests): %: %-cu.o
tests/gpu/stuck: tests/gpu/stuck_other-cu.o
tests/gpu/collectives-cu.o: private cuda_flags = -ftz=true
tests/gpu/nvshmem-cu.o: private cuda_flags = --nvshmem
tests/gpu/per_thread-cu.o: private cuda_flags = --nvshmem --default-stream per-thread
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

EXTRA_DIST += tests/gpu/modules.c tests/gpu/nvshmem_lto.c
