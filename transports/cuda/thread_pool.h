/*
 * The copying threads. They share numbered tasks with one caller at a time, who also works, so a
 * helper that is asleep or was never started delays nothing.
 */
#ifndef HY_TRANSPORTS_CUDA_THREAD_POOL_H
#define HY_TRANSPORTS_CUDA_THREAD_POOL_H

#include "util/base.h"

#include <sched.h>

typedef void hy_thread_pool_task_t(const void *job, size_t index);

/* At most `most` helpers will run, on `processors`. They are started when they are first roused. */
void hy_thread_pool_start(const cpu_set_t *processors, size_t most);
void hy_thread_pool_stop(const char *call);

/* Wakes so many helpers, or as many as there can be, and returns that number. It does not wait. */
size_t hy_thread_pool_wake(const char *call, size_t count);
bool hy_thread_pool_is_awake(void);

/*
 * Up to `count` helpers take the tasks in order. A task may wait until it can be done, and it must
 * wait while it is more than HY_MOST_BUFFERS ahead of the count that the caller has last been
 * given.
 */
void hy_thread_pool_begin(hy_thread_pool_task_t *task, const void *job, uint32_t tasks,
                          size_t count);

/* The caller's share. The first returns a number past the last task if none is left. */
size_t hy_thread_pool_claim(void);
void hy_thread_pool_mark_done(size_t index);

/* How many tasks are done, with none missing. The job is over when all are. */
size_t hy_thread_pool_count_done(void);

/* Drops the tasks that nobody has claimed, and waits for the others. */
void hy_thread_pool_cut_short(void);

#endif
