/*
 * The pool of copying threads. Its workers share numbered tasks with one caller at a time. The
 * caller takes tasks too, so a worker that is asleep or was never spawned delays nothing.
 */
#ifndef HY_TRANSPORTS_CUDA_THREAD_POOL_H
#define HY_TRANSPORTS_CUDA_THREAD_POOL_H

#include "util/base.h"

#include <sched.h>

typedef void hy_thread_pool_task_t(const void *job, size_t index);

/* At most `most` workers will run, on `processors`. Each is spawned when it is first woken. */
void hy_thread_pool_start(const cpu_set_t *processors, size_t most);
void hy_thread_pool_stop(const char *call);

/* Wakes `count` workers, or as many as there can be, and returns that number. It does not wait. */
size_t hy_thread_pool_wake(const char *call, size_t count);
bool hy_thread_pool_is_awake(void);

/*
 * Starts a job. Up to `count` workers claim its tasks in order. A task may wait until it can be
 * done. It must wait while it is more than HY_MOST_BUFFERS ahead of the latest result of
 * hy_thread_pool_count_done.
 */
void hy_thread_pool_begin(hy_thread_pool_task_t *task, const void *job, uint32_t tasks,
                          size_t count);

/* The caller takes tasks with these. A claim gives a number past the last task if none is left. */
size_t hy_thread_pool_claim(void);
void hy_thread_pool_mark_done(size_t index);

/* How many tasks, from the first, are done. The job is over when all are. */
size_t hy_thread_pool_count_done(void);

/* Drops the tasks that nobody has claimed, and waits for the others. */
void hy_thread_pool_cancel(void);

#endif
