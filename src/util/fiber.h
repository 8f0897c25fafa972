/*
 * Fibers: functions that run on stacks of their own, and can suspend themselves at any depth.
 *
 * Any thread may resume a fiber, one at a time. So a fiber must not yield while it holds a lock, or
 * use a thread-local variable on both sides of a yield: compilers keep the address of one in a
 * register. A fiber has the signal mask and the floating-point modes of the thread that resumes it.
 */
#ifndef HY_UTIL_FIBER_H
#define HY_UTIL_FIBER_H

#include "util/base.h"

typedef struct hy_fiber hy_fiber_t;

typedef enum { HY_FIBER_BLOCKED, HY_FIBER_ADVANCED, HY_FIBER_DONE } hy_fiber_status_t;

/* Only a fiber that is done, or was never started, can be started or freed. */
hy_fiber_t *hy_fiber_new(const char *call);
void hy_fiber_free(const char *call, hy_fiber_t *fiber);

/* The first resume after this calls `run`. */
void hy_fiber_start(hy_fiber_t *fiber, void (*run)(void *argument), void *argument);

/* Runs the fiber until it yields or `run` returns. A fiber cannot resume another. */
hy_fiber_status_t hy_fiber_resume(hy_fiber_t *fiber);

/* Returns the fiber that calls it, or NULL on a thread's own stack. */
hy_fiber_t *hy_fiber_current(void);

/* Suspends the current fiber. `has_advanced` tells its resumer that it did more than poll. */
void hy_fiber_yield(bool has_advanced);

#endif
