/* How a staged collective is divided, with no GPU. */
#include "../support/check.h"
#include "coll/gpu/pieces.h"

enum { KIB = 1 << 10, MIB = 1 << 20, MEMBERS = 24, BFLOAT = 2 | HALYARD_BFLOAT };

static hy_collective_task_t task_for(halyard_pattern_t pattern, halyard_reduction_t reduction,
                                     halyard_element_t element, size_t chunk, int me)
{
    return (hy_collective_task_t){
        .team = {.me = me, .size = MEMBERS},
        .collective = halyard_collective(pattern, NULL, NULL, halyard_contiguous(chunk),
                                         pattern == HALYARD_BROADCAST ? 17 : 0),
        .reduction = reduction,
        .element = element};
}

static void test_algorithms(void)
{
    static const struct {
        halyard_pattern_t pattern;
        halyard_reduction_t reduction;
        size_t chunk;
        hy_staged_algorithm_t across_nodes, within_node;
    } rows[] = {{HALYARD_REDUCE, HALYARD_SUM, KIB, HY_BY_CPUS, HY_BY_CPUS},
                {HALYARD_REDUCE, HALYARD_MAX, MIB, HY_BY_RAILS, HY_BY_GPUS},
                {HALYARD_REDUCE, HALYARD_SUM_EXSCAN, MIB, HY_BY_CPUS, HY_BY_GPUS},
                {HALYARD_REDUCE_SCATTER, HALYARD_SUM, KIB, HY_BY_CPUS, HY_BY_CPUS},
                {HALYARD_REDUCE_SCATTER, HALYARD_SUM, (size_t)8 * KIB, HY_BY_RAILS, HY_BY_GPUS},
                {HALYARD_FCOLLECT, 0, (size_t)8 * KIB, HY_BY_RAILS, HY_BY_CPUS},
                {HALYARD_BROADCAST, 0, (size_t)8 * KIB, HY_BY_CPUS, HY_BY_CPUS},
                {HALYARD_BROADCAST, 0, MIB, HY_BY_RAILS, HY_BY_CPUS},
                {HALYARD_ALLTOALL, 0, MIB, HY_BY_CPUS, HY_BY_CPUS}};

    for (size_t i = 0; i < COUNT(rows); i++) {
        const hy_collective_task_t task =
            task_for(rows[i].pattern, rows[i].reduction, 4, rows[i].chunk, 0);

        CHECK(hy_pieces_plan(&task, 8, false).algorithm == rows[i].across_nodes);
        CHECK(hy_pieces_plan(&task, 0, true).algorithm == rows[i].within_node);
        CHECK(hy_pieces_plan(&task, 0, false).algorithm == HY_BY_CPUS);
    }
}

/* Packing hides the source's stride, which the members must agree on. The dest's may differ. */
static void test_strides(void)
{
    hy_collective_task_t task = task_for(HALYARD_ALLTOALL, 0, 0, 0, 0);

    task.collective.chunk = (halyard_strides_t){10, 8, 24, 8};
    CHECK(!hy_pieces_plan(&task, 0, false).needs_comparison);
    task.collective.chunk.source_step = 16;
    CHECK(hy_pieces_plan(&task, 0, false).needs_comparison);
}

static void check_piece(const hy_collective_task_t *task, const hy_pieces_t *pieces,
                        const hy_staged_piece_t *piece)
{
    const halyard_collective_t *whole = &task->collective;
    const bool has_all = halyard_scatters(whole) || whole->pattern == HALYARD_FCOLLECT;
    const int stride = piece->is_on_rail ? pieces->node_size : 1;
    const size_t source_bytes = halyard_source_span(&piece->staged, piece->members);

    CHECK(piece->offset % HALYARD_VECTOR_BYTES == 0);
    CHECK(piece->bytes % halyard_element_size(task->element) == 0);
    if (pieces->algorithm == HY_BY_GPUS) {
        const size_t block =
            has_all ? piece->bytes : halyard_reduce_block_bytes(piece->bytes, MEMBERS);

        CHECK(block * MEMBERS * MEMBERS <= HY_SHARED_PIECE_BYTES);
        return;
    }
    CHECK(piece->members * stride == MEMBERS && piece->staged.root == whole->root / stride);
    CHECK(piece->part_bytes * (has_all ? 1 : (size_t)stride) == piece->bytes);
    CHECK(piece->keeps_floats == (piece->is_on_rail && task->element == BFLOAT));
    CHECK(!piece->keeps_floats || piece->part_bytes % HALYARD_VECTOR_BYTES == 0);
    CHECK(piece->staging_bytes <= HY_STAGED_PIECE_BYTES);
    CHECK(!piece->is_on_rail || !has_all || piece->bytes * MEMBERS <= HY_PACKED_PIECE_BYTES);
    CHECK(piece->source_at + source_bytes <= piece->staging_bytes);
    CHECK(piece->dest_at + halyard_dest_span(&piece->staged, piece->members) <=
          piece->staging_bytes);
    CHECK(whole->pattern != HALYARD_ALLTOALL || piece->dest_at >= source_bytes);
}

/* The pieces cover the chunk, are the same on another member, and fit their memory. */
static void check_pieces(halyard_pattern_t pattern, halyard_element_t element, size_t count,
                         int node_size)
{
    const size_t chunk = count * halyard_element_size(element);
    const hy_collective_task_t task = task_for(pattern, HALYARD_SUM, element, chunk, MEMBERS - 1);
    const hy_collective_task_t other = task_for(pattern, HALYARD_SUM, element, chunk, 0);
    const bool shares_memory = node_size == MEMBERS;
    const hy_pieces_t pieces = hy_pieces_plan(&task, node_size % MEMBERS, shares_memory);
    const hy_pieces_t its = hy_pieces_plan(&other, node_size % MEMBERS, shares_memory);
    const size_t first = hy_piece_at(&task, &pieces, 0).staging_bytes;
    const size_t last = hy_piece_at(&task, &pieces, pieces.count - 1).staging_bytes;
    size_t covered = 0, on_rails = 0;

    CHECK(pieces.count > 0 && pieces.count == its.count && pieces.piece_bytes == its.piece_bytes);
    CHECK(pieces.needs_comparison == (pieces.count > 1 || pieces.algorithm != HY_BY_CPUS));
    for (size_t index = 0; index < pieces.count; index++) {
        const hy_staged_piece_t piece = hy_piece_at(&task, &pieces, index);

        check_piece(&task, &pieces, &piece);
        CHECK(piece.offset == covered && (piece.bytes > 0 || chunk == 0));
        CHECK(piece.staging_bytes <= first || piece.staging_bytes <= last);
        covered += piece.bytes;
        on_rails += piece.is_on_rail ? piece.bytes : 0;
    }
    CHECK(covered == chunk);
    CHECK(pieces.algorithm == HY_BY_RAILS ? on_rails + KIB > chunk : on_rails == 0);
}

int main(void)
{
    static const int node_sizes[] = {0, 2, 3, 12, MEMBERS};

    test_algorithms();
    test_strides();
    for (size_t i = 0; i < COUNT(node_sizes); i++) {
        for (size_t count = 0; count < (size_t)1 << 27; count = count * 5 + 1) {
            check_pieces(HALYARD_REDUCE, BFLOAT, count, node_sizes[i]);
            check_pieces(HALYARD_REDUCE, 16 | HALYARD_COMPLEX, count, node_sizes[i]);
            check_pieces(HALYARD_REDUCE_SCATTER, BFLOAT, count, node_sizes[i]);
            check_pieces(HALYARD_REDUCE_SCATTER, 4, count, node_sizes[i]);
            check_pieces(HALYARD_BROADCAST, 1, count, node_sizes[i]);
            check_pieces(HALYARD_FCOLLECT, 1, count, node_sizes[i]);
            check_pieces(HALYARD_ALLTOALL, 8, count, node_sizes[i]);
        }
    }
    return 0;
}
