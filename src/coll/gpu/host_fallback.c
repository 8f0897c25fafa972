#include "coll/gpu/host_fallback.h"

#include "coll/alltoallv.h"
#include "coll/barrier.h"
#include "coll/collectives.h"
#include "coll/gpu/host_rounds.h"
#include "kernels/staging.h"

#include <halyard/device/signature.h>

/* In an all-to-all each strided block is one element, so the steps give the caller's strides. */
void hy_coll_host_fallback(const char *call, hy_team_t *team, const halyard_fallback_t *what)
{
    const halyard_collective_t *task = &what->task;
    const halyard_strides_t *chunk = &task->chunk;
    const size_t bytes = halyard_chunk_bytes(task);

    if (what->piece.flags & HY_ONLY_COMPARES)
        hy_sync(call, team,
                hy_signature_from_gpu(halyard_signature(task, what->reduction, what->element)));
    else if (what->piece.mailbox)
        hy_coll_run_in_rounds(call, team, what);
    else if (task->pattern == HALYARD_BARRIER)
        hy_team_sync(call, team);
    else if (task->pattern == HALYARD_BROADCAST)
        hy_broadcast(call, team, task->dest, task->source, bytes, task->root);
    else if (task->pattern == HALYARD_COLLECT)
        hy_collect(call, team, task->dest, task->source, bytes);
    else if (task->pattern == HALYARD_FCOLLECT)
        hy_fcollect(call, team, task->dest, task->source, bytes);
    else if (task->pattern == HALYARD_ALLTOALL && halyard_has_no_gaps(chunk))
        hy_alltoall(call, team, task->dest, task->source, 1, 1, bytes, 1);
    else if (task->pattern == HALYARD_ALLTOALL)
        hy_alltoall(call, team, task->dest, task->source,
                    (ptrdiff_t)(chunk->dest_step / chunk->block),
                    (ptrdiff_t)(chunk->source_step / chunk->block), chunk->count, chunk->block);
    else if (task->pattern == HALYARD_ALLTOALLV)
        hy_alltoallv(call, team, task->dest, what->counts.dest_nelems, what->counts.received,
                     task->source, what->counts.counts, bytes);
    else
        (task->pattern == HALYARD_REDUCE ? hy_reduce : hy_reduce_scatter)(
            call, team, task->dest, task->source, bytes / halyard_element_size(what->element),
            what->reduction, what->element);
}
