/* How a staged collective is divided, with no GPU. */
#include "../support/check.h"
#include "coll/gpu/pieces.h"

enum { KIB = 1 << 10, MIB = 1 << 20 };

/* The pieces cover the chunk and fit the staging memory, and none outgrows the first two. */
static void check_pieces(halyard_pattern_t pattern, halyard_element_t element, size_t chunk,
                         int node_size)
{
    enum { MEMBERS = 24 };
    const hy_collective_task_t task = {
        .team.size = MEMBERS,
        .collective = halyard_collective(pattern, NULL, NULL, halyard_contiguous(chunk), 0),
        .reduction = HALYARD_SUM,
        .element = element};
    hy_reduction_piece_t piece = hy_next_reduction_piece(&task, node_size, NULL);
    const size_t second = hy_next_reduction_piece(&task, node_size, &piece).bytes;
    const size_t largest = piece.bytes > second ? piece.bytes : second;
    const size_t first = piece.offset > 0 ? piece.bytes : 0; /* So much of the end comes first. */
    size_t covered = 0, on_rails = 0;

    CHECK(!piece.is_on_rail);
    do {
        const size_t parts = piece.is_on_rail ? (size_t)node_size : 1;
        const size_t growth = pattern == HALYARD_REDUCE_SCATTER                     ? MEMBERS
                              : piece.is_on_rail && element == (2 | HALYARD_BFLOAT) ? 2
                                                                                    : 1;

        CHECK(covered + piece.bytes > first ? piece.offset == covered - first
                                            : piece.offset + first == chunk);
        CHECK(parts > 0 && piece.bytes <= largest && piece.offset % HALYARD_VECTOR_BYTES == 0);
        CHECK(piece.bytes % (piece.is_on_rail ? parts * HALYARD_VECTOR_BYTES
                                              : halyard_element_size(element)) ==
              0);
        CHECK(piece.bytes / parts * growth <= HY_STAGED_PIECE_BYTES);
        covered += piece.bytes;
        on_rails += piece.is_on_rail ? piece.bytes : 0;
        piece = hy_next_reduction_piece(&task, node_size, &piece);
    } while (piece.bytes > 0);
    CHECK(covered == chunk);
    if (chunk >= MIB)
        CHECK((on_rails + KIB > chunk) == (node_size > 0 && pattern == HALYARD_REDUCE));
}

static void test_pieces(void)
{
    static const int node_sizes[] = {0, 2, 3, 8};

    for (size_t i = 0; i < COUNT(node_sizes); i++) {
        for (size_t count = 0; count < (size_t)1 << 27; count = count * 5 + 1) {
            check_pieces(HALYARD_REDUCE, 2 | HALYARD_BFLOAT, 2 * count, node_sizes[i]);
            check_pieces(HALYARD_REDUCE, 16 | HALYARD_COMPLEX, 16 * count, node_sizes[i]);
            check_pieces(HALYARD_REDUCE_SCATTER, 4, 4 * count, node_sizes[i]);
        }
    }
}

int main(void)
{
    test_pieces();
    return 0;
}
