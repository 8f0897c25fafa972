/* Each variant's loops give the portable ones' bits, at every small size and misalignment. */
#include "coll/combine.h"
#include "../support/check.h"

#include <string.h>

enum { ROOM = 1200, MOST_BYTES = 1100 };

static _Alignas(64) char first[ROOM], terms[ROOM], expected[ROOM], found[ROOM];

static void fill(char *data, halyard_element_t element, uint64_t seed)
{
    const size_t size = halyard_element_size(element);

    for (size_t i = 0; i < ROOM; i++)
        data[i] = (char)next_random(&seed);
    for (size_t i = 0; i < ROOM / size && (element & HALYARD_FLOATING); i++) {
        const double value = (double)next_random(&seed) / 3e6 - 300;

        if (size == sizeof(float))
            ((float *)data)[i] = (float)value;
        else
            ((double *)data)[i] = value;
    }
}

/* The expected values come one element at a time, so from no vector at all. */
static void check_loop(halyard_reduction_t reduction, halyard_element_t element)
{
    const size_t size = halyard_element_size(element);
    hy_combiner_t *single = hy_combiner(reduction, element, size);
    hy_combiner_t *wide = hy_combiner(reduction, element, MOST_BYTES);

    fill(first, element, 3);
    fill(terms, element, 4);
    for (size_t to = 0; to < 64; to += size) {
        const size_t from = to * 5 % 64;

        memcpy(expected, first, ROOM);
        for (size_t bytes = 0; bytes <= MOST_BYTES; bytes += size) {
            memcpy(found, first, ROOM);
            wide(found + to, (bytes % 3 ? first : found) + to, terms + from, bytes);
            CHECK(memcmp(found, expected, ROOM) == 0);
            single(expected + to + bytes, first + to + bytes, terms + from + bytes, size);
        }
    }
}

int main(void)
{
    for (hy_simd_t simd = HY_SIMD_SSE2; simd <= HY_SIMD_AVX512; simd++) {
        hy_combine_select(simd);
        for (halyard_reduction_t reduction = HALYARD_AND; reduction <= HALYARD_SUM; reduction++) {
            for (unsigned size = 1; size <= 8; size *= 2) {
                check_loop(reduction, size);
                if (reduction == HALYARD_MIN || reduction == HALYARD_MAX)
                    check_loop(reduction, size | HALYARD_SIGNED);
                if (reduction >= HALYARD_MIN && size >= sizeof(float))
                    check_loop(reduction, size | HALYARD_FLOATING);
            }
        }
    }
    return 0;
}
