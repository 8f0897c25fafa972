libinternal_la_SOURCES += \
	src/runtime/active_set.c src/runtime/active_set.h \
	src/runtime/allocation.c src/runtime/allocation.h \
	src/runtime/budget.c src/runtime/budget.h \
	src/runtime/finalize_hook.h \
	src/runtime/half_atomic.c src/runtime/half_atomic.h \
	src/runtime/job.c src/runtime/job.h \
	src/runtime/lifecycle.c src/runtime/lifecycle.h \
	src/runtime/local_buffers.c src/runtime/local_buffers.h \
	src/runtime/mixed_barrier.c src/runtime/mixed_barrier.h \
	src/runtime/paths.c src/runtime/paths.h \
	src/runtime/split.c src/runtime/split.h \
	src/runtime/team_block.c src/runtime/team_block.h \
	src/runtime/team_ids.c src/runtime/team_ids.h \
	src/runtime/team_numbers.c src/runtime/team_numbers.h \
	src/runtime/unique_id.c src/runtime/unique_id.h
