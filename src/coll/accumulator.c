#include "coll/accumulator.h"

#include "coll/fp_mode.h"
#include "coll/half.h"

/* clang-format off */
#define FOR_EACH(bytes, statement)                                                                 \
    const hy_fp_mode_t mode = hy_fp_mode_enter();                                                  \
    for (size_t i = 0; i < (bytes) / sizeof(uint16_t); i++)                                        \
        statement;                                                                                 \
    hy_fp_mode_leave(mode)

#define DEFINE_COMBINER(function, from_bits, OPERATOR)                                             \
    static void function(void *results, const void *left, const void *right, size_t bytes)         \
    {                                                                                              \
        FOR_EACH(bytes, ((float *)results)[i] =                                                    \
                 ((const float *)left)[i] OPERATOR from_bits(((const uint16_t *)right)[i]));       \
    }

#define DEFINE_LOOPS(name, from_bits, to_bits)                                                     \
    static void widen_##name(void *to, const void *from, size_t bytes)                             \
    {                                                                                              \
        FOR_EACH(bytes, ((float *)to)[i] = from_bits(((const uint16_t *)from)[i]));                \
    }                                                                                              \
    static void round_##name(void *to, const void *from, size_t bytes)                             \
    {                                                                                              \
        FOR_EACH(bytes, ((uint16_t *)to)[i] = to_bits(((const float *)from)[i]));                  \
    }                                                                                              \
    DEFINE_COMBINER(add_##name, from_bits, +)                                                      \
    DEFINE_COMBINER(multiply_##name, from_bits, *)

DEFINE_LOOPS(half, hy_from_half, hy_to_half)
DEFINE_LOOPS(bfloat, halyard_from_bfloat, halyard_to_bfloat)
/* clang-format on */

hy_accumulator_t hy_accumulator(halyard_reduction_t reduction, halyard_element_t element,
                                size_t bytes)
{
    if (!halyard_accumulates_in_float(reduction, element)) {
        hy_combiner_t *combine = hy_combiner(reduction, element, bytes);

        return (hy_accumulator_t){.add_terms = combine, .add_partials = combine};
    }

    hy_combiner_t *of_floats = hy_combiner(reduction, HALYARD_ELEMENT(float), 2 * bytes);
    const bool adds = reduction != HALYARD_PROD;
    if (element & HALYARD_BFLOAT)
        return (hy_accumulator_t){adds ? add_bfloat : multiply_bfloat, of_floats, widen_bfloat,
                                  round_bfloat};
    return (hy_accumulator_t){adds ? add_half : multiply_half, of_floats, widen_half, round_half};
}

void hy_floats_split(void *high, void *low, const void *floats, size_t bytes)
{
    for (size_t i = 0; i < bytes / sizeof(uint16_t); i++) {
        const uint32_t bits = halyard_bits_of(((const float *)floats)[i]);

        ((uint16_t *)high)[i] = (uint16_t)(bits >> 16);
        ((uint16_t *)low)[i] = (uint16_t)bits;
    }
}

void hy_floats_join(void *floats, const void *high, const void *low, size_t bytes)
{
    for (size_t i = 0; i < bytes / sizeof(uint16_t); i++)
        ((float *)floats)[i] = halyard_float_of((uint32_t)((const uint16_t *)high)[i] << 16 |
                                                ((const uint16_t *)low)[i]);
}
