#include "gpu/heaps.h"

#include "boot/job.h"
#include "boot/ring.h"
#include "cuda/copy.h"
#include "cuda/driver_copy.h"
#include "cuda/mapping.h"
#include "gpu/blocks.h"
#include "gpu/constants.h"
#include "gpu/gpu.h"
#include "gpu/state.h"
#include "gpu/team_region.h"
#include "memory/audit.h"
#include "memory/host_heap.h"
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

static void update_device_state(const char *call, uint64_t *field, uint64_t bytes)
{
    hy_cuda_upload(call, (uintptr_t)field, &bytes, sizeof bytes);
}

static bool grow_on_gpu(const char *call, size_t offset, size_t bytes)
{
    if (!back_with_gpu_memory(call, offset, bytes))
        return false;
    hy_gpu.state.gpu_bytes = hy_settings.check ? 0 : offset + bytes;
    update_device_state(call, &hy_gpu.state.device_state->gpu_bytes, offset + bytes);
    hy_constants_fill(call);
    return true;
}

static bool grow_pinned(const char *call, size_t offset, size_t bytes)
{
    growth_t growth = begin_growth(call, offset, bytes);

    /* Each PE first pins its own pages, so that they are allocated on its NUMA node. */
    growth.ok =
        hy_cuda_pin(call, &hy_heap_mappings, growth_on(&growth, SHMEMX_SPACE_PINNED, hy_node.rank),
                    bytes, &growth.why);
    if (hy_sync_agree(call, &hy_world, growth.ok, NULL))
        for (int rank = 0; rank < hy_node.size && growth.ok; rank++)
            growth.ok =
                rank == hy_node.rank ||
                hy_cuda_pin(call, &hy_heap_mappings, growth_on(&growth, SHMEMX_SPACE_PINNED, rank),
                            bytes, &growth.why);
    if (!end_growth(call, &growth))
        return false;
    update_device_state(call, &hy_gpu.state.device_state->pinned_bytes, offset + bytes);
    return true;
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

static uint64_t take_internal(const char *call, size_t bytes)
{
    return (uintptr_t)hy_peer_address(hy_heap_take_internal(call, SHMEMX_SPACE_DEVICE, bytes),
                                      hy_job.pe);
}

static halyard_heap_t describe_heap(shmemx_space_t space)
{
    const hy_region_t *region = &hy_regions[space];

    return (halyard_heap_t){.base = (uintptr_t)region->base,
                            .to_first = (uintptr_t)region->first -
                                        region->first_pe * region->stride - (uintptr_t)region->base,
                            .stride = region->stride};
}

static size_t checked_blocks_bytes(void)
{
    return hy_settings.check ? (HY_MOST_CHECKED_BLOCKS + 1) * sizeof(halyard_block_t) : 0;
}

/* Sizes what describe_to_kernels takes from the internal part, and returns its sum. */
static size_t plan_internal_part(halyard_state_t *state)
{
    state->psync_bytes = (uint32_t)hy_round_up((size_t)hy_node.size * sizeof(uint64_t), GRANULE);
    state->team_bytes = (uint32_t)sizeof(halyard_team_block_t) +
                        HALYARD_PSYNCS * state->psync_bytes +
                        (uint32_t)hy_round_up((size_t)hy_job.npes * sizeof(int32_t), GRANULE);
    return hy_round_up((size_t)HALYARD_GPU_TEAMS * state->team_bytes + GRANULE +
                           hy_round_up((size_t)hy_node.size, GRANULE) + checked_blocks_bytes(),
                       HY_HEAP_PAGE);
}

_Static_assert(HALYARD_HOST_RANGES == 1 + HY_REGION_COUNT - HY_REGION_STATIC,
               "kernels must know the host heap and all static data");

static void describe_host_memory(halyard_range_t *range)
{
    *range++ = (halyard_range_t){(uintptr_t)hy_regions[SHMEMX_SPACE_HOST].base,
                                 hy_heaps[SHMEMX_SPACE_HOST].shape.capacity};
    for (int i = HY_REGION_STATIC; i < HY_REGION_COUNT; i++)
        *range++ = (halyard_range_t){(uintptr_t)hy_regions[i].base, hy_region_size(&hy_regions[i])};
    hy_gpu_note_host_heap();
}

void hy_gpu_note_host_heap(void)
{
    if (hy_gpu.state.control)
        atomic_store_explicit(hy_shared64(&hy_gpu.state.control->host_bytes),
                              hy_region_size(&hy_regions[SHMEMX_SPACE_HOST]), memory_order_release);
}

/*
 * These are the internal part's first blocks, so they have the same offsets on all PEs of the
 * node.
 */
static void describe_to_kernels(const char *call, halyard_state_t *state)
{
    state->my_pe = hy_job.pe;
    state->n_pes = hy_job.npes;
    state->node_start = hy_node.start;
    state->node_stride = hy_node.stride;
    state->node_size = hy_node.size;
    state->node_rank = hy_node.rank;
    state->spans_nodes = hy_job.spans_nodes;
    describe_host_memory(state->host);
    state->gpu = describe_heap(SHMEMX_SPACE_DEVICE);
    state->pinned = describe_heap(SHMEMX_SPACE_PINNED);
    state->teams = take_internal(call, (size_t)HALYARD_GPU_TEAMS * state->team_bytes);
    state->device_state =
        (halyard_device_state_t *)take_internal(call, sizeof *state->device_state);
    state->p2p_levels = (const uint8_t *)take_internal(call, (size_t)hy_node.size);
    hy_cuda_upload(call, (uintptr_t)state->p2p_levels, hy_job.p2p_levels, (size_t)hy_node.size);
    state->checks_blocks = (uint32_t)hy_settings.check;
    if (hy_settings.check)
        hy_gpu.blocks = take_internal(call, checked_blocks_bytes());
}

static bool open_gpu_heap(const char *call)
{
    const hy_heap_shape_t shape = hy_heap_shape(hy_round_down(hy_gpu.plan.capacity, HY_HEAP_PAGE),
                                                plan_internal_part(&hy_gpu.state));
    hy_reason_t why;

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

bool hy_gpu_heaps_open(const char *call)
{
    if (!open_gpu_heap(call))
        return false;
    open_pinned_heap(call);
    describe_to_kernels(call, &hy_gpu.state);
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
