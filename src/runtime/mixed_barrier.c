/*
 * Each member counts in its sync block the barriers that it has enqueued. A CPU thread announces
 * its arrival, and waits until every other member has announced the same, or one has a higher
 * count. In the second case it enqueues the barrier too. So only a barrier that is mixed costs a
 * GPU's time.
 */
#include "runtime/mixed_barrier.h"

#include "coll/barrier.h"
#include "coll/gpu/stream_collectives.h"
#include "diag/wait_record.h"
#include "gpu/gpu.h"

/* CU_STREAM_PER_THREAD, for a file that needs none of CUDA's headers. */
#define OWN_STREAM ((hy_stream_t)2)

/* Where a member does a barrier. The standard's sync compares calls, so it may be another call. */
typedef enum { NOWHERE_YET, ON_CPU, ON_STREAM, IN_SYNC } caller_t;

/* Two members share a cache line, as they do for their sync slots. */
static _Atomic uint64_t *arrival_of(const hy_team_t *team, int member)
{
    return team->size == 2 ? &team->blocks[0]->arrivals[member] : team->blocks[member]->arrivals;
}

/*
 * An arrival has the counts of barriers on streams, and on CPUs alone. A member may have passed
 * this barrier and gone on, so what it does later is read first.
 */
static caller_t caller_of(const hy_team_t *team, int member, uint64_t arrival)
{
    const uint32_t next = team->sync_count + 1;
    const bool is_in_sync = atomic_load_explicit(&hy_sync_slot(team, member, next)->count,
                                                 memory_order_acquire) == next;
    const uint32_t on_streams =
        atomic_load_explicit(&team->blocks[member]->stream_barriers, memory_order_acquire);
    const uint64_t its = atomic_load_explicit(arrival_of(team, member), memory_order_acquire);

    if (its == arrival || (uint32_t)its == (uint32_t)(arrival + 1))
        return ON_CPU;
    if ((int32_t)(on_streams - (uint32_t)(arrival >> 32)) > 0)
        return ON_STREAM;
    return is_in_sync ? IN_SYNC : NOWHERE_YET;
}

/* Returns ON_CPU if all members are there, and then the barrier is complete. */
static caller_t arrive(const char *call, hy_team_t *team)
{
    hy_sync_block_t *own = team->blocks[team->me];
    _Atomic uint64_t *word = arrival_of(team, team->me);
    const uint64_t arrival =
        (uint64_t)atomic_load_explicit(&own->stream_barriers, memory_order_relaxed) << 32 |
        (uint32_t)(team->latest_arrival + 1);
    caller_t caller = ON_CPU;
    hy_wait_t wait = {0};

    atomic_store_explicit(word, arrival, memory_order_release);
    hy_record_progress(call);
    for (int member = 0; member < team->size && caller == ON_CPU; member++)
        while (member != team->me && (caller = caller_of(team, member, arrival)) == NOWHERE_YET)
            if (hy_wait_step(&wait))
                hy_record_collective_wait(&wait, call, &team->wait_group,
                                          hy_team_job_pe(team, member));

    /* A member in a sync has announced nothing, so the next arrival will be the same again. */
    if (caller == IN_SYNC)
        atomic_store_explicit(word, team->latest_arrival, memory_order_relaxed);
    if (caller == ON_CPU)
        team->latest_arrival = arrival;
    return caller;
}

static void enqueue(const char *call, hy_team_t *team, hy_stream_t stream)
{
    hy_sync_block_t *own = team->node_team ? NULL : team->blocks[team->me];

    /* A CUDA graph replays its barriers uncounted, so this PE's count then proves nothing. */
    if (own && hy_stream_semaphore_would_capture(call, stream))
        own->has_captured_barrier = true;
    else if (own)
        atomic_fetch_add_explicit(&own->stream_barriers, 1, memory_order_release);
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
    hy_quiet_before_release(call);

    const caller_t caller = team->node_team || team->blocks[team->me]->has_captured_barrier
                                ? IN_SYNC
                                : arrive(call, team);
    if (caller == IN_SYNC)
        hy_team_sync(call, team);
    if (caller != ON_STREAM)
        return;

    /* The team's earlier collectives on this PE's streams must end before this one starts. */
    hy_gpu_synchronize(call);
    hy_quiet_before_release(call);
    enqueue(call, team, OWN_STREAM);
    hy_gpu_synchronize(call);
}
