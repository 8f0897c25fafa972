deviceincludedir = $(pkgincludedir)/device
deviceinclude_HEADERS = \
	device/include/halyard/device/access.cuh \
	device/include/halyard/device/barrier.cuh \
	device/include/halyard/device/bind.h \
	device/include/halyard/device/channel.cuh \
	device/include/halyard/device/check.cuh \
	device/include/halyard/device/collective.h \
	device/include/halyard/device/collectives.cuh \
	device/include/halyard/device/copy.cuh \
	device/include/halyard/device/exported.cuh \
	device/include/halyard/device/group.cuh \
	device/include/halyard/device/grouped.cuh \
	device/include/halyard/device/layout.h \
	device/include/halyard/device/ll.cuh \
	device/include/halyard/device/lock.cuh \
	device/include/halyard/device/memory.cuh \
	device/include/halyard/device/poll.cuh \
	device/include/halyard/device/proxy.cuh \
	device/include/halyard/device/queue.cuh \
	device/include/halyard/device/queue.h \
	device/include/halyard/device/report.cuh \
	device/include/halyard/device/signature.h \
	device/include/halyard/device/standard.cuh \
	device/include/halyard/device/state.cuh \
	device/include/halyard/device/team.cuh \
	device/include/halyard/device/vector.cuh \
	device/include/halyard/device/wait.cuh

# The library's own kernels, which it embeds.
kernel_sources = device/kernels/kernels.cu device/kernels/service.cuh device/kernels/common.cuh \
	device/kernels/forest.cuh device/kernels/arguments.h device/kernels/forest_tables.h \
	device/kernels/epoch.cuh device/kernels/ll_collective.cuh device/kernels/transfers.cuh \
	device/kernels/bounce.cuh device/kernels/collective.cuh device/kernels/staging.cuh \
	device/kernels/staging.h
EXTRA_DIST += $(kernel_sources)

if HAVE_CUDA
# PTX_ONLY=yes takes a quarter of the time, and leaves the rest to the driver.
# The next make undoes it.
fatbin = device/kernels/$(if $(PTX_ONLY),ptx,kernels).fatbin
oldest_ptx = -arch=compute_$(firstword $(CUDA_ARCHITECTURES)) \
	-code=compute_$(firstword $(CUDA_ARCHITECTURES))
CLEANFILES += device/kernels/kernels.fatbin device/kernels/ptx.fatbin

$(fatbin): $(kernel_sources) transports/cuda/service_queue.h $(public_headers)
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)$(NVCC) $(if $(PTX_ONLY),$(oldest_ptx),$(CUDA_GENCODE)) $(nvcc_warnings) \
		$(public_includes) -I$(srcdir)/device -I$(srcdir)/transports -fatbin $< -o $@
endif

# Triton links this into kernels, and compiles it for their GPU. The flag for denormals is renamed,
# because it would override that of the kernel.
EXTRA_DIST += device/bitcode/builtins.cuh
if HAVE_CLANG
bitcodedir = $(pkglibdir)
bitcode_DATA = device/bitcode/device.bc
CLEANFILES += $(bitcode_DATA) $(bitcode_DATA).ll

device/bitcode/device.bc: device/bitcode/builtins.cuh $(public_headers)
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)$(CLANG) -x cuda --cuda-device-only --cuda-gpu-arch=sm_80 -nocudainc -nocudalib \
		--cuda-path=/nonexistent -Xclang -target-feature -Xclang +ptx70 -std=c++17 -O2 $(warnings) \
		-Wno-unused-parameter -Wno-bitwise-instead-of-logical -DHALYARD_DRIVER_MODULE \
		$(public_includes) -include $< -emit-llvm -S \
		$(srcdir)/device/include/halyard/device/exported.cuh -o $@.ll
	@sed -i 's/"nvvm-reflect-ftz"/"unused-ftz"/' $@.ll
	@$(CLANG) --target=nvptx64-nvidia-cuda --cuda-path=/nonexistent -Wno-unused-command-line-argument \
		-emit-llvm -c $@.ll -o $@
endif
