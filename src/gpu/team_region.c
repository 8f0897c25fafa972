#include "gpu/team_region.h"

#include "boot/job.h"
#include "cuda/mapping.h"
#include "cuda/operand.h"
#include "gpu/gpu.h"
#include "memory/heap.h"
#include "rma/pointer.h"
#include "rma/transports.h"
#include "team/sync.h"
#include "util/thread.h"

#include <stdlib.h>
#include <unistd.h>

typedef struct {
    hy_ring_t ring; /* Of the team's members on this node. */
    size_t offset;  /* Of the chunk that is being shared. */
    bool ok;
    hy_reason_t why;
} work_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static hy_mappings_t chunks;
static size_t backed;

static char *chunk_of(int pe, size_t offset)
{
    return hy_peer_address((hy_sym_offset_t){HY_REGION_TEAMS + SHMEMX_SPACE_DEVICE, offset}, pe);
}

/* A failed attempt frees the chunks that it has taken, or it would leave the GPU full. */
static bool back_own(const char *call, size_t end, hy_reason_t *why)
{
    bool ok = true;

    hy_lock(call, &lock);

    const size_t count_before = chunks.count;
    size_t at = backed;
    for (; ok && at < end; at += HY_TEAM_CHUNK)
        ok = hy_cuda_map_new(call, &chunks, chunk_of(hy_job.pe, at), HY_TEAM_CHUNK, why);
    if (ok)
        backed = at;
    else
        hy_cuda_unmap_to(call, &chunks, count_before);
    hy_unlock(call, &lock);
    return ok;
}

/* The caller holds the lock. */
static bool is_missing(int pe, size_t offset)
{
    return pe != hy_job.pe && hy_job.p2p_levels[hy_node_rank(pe)] != HALYARD_P2P_NONE &&
           !hy_cuda_has_mapping_at(&chunks, chunk_of(pe, offset));
}

static bool misses_any(const char *call, const work_t *work, size_t end)
{
    bool misses = false;

    hy_lock(call, &lock);
    for (size_t at = work->offset; at < end && !misses; at += HY_TEAM_CHUNK)
        for (int rank = 0; rank < work->ring.size && !misses; rank++)
            misses = is_missing(work->ring.pes[rank], at);
    hy_unlock(call, &lock);
    return misses;
}

/* A peer that sends no file descriptor has failed, and reports that itself. */
static void map_peer(const char *call, int pe, int fd, void *context)
{
    work_t *work = context;

    hy_lock(call, &lock);
    if (work->ok && fd >= 0 && is_missing(pe, work->offset))
        work->ok = hy_cuda_map_peer(call, &chunks, chunk_of(pe, work->offset), HY_TEAM_CHUNK, fd,
                                    &work->why);
    hy_unlock(call, &lock);
}

/*
 * The members on this node need not form one node run, because the team's numbering may alternate
 * between nodes.
 */
static hy_ring_t find_node_members(const hy_team_t *team, int *pes)
{
    hy_ring_t ring = {.pes = pes};

    for (int rank = 0; rank < hy_node.size; rank++) {
        const int pe = hy_node.start + rank * hy_node.stride;

        if (pe == hy_job.pe)
            ring.rank = ring.size;
        if (hy_team_member_of(team, pe) >= 0)
            pes[ring.size++] = pe;
    }
    return ring;
}

/* The members form a ring of their own, because the host's ring has PEs outside the team. */
static void join_ring(const char *call, hy_team_t *team, hy_ring_t *ring,
                      hy_ring_address_t *ring_address)
{
    const int listener = hy_ring_listen(call, ring_address);
    const int next = ring->pes[ring->rank + 1 < ring->size ? ring->rank + 1 : 0],
              previous = ring->pes[(ring->rank > 0 ? ring->rank : ring->size) - 1];

    hy_sync(call, team, hy_signature(HY_SYNC_INTERNAL, 0, 0));
    hy_ring_join(call, ring, listener, hy_pointer_for_cpu(call, ring_address, next),
                 hy_pointer_for_cpu(call, ring_address, previous));
}

static void share_chunks(const char *call, size_t end, work_t *work)
{
    for (; work->offset < end; work->offset += HY_TEAM_CHUNK) {
        int fd = -1;

        work->ok =
            work->ok && hy_cuda_export(call, chunk_of(hy_job.pe, work->offset), &fd, &work->why);
        hy_ring_share_in(call, &work->ring, fd, map_peer, work);
        if (fd >= 0)
            hy_check_system(call, "close a descriptor", close(fd));
    }
}

bool hy_gpu_back_for_team(const char *call, hy_team_t *team, size_t offset, size_t bytes,
                          hy_ring_address_t *ring_address)
{
    int *pes = hy_allocate(call, (size_t)hy_node.size, sizeof *pes);
    const size_t end = offset + bytes;
    work_t work = {.ring = find_node_members(team, pes),
                   .offset = hy_round_down(offset, HY_TEAM_CHUNK)};

    hy_cuda_enter(call);
    work.ok = back_own(call, end, &work.why);
    if (work.ok)
        hy_transports_register_gpu(call, HY_REGION_TEAMS + SHMEMX_SPACE_DEVICE,
                                   hy_round_up(end, HY_TEAM_CHUNK));
    if (hy_sync_agree(call, team, work.ok, NULL) &&
        hy_sync_most(call, team, misses_any(call, &work, end))) {
        join_ring(call, team, &work.ring, ring_address);
        share_chunks(call, end, &work);
        hy_ring_leave(call, &work.ring);
    }
    hy_cuda_leave(call);
    free(pes);
    return hy_sync_agree(call, team, work.ok, &work.why);
}

static char *pinned_block_of(int rank, const char *own)
{
    const hy_region_t *region = &hy_regions[HY_REGION_TEAMS + SHMEMX_SPACE_PINNED];

    return hy_region_at(region, hy_region_offset(region, own), rank);
}

/* Each PE first pins its own pages, so that they are allocated on its NUMA node. */
bool hy_gpu_pin_for_team(const char *call, hy_team_t *team, char *block, size_t bytes)
{
    hy_reason_t why;

    hy_cuda_enter(call);

    bool ok = hy_cuda_pin_unrecorded(block, bytes, &why);
    if (hy_sync_agree(call, team, ok, NULL))
        for (int rank = 0; rank < hy_node.size && ok; rank++)
            ok = rank == hy_node.rank || hy_team_member_of(team, hy_node_pe(rank)) < 0 ||
                 hy_cuda_pin_unrecorded(pinned_block_of(rank, block), bytes, &why);
    hy_cuda_leave(call);
    if (hy_sync_agree(call, team, ok, &why))
        return true;
    hy_gpu_unpin(call, block);
    return false;
}

/* The team may be gone by now, so the driver tells whose copies were pinned. */
void hy_gpu_unpin(const char *call, char *block)
{
    if (!hy_cuda_context_lives())
        return;
    hy_cuda_enter(call);
    for (int rank = 0; rank < hy_node.size; rank++)
        if (hy_cuda_knows(pinned_block_of(rank, block)))
            hy_cuda_unpin(call, pinned_block_of(rank, block));
    hy_cuda_leave(call);
}

void hy_gpu_team_region_close(const char *call, bool context_lives)
{
    hy_cuda_unmap_all(call, &chunks, context_lives);
    backed = 0;
}
