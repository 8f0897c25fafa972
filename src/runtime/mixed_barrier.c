/*
 * Each member counts in its sync block the barriers that it has enqueued. A CPU thread first waits
 * until every other member has come to the same barrier on its CPU, or one has a higher count. In
 * the second case it enqueues the barrier too. So only a barrier that is mixed costs a GPU's time.
 */
#include "runtime/mixed_barrier.h"

#include "coll/barrier.h"
#include "coll/gpu/stream_collectives.h"
#include "diag/wait_record.h"
#include "gpu/gpu.h"

/* CU_STREAM_PER_THREAD, for a file that needs none of CUDA's headers. */
#define OWN_STREAM ((hy_stream_t)2)

/* A member that is in its next sync is not in a stream's barrier, and the sync compares calls. */
static bool has_come_on_cpu(const hy_team_t *team, int member, uint64_t barrier)
{
    const uint32_t next = team->sync_count + 1;

    return atomic_load_explicit(&team->blocks[member]->cpu_barrier, memory_order_acquire) ==
               barrier ||
           atomic_load_explicit(&hy_sync_slot(team, member, next)->count, memory_order_acquire) ==
               next;
}

/*
 * A member stores its count before it releases its arrival at any later call. So the count is read
 * after the arrival, and a member that has gone past this barrier on a stream is not missed.
 */
static bool is_on_some_stream(const char *call, const hy_team_t *team)
{
    hy_sync_block_t *own = team->blocks[team->me];
    const uint64_t count = atomic_load_explicit(&own->stream_barriers, memory_order_relaxed);
    const uint64_t barrier = (count + 1) << 32 | team->sync_count;
    hy_wait_t wait = {0};

    atomic_store_explicit(&own->cpu_barrier, barrier, memory_order_release);
    for (int member = 0; member < team->size;) {
        const bool has_come = has_come_on_cpu(team, member, barrier);

        if (atomic_load_explicit(&team->blocks[member]->stream_barriers, memory_order_relaxed) >
            count)
            return true;
        if (has_come)
            member++;
        else if (hy_wait_step(&wait))
            hy_record_collective_wait(&wait, call, &team->wait_group, hy_team_job_pe(team, member));
    }
    return false;
}

static void enqueue(const char *call, hy_team_t *team, hy_stream_t stream)
{
    hy_sync_block_t *own = team->node_team ? NULL : team->blocks[team->me];

    /* A CUDA graph replays its barriers uncounted, so this PE's count then proves nothing. */
    if (own && hy_stream_semaphore_would_capture(call, stream))
        own->has_captured_barrier = true;
    else if (own)
        atomic_fetch_add_explicit(&own->stream_barriers, 1, memory_order_relaxed);
    hy_stream_barrier(call, stream, team->handle);
}

void hy_mixed_barrier_on_stream(const char *call, hy_team_t *team, hy_stream_t stream)
{
    if (team == &hy_world)
        hy_gpu_confirm(call);
    enqueue(call, team, stream);
}

void hy_mixed_barrier(const char *call, hy_team_t *team)
{
    if (team == &hy_world)
        hy_gpu_confirm(call);
    if (team->node_team || team->blocks[team->me]->has_captured_barrier ||
        !is_on_some_stream(call, team)) {
        hy_barrier(call, team);
        return;
    }

    /* The team's earlier collectives on this PE's streams must end before this one starts. */
    hy_gpu_synchronize(call);
    hy_quiet_before_release(call);
    enqueue(call, team, OWN_STREAM);
    hy_gpu_synchronize(call);
}
