#include "coll/gpu/stream_pipeline.h"

#include "coll/gpu/pieces.h"
#include "coll/gpu/stream_mapped.h"
#include "coll/gpu/stream_sync.h"
#include "gpu/team_layout.h"
#include "gpu/team_staging.h"

/* So many blocks are enough to fill PCIe. */
enum { MOST_COPYING_BLOCKS = 32 };

typedef struct {
    CUstream stream;
    const hy_collective_task_t *task;
    hy_team_t node_team; /* Its size is 0 if there is only one level. */
} pipeline_t;

/* A piece, and the collective that the CPUs do for it in the staging memory. */
typedef struct {
    hy_reduction_piece_t piece;
    halyard_fallback_t fallback;
} stage_t;

static bool keeps_floats(const pipeline_t *pipeline, hy_reduction_piece_t piece)
{
    return piece.is_on_rail &&
           halyard_accumulates_in_float(pipeline->task->reduction, pipeline->task->element);
}

/* The bytes of a piece whose results this PE's CPU gets. */
static size_t own_bytes(const pipeline_t *pipeline, hy_reduction_piece_t piece)
{
    return piece.is_on_rail ? piece.bytes / (size_t)pipeline->node_team.size : piece.bytes;
}

static halyard_collective_t staged(const pipeline_t *pipeline, hy_reduction_piece_t piece,
                                   char *staging)
{
    const size_t bytes = own_bytes(pipeline, piece) * (keeps_floats(pipeline, piece) ? 2 : 1);
    halyard_collective_t collective = halyard_collective(pipeline->task->collective.pattern, NULL,
                                                         staging, halyard_contiguous(bytes), 0);

    if (staging)
        collective.dest = staging + halyard_source_offset(&collective, pipeline->task->team.me);
    return collective;
}

static size_t staged_bytes(const pipeline_t *pipeline, hy_reduction_piece_t piece)
{
    const halyard_collective_t collective = staged(pipeline, piece, NULL);

    return halyard_source_span(&collective, pipeline->task->team.size);
}

static stage_t make_stage(const pipeline_t *pipeline, hy_reduction_piece_t piece, char *staging)
{
    const hy_collective_task_t *task = pipeline->task;
    const size_t whole = halyard_chunk_bytes(&task->collective);

    return (stage_t){
        piece,
        {.gpu_index = task->team.gpu_index,
         .channel = HALYARD_STREAM_CHANNEL,
         .reduction = task->reduction,
         .element = keeps_floats(pipeline, piece) ? HALYARD_ELEMENT(float) : task->element,
         .task = staged(pipeline, piece, staging),
         .piece = {whole, piece.is_on_rail}}};
}

static void copy(const pipeline_t *pipeline, void *dest, const void *source,
                 halyard_strides_t strides)
{
    const size_t items = strides.count * strides.block / HALYARD_VECTOR_BYTES;

    if (strides.block > 0)
        hy_kernel_launch(
            pipeline->task->call, HY_KERNEL_COPY_STRIDED, hy_grid_for(items, MOST_COPYING_BLOCKS),
            pipeline->stream,
            &(hy_copy_task_t){
                .dest = dest, .source = source, .strides = strides, .is_pinned = true});
}

static void run_on_node(const pipeline_t *pipeline, halyard_collective_t collective,
                        bool leaves_floats)
{
    hy_stream_run_mapped(pipeline->stream, &pipeline->node_team,
                         &(hy_collective_task_t){.call = pipeline->task->call,
                                                 .team = hy_gpu_describe_team(&pipeline->node_team),
                                                 .collective = collective,
                                                 .reduction = pipeline->task->reduction,
                                                 .element = pipeline->task->element,
                                                 .keeps_floats = leaves_floats});
}

static void stage_terms(const pipeline_t *pipeline, const stage_t *stage)
{
    const halyard_collective_t *whole = &pipeline->task->collective;
    const char *source = whole->source + stage->piece.offset;
    char *staging = (char *)stage->fallback.task.source;
    const size_t bytes = own_bytes(pipeline, stage->piece);
    const size_t blocks = halyard_scatters(whole) ? (size_t)pipeline->task->team.size : 1;

    if (stage->piece.is_on_rail)
        run_on_node(pipeline,
                    halyard_collective(HALYARD_REDUCE_SCATTER, staging, source,
                                       halyard_contiguous(bytes), 0),
                    keeps_floats(pipeline, stage->piece));
    else
        copy(pipeline, staging, source,
             (halyard_strides_t){blocks, bytes, bytes, halyard_chunk_bytes(whole)});
}

static void deliver_results(const pipeline_t *pipeline, const stage_t *stage)
{
    const hy_collective_task_t *task = pipeline->task;
    const size_t bytes = own_bytes(pipeline, stage->piece), vectors = bytes / HALYARD_VECTOR_BYTES;
    char *dest = task->collective.dest + stage->piece.offset;
    char *own = dest + (stage->piece.is_on_rail ? bytes * (size_t)pipeline->node_team.me : 0);

    if (keeps_floats(pipeline, stage->piece))
        hy_kernel_launch(
            task->call, HY_KERNEL_ROUND, hy_grid_for(vectors, MOST_COPYING_BLOCKS),
            pipeline->stream,
            &(hy_round_task_t){own, stage->fallback.task.dest, vectors, task->element});
    else
        copy(pipeline, own, stage->fallback.task.dest, halyard_contiguous(bytes));
    if (stage->piece.is_on_rail)
        run_on_node(pipeline,
                    halyard_collective(HALYARD_FCOLLECT, dest, own, halyard_contiguous(bytes), 0),
                    false);
}

/* The pieces alternate between the two halves of the staging memory. None is larger than the first
 * two. */
void hy_stream_reduce_in_pieces(CUstream stream, const hy_team_t *team,
                                const hy_collective_task_t *task)
{
    pipeline_t pipeline = {.stream = stream, .task = task};
    const int node_size =
        hy_gpu_find_node_team(team, &pipeline.node_team) ? pipeline.node_team.size : 0;
    const hy_reduction_piece_t first = hy_next_reduction_piece(task, node_size, NULL);
    hy_reduction_piece_t next = hy_next_reduction_piece(task, node_size, &first);
    const size_t half = hy_round_up(
        hy_max(staged_bytes(&pipeline, first), staged_bytes(&pipeline, next)), HY_CACHE_PAIR);
    char *staging = hy_team_staging(task->call, team->gpu_index, 2 * half);
    stage_t current = make_stage(&pipeline, first, staging);

    stage_terms(&pipeline, &current);
    hy_stream_post_fallback(task->call, stream, &current.fallback, next.bytes == 0);
    for (size_t number = 1; next.bytes > 0; number++) {
        const stage_t previous = current;

        current = make_stage(&pipeline, next, staging + number % 2 * half);
        next = hy_next_reduction_piece(task, node_size, &current.piece);
        stage_terms(&pipeline, &current);
        hy_stream_await_fallback(task->call, stream, &previous.fallback);
        hy_stream_post_fallback(task->call, stream, &current.fallback, false);
        deliver_results(&pipeline, &previous);
        if (next.bytes == 0)
            hy_stream_await_fallback(task->call, stream, &current.fallback);
    }
    deliver_results(&pipeline, &current);
}
