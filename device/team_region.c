/*
 * The memory behind the GPU's team region. A PE backs its own from the start, chunk by chunk, and
 * maps those chunks of its peers in which they have a block together. All stay until it detaches.
 */
#include "attachment.h"

#include "boot/ring.h"
#include "core/job.h"
#include "core/sync.h"
#include "cuda/mapping.h"
#include "memory/heap.h"
#include "util/thread.h"

#include <stdlib.h>
#include <unistd.h>

_Static_assert(sizeof(hy_ring_address_t) <= HY_SYNC_LEAST_BYTES, "an address must fit any card");

typedef struct {
    size_t offset; /* Of the chunk in hand. */
    bool ok;
    hy_reason_t why;
} work_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static hy_mappings_t chunks;
static size_t backed;

static char *chunk_of(int pe, size_t offset)
{
    return hy_place_at((hy_place_t){HY_SEGMENT_TEAMS + SHMEMX_SPACE_DEVICE, offset}, pe);
}

/* What a failed attempt has taken goes back, or it would leave the GPU full. */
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
    return pe != hy_job.pe && hy_job.gpu_links[hy_node_rank(pe)] != HALYARD_LINK_NONE &&
           !hy_cuda_has_mapping_at(&chunks, chunk_of(pe, offset));
}

static bool misses_any(const char *call, const hy_team_t *near, size_t begin, size_t end)
{
    bool misses = false;

    hy_lock(call, &lock);
    for (size_t at = begin; at < end && !misses; at += HY_TEAM_CHUNK)
        for (int member = 0; member < near->size && !misses; member++)
            misses = is_missing(hy_team_job_pe(near, member), at);
    hy_unlock(call, &lock);
    return misses;
}

/* A PE that shares no descriptor has failed, and will say so itself. */
static void map_peer(const char *call, int pe, int fd, void *context)
{
    work_t *work = context;

    hy_lock(call, &lock);
    if (work->ok && fd >= 0 && is_missing(pe, work->offset))
        work->ok = hy_cuda_map_peer(call, &chunks, chunk_of(pe, work->offset), HY_TEAM_CHUNK, fd,
                                    &work->why);
    hy_unlock(call, &lock);
}

/* The host's own ring would need PEs that are not in the team. */
static void share_chunks(const char *call, hy_team_t *near, size_t end, work_t *work)
{
    int *pes = hy_allocate(call, (size_t)near->size, sizeof *pes);
    hy_ring_t ring = {.pes = pes, .size = near->size, .rank = near->me};
    hy_ring_address_t mine;
    const int listener = hy_ring_listen(call, &mine);

    for (int member = 0; member < near->size; member++)
        pes[member] = hy_team_job_pe(near, member);
    hy_sync_carry(call, near, hy_signature(HY_SYNC_INTERNAL, 0, 0), &mine, sizeof mine);
    hy_ring_join(call, &ring, listener, hy_sync_inbox(near, (near->me + 1) % near->size),
                 hy_sync_inbox(near, (near->me + near->size - 1) % near->size));
    for (; work->offset < end; work->offset += HY_TEAM_CHUNK) {
        int fd = -1;

        work->ok =
            work->ok && hy_cuda_export(call, chunk_of(hy_job.pe, work->offset), &fd, &work->why);
        hy_ring_share_in(call, &ring, fd, map_peer, work);
        if (fd >= 0)
            hy_check_system(call, "close a descriptor", close(fd));
    }
    hy_ring_leave(call, &ring);
    free(pes);
}

bool hy_gpu_back_for_team(const char *call, hy_team_t *team, size_t offset, size_t bytes)
{
    hy_team_t *near = hy_team_near(team);
    const size_t end = offset + bytes;
    work_t work = {.offset = hy_round_down(offset, HY_TEAM_CHUNK)};

    hy_cuda_enter(call);
    work.ok = back_own(call, end, &work.why);
    if (hy_sync_agree(call, team, work.ok, NULL) &&
        hy_sync_most(call, near, misses_any(call, near, work.offset, end)))
        share_chunks(call, near, end, &work);
    hy_cuda_leave(call);
    return hy_sync_agree(call, team, work.ok, &work.why);
}

void hy_gpu_team_region_close(const char *call, bool context_lives)
{
    hy_cuda_unmap_all(call, &chunks, context_lives);
    backed = 0;
}
