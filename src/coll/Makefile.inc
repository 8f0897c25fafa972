libinternal_la_SOURCES += \
	src/coll/accumulator.c src/coll/accumulator.h \
	src/coll/active_set.c \
	src/coll/allocation.c \
	src/coll/budget.c src/coll/budget.h \
	src/coll/coll.h \
	src/coll/combine.c src/coll/combine.h \
	src/coll/elements.c src/coll/elements.h \
	src/coll/exchange.c \
	src/coll/for_gpu.c \
	src/coll/half.h \
	src/coll/lifecycle.c \
	src/coll/lock.c \
	src/coll/reduce.c \
	src/coll/spanning.h \
	src/coll/spanning_alltoall.c \
	src/coll/spanning_exchange.c \
	src/coll/spanning_reduce.c \
	src/coll/split.c \
	src/coll/team_block.c src/coll/team_block.h
