#include "gpu/heaps.h"

#include "boot/job.h"
#include "boot/ring.h"
#include "cuda/copy.h"
#include "cuda/driver_copy.h"
#include "cuda/mapping.h"
#include "gpu/constants.h"
#include "gpu/device_state.h"
#include "gpu/gpu.h"
#include "gpu/state.h"
#include "gpu/team_region.h"
#include "memory/audit.h"
#include "memory/host_heap.h"
#include "rma/transports.h"
#include "team/heap_limit.h"
#include "team/sync.h"
#include "util/settings.h"

#include <unistd.h>

/* cudaMalloc's alignment, on which libraries rely. */
enum { GRANULE = 256 };

_Static_assert(HY_HEAP_PAGE == (size_t)1 << HALYARD_PAGE_SHIFT,
               "kernels check words by their page");

/* One growth of a heap on every PE. */
typedef struct {
    size_t offset, bytes;
    size_t mappings_before;
    bool ok;
    hy_reason_t why;
} growth_t;

static CUdeviceptr reservation;
static size_t reserved_bytes;

static growth_t begin_growth(const char *call, size_t offset, size_t bytes)
{
    hy_cuda_enter(call);
    return (growth_t){
        .offset = offset, .bytes = bytes, .mappings_before = hy_heap_mappings.count, .ok = true};
}

static bool end_growth(const char *call, const growth_t *growth)
{
    const bool grown = hy_sync_agree(call, &hy_world, growth->ok, &growth->why);

    if (!grown)
        hy_cuda_unmap_to(call, &hy_heap_mappings, growth->mappings_before);
    hy_cuda_leave(call);
    return grown;
}

static char *growth_on(const growth_t *growth, shmemx_space_t space, int rank)
{
    return hy_region_at(&hy_regions[space], growth->offset, rank);
}

/* A peer that sends no file descriptor has failed, and reports that itself. */
static void map_peer(const char *call, int pe, int fd, void *context)
{
    growth_t *growth = context;
    const int rank = hy_node_rank(pe);

    if (rank >= 0 && pe != hy_job.pe && hy_job.p2p_levels[rank] != HALYARD_P2P_NONE && fd >= 0 &&
        growth->ok)
        growth->ok =
            hy_cuda_map_peer(call, &hy_heap_mappings, growth_on(growth, SHMEMX_SPACE_DEVICE, rank),
                             growth->bytes, fd, &growth->why);
}

static bool back_with_gpu_memory(const char *call, size_t offset, size_t bytes)
{
    growth_t growth = begin_growth(call, offset, bytes);
    char *own = growth_on(&growth, SHMEMX_SPACE_DEVICE, hy_node.rank);
    int fd = -1;

    growth.ok = hy_cuda_map_new(call, &hy_heap_mappings, own, bytes, &growth.why) &&
                hy_cuda_export(call, own, &fd, &growth.why);
    hy_ring_share(call, fd, map_peer, &growth);
    if (fd >= 0)
        hy_check_system(call, "close a descriptor", close(fd));
    return end_growth(call, &growth);
}

static bool grow_on_gpu(const char *call, size_t offset, size_t bytes)
{
    if (!back_with_gpu_memory(call, offset, bytes))
        return false;
    hy_transports_register_gpu(call, SHMEMX_SPACE_DEVICE, offset + bytes);
    hy_gpu.state.gpu_bytes = hy_settings.check ? 0 : offset + bytes;
    hy_constants_fill(call);
    return true;
}

static bool pin(const char *call, size_t offset, size_t bytes, bool pins_peers)
{
    growth_t growth = begin_growth(call, offset, bytes);

    /* Each PE first pins its own pages, so that they are allocated on its NUMA node. */
    growth.ok =
        hy_cuda_pin(call, &hy_heap_mappings, growth_on(&growth, SHMEMX_SPACE_PINNED, hy_node.rank),
                    bytes, &growth.why);
    if (hy_sync_agree(call, &hy_world, growth.ok, NULL) && pins_peers)
        for (int rank = 0; rank < hy_node.size && growth.ok; rank++)
            growth.ok =
                rank == hy_node.rank ||
                hy_cuda_pin(call, &hy_heap_mappings, growth_on(&growth, SHMEMX_SPACE_PINNED, rank),
                            bytes, &growth.why);
    return end_growth(call, &growth);
}

static bool grow_pinned(const char *call, size_t offset, size_t bytes)
{
    return pin(call, offset, bytes, true);
}

static const hy_backing_t gpu_backing = {
    .grow = grow_on_gpu,
    .zero = hy_cuda_zero,
    .granule = GRANULE,
    .least_growth = 32 * HY_MIB,
    .when_full = "free blocks, or ask for less",
};

/* CUDA refuses a copy that spans two registrations. */
static const hy_backing_t pinned_backing = {
    .grow = grow_pinned,
    .zero = hy_host_zero,
    .granule = GRANULE,
    .least_growth = 8 * HY_MIB,
    .pieces_stay_apart = true,
    .when_full = "free blocks, or ask for less",
};

static bool open_gpu_heap(const char *call)
{
    hy_heap_shape_t shape =
        hy_heap_shape(hy_round_down(hy_gpu.plan.capacity, HY_HEAP_PAGE), hy_device_state_plan());
    hy_reason_t why;

    /* Registered buffers get as many addresses again, after those that the heap can grow into. */
    shape.stride += hy_round_up(shape.capacity, shape.alignment);
    reserved_bytes = hy_heap_span(shape);
    if (!hy_sync_agree(
            call, &hy_world,
            hy_cuda_try(&why, "reserve addresses for the GPU heap (see ulimit -v)",
                        hy_cuda.cuMemAddressReserve(&reservation, reserved_bytes, 0, 0, 0)),
            &why))
        return false;
    hy_heap_open(call, SHMEMX_SPACE_DEVICE, &gpu_backing, shape, (char *)(uintptr_t)reservation);

    const size_t internal = hy_heap_internal_start(SHMEMX_SPACE_DEVICE);
    if (!back_with_gpu_memory(call, internal, shape.internal_bytes))
        return false;
    hy_cuda_zero(call, hy_regions[SHMEMX_SPACE_DEVICE].base + internal, shape.internal_bytes);
    return true;
}

/* Pinned pages are all resident, so a PE can have only its share of the machine's. */
static void open_pinned_heap(const char *call)
{
    const size_t memory = (size_t)sysconf(_SC_PHYS_PAGES) * hy_page_bytes();

    hy_host_heap_open(call, SHMEMX_SPACE_PINNED, &pinned_backing,
                      hy_round_down(memory / (size_t)hy_host.size, HY_HEAP_PAGE));
    hy_heap_limit_to_smallest(call, SHMEMX_SPACE_PINNED);
}

/*
 * The data that the proxy sends lies where the node's other PEs map it. If they serve requests from
 * it, they pin it too, and so copy it straight to their GPUs. Pinning takes a millisecond for every
 * 2 MiB, so a job that seldom stages anything leaves its buffers pageable until then.
 */
static bool share_with_node(const char *call)
{
    const bool is_served = hy_gpu.lowest_p2p_level < HALYARD_P2P_ATOMIC;
    const size_t queue_bytes = hy_round_up(sizeof *hy_gpu.state.queue, hy_page_bytes());
    const hy_sym_offset_t queue =
        hy_heap_take_internal(call, SHMEMX_SPACE_PINNED, queue_bytes + sizeof *hy_gpu.buffers);

    hy_gpu.state.queue = (halyard_queue_t *)hy_local_address(queue);
    hy_gpu.buffers = (hy_gpu_buffers_t *)(hy_local_address(queue) + queue_bytes);
    hy_gpu.are_buffers_pinned = is_served || hy_job.spans_nodes;
    return pin(call, queue.offset,
               queue_bytes + (hy_gpu.are_buffers_pinned ? sizeof *hy_gpu.buffers : 0), is_served);
}

bool hy_gpu_heaps_open(const char *call)
{
    if (!open_gpu_heap(call))
        return false;
    open_pinned_heap(call);
    if (!share_with_node(call))
        return false;
    hy_device_state_start(call);
    return true;
}

bool hy_gpu_heaps_are_used(void)
{
    return hy_heaps[SHMEMX_SPACE_DEVICE].symmetric.size > 0 ||
           hy_heaps[SHMEMX_SPACE_PINNED].symmetric.size > 0;
}

bool hy_gpu_has_blocks(void)
{
    return hy_heaps[SHMEMX_SPACE_DEVICE].live_blocks > 0 ||
           hy_heaps[SHMEMX_SPACE_PINNED].live_blocks > 0;
}

void hy_gpu_heaps_close(const char *call, bool context_lives)
{
    for (shmemx_space_t space = SHMEMX_SPACE_PINNED; space <= SHMEMX_SPACE_DEVICE; space++)
        while (hy_audit_drop(call, space, true) != HY_NO_OFFSET)
            continue;
    hy_regions_publish_sizes(NULL);
    hy_gpu_team_region_close(call, context_lives);
    hy_cuda_unmap_all(call, &hy_heap_mappings, context_lives);
    if (reservation)
        hy_cuda_check_unless_gone(call, "release the GPU heap's addresses",
                                  hy_cuda.cuMemAddressFree(reservation, reserved_bytes));
    reservation = 0;
    hy_heap_close(SHMEMX_SPACE_DEVICE);
    if (hy_heaps[SHMEMX_SPACE_PINNED].backing)
        hy_host_heap_close(call, SHMEMX_SPACE_PINNED);
}
