#include "util/worker.h"

#include "util/clock.h"
#include "util/error.h"
#include "util/system.h"
#include "util/thread.h"

#include <errno.h>
#include <sched.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/*
 * A worker spins for this long before it sleeps, because the next job often follows soon, and
 * waking a thread takes longer than a small job does.
 */
enum { SPIN_NS = 200000 };

struct hy_worker {
    pthread_t thread;
    long id; /* The kernel's thread ID. */
    sem_t semaphore;
    void (*job)(void *argument);
    void *argument;
    atomic_bool must_exit;
    int avoided;
};

static void await_semaphore(sem_t *semaphore)
{
    const uint64_t deadline = hy_nanoseconds() + SPIN_NS;

    while (sem_trywait(semaphore) != 0) {
        if (hy_nanoseconds() > deadline) {
            hy_check_system("a thread of Halyard's", "wait for work",
                            TEMP_FAILURE_RETRY(sem_wait(semaphore)));
            return;
        }
        (void)sched_yield();
    }
}

static void *run_worker(void *argument)
{
    hy_worker_t *self = argument;

    self->id = syscall(SYS_gettid);
    for (;;) {
        await_semaphore(&self->semaphore);
        if (atomic_load_explicit(&self->must_exit, memory_order_acquire))
            return NULL;
        self->job(self->argument);
    }
}

static hy_worker_t *create(const char *call, void (*job)(void *argument), void *argument)
{
    hy_worker_t *worker = hy_allocate(call, 1, sizeof *worker);

    worker->job = job;
    worker->argument = argument;
    worker->avoided = -1;
    hy_check_system(call, "make a semaphore", sem_init(&worker->semaphore, 0, 0));
    return worker;
}

static void destroy(const char *call, hy_worker_t *worker)
{
    hy_check_system(call, "destroy a semaphore", sem_destroy(&worker->semaphore));
    free(worker);
}

hy_worker_t *hy_worker_spawn(const char *call, void (*job)(void *argument), void *argument)
{
    hy_worker_t *worker = create(call, job, argument);

    worker->thread = hy_thread_start(call, run_worker, worker);
    return worker;
}

hy_worker_t *hy_worker_try_spawn(const char *call, void (*job)(void *argument), void *argument,
                                 const cpu_set_t *processors)
{
    hy_worker_t *worker = create(call, job, argument);

    if (hy_thread_try_start(call, &worker->thread, run_worker, worker, processors) == 0)
        return worker;
    destroy(call, worker);
    return NULL;
}

void hy_worker_wake(const char *call, hy_worker_t *worker)
{
    hy_check_system(call, "wake a thread", sem_post(&worker->semaphore));
}

void hy_worker_avoid_processor(hy_worker_t *worker, const cpu_set_t *processors, int avoided)
{
    if (avoided == worker->avoided || avoided < 0)
        return;

    cpu_set_t others = *processors;
    CPU_CLR(avoided, &others);
    worker->avoided = avoided;
    (void)pthread_setaffinity_np(worker->thread, sizeof others, &others); /* Only for speed. */
}

hy_worker_state_t hy_worker_state(const hy_worker_t *worker)
{
    char file[sizeof "task/-9223372036854775808/stat"];

    snprintf(file, sizeof file, "task/%ld/stat", worker->id);

    const hy_name_t stat_line = hy_proc_read_line(getpid(), file);
    const char *after_name = strrchr(stat_line.text, ')');
    if (after_name && strncmp(after_name, ") R", strlen(") R")) == 0)
        return HY_WORKER_RUNS;
    if (after_name && strncmp(after_name, ") D", strlen(") D")) == 0)
        return HY_WORKER_AWAITS_DISK;
    return HY_WORKER_SLEEPS;
}

void hy_worker_join(const char *call, hy_worker_t *worker)
{
    atomic_store_explicit(&worker->must_exit, true, memory_order_release);
    hy_worker_wake(call, worker);
    hy_thread_join(call, worker->thread);
    destroy(call, worker);
}
