libinternal_la_SOURCES += \
	src/coll/access.h \
	src/coll/accumulator.c src/coll/accumulator.h \
	src/coll/alltoallv.c src/coll/alltoallv.h \
	src/coll/array.c src/coll/array.h \
	src/coll/barrier.h \
	src/coll/collectives.c src/coll/collectives.h \
	src/coll/combine.c src/coll/combine.h \
	src/coll/elements.c src/coll/elements.h \
	src/coll/fp_mode.h \
	src/coll/gpu/choice.c src/coll/gpu/choice.h \
	src/coll/gpu/host_fallback.c src/coll/gpu/host_fallback.h \
	src/coll/gpu/host_rounds.c src/coll/gpu/host_rounds.h \
	src/coll/gpu/pieces.c src/coll/gpu/pieces.h \
	src/coll/gpu/stream_collectives.h \
	src/coll/half.h \
	src/coll/lock.c src/coll/lock.h \
	src/coll/net/alltoall.c src/coll/net/alltoall.h \
	src/coll/net/bruck.c src/coll/net/bruck.h \
	src/coll/net/exchange.c src/coll/net/exchange.h \
	src/coll/net/messages.h \
	src/coll/net/reduce.c src/coll/net/reduce.h \
	src/coll/net/reduce_scatter.c src/coll/net/reduce_scatter.h \
	src/coll/net/scan.c src/coll/net/scan.h \
	src/coll/net/staging.c src/coll/net/staging.h \
	src/coll/node/exchange.c src/coll/node/exchange.h \
	src/coll/node/reduce.c src/coll/node/reduce.h \
	src/coll/node/rounds.c src/coll/node/rounds.h

if HAVE_CUDA
libinternal_la_SOURCES += src/coll/gpu/stream_collectives.c \
	src/coll/gpu/piece_copies.c src/coll/gpu/piece_copies.h \
	src/coll/gpu/stream_arrays.c src/coll/gpu/stream_arrays.h \
	src/coll/gpu/stream_fallback.c src/coll/gpu/stream_fallback.h \
	src/coll/gpu/stream_mapped.c src/coll/gpu/stream_mapped.h \
	src/coll/gpu/stream_pipeline.c src/coll/gpu/stream_pipeline.h \
	src/coll/gpu/stream_shared.c src/coll/gpu/stream_shared.h \
	src/coll/gpu/stream_sync.c src/coll/gpu/stream_sync.h
else
libinternal_la_SOURCES += src/coll/gpu/absent.c
endif
