#include "coll/gpu/pieces.h"

#include "util/base.h"

/* Below this the CPUs' work within a node costs less than two collectives of its GPUs. */
#define LEAST_BYTES_ON_RAILS (64 * HY_KIB)

/* Several pieces let the GPU and the network overlap, but each costs a round of messages. */
#define LEAST_PIECE_BYTES (256 * HY_KIB)
enum { FEWEST_PIECES = 4 };

hy_reduction_piece_t hy_next_reduction_piece(const hy_collective_task_t *task, int node_size,
                                             const hy_reduction_piece_t *previous)
{
    const size_t chunk = halyard_chunk_bytes(&task->collective);
    const bool has_rails = node_size > 0 && task->collective.pattern == HALYARD_REDUCE &&
                           task->reduction <= HALYARD_SUM && chunk >= LEAST_BYTES_ON_RAILS;

    /* Each member of a node stages an equal part, and halves as floats. */
    const size_t parts = has_rails ? (size_t)node_size : 1;
    const bool widens = has_rails && halyard_accumulates_in_float(task->reduction, task->element);
    const size_t growth =
        halyard_scatters(&task->collective) ? (size_t)task->team.size : (size_t)1 + widens;
    const size_t wanted = hy_max(chunk / parts / FEWEST_PIECES + HY_CACHE_PAIR, LEAST_PIECE_BYTES);
    const size_t part =
        hy_round_down(hy_min(wanted, HY_STAGED_PIECE_BYTES / growth), HALYARD_VECTOR_BYTES);

    const size_t rest = has_rails ? chunk % (parts * HALYARD_VECTOR_BYTES) : 0;

    /* What the rails cannot divide lies at the end, so that their pieces stay aligned. */
    if (has_rails && !previous)
        return (hy_reduction_piece_t){chunk - rest, rest, false};

    const size_t offset =
        previous && previous->is_on_rail == has_rails ? previous->offset + previous->bytes : 0;
    return (hy_reduction_piece_t){offset, hy_min(chunk - rest - offset, part * parts), has_rails};
}
