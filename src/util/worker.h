/* A worker: a thread that runs its job once each time that it is woken. */
#ifndef HY_UTIL_WORKER_H
#define HY_UTIL_WORKER_H

#include <sched.h>

typedef struct hy_worker hy_worker_t;

/* The job sees all that the waking thread wrote before hy_worker_wake. */
hy_worker_t *hy_worker_spawn(const char *call, void (*job)(void *argument), void *argument);
void hy_worker_wake(const char *call, hy_worker_t *worker);

/* Spawns a worker that runs on `processors`. Returns NULL if the system refuses. */
hy_worker_t *hy_worker_try_spawn(const char *call, void (*job)(void *argument), void *argument,
                                 const cpu_set_t *processors);

/*
 * Binds the worker to `processors` without `avoided`, if the system allows. Only one thread may
 * call this at a time.
 */
void hy_worker_avoid_processor(hy_worker_t *worker, const cpu_set_t *processors, int avoided);

typedef enum { HY_WORKER_RUNS, HY_WORKER_AWAITS_DISK, HY_WORKER_SLEEPS } hy_worker_state_t;

/* Asks the kernel about a worker whose job has begun. An unknown state counts as sleeping. */
hy_worker_state_t hy_worker_state(const hy_worker_t *worker);

/* Waits for a running job to finish, and then ends the thread and frees the worker. */
void hy_worker_join(const char *call, hy_worker_t *worker);

#endif
