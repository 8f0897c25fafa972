/* The library's own threads and locks. Failures are fatal. */
#ifndef HY_UTIL_THREAD_H
#define HY_UTIL_THREAD_H

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>

/* Threads that the caller starts between these inherit a mask that blocks all signals. */
sigset_t hy_signals_block(const char *call);
void hy_signals_restore(const char *call, const sigset_t *before);

/* The thread blocks all signals, so that the program's handlers run on the program's threads. */
pthread_t hy_thread_start(const char *call, void *(*body)(void *), void *argument);
void hy_thread_join(const char *call, pthread_t thread);

/* Returns an error number, or 0. The thread runs on `processors`, or if NULL on the caller's. */
int hy_thread_try_start(const char *call, pthread_t *thread, void *(*body)(void *), void *argument,
                        const cpu_set_t *processors);

/* The number of threads that these functions have started, and that have not been joined. */
int hy_thread_count(void);

void hy_lock(const char *call, pthread_mutex_t *mutex);
bool hy_try_lock(const char *call, pthread_mutex_t *mutex);
void hy_unlock(const char *call, pthread_mutex_t *mutex);

/*
 * Takes the lock, and counts the caller in `contenders` while it waits. Threads that take the lock
 * only to poll read that count, and back off.
 */
void hy_lock_as_contender(const char *call, pthread_mutex_t *mutex, atomic_uint *contenders);

/* When the calling thread wakes, it then takes its core at once from a thread that computes. */
void hy_thread_ask_for_short_slices(void);

#endif
