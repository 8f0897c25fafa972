libinternal_la_SOURCES += \
	src/graph/access.c \
	src/graph/backlog.c src/graph/backlog.h \
	src/graph/blocks.c \
	src/graph/build.c \
	src/graph/desk.c src/graph/desk.h \
	src/graph/dot.c \
	src/graph/failure.c src/graph/failure.h \
	src/graph/files.c \
	src/graph/graph.h \
	src/graph/helpers.c src/graph/helpers.h \
	src/graph/kinds.c src/graph/kinds.h \
	src/graph/launch.c \
	src/graph/lifecycle.c \
	src/graph/meeting.c src/graph/meeting.h \
	src/graph/open_files.c \
	src/graph/post.c src/graph/post.h \
	src/graph/quota.c src/graph/quota.h \
	src/graph/run.c src/graph/run.h \
	src/graph/scheduler.c src/graph/scheduler.h \
	src/graph/stalls.c src/graph/stalls.h \
	src/graph/state.h \
	src/graph/transfer.c src/graph/transfer.h \
	src/graph/trees.c
