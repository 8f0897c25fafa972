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

/* Ties, overflow, denormals and signs, in the bits of 16-bit numbers. */
static void test_halves(void)
{
    const halyard_element_t half = 2 | HALYARD_FLOATING, bfloat = 2 | HALYARD_BFLOAT;
    const struct {
        halyard_element_t element;
        halyard_reduction_t reduction;
        uint16_t left, right, result;
    } cases[] = {{half, HALYARD_SUM, 0x3c00, 0x4000, 0x4200},
                 {half, HALYARD_SUM, 0x6800, 0x3c00, 0x6800},
                 {half, HALYARD_SUM, 0x6801, 0x3c00, 0x6802},
                 {half, HALYARD_SUM, 0x7bff, 0x4c00, 0x7c00},
                 {half, HALYARD_SUM, 0x03ff, 0x0001, 0x0400},
                 {half, HALYARD_PROD, 0x0003, 0xb800, 0x8002},
                 {half, HALYARD_PROD, 0x7c00, 0x0000, 0x7fff},
                 {half, HALYARD_MIN, 0xbc00, 0xc000, 0xc000},
                 {bfloat, HALYARD_SUM, 0x4380, 0x3f80, 0x4380},
                 {bfloat, HALYARD_SUM, 0x4381, 0x3f80, 0x4382},
                 {bfloat, HALYARD_PROD, 0x7f7f, 0xc000, 0xff80},
                 {bfloat, HALYARD_MAX, 0xbf80, 0xc000, 0xbf80}};

    for (size_t i = 0; i < COUNT(cases); i++) {
        uint16_t result = 0;

        hy_combiner(cases[i].reduction, cases[i].element,
                    sizeof result)(&result, &cases[i].left, &cases[i].right, sizeof result);
        CHECK(result == cases[i].result);
    }
}

int main(void)
{
    test_halves();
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
