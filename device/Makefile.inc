libinternal_la_SOURCES += \
	device/gpu.h \
	device/kernels/forest_tables.h \
	device/links.c device/links.h \
	device/order_reader.h \
	device/registry.c device/registry.h \
	device/stream.h \
	device/stream_form.c device/stream_form.h

kernel_sources = device/kernels/kernels.cu device/kernels/agent.cuh device/kernels/common.cuh \
	device/kernels/forest.cuh
EXTRA_DIST += $(kernel_sources)

if HAVE_CUDA
# PTX_ONLY=yes takes a quarter of the time, and leaves the rest to the driver. The next make undoes it.
fatbin = device/kernels/$(if $(PTX_ONLY),ptx,kernels).fatbin
oldest_ptx = -arch=compute_$(firstword $(CUDA_ARCHITECTURES)) -code=compute_$(firstword $(CUDA_ARCHITECTURES))
libinternal_la_CPPFLAGS += $(addprefix -isystem ,$(CUDA_INCLUDE_DIR)) -DHY_FATBIN_PATH='"$(fatbin)"'
libinternal_la_SOURCES += \
	device/attach.c \
	device/attachment.h \
	device/blocks.c \
	device/collective_launch.c \
	device/constants.c \
	device/context.c \
	device/cpu_access.c \
	device/gates.c \
	device/heaps.c \
	device/kernel_waits.c \
	device/kernels/arguments.h \
	device/kernels/launch.c device/kernels/launch.h \
	device/loading.c \
	device/marks.c \
	device/modules.c \
	device/monitor.c \
	device/operands.c \
	device/proxy.c \
	device/served_atomics.c \
	device/stand_ins.c \
	device/stream_access.c \
	device/stream_collectives.c \
	device/stream_waits.c \
	device/survey.c \
	device/team_region.c \
	device/teams.c
CLEANFILES += device/kernels/kernels.fatbin device/kernels/ptx.fatbin

$(addprefix device/kernels/,hy-launch.lo): $(fatbin)
$(fatbin): $(kernel_sources) device/kernels/arguments.h device/kernels/forest_tables.h \
	transports/cuda/agent_mailbox.h $(public_headers)
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)$(NVCC) $(if $(PTX_ONLY),$(oldest_ptx),$(CUDA_GENCODE)) $(nvcc_warnings) \
		$(public_includes) -I$(srcdir)/device -I$(srcdir)/transports -fatbin $< -o $@
else
libinternal_la_SOURCES += device/absent.c
endif
