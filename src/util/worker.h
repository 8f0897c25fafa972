/* A thread that does one job each time that it is rung for. */
#ifndef HY_UTIL_WORKER_H
#define HY_UTIL_WORKER_H

typedef struct hy_worker hy_worker_t;

/* The job sees what was written before the ring. */
hy_worker_t *hy_worker_hire(const char *call, void (*job)(void *argument), void *argument);
void hy_worker_ring(const char *call, hy_worker_t *worker);

/* Waits for a job that is running. */
void hy_worker_dismiss(const char *call, hy_worker_t *worker);

#endif
