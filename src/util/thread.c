#include "util/thread.h"

#include "util/error.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static atomic_int running;

static void check(const char *call, const char *action, int error)
{
    if (error != 0)
        hy_fatal(call, "cannot %s: %s", action, strerror(error));
}

sigset_t hy_signals_block(const char *call)
{
    sigset_t all, before;

    sigfillset(&all);
    check(call, "block signals", pthread_sigmask(SIG_SETMASK, &all, &before));
    return before;
}

void hy_signals_restore(const char *call, const sigset_t *before)
{
    check(call, "restore signals", pthread_sigmask(SIG_SETMASK, before, NULL));
}

int hy_thread_try_start(const char *call, pthread_t *thread, void *(*body)(void *), void *argument,
                        const cpu_set_t *processors)
{
    const sigset_t before = hy_signals_block(call);
    pthread_attr_t attributes;

    check(call, "describe a thread", pthread_attr_init(&attributes));

    int error =
        processors ? pthread_attr_setaffinity_np(&attributes, sizeof *processors, processors) : 0;
    if (error == 0)
        error = pthread_create(thread, &attributes, body, argument);
    check(call, "describe a thread", pthread_attr_destroy(&attributes));
    hy_signals_restore(call, &before);
    atomic_fetch_add_explicit(&running, error == 0, memory_order_relaxed);
    return error;
}

pthread_t hy_thread_start(const char *call, void *(*body)(void *), void *argument)
{
    pthread_t thread = {0};

    check(call, "start a thread (see ulimit -u)",
          hy_thread_try_start(call, &thread, body, argument, NULL));
    return thread;
}

void hy_thread_join(const char *call, pthread_t thread)
{
    check(call, "join a thread", pthread_join(thread, NULL));
    atomic_fetch_sub_explicit(&running, 1, memory_order_relaxed);
}

int hy_thread_count(void)
{
    return atomic_load_explicit(&running, memory_order_relaxed);
}

void hy_lock(const char *call, pthread_mutex_t *mutex)
{
    check(call, "take a lock", pthread_mutex_lock(mutex));
}

bool hy_try_lock(const char *call, pthread_mutex_t *mutex)
{
    const int error = pthread_mutex_trylock(mutex);

    check(call, "take a lock", error == EBUSY ? 0 : error);
    return error == 0;
}

void hy_unlock(const char *call, pthread_mutex_t *mutex)
{
    check(call, "release a lock", pthread_mutex_unlock(mutex));
}

void hy_lock_as_contender(const char *call, pthread_mutex_t *mutex, atomic_uint *contenders)
{
    atomic_fetch_add_explicit(contenders, 1, memory_order_relaxed);
    hy_lock(call, mutex);
    atomic_fetch_sub_explicit(contenders, 1, memory_order_relaxed);
}

/* Linux's header for this clashes with glibc's. */
typedef struct {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t runtime, deadline, period;
} sched_attr_t;

/* Kernels before 6.12 ignore the length, and a sandbox may refuse the calls. Neither does harm. */
void hy_thread_ask_for_short_slices(void)
{
    enum { SHORTEST_SLICE_NS = 100000 };
    sched_attr_t attributes = {0};

    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0)
        return;
    attributes.runtime = SHORTEST_SLICE_NS;
    (void)syscall(SYS_sched_setattr, 0, &attributes, 0);
}
