/* The vector loops of reductions. Every instruction set gives the same values. */
#ifndef HY_COLL_COMBINE_H
#define HY_COLL_COMBINE_H

#include "team/leaders.h"
#include "util/settings.h"

#include <halyard/operations.h>

/* Takes the widest instructions that both `simd` and the processor allow. */
void hy_combine_select(hy_simd_t simd);

/* For about `bytes` at a time. The standard must have this reduction of this element. */
hy_combiner_t *hy_combiner(halyard_reduction_t reduction, halyard_element_t element, size_t bytes);

#endif
