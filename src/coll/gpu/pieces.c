#include "coll/gpu/pieces.h"

#include "util/base.h"

/* Below this the CPUs' work within a node costs less than the further steps of its GPUs. */
#define LEAST_BYTES_FOR_GPUS (64 * HY_KIB)

/* Several pieces let the GPU and the CPUs overlap, but each costs a round of messages. */
#define LEAST_PIECE_BYTES (256 * HY_KIB)
enum { FEWEST_PIECES = 4 };

/* Whether a member's source or dest has a chunk for each member. */
static bool has_all_chunks(const halyard_collective_t *collective)
{
    return halyard_scatters(collective) || halyard_gathers(collective);
}

static hy_staged_algorithm_t algorithm_for(const hy_collective_task_t *task, int node_size,
                                           bool shares_memory)
{
    const halyard_collective_t *collective = &task->collective;
    const bool combines = halyard_combines(collective);
    const int chunks = !has_all_chunks(collective) ? 1
                       : shares_memory             ? task->team.size
                                                   : node_size;

    if (halyard_bytes(halyard_chunk_bytes(collective), (size_t)chunks) < LEAST_BYTES_FOR_GPUS)
        return HY_BY_CPUS;
    if (shares_memory)
        return combines && task->team.size <= HY_MOST_GPU_MEMBERS ? HY_BY_GPUS : HY_BY_CPUS;

    /* In an all-to-all or a scan, the members of a node need different data from the others. */
    if (collective->pattern == HALYARD_ALLTOALL || (combines && task->reduction > HALYARD_SUM))
        return HY_BY_CPUS;
    return node_size > 0 ? HY_BY_RAILS : HY_BY_CPUS;
}

static size_t parts_of(const hy_collective_task_t *task, const hy_pieces_t *pieces)
{
    return pieces->algorithm == HY_BY_RAILS && !has_all_chunks(&task->collective)
               ? (size_t)pieces->node_size
               : 1;
}

static hy_staged_piece_t make_piece(const hy_collective_task_t *task, const hy_pieces_t *pieces,
                                    size_t offset, size_t bytes, bool is_on_rail)
{
    const halyard_collective_t *whole = &task->collective;
    const int stride = is_on_rail ? pieces->node_size : 1, me = task->team.me / stride;
    hy_staged_piece_t piece = {.offset = offset,
                               .bytes = bytes,
                               .is_on_rail = is_on_rail,
                               .keeps_floats =
                                   is_on_rail && halyard_combines(whole) &&
                                   halyard_accumulates_in_float(task->reduction, task->element),
                               .part_bytes = is_on_rail ? bytes / parts_of(task, pieces) : bytes,
                               .members = task->team.size / stride};

    piece.staged = halyard_collective(whole->pattern, NULL, NULL,
                                      halyard_contiguous(piece.part_bytes << piece.keeps_floats),
                                      whole->root / stride);

    /* Only an all-to-all cannot be done in place. */
    const size_t source_bytes = halyard_source_span(&piece.staged, piece.members);
    const bool is_in_place = whole->pattern != HALYARD_ALLTOALL;
    piece.source_at = is_in_place ? halyard_dest_offset(&piece.staged, me) : 0;
    piece.dest_at = is_in_place ? halyard_source_offset(&piece.staged, me) : source_bytes;
    piece.staging_bytes = hy_max(piece.source_at + source_bytes,
                                 piece.dest_at + halyard_dest_span(&piece.staged, piece.members));
    return piece;
}

/* Returns the size of a part, in whole `units`, of which the memory has room for `most` bytes. */
static size_t part_for(size_t all_bytes, size_t least, size_t most, size_t unit)
{
    const size_t wanted = hy_max(all_bytes / FEWEST_PIECES + unit, least);

    return hy_max(hy_round_down(hy_min(wanted, most), unit), unit);
}

static size_t staged_piece_bytes(const hy_collective_task_t *task, const hy_pieces_t *pieces)
{
    const bool has_rails = pieces->algorithm == HY_BY_RAILS;
    const size_t parts = parts_of(task, pieces);

    /* Each byte of a part takes so many of the staging memory. */
    const size_t growth = hy_max(make_piece(task, pieces, 0, parts, has_rails).staging_bytes, 1);
    const size_t packed = has_rails && has_all_chunks(&task->collective)
                              ? HY_PACKED_PIECE_BYTES / (size_t)task->team.size
                              : SIZE_MAX;

    return parts * part_for(pieces->divided_bytes / parts, LEAST_PIECE_BYTES,
                            hy_min(HY_STAGED_PIECE_BYTES / growth, packed), HY_CACHE_PAIR);
}

/* Every member stages a block for each member. */
static size_t shared_piece_bytes(const hy_collective_task_t *task, size_t chunk)
{
    const size_t members = (size_t)task->team.size;
    const size_t parts = halyard_scatters(&task->collective) ? 1 : members;
    const size_t most = hy_min(HY_STAGED_PIECE_BYTES, HY_SHARED_PIECE_BYTES / members) / members;

    return parts * part_for(chunk / parts, 4 * LEAST_PIECE_BYTES / members, most,
                            halyard_reduce_block_bytes(0, 1));
}

hy_pieces_t hy_pieces_plan(const hy_collective_task_t *task, int node_size, bool shares_memory)
{
    const halyard_strides_t *strides = &task->collective.chunk;
    const size_t chunk = halyard_chunk_bytes(&task->collective);
    hy_pieces_t pieces = {.algorithm = algorithm_for(task, node_size, shares_memory),
                          .node_size = node_size,
                          .divided_bytes = chunk};

    /* Parts, and halves that stay floats, are whole vectors. */
    if (pieces.algorithm == HY_BY_RAILS && task->collective.pattern != HALYARD_FCOLLECT)
        pieces.divided_bytes -= chunk % (parts_of(task, &pieces) * HALYARD_VECTOR_BYTES);
    pieces.piece_bytes = pieces.algorithm == HY_BY_GPUS ? shared_piece_bytes(task, chunk)
                                                        : staged_piece_bytes(task, &pieces);
    pieces.count = hy_max(
        hy_divide_up(pieces.divided_bytes, pieces.piece_bytes) + (pieces.divided_bytes < chunk), 1);
    pieces.needs_comparison = pieces.algorithm != HY_BY_CPUS || pieces.count > 1 ||
                              strides->source_step != strides->block;
    return pieces;
}

hy_staged_piece_t hy_piece_at(const hy_collective_task_t *task, const hy_pieces_t *pieces,
                              size_t index)
{
    const size_t offset = index * pieces->piece_bytes, end = pieces->divided_bytes;

    if (offset >= end)
        return make_piece(task, pieces, end, halyard_chunk_bytes(&task->collective) - end, false);
    return make_piece(task, pieces, offset, hy_min(end - offset, pieces->piece_bytes),
                      pieces->algorithm == HY_BY_RAILS);
}
