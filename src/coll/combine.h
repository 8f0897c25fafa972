/* The vector loops of reductions. Every instruction set gives the same values. */
#ifndef HY_COLL_COMBINE_H
#define HY_COLL_COMBINE_H

#include "coll/fp_mode.h"
#include "team/leaders.h"
#include "util/settings.h"

#include <halyard/operations.h>

/* Takes the widest instructions that both `simd` and the processor allow. */
void hy_combine_select(hy_simd_t simd);

/* A sum whose loops need not read the floating-point mode, which takes longer than a short sum. */
#define HY_SUM_IN_USUAL_MODE ((halyard_reduction_t)(HALYARD_SUM_EXSCAN + 1))

/* Returns what to ask for, if the thread will use the loop before it yields or returns. */
HY_INLINE halyard_reduction_t hy_reduction_for_thread(halyard_reduction_t reduction)
{
    return reduction >= HALYARD_SUM && hy_fp_mode_is_usual() ? HY_SUM_IN_USUAL_MODE : reduction;
}

/* Returns how many members, from the first on, have a term in the result of member `me`. */
HY_INLINE int hy_term_count(halyard_reduction_t reduction, int me, int members)
{
    return reduction <= HALYARD_SUM ? members : me + (reduction == HALYARD_SUM_INSCAN);
}

/* For about `bytes` at a time. The standard must have this reduction of this element. */
hy_combiner_t *hy_combiner(halyard_reduction_t reduction, halyard_element_t element, size_t bytes);

#endif
