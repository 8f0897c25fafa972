libinternal_la_SOURCES += \
	transports/cuda/burst.h \
	transports/cuda/copy_table.c transports/cuda/copy_table.h \
	transports/cuda/crew.c transports/cuda/crew.h \
	transports/cuda/pipeline.c transports/cuda/pipeline.h \
	transports/serve.c transports/serve.h \
	transports/transport.h \
	transports/shm/atomic.h transports/shm/atomic_variant.h \
	transports/shm/copy.c transports/shm/copy.h transports/shm/copy_variant.h \
	transports/shm/mailbox.c \
	transports/shm/mapped.c \
	transports/shm/shm.h \
	transports/ucx/net.h

if HAVE_UCX
libinternal_la_CPPFLAGS += -DHY_UCX_LIBRARY='"$(UCX_LIBRARY)"'
libinternal_la_SOURCES += \
	transports/ucx/access.c \
	transports/ucx/flight.c \
	transports/ucx/inbox.c \
	transports/ucx/keys.c \
	transports/ucx/library.c transports/ucx/library.h \
	transports/ucx/lifecycle.c \
	transports/ucx/mail.c \
	transports/ucx/network.h \
	transports/ucx/outbox.c \
	transports/ucx/peers.c \
	transports/ucx/progress.c \
	transports/ucx/wire.c transports/ucx/wire.h
else
libinternal_la_SOURCES += transports/ucx/absent.c
endif

if HAVE_CUDA
libinternal_la_SOURCES += \
	transports/cuda/agent.c transports/cuda/agent.h transports/cuda/agent_mailbox.h \
	transports/cuda/batch.c transports/cuda/batch.h \
	transports/cuda/dma.c transports/cuda/dma.h \
	transports/cuda/driver.c transports/cuda/driver.h \
	transports/cuda/engine.c transports/cuda/engine.h \
	transports/cuda/mapping.c transports/cuda/mapping.h \
	transports/cuda/operand.c transports/cuda/operand.h \
	transports/cuda/paths.c transports/cuda/paths.h \
	transports/cuda/plain.c transports/cuda/plain.h \
	transports/cuda/ring_room.c transports/cuda/ring_room.h \
	transports/cuda/shifts.c transports/cuda/shifts.h \
	transports/cuda/staging.c transports/cuda/staging.h
endif
