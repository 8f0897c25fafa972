#include "coll/team_block.h"

#include "core/sync.h"
#include "gpu.h"
#include "memory/heap.h"
#include "memory/host_heap.h"
#include "memory/room.h"
#include "util/settings.h"

#include <unistd.h>

/* Measuring the machine's room is slow, so smaller blocks go unchecked. */
#define LEAST_BYTES_CHECKED (32 * HY_MIB)

/* Members are in different teams, and so have different gaps. Each round starts at the highest. */
static size_t agree_on_offset(const char *call, hy_team_t *team, shmemx_space_t space, size_t bytes)
{
    size_t least = 0;

    while (least != HY_NO_OFFSET) {
        const size_t offset = hy_heap_try_for_team(call, space, bytes, least);

        if (hy_sync_is_same(call, team, offset))
            return offset;
        if (offset != HY_NO_OFFSET)
            hy_heap_release_for_team(call, space, offset);
        least = hy_sync_most(call, team, offset);
    }
    return HY_NO_OFFSET;
}

static bool machine_can_hold(const char *call, hy_team_t *team, size_t bytes)
{
    const int near = hy_team_near(team)->size;
    hy_reason_t why;

    if (bytes < LEAST_BYTES_CHECKED)
        return true;

    const hy_room_t room = hy_room_measure("");
    const size_t spare = hy_min(room.on_machine, room.in_cgroup);
    hy_fail(&why,
            "no room for %zu bytes on each of %d PEs, with %zu MiB free; ask for less, or, if most "
            "of it stays untouched, set HALYARD_MEMORY_CHECK=off",
            bytes, near, spare / HY_MIB);
    return hy_sync_agree(
        call, team,
        hy_settings.memory_check == HY_MEMORY_CHECK_OFF || bytes <= spare / (size_t)near, &why);
}

/* Only addresses so far. */
static size_t reserve(const char *call, hy_team_t *team, shmemx_space_t space, size_t bytes)
{
    hy_reason_t why;

    const size_t offset = agree_on_offset(call, team, space, bytes);
    if (offset == HY_NO_OFFSET) {
        hy_fail(&why,
                "no room for %zu bytes among the %zu that the %s keeps for buffers; ask for less, "
                "or destroy what is no longer used%s",
                bytes, hy_heaps[space].shape.team_bytes, hy_segment_name((int)space),
                space == SHMEMX_SPACE_HOST ? ", or raise SHMEM_SYMMETRIC_SIZE" : "");
        (void)hy_sync_agree(call, team, false, &why);
    }
    return offset;
}

static char *block_at(shmemx_space_t space, size_t offset)
{
    return hy_segments[HY_SEGMENT_TEAMS + space].base + offset;
}

static bool pin(const char *call, hy_team_t *team, char *block, size_t bytes)
{
    hy_reason_t why;
    const bool is_pinned = hy_gpu_pin(call, block, bytes, &why);

    if (hy_sync_agree(call, team, is_pinned, &why))
        return true;
    if (is_pinned)
        hy_gpu_unpin(call, block);
    return false;
}

static bool back_with_host_memory(const char *call, hy_team_t *team, shmemx_space_t space,
                                  size_t offset, size_t bytes)
{
    if (!machine_can_hold(call, team, bytes))
        return false;
    hy_host_heap_extend(call, space, HY_REGION_TEAMS, offset + bytes);
    return space == SHMEMX_SPACE_HOST || pin(call, team, block_at(space, offset), bytes);
}

/* Only GPU memory needs a `notice`. */
static char *take(const char *call, hy_team_t *team, shmemx_space_t space, size_t bytes,
                  hy_ring_address_t *notice)
{
    const size_t most = hy_sync_most(call, team, hy_max(bytes, 1));
    const size_t offset = reserve(call, team, space, most);

    if (offset == HY_NO_OFFSET)
        return NULL;

    char *block = block_at(space, offset);
    const bool is_backed = space == SHMEMX_SPACE_DEVICE
                               ? hy_gpu_back_for_team(call, team, offset, most, notice)
                               : back_with_host_memory(call, team, space, offset, most);
    if (!is_backed) {
        hy_heap_release_for_team(call, space, offset);
        return NULL;
    }
    hy_heap_expose_for_teams(call, space, offset + most);
    hy_sync(call, team, hy_signature(HY_SYNC_INTERNAL, 0, 0));
    return block;
}

char *hy_team_block_take(const char *call, hy_team_t *team, shmemx_space_t space, size_t bytes)
{
    if (space == SHMEMX_SPACE_HOST)
        return take(call, team, space, bytes, NULL);

    /* CUDA pins whole pages, and none twice. */
    if (space == SHMEMX_SPACE_PINNED)
        return take(call, team, space,
                    hy_round_up(hy_min(hy_max(bytes, 1), SIZE_MAX / 2), hy_page_bytes()), NULL);

    char *notice = take(call, team, SHMEMX_SPACE_HOST, sizeof(hy_ring_address_t), NULL);
    char *block = notice ? take(call, team, space, bytes, (hy_ring_address_t *)notice) : NULL;
    hy_team_block_release(call, SHMEMX_SPACE_HOST, notice);
    return block;
}

void hy_team_block_release(const char *call, shmemx_space_t space, const char *block)
{
    if (!block)
        return;
    if (space == SHMEMX_SPACE_PINNED)
        hy_gpu_unpin(call, (char *)block);
    hy_heap_release_for_team(call, space, (size_t)(block - block_at(space, 0)));
}
