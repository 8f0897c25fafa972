#include "coll/gpu/stream_shared.h"

#include "coll/gpu/stream_fallback.h"
#include "gpu/team_staging.h"

/*
 * The memory has two areas for terms and two for results, between which the pieces alternate. A
 * member may still gather the last results when another stages the next collective's terms. So the
 * areas' places depend on the memory alone, and not on the collective.
 */
enum { AREAS = 4 };

_Static_assert(HY_SHARED_PIECE_BYTES <= HY_MOST_SHARED_STAGING / AREAS, "the largest piece fits");

static size_t block_bytes_of(const hy_collective_task_t *task, size_t piece_bytes)
{
    return halyard_scatters(&task->collective)
               ? piece_bytes
               : halyard_reduce_block_bytes(piece_bytes, task->team.size);
}

static hy_shared_piece_t place_piece(const hy_staged_call_t *staged, hy_shared_staging_t memory,
                                     const hy_staged_piece_t *piece, size_t index)
{
    char *terms = memory.start + index % 2 * (memory.bytes / AREAS);

    return (hy_shared_piece_t){piece->offset, piece->bytes,
                               block_bytes_of(staged->task, piece->bytes), terms,
                               terms + memory.bytes / 2};
}

/* Step `number` stages the piece of that number, and takes the two before it a phase further. */
static void take_step(const hy_staged_call_t *staged, hy_shared_staging_t memory, size_t number)
{
    const hy_collective_task_t *task = staged->task;
    const int me = task->team.me;
    const bool scatters = halyard_scatters(&task->collective);
    hy_staged_piece_t pieces[HY_PHASES] = {{0}};
    hy_shared_step_t step = {.collective = task->collective,
                             .reduction = task->reduction,
                             .element = task->element,
                             .me = me,
                             .members = task->team.size};
    size_t most_bytes = 0;

    for (size_t phase = 0; phase < HY_PHASES && phase <= number; phase++) {
        if (number - phase >= staged->pieces.count)
            continue;
        pieces[phase] = hy_piece_at(task, &staged->pieces, number - phase);
        step.pieces[phase] = place_piece(staged, memory, &pieces[phase], number - phase);
        if (phase != HY_GATHERS_RESULTS || !scatters)
            most_bytes = hy_max(most_bytes, step.pieces[phase].block_bytes);
    }

    const hy_shared_piece_t *first = &step.pieces[HY_STAGES_TERMS];
    const hy_shared_piece_t *last = &step.pieces[HY_GATHERS_RESULTS];
    if (!staged->addressable.source)
        step.collective.source = NULL;
    if (!staged->addressable.dest)
        step.collective.dest = NULL;
    if (!staged->addressable.source && first->bytes > 0)
        hy_piece_pack(staged, &pieces[HY_STAGES_TERMS], hy_shared_terms(&step, first, me, 0));
    if (!staged->addressable.dest && last->bytes > 0)
        hy_piece_unpack(staged, &pieces[HY_GATHERS_RESULTS],
                        hy_shared_results(&step, last, me, scatters ? me : 0));

    hy_grid_t grid = hy_grid_for_staging(most_bytes);
    grid.blocks *= HY_PHASES;
    if (most_bytes > 0)
        hy_kernel_launch(task->call, HY_KERNEL_SHARED_STEP, grid, staged->stream, &step);
}

/* No member reads the memory before the first sync has compared the signatures. */
void hy_stream_reduce_in_shared_memory(const hy_staged_call_t *staged, const hy_team_t *team)
{
    const hy_collective_task_t *task = staged->task;
    const size_t members = (size_t)team->size;
    const size_t block_bytes = block_bytes_of(task, hy_piece_at(task, &staged->pieces, 0).bytes);
    const hy_shared_staging_t memory =
        hy_team_shared_staging(task->call, team, AREAS * members * members * block_bytes);

    take_step(staged, memory, 0);
    for (size_t number = 1; number < staged->pieces.count + HY_PHASES - 1; number++) {
        hy_stream_fall_back(staged->stream, task, HY_ONLY_COMPARES);
        take_step(staged, memory, number);
    }
}
