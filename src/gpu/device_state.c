#include "gpu/device_state.h"

#include "boot/job.h"
#include "cuda/driver_copy.h"
#include "gpu/blocks.h"
#include "gpu/state.h"
#include "kernels/arguments.h"
#include "memory/heap.h"
#include "util/settings.h"

#include <stdlib.h>

enum { GRANULE = 256, DEVICE_STATE_VERSION = 1 };
enum { BOUNCE_BYTES = HY_BOUNCE_POOL_BYTES + HY_MOST_BOUNCE_BUFFERS * sizeof(uint32_t) };

/* The teams' lists of PEs get room for the worst case, up to this. */
#define MOST_LIST_BYTES (64 * HY_MIB)

/*
 * The proxy needs about 2 us to start a copy, and a caller that blocks waits 10 us more for it.
 * Below these sizes a kernel's own copy through the device queue is quicker.
 */
enum { MOST_COPIED_NBI = 2048, MOST_COPIED_BLOCKING = HALYARD_PIECE_BYTES };

_Static_assert((int)HALYARD_HEAPS == (int)HY_SPACE_COUNT, "kernels check blocks in the heaps");

static size_t checked_blocks_bytes(void)
{
    return hy_settings.check ? (HY_MOST_CHECKED_BLOCKS + 1) * sizeof(halyard_block_t) : 0;
}

static size_t teams_bytes(void)
{
    return halyard_team_offset(&hy_gpu.state, HALYARD_GPU_TEAMS);
}

size_t hy_device_state_plan(void)
{
    const size_t list = hy_round_up((size_t)hy_job.npes * sizeof(int32_t), GRANULE);

    hy_gpu.state.psync_bytes = (uint32_t)hy_round_up((size_t)hy_node.size * sizeof(uint64_t), 128);
    return hy_round_up(teams_bytes() + BOUNCE_BYTES + sizeof(halyard_device_state_t) +
                           (size_t)hy_node.size + checked_blocks_bytes() + (size_t)4 * GRANULE +
                           hy_min(HALYARD_GPU_TEAMS * list, MOST_LIST_BYTES),
                       HY_HEAP_PAGE);
}

static uint64_t take_internal(const char *call, size_t bytes)
{
    return (uintptr_t)hy_local_address(hy_heap_take_internal(call, SHMEMX_SPACE_DEVICE, bytes));
}

static halyard_heap_t describe_heap(shmemx_space_t space)
{
    const hy_region_t *region = &hy_regions[space];
    const uintptr_t base = (uintptr_t)region->base;

    return (halyard_heap_t){
        base, (uintptr_t)region->first - region->first_pe * region->stride - base, region->stride};
}

static halyard_region_t describe_region(int index)
{
    const hy_region_t *region = &hy_regions[index];
    const size_t bytes = hy_region_size(region);

    return (halyard_region_t){(uintptr_t)region->base, hy_max(region->capacity, bytes), bytes,
                              region->type, index == HY_REGION_CONSTANT};
}

void hy_device_state_update_region(const char *call, int region)
{
    const halyard_region_t row = describe_region(region);

    hy_cuda_upload(call, (uintptr_t)&hy_gpu.state.device_state->regions[region], &row, sizeof row);
}

static void fill_device_state(const char *call)
{
    halyard_device_state_t *copy = hy_allocate(call, 1, sizeof *copy);
    const uint64_t p2p_levels = take_internal(call, (size_t)hy_node.size);

    hy_cuda_upload(call, p2p_levels, hy_job.p2p_levels, (size_t)hy_node.size);
    if (hy_settings.check)
        hy_gpu.blocks = take_internal(call, checked_blocks_bytes());
    copy->version = DEVICE_STATE_VERSION;
    copy->most_copied_nbi = MOST_COPIED_NBI;
    copy->most_copied_blocking = MOST_COPIED_BLOCKING;
    copy->p2p_levels = (const uint8_t *)p2p_levels;
    copy->blocks = (const halyard_block_t *)hy_gpu.blocks;
    for (int region = 0; region < HY_REGION_COUNT; region++)
        copy->regions[region] = describe_region(region);
    hy_cuda_upload(call, (uintptr_t)hy_gpu.state.device_state, copy, sizeof *copy);
    free(copy);
}

/* The team blocks and bounce buffers come first, so their offsets are the same on all PEs. */
void hy_device_state_start(const char *call)
{
    halyard_state_t *state = &hy_gpu.state;

    state->my_pe = hy_job.pe;
    state->n_pes = hy_job.npes;
    state->node_start = hy_node.start;
    state->node_stride = hy_node.stride;
    state->node_size = hy_node.size;
    state->node_rank = hy_node.rank;
    state->gpu = describe_heap(SHMEMX_SPACE_DEVICE);
    state->pinned = describe_heap(SHMEMX_SPACE_PINNED);
    state->checks_blocks = (uint32_t)hy_settings.check;
    state->teams = take_internal(call, teams_bytes());
    hy_gpu.bounce_pool = take_internal(call, BOUNCE_BYTES);
    state->device_state =
        (halyard_device_state_t *)take_internal(call, sizeof *state->device_state);
    hy_regions_publish_sizes(state->control->region_bytes);
    fill_device_state(call);
}
