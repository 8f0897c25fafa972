#include "coll/gpu/stream_pipeline.h"

#include "coll/gpu/stream_fallback.h"
#include "coll/gpu/stream_mapped.h"
#include "coll/gpu/stream_sync.h"
#include "gpu/team_layout.h"
#include "gpu/team_staging.h"

typedef struct {
    const hy_staged_call_t *staged;
    const hy_collective_task_t *task;
    const hy_gpu_node_team_t *node; /* Only pieces on rails use it, and the two below. */

    /* Where a piece is packed for the node's GPUs, or NULL if they can use the array as it is. */
    char *packed_source, *packed_dest;

    char *halves[2]; /* Of the staging memory. The pieces alternate between them. */
} pipeline_t;

/* A piece, and its arrays in the staging memory. */
typedef struct {
    hy_staged_piece_t piece;
    char *source, *dest;
    halyard_fallback_t fallback;
} stage_t;

static stage_t make_stage(const pipeline_t *pipeline, size_t index)
{
    const hy_collective_task_t *task = pipeline->task;
    const hy_staged_piece_t piece = hy_piece_at(task, &pipeline->staged->pieces, index);
    char *half = pipeline->halves[index % 2];
    stage_t stage = {piece, half + piece.source_at, half + piece.dest_at,
                     hy_stream_fallback_for(task, piece.is_on_rail ? HY_ON_RAIL : 0)};

    stage.fallback.task = piece.staged;
    stage.fallback.task.source = stage.source;
    stage.fallback.task.dest = stage.dest;
    if (piece.keeps_floats)
        stage.fallback.element = HALYARD_ELEMENT(float);
    return stage;
}

/* ---- The nodes' part in a piece on rails ---- */

/* The node's GPUs need arrays that they can address, with no gaps between the chunks. */
static char *packing_for(const hy_staged_call_t *staged, bool is_source)
{
    const hy_collective_task_t *task = staged->task;
    const bool is_addressable = is_source ? staged->addressable.source : staged->addressable.dest;
    const size_t chunks = hy_chunks_in(task, is_source);

    if (is_addressable && (chunks == 1 || staged->pieces.count == 1))
        return NULL;
    return hy_team_staging(task->call, task->team.gpu_index,
                           is_addressable ? HY_PACKING_ON_GPU : HY_PACKING_ON_HOST,
                           chunks * hy_piece_at(task, &staged->pieces, 0).bytes);
}

static const char *source_for_node(const pipeline_t *pipeline, const hy_staged_piece_t *piece)
{
    if (!pipeline->packed_source)
        return pipeline->task->collective.source + piece->offset;
    hy_piece_pack(pipeline->staged, piece, pipeline->packed_source);
    return pipeline->packed_source;
}

static char *dest_for_node(const pipeline_t *pipeline, const hy_staged_piece_t *piece)
{
    return pipeline->packed_dest ? pipeline->packed_dest
                                 : pipeline->task->collective.dest + piece->offset;
}

static void finish_dest(const pipeline_t *pipeline, const hy_staged_piece_t *piece)
{
    if (pipeline->packed_dest)
        hy_piece_unpack(pipeline->staged, piece, pipeline->packed_dest);
}

static void run_on_node(const pipeline_t *pipeline, halyard_collective_t collective,
                        bool keeps_floats)
{
    hy_stream_run_mapped(pipeline->staged->stream, &pipeline->node->team,
                         &(hy_collective_task_t){.call = pipeline->task->call,
                                                 .team = pipeline->node->description,
                                                 .collective = collective,
                                                 .reduction = pipeline->task->reduction,
                                                 .element = pipeline->task->element,
                                                 .keeps_floats = keeps_floats});
}

/* An array with a chunk for each member has one for each node on a rail. */
static size_t rail_chunks(const pipeline_t *pipeline, const stage_t *stage, bool is_source)
{
    return hy_chunks_in(pipeline->task, is_source) > 1 ? (size_t)stage->piece.members : 1;
}

static void reduce_on_node(const pipeline_t *pipeline, const stage_t *stage)
{
    const hy_staged_piece_t *piece = &stage->piece;
    const size_t of_a_node = piece->part_bytes * (size_t)pipeline->node->team.size;
    const char *source = source_for_node(pipeline, piece);

    for (size_t i = 0; i < rail_chunks(pipeline, stage, true); i++)
        run_on_node(pipeline,
                    halyard_collective(HALYARD_REDUCE_SCATTER,
                                       stage->source + i * halyard_chunk_bytes(&piece->staged),
                                       source + i * of_a_node,
                                       halyard_contiguous(piece->part_bytes), 0),
                    piece->keeps_floats);
}

static bool has_root_on_node(const pipeline_t *pipeline)
{
    const hy_collective_task_t *task = pipeline->task;
    const int size = pipeline->node->team.size;

    return task->collective.pattern == HALYARD_BROADCAST &&
           task->collective.root / size == task->team.me / size;
}

/* The root's node gets the whole piece at once, and each member then stages its part. */
static void broadcast_on_node(const pipeline_t *pipeline, const stage_t *stage)
{
    const hy_collective_task_t *task = pipeline->task;
    const hy_team_t *node_team = &pipeline->node->team;
    const hy_staged_piece_t *piece = &stage->piece;
    char *dest = dest_for_node(pipeline, piece);
    const char *source =
        task->team.me == task->collective.root ? source_for_node(pipeline, piece) : dest;

    run_on_node(pipeline,
                halyard_collective(HALYARD_BROADCAST, dest, source,
                                   halyard_contiguous(piece->bytes),
                                   task->collective.root % node_team->size),
                false);
    hy_stream_copy_strided(pipeline->staged, stage->source,
                           dest + piece->part_bytes * (size_t)node_team->me,
                           halyard_contiguous(piece->part_bytes));
    finish_dest(pipeline, piece);
}

/* Each member puts what its rail has brought in its place, and the node's GPUs allgather that. */
static void deliver_from_rail(const pipeline_t *pipeline, const stage_t *stage)
{
    const hy_collective_task_t *task = pipeline->task;
    const hy_staged_piece_t *piece = &stage->piece;
    const bool gathers = !halyard_scatters(&task->collective);
    const size_t part = piece->part_bytes, chunks = rail_chunks(pipeline, stage, false);
    const size_t of_a_node = part * (size_t)pipeline->node->team.size;
    char *dest = dest_for_node(pipeline, piece);
    char *own = dest + (gathers ? part * (size_t)pipeline->node->team.me : 0);

    if (piece->keeps_floats)
        hy_kernel_launch(
            task->call, HY_KERNEL_ROUND, hy_grid_for_staging(part), pipeline->staged->stream,
            &(hy_round_task_t){own, stage->dest, part / HALYARD_VECTOR_BYTES, task->element});
    else
        hy_stream_copy_strided(pipeline->staged, own, stage->dest,
                               (halyard_strides_t){chunks, part, of_a_node, part});
    for (size_t i = 0; gathers && i < chunks; i++)
        run_on_node(pipeline,
                    halyard_collective(HALYARD_FCOLLECT, dest + i * of_a_node, own + i * of_a_node,
                                       halyard_contiguous(part), 0),
                    false);
    finish_dest(pipeline, piece);
}

/* ---- The pipeline ---- */

static void stage_piece(const pipeline_t *pipeline, const stage_t *stage)
{
    const halyard_collective_t *whole = &pipeline->task->collective;
    const bool is_on_rail = stage->piece.is_on_rail;

    if (is_on_rail && halyard_combines(whole))
        reduce_on_node(pipeline, stage);
    else if (is_on_rail && has_root_on_node(pipeline))
        broadcast_on_node(pipeline, stage);
    else if (halyard_sends(whole, pipeline->task->team.me))
        hy_piece_pack(pipeline->staged, &stage->piece, stage->source);
}

static void deliver_piece(const pipeline_t *pipeline, const stage_t *stage)
{
    if (!stage->piece.is_on_rail)
        hy_piece_unpack(pipeline->staged, &stage->piece, stage->dest);
    else if (!has_root_on_node(pipeline))
        deliver_from_rail(pipeline, stage);
}

static pipeline_t make_pipeline(const hy_staged_call_t *staged)
{
    const hy_collective_task_t *task = staged->task;
    const hy_pieces_t *pieces = &staged->pieces;
    const size_t half =
        hy_round_up(hy_max(hy_piece_at(task, pieces, 0).staging_bytes,
                           hy_piece_at(task, pieces, pieces->count - 1).staging_bytes),
                    HY_CACHE_PAIR);
    char *memory = hy_team_staging(task->call, task->team.gpu_index, HY_STAGING_OF_PIECES,
                                   hy_min(pieces->count, 2) * half);
    pipeline_t pipeline = {.staged = staged,
                           .task = task,
                           .node = hy_gpu_node_team(task->team.gpu_index),
                           .halves = {memory, memory + half}};

    if (pieces->algorithm == HY_BY_RAILS) {
        pipeline.packed_source = packing_for(staged, true);
        pipeline.packed_dest = packing_for(staged, false);
    }
    return pipeline;
}

void hy_stream_run_pipeline(const hy_staged_call_t *staged)
{
    const char *call = staged->task->call;
    const size_t count = staged->pieces.count;
    const pipeline_t pipeline = make_pipeline(staged);
    CUstream stream = staged->stream;
    stage_t current = make_stage(&pipeline, 0);

    if (staged->pieces.needs_comparison)
        hy_stream_fall_back(stream, staged->task, HY_ONLY_COMPARES);
    stage_piece(&pipeline, &current);
    hy_stream_post_fallback(call, stream, &current.fallback, count == 1);
    for (size_t index = 1; index < count; index++) {
        const stage_t previous = current;

        current = make_stage(&pipeline, index);
        stage_piece(&pipeline, &current);
        hy_stream_await_fallback(call, stream, &previous.fallback);
        hy_stream_post_fallback(call, stream, &current.fallback, false);
        deliver_piece(&pipeline, &previous);
    }
    if (count > 1)
        hy_stream_await_fallback(call, stream, &current.fallback);
    deliver_piece(&pipeline, &current);
}
