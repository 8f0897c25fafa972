#include "runtime/team_block.h"

#include "gpu/gpu.h"
#include "memory/headroom.h"
#include "memory/heap.h"
#include "memory/host_heap.h"
#include "team/sync.h"
#include "util/settings.h"

#include <unistd.h>

/* Measuring the machine's headroom is slow, so smaller blocks go unchecked. */
#define LEAST_BYTES_CHECKED (32 * HY_MIB)

enum { ROUNDS_FROM_THE_BOTTOM = 4, PROBES = 8 };

typedef struct {
    const char *call;
    hy_team_t *team;
    shmemx_space_t space;
    size_t bytes;
} request_t;

/*
 * Each member proposes its lowest gap from `*least` on, and the next round starts at the highest
 * proposal. Returns whether the search is over; `*least` is then the block, or HY_NO_OFFSET.
 */
static bool search(const request_t *request, size_t *least, size_t rounds)
{
    const char *call = request->call;

    for (; rounds > 0 && *least != HY_NO_OFFSET; rounds--) {
        const size_t offset = hy_heap_try_for_team(call, request->space, request->bytes, *least);

        if (hy_sync_is_same(call, request->team, offset)) {
            *least = offset;
            return true;
        }
        if (offset != HY_NO_OFFSET)
            hy_heap_release_for_team(call, request->space, offset);
        *least = hy_sync_most(call, request->team, offset);
    }
    return *least == HY_NO_OFFSET;
}

/* The highest start among the members' gaps at or after `from`. */
static size_t latest_gap(const request_t *request, size_t from)
{
    return hy_sync_most(request->call, request->team,
                        hy_heap_find_team_gap(request->call, request->space, request->bytes, from));
}

/*
 * Members are in different teams, and so have different gaps. Trying them all would take a round
 * for each, so after the lowest few a block goes above all others, unless that is full. Probes at
 * scattered offsets come first: they find common gaps once those are a fair share of the region,
 * which therefore does not creep upwards while blocks come and go.
 */
static size_t agree_on_offset(const request_t *request)
{
    const size_t region = hy_heaps[request->space].shape.team_bytes;
    size_t lowest = 0;

    if (search(request, &lowest, ROUNDS_FROM_THE_BOTTOM))
        return lowest;

    /* Other nodes' regions may have another size, so the probes use only what is agreed. */
    size_t top = latest_gap(request, region - request->bytes);
    for (uint64_t probe = 0; probe < PROBES && top != HY_NO_OFFSET && top > 0; probe++) {
        size_t offset = latest_gap(request, hy_mix(top, probe) % top);

        if (offset < top && search(request, &offset, 1) && offset != HY_NO_OFFSET)
            return offset;
    }
    if (search(request, &top, SIZE_MAX) && top != HY_NO_OFFSET)
        return top;
    (void)search(request, &lowest, SIZE_MAX);
    return lowest;
}

static bool machine_can_hold(const char *call, hy_team_t *team, size_t bytes)
{
    const int npes = hy_team_on_node(team)->size;
    hy_reason_t why;

    if (bytes < LEAST_BYTES_CHECKED)
        return true;

    const hy_headroom_t headroom = hy_headroom_measure("");
    const size_t spare = hy_min(headroom.on_machine, headroom.in_cgroup);
    hy_fail(&why,
            "no room for %zu bytes on each of %d PEs, with %zu MiB free; ask for less, or, if most "
            "of it stays untouched, set HALYARD_MEMORY_CHECK=off",
            bytes, npes, spare / HY_MIB);
    return hy_sync_agree(
        call, team,
        hy_settings.memory_check == HY_MEMORY_CHECK_OFF || bytes <= spare / (size_t)npes, &why);
}

/* Reserves the addresses, which have no memory behind them yet. */
static size_t reserve(const char *call, hy_team_t *team, shmemx_space_t space, size_t bytes)
{
    hy_reason_t why;

    const size_t offset = agree_on_offset(&(request_t){call, team, space, bytes});
    if (offset == HY_NO_OFFSET) {
        hy_fail(&why,
                "no room for %zu bytes among the %zu that the %s keeps for buffers; ask for less, "
                "or destroy what is no longer used%s",
                bytes, hy_heaps[space].shape.team_bytes, hy_region_name((int)space),
                space == SHMEMX_SPACE_HOST ? ", or raise SHMEM_SYMMETRIC_SIZE" : "");
        (void)hy_sync_agree(call, team, false, &why);
    }
    return offset;
}

static char *block_at(shmemx_space_t space, size_t offset)
{
    return hy_regions[HY_REGION_TEAMS + space].base + offset;
}

static bool back_with_host_memory(const char *call, hy_team_t *team, shmemx_space_t space,
                                  size_t offset, size_t bytes)
{
    if (!machine_can_hold(call, team, bytes))
        return false;
    hy_host_heap_extend(call, space, HY_PART_TEAMS, offset + bytes);
    return space == SHMEMX_SPACE_HOST ||
           hy_gpu_pin_for_team(call, team, block_at(space, offset), bytes);
}

/* Only GPU memory needs a `socket_address`. */
static char *take(const char *call, hy_team_t *team, shmemx_space_t space, size_t bytes,
                  hy_ring_address_t *socket_address)
{
    const size_t most = hy_sync_most(call, team, hy_max(bytes, 1));
    const size_t offset = reserve(call, team, space, most);

    if (offset == HY_NO_OFFSET)
        return NULL;

    char *block = block_at(space, offset);
    const bool is_backed = space == SHMEMX_SPACE_DEVICE
                               ? hy_gpu_back_for_team(call, team, offset, most, socket_address)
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

    char *socket_address = take(call, team, SHMEMX_SPACE_HOST, sizeof(hy_ring_address_t), NULL);
    char *block =
        socket_address ? take(call, team, space, bytes, (hy_ring_address_t *)socket_address) : NULL;
    hy_team_block_release(call, SHMEMX_SPACE_HOST, socket_address);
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
