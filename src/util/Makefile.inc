libinternal_la_SOURCES += \
	src/util/base.h \
	src/util/caller.c src/util/caller.h \
	src/util/clock.c src/util/clock.h \
	src/util/descriptors.c src/util/descriptors.h \
	src/util/dynamic.c src/util/dynamic.h \
	src/util/environment.c src/util/environment.h \
	src/util/error.c src/util/error.h \
	src/util/fiber.c src/util/fiber.h \
	src/util/flush.c src/util/flush.h \
	src/util/gpus.c src/util/gpus.h \
	src/util/handle.c src/util/handle.h \
	src/util/leaks.c src/util/leaks.h \
	src/util/parse.c src/util/parse.h \
	src/util/pe_list.c src/util/pe_list.h \
	src/util/settings.c src/util/settings.h \
	src/util/spelling.c src/util/spelling.h \
	src/util/system.c src/util/system.h \
	src/util/text.c src/util/text.h \
	src/util/thread.c src/util/thread.h \
	src/util/tool_names.h \
	src/util/topology.c src/util/topology.h \
	src/util/worker.c src/util/worker.h
