libinternal_la_SOURCES += \
	src/api/active_sets.c \
	src/api/atomics.c \
	src/api/collectives.c \
	src/api/contexts.c \
	src/api/cpu_routines.h \
	src/api/errors.c \
	src/api/forests.c \
	src/api/graphs.c \
	src/api/halves.h \
	src/api/interop.c \
	src/api/locks.c \
	src/api/memory.c \
	src/api/modules.c \
	src/api/rma.c \
	src/api/setup.c \
	src/api/streams.c \
	src/api/teams.c \
	src/api/profiling.h \
	src/api/waits.c

include src/api/nvshmem/Makefile.inc
