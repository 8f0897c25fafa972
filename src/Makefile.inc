# All of the library's code. Unit tests link it, to reach the names that libhalyard hides.
noinst_LTLIBRARIES = libinternal.la
libinternal_la_CPPFLAGS = $(AM_CPPFLAGS) -DHALYARD_LIBRARY
# Aligned, the fast path of a small routine is one fetch of instructions.
libinternal_la_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden -ftree-vectorize -falign-functions=64
libinternal_la_LIBADD = $(PMIX_LIBS) $(HWLOC_LIBS)
libinternal_la_LDFLAGS =
libinternal_la_SHORTNAME = hy
libinternal_la_SOURCES = \
	src/api/active_sets.c \
	src/api/atomics.c \
	src/api/collectives.c \
	src/api/contexts.c \
	src/api/cpu_routines.h \
	src/api/errors.c \
	src/api/forests.c \
	src/api/graphs.c \
	src/api/halves.h \
	src/api/locks.c \
	src/api/memory.c \
	src/api/modules.c \
	src/api/rma.c \
	src/api/setup.c \
	src/api/streams.c \
	src/api/teams.c \
	src/api/twins.h \
	src/api/waits.c \
	src/graph/access.c \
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
	src/graph/post.c src/graph/post.h \
	src/graph/run.c src/graph/run.h \
	src/graph/scheduler.c src/graph/scheduler.h \
	src/graph/stalls.c src/graph/stalls.h \
	src/graph/state.h \
	src/graph/transfer.c src/graph/transfer.h \
	src/graph/trees.c \
	src/sf/exchange.c \
	src/sf/forest.c src/sf/forest.h \
	src/sf/linking.c \
	src/sf/on_host.c \
	src/sf/sf.h \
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
	src/coll/team_block.c src/coll/team_block.h \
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
	src/core/watch_array.c src/core/watch_array.h \
	src/memory/allocator.c src/memory/allocator.h \
	src/memory/audit.c src/memory/audit.h \
	src/memory/heap.c src/memory/heap.h \
	src/memory/host_heap.c src/memory/host_heap.h \
	src/memory/image.c src/memory/image.h \
	src/memory/memfd.c src/memory/memfd.h \
	src/memory/room.c src/memory/room.h \
	src/memory/segment.c src/memory/segment.h \
	src/memory/statics.c src/memory/statics.h \
	src/boot/boot.c src/boot/boot.h \
	src/boot/given.c \
	src/boot/placement.c src/boot/placement.h \
	src/boot/pmix.c \
	src/boot/ring.c src/boot/ring.h \
	src/util/base.h \
	src/util/bulletin.c src/util/bulletin.h \
	src/util/caller.c src/util/caller.h \
	src/util/clock.c src/util/clock.h \
	src/util/dynamic.c src/util/dynamic.h \
	src/util/ending.c src/util/ending.h \
	src/util/error.c src/util/error.h \
	src/util/gpus.c src/util/gpus.h \
	src/util/leaks.c src/util/leaks.h \
	src/util/memos.c src/util/memos.h \
	src/util/parse.c src/util/parse.h \
	src/util/report.c src/util/report.h \
	src/util/settings.c src/util/settings.h \
	src/util/spelling.c src/util/spelling.h \
	src/util/stillness.c src/util/stillness.h \
	src/util/system.c src/util/system.h \
	src/util/thread.c src/util/thread.h \
	src/util/tool_names.h \
	src/util/topology.c src/util/topology.h \
	src/util/wait.c src/util/wait.h \
	src/util/worker.c src/util/worker.h \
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
	transports/ucx/net.h \
	device/gpu.h \
	device/kernels/forest_tables.h \
	device/links.c device/links.h \
	device/order_reader.h \
	device/registry.c device/registry.h \
	device/stream.h \
	device/stream_form.c device/stream_form.h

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

kernel_sources = device/kernels/kernels.cu device/kernels/agent.cuh device/kernels/common.cuh \
	device/kernels/forest.cuh
EXTRA_DIST += $(kernel_sources)

if HAVE_CUDA
fatbin = device/kernels/kernels.fatbin
libinternal_la_CPPFLAGS += $(addprefix -isystem ,$(CUDA_INCLUDE_DIR)) -DHY_FATBIN_PATH='"$(fatbin)"'
libinternal_la_SOURCES += \
	src/sf/gpu_tables.c src/sf/gpu_tables.h \
	src/sf/on_gpu.c \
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
	transports/cuda/staging.c transports/cuda/staging.h \
	device/attach.c \
	device/attachment.h \
	device/blocks.c \
	device/collective_launch.c \
	device/constants.c \
	device/cpu_access.c \
	device/gates.c \
	device/heaps.c \
	device/kernel_waits.c \
	device/kernels/arguments.h \
	device/kernels/launch.c device/kernels/launch.h \
	device/marks.c \
	device/modules.c \
	device/monitor.c \
	device/operands.c \
	device/proxy.c \
	device/served_atomics.c \
	device/stand_ins.c \
	device/stream_access.c \
	device/stream_collectives.c \
	device/stream_waits.c \
	device/survey.c \
	device/team_region.c \
	device/teams.c
CLEANFILES += $(fatbin)

$(addprefix device/kernels/,hy-launch.lo): $(fatbin)
$(fatbin): $(kernel_sources) device/kernels/arguments.h device/kernels/forest_tables.h \
	transports/cuda/agent_mailbox.h $(public_headers)
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)$(NVCC) $(CUDA_GENCODE) $(nvcc_warnings) $(public_includes) -I$(srcdir)/device \
		-I$(srcdir)/transports -fatbin $< -o $@
else
libinternal_la_SOURCES += device/absent.c src/sf/no_gpu.c
endif
