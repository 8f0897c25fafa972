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
	src/gpu/attachment.h \
	src/gpu/blocks.c \
	src/gpu/collective_launch.c \
	src/gpu/constants.c \
	src/gpu/context.c \
	src/gpu/cpu_access.c \
	src/gpu/fallback_workers.c \
	src/gpu/heaps.c \
	src/gpu/kernel_waits.c \
	src/gpu/launch.c src/gpu/launch.h \
	src/gpu/loading.c \
	src/gpu/modules.c \
	src/gpu/operands.c \
	src/gpu/proxy.c \
	src/gpu/proxy_thread.c \
	src/gpu/served_atomics.c \
	src/gpu/stream_access.c \
	src/gpu/stream_semaphores.c \
	src/gpu/stream_waits.c \
	src/gpu/team_region.c \
	src/gpu/teams.c \
	src/gpu/topology.c \
	src/gpu/wait_markers.c

$(addprefix src/gpu/,hy-launch.lo): $(fatbin)
else
libinternal_la_SOURCES += src/gpu/absent.c
endif
