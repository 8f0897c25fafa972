libinternal_la_SOURCES += \
	src/core/access.h \
	src/core/check.c src/core/check.h \
	src/core/context.c src/core/context.h \
	src/core/explain.c src/core/explain.h \
	src/core/handle.c src/core/handle.h \
	src/core/job.c src/core/job.h \
	src/core/leaders.c src/core/leaders.h \
	src/core/parting.h \
	src/core/pointer.c src/core/pointer.h \
	src/core/route.c src/core/route.h \
	src/core/signature.c src/core/signature.h \
	src/core/stall.c src/core/stall.h \
	src/core/strided.c src/core/strided.h \
	src/core/sync.c src/core/sync.h \
	src/core/team.c src/core/team.h \
	src/core/timeout.c src/core/timeout.h \
	src/core/watch.c src/core/watch.h \
	src/core/watch_array.c src/core/watch_array.h
