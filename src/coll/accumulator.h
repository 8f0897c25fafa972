/*
 * The arithmetic of a reduction of many terms. Its partial results are floats for half and
 * bfloat16, and otherwise have the type of the terms. Every `bytes` is that of the terms.
 */
#ifndef HY_COLL_ACCUMULATOR_H
#define HY_COLL_ACCUMULATOR_H

#include "coll/combine.h"
#include "shm/copy.h"

/* The arrays must not overlap. */
typedef void hy_converter_t(void *to, const void *from, size_t bytes);

typedef struct {
    hy_combiner_t *add_terms;      /* Its `results` and `left` are partial results. */
    hy_combiner_t *add_partials;   /* All three are, and its `bytes` is theirs. */
    hy_converter_t *widen, *round; /* NULL unless the partial results are floats. */
} hy_accumulator_t;

/* For about `bytes` at a time. */
hy_accumulator_t hy_accumulator(halyard_reduction_t reduction, halyard_element_t element,
                                size_t bytes);

HY_INLINE size_t hy_partial_bytes(const hy_accumulator_t *accumulator, size_t bytes)
{
    return accumulator->widen ? 2 * bytes : bytes;
}

/* Starts partial results from the first terms. */
HY_INLINE void hy_accumulator_start(const hy_accumulator_t *accumulator, void *partials,
                                    const void *terms, size_t bytes)
{
    if (accumulator->widen)
        accumulator->widen(partials, terms, bytes);
    else
        hy_copy(partials, terms, bytes);
}

/* Returns where the results are: in place, or in `rounded`. */
HY_INLINE const char *hy_accumulator_results(const hy_accumulator_t *accumulator, char *rounded,
                                             const char *partials, size_t bytes)
{
    if (!accumulator->round)
        return partials;
    accumulator->round(rounded, partials, bytes);
    return rounded;
}

/* Between floats and two arrays of `bytes`, which have their high and their low 16 bits. */
void hy_floats_split(void *high, void *low, const void *floats, size_t bytes);
void hy_floats_join(void *floats, const void *high, const void *low, size_t bytes);

#endif
