libinternal_la_SOURCES += \
	src/gpu/gpu.h \
	src/gpu/p2p.c src/gpu/p2p.h \
	src/gpu/queue_reader.h \
	src/gpu/registry.c src/gpu/registry.h \
	src/gpu/stream.h \
	src/gpu/wait_value.c src/gpu/wait_value.h

if HAVE_CUDA
libinternal_la_CPPFLAGS += $(addprefix -isystem ,$(CUDA_INCLUDE_DIR)) -DHY_FATBIN_PATH='"$(fatbin)"'
libinternal_la_SOURCES += \
	src/gpu/attach.c \
	src/gpu/blocks.c src/gpu/blocks.h \
	src/gpu/caller.c src/gpu/caller.h \
	src/gpu/collective_launch.c src/gpu/collective_launch.h \
	src/gpu/constants.c src/gpu/constants.h \
	src/gpu/cuda_context.c src/gpu/cuda_context.h \
	src/gpu/contexts.c src/gpu/contexts.h \
	src/gpu/cpu_reduce.c \
	src/gpu/device_state.c src/gpu/device_state.h \
	src/gpu/registered.c src/gpu/registered.h \
	src/gpu/cpu_access.c src/gpu/cpu_access.h \
	src/gpu/fallback.c src/gpu/fallback.h \
	src/gpu/heaps.c src/gpu/heaps.h \
	src/gpu/kernel_faults.c src/gpu/kernel_faults.h \
	src/gpu/kernel_waits.c src/gpu/kernel_waits.h \
	src/gpu/launch.c src/gpu/launch.h \
	src/gpu/loading.c src/gpu/loading.h \
	src/gpu/modules.c src/gpu/modules.h \
	src/gpu/operands.c src/gpu/operands.h \
	src/gpu/p2p_trial.c src/gpu/p2p_trial.h \
	src/gpu/paths.c src/gpu/paths.h \
	src/gpu/proxy.c src/gpu/proxy.h \
	src/gpu/proxy_thread.c src/gpu/proxy_thread.h \
	src/gpu/served_atomics.c src/gpu/served_atomics.h \
	src/gpu/state.c src/gpu/state.h \
	src/gpu/stream_access.c \
	src/gpu/stream_semaphores.c src/gpu/stream_semaphores.h \
	src/gpu/stream_waits.c \
	src/gpu/team_layout.c src/gpu/team_layout.h \
	src/gpu/team_region.c src/gpu/team_region.h \
	src/gpu/team_staging.c src/gpu/team_staging.h \
	src/gpu/teams.c src/gpu/teams.h \
	src/gpu/topology.c src/gpu/topology.h \
	src/gpu/wait_markers.c src/gpu/wait_markers.h

$(addprefix src/gpu/,hy-launch.lo): $(fatbin)
else
libinternal_la_SOURCES += src/gpu/absent.c src/gpu/absent.h
endif
