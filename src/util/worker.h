/* A thread that does one job each time that it is rung for. */
#ifndef HY_UTIL_WORKER_H
#define HY_UTIL_WORKER_H

#include <sched.h>

typedef struct hy_worker hy_worker_t;

/* The job sees what was written before the ring. */
hy_worker_t *hy_worker_spawn(const char *call, void (*job)(void *argument), void *argument);
void hy_worker_wake(const char *call, hy_worker_t *worker);

/* One that runs on `processors`, or NULL if the system refuses. */
hy_worker_t *hy_worker_try_spawn(const char *call, void (*job)(void *argument), void *argument,
                                 const cpu_set_t *processors);

/* Keeps it to `processors` other than `avoided`, if the system lets it. One caller at a time. */
void hy_worker_keep_off(hy_worker_t *worker, const cpu_set_t *processors, int avoided);

typedef enum { HY_WORKER_RUNS, HY_WORKER_AWAITS_DISK, HY_WORKER_SLEEPS } hy_worker_state_t;

/* Asks the kernel about one whose job has begun. If there is no telling, it sleeps. */
hy_worker_state_t hy_worker_state(const hy_worker_t *worker);

/* Waits for a job that is running. */
void hy_worker_join(const char *call, hy_worker_t *worker);

#endif
