/*
 * Plans a comparison as cuStreamWaitValue operations. Those have no ordinary "at least", so most
 * comparisons become several waits in a row. The word may change between those waits, so a kernel
 * then makes the comparison itself.
 */
#ifndef HY_GPU_WAIT_VALUE_H
#define HY_GPU_WAIT_VALUE_H

#include <halyard/operations.h>

typedef enum {
    HY_UNTIL_EQUAL,
    HY_UNTIL_ANY_BIT, /* The word and the value have a set bit in common. */
    HY_UNTIL_REACHED  /* Their difference, taken as signed, is not negative. */
} hy_until_t;

typedef struct {
    hy_until_t until;
    uint64_t value;
} hy_value_wait_t;

/* A word that satisfies the comparison ends each of the waits. There may be none. */
typedef struct {
    unsigned count;
    bool is_exact; /* There is at most one wait, and no other word ends it. */
    hy_value_wait_t waits[64];
} hy_wait_value_plan_t;

void hy_wait_value_plan(int cmp, uint64_t value, halyard_element_t element,
                        hy_wait_value_plan_t *plan);

#endif
