#include "gpu/wait_value.h"

/* The words from `first` on that satisfy a comparison, counted modulo the type's range. */
typedef struct {
    uint64_t first, last;
    bool is_empty;
} interval_t;

static interval_t interval_of(int cmp, uint64_t value, uint64_t least, uint64_t all_bits)
{
    const uint64_t most = (least - 1) & all_bits;
    const uint64_t above = (value + 1) & all_bits, below = (value - 1) & all_bits;

    switch (cmp) {
    case SHMEM_CMP_EQ:
        return (interval_t){value, value, false};
    case SHMEM_CMP_NE:
        return (interval_t){above, below, false};
    case SHMEM_CMP_GT:
        return (interval_t){above, most, value == most};
    case SHMEM_CMP_GE:
        return (interval_t){value, most, false};
    case SHMEM_CMP_LT:
        return (interval_t){least, below, value == least};
    default:
        return (interval_t){least, value, false};
    }
}

static void append(hy_wait_value_plan_t *plan, hy_until_t until, uint64_t value)
{
    plan->waits[plan->count++] = (hy_value_wait_t){until, value};
}

/*
 * An unsigned word is at least `least` if, for each bit of that, it has the same bit or a higher
 * one that `least` lacks. From the highest bit down, a growing word ends the last wait just in
 * time.
 */
static void append_at_least(hy_wait_value_plan_t *plan, uint64_t least, uint64_t all_bits)
{
    for (uint64_t bit = all_bits / 2 + 1; bit != 0; bit /= 2)
        if (least & bit)
            append(plan, HY_UNTIL_ANY_BIT, bit | (all_bits & ~least & ~(bit - 1)));
}

void hy_wait_value_plan(int cmp, uint64_t value, halyard_element_t element,
                        hy_wait_value_plan_t *plan)
{
    const size_t size = halyard_element_size(element);
    const uint64_t all_bits = UINT64_MAX >> (64 - 8 * size), top_bit = all_bits / 2 + 1;
    const interval_t wanted =
        interval_of(cmp, value & all_bits, element & HALYARD_SIGNED ? top_bit : 0, all_bits);
    const uint64_t length = (wanted.last - wanted.first) & all_bits;

    plan->count = 0;
    plan->is_exact = false;
    if (size < sizeof(uint32_t) || wanted.is_empty)
        return;
    if (length == 0) {
        append(plan, HY_UNTIL_EQUAL, wanted.first);
    } else if (length < top_bit) {
        /* Each of these covers half of the range: one up from the start, one down from the end. */
        if (length < top_bit - 1)
            append(plan, HY_UNTIL_REACHED, (wanted.last + 1 + top_bit) & all_bits);
        append(plan, HY_UNTIL_REACHED, wanted.first);
    } else if (length < all_bits && wanted.last == all_bits) {
        append_at_least(plan, wanted.first, all_bits);
    }
    plan->is_exact = plan->count == 1 || length == all_bits;
}
