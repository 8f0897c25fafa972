libinternal_la_SOURCES += \
	transports/cuda/burst.h \
	transports/cuda/copy_table.c transports/cuda/copy_table.h \
	transports/cuda/thread_pool.c transports/cuda/thread_pool.h \
	transports/cuda/pipeline.c transports/cuda/pipeline.h \
	transports/serve.c transports/serve.h \
	transports/staging_backend.h transports/transport.h \
	transports/shm/atomic.h transports/shm/atomic_variant.h \
	transports/shm/copy.c transports/shm/copy.h transports/shm/copy_variant.h \
	transports/shm/mapped.c transports/shm/mapped.h \
	transports/shm/rpc.c transports/shm/rpc.h \
	transports/ucx/choices.c transports/ucx/choices.h transports/ucx/net.h

if HAVE_UCX
libinternal_la_CPPFLAGS += -DHY_UCX_LIBRARY='"$(UCX_LIBRARY)"'
libinternal_la_SOURCES += \
	transports/ucx/access.c \
	transports/ucx/config.c transports/ucx/config.h \
	transports/ucx/context.c transports/ucx/context.h \
	transports/ucx/explain.c transports/ucx/gpudirect.c \
	transports/ucx/keepalive.c transports/ucx/keepalive.h \
	transports/ucx/library.c transports/ucx/library.h \
	transports/ucx/lifecycle.c transports/ucx/lifecycle.h \
	transports/ucx/network.c transports/ucx/network.h \
	transports/ucx/open_puts.c transports/ucx/open_puts.h \
	transports/ucx/outstanding.c transports/ucx/outstanding.h \
	transports/ucx/peers.c transports/ucx/peers.h \
	transports/ucx/progress.c transports/ucx/progress.h \
	transports/ucx/query.c transports/ucx/query.h \
	transports/ucx/ranges.c transports/ucx/ranges.h \
	transports/ucx/rdma.c transports/ucx/rdma.h \
	transports/ucx/receive.c transports/ucx/receive.h \
	transports/ucx/registration.c transports/ucx/registration.h \
	transports/ucx/rkeys.c transports/ucx/rkeys.h \
	transports/ucx/send.c transports/ucx/send.h \
	transports/ucx/sendrecv.c transports/ucx/stall_query.c \
	transports/ucx/tagged.c transports/ucx/tagged.h \
	transports/ucx/tagged_data.c transports/ucx/tagged_data.h \
	transports/ucx/wire.c transports/ucx/wire.h
else
libinternal_la_SOURCES += transports/ucx/absent.c
endif

if HAVE_CUDA
libinternal_la_SOURCES += \
	transports/cuda/service.c transports/cuda/service.h transports/cuda/service_queue.h \
	transports/cuda/async_copy.c transports/cuda/async_copy.h \
	transports/cuda/batch.c transports/cuda/batch.h \
	transports/cuda/dma.c transports/cuda/dma.h \
	transports/cuda/driver.c transports/cuda/driver.h \
	transports/cuda/copy.c transports/cuda/copy.h \
	transports/cuda/mapping.c transports/cuda/mapping.h \
	transports/cuda/operand.c transports/cuda/operand.h \
	transports/cuda/paths.c transports/cuda/paths.h \
	transports/cuda/driver_copy.c transports/cuda/driver_copy.h \
	transports/cuda/ring_memory.c transports/cuda/ring_memory.h \
	transports/cuda/service_instance.c transports/cuda/service_instance.h \
	transports/cuda/server.c transports/cuda/server.h
endif
