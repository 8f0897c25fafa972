/*
 * Keeps the host heaps' blocks within what the machine can hold. Their pages are taken only when
 * they are touched, which is too late to refuse.
 */
#ifndef HY_RUNTIME_BUDGET_H
#define HY_RUNTIME_BUDGET_H

#include "util/base.h"

/* Whether a past measurement allows the blocks in use and `more` bytes. All PEs agree. */
bool hy_budget_covers(size_t more);

/*
 * Collective: whether the machine can hold those on every PE. If not, one PE says why, naming the
 * request of `asked` bytes.
 */
bool hy_budget_measure(const char *call, size_t more, size_t asked);

/* The next request will be measured. */
void hy_budget_forget(void);

#endif
