libinternal_la_SOURCES += \
	src/graph/access.c src/graph/access.h \
	src/graph/backlog.c src/graph/backlog.h \
	src/graph/blocking_queue.c src/graph/blocking_queue.h \
	src/graph/blocks.c src/graph/blocks.h \
	src/graph/build.c src/graph/build.h \
	src/graph/collectives.c src/graph/collectives.h \
	src/graph/control.c src/graph/control.h \
	src/graph/dispatch.c src/graph/dispatch.h \
	src/graph/dot.c src/graph/dot.h \
	src/graph/failure.c src/graph/failure.h \
	src/graph/files.c src/graph/files.h \
	src/graph/handles.c src/graph/handles.h \
	src/graph/kinds.c src/graph/kinds.h \
	src/graph/launch.c src/graph/launch.h \
	src/graph/lifecycle.c src/graph/lifecycle.h \
	src/graph/negotiation.c src/graph/negotiation.h \
	src/graph/open_files.c src/graph/open_files.h \
	src/graph/quota.c src/graph/quota.h \
	src/graph/run.c src/graph/run.h \
	src/graph/scheduler.c src/graph/scheduler.h \
	src/graph/scheduler_state.c src/graph/scheduler_state.h \
	src/graph/stalls.c src/graph/stalls.h \
	src/graph/state.h \
	src/graph/submission.c src/graph/submission.h \
	src/graph/transfer.c src/graph/transfer.h \
	src/graph/worker_pool.c src/graph/worker_pool.h
