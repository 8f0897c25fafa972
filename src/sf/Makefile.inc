libinternal_la_SOURCES += \
	src/sf/exchange.c src/sf/exchange.h \
	src/sf/forest.c src/sf/forest.h \
	src/sf/on_gpu.h \
	src/sf/on_host.c src/sf/on_host.h \
	src/sf/setup.c src/sf/setup.h \
	src/sf/types.h

if HAVE_CUDA
libinternal_la_SOURCES += \
	src/sf/gpu_tables.c src/sf/gpu_tables.h \
	src/sf/on_gpu.c
else
libinternal_la_SOURCES += src/sf/no_gpu.c
endif
