/*
 * The pool's workers do each task once, stay on their processors, sleep when idle, and are
 * optional.
 */
#include "cuda/thread_pool.h"
#include "../support/check.h"
#include "cuda/copy_table.h"
#include "diag/wait.h"

#include <pthread.h>
#include <time.h>

enum { TASKS = HY_MOST_BUFFERS };

static cpu_set_t worker_processors;
static pthread_t caller;
static int times_done[TASKS];
static atomic_int done_by_workers;

static void task(const void *job, size_t index)
{
    cpu_set_t own;

    CHECK(job == times_done && index < TASKS);
    times_done[index]++;
    if (pthread_equal(pthread_self(), caller)) {
        hy_sleep(20000); /* This lets the workers run even on one processor. */
    } else {
        CHECK(sched_getaffinity(0, sizeof own, &own) == 0 && CPU_EQUAL(&own, &worker_processors));
        atomic_fetch_add_explicit(&done_by_workers, 1, memory_order_relaxed);
    }
}

/* Returns how many of the tasks were not the caller's. */
static int run_job(size_t workers)
{
    hy_thread_pool_begin(task, times_done, TASKS, workers);
    for (size_t index; (index = hy_thread_pool_claim()) < TASKS; hy_thread_pool_mark_done(index))
        task(times_done, index);
    for (unsigned spins = 0; hy_thread_pool_count_done() < TASKS;)
        hy_spin(&spins);
    for (size_t i = 0; i < TASKS; i++)
        CHECK(times_done[i]-- == 1);
    return atomic_exchange_explicit(&done_by_workers, 0, memory_order_relaxed);
}

static void expect_workers_to_run(size_t workers)
{
    int by_workers = 0;

    for (int round = 0; round < 100 && by_workers == 0; round++) {
        CHECK(hy_thread_pool_wake("test", 7) == workers);
        by_workers = run_job(workers);
    }
    CHECK(by_workers > 0);
}

static double processor_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

static void expect_sleep(void)
{
    for (int sleeps = 0; hy_thread_pool_is_awake(); sleeps++) {
        CHECK(sleeps < 1000);
        hy_sleep(10000000);
    }
    hy_sleep(100000000);

    const double before = processor_seconds();
    hy_sleep(300000000);
    CHECK(processor_seconds() - before < 0.03);
}

int main(void)
{
    caller = pthread_self();
    CPU_SET(sched_getcpu(), &worker_processors);
    hy_thread_pool_start(&worker_processors, 2);
    expect_workers_to_run(2);
    expect_sleep();
    CHECK(run_job(2) == 0);
    expect_workers_to_run(2);
    hy_thread_pool_stop("test");

    hy_thread_pool_start(&worker_processors, 0);
    CHECK(hy_thread_pool_wake("test", 7) == 0 && !hy_thread_pool_is_awake());
    hy_thread_pool_stop("test");

    /* The system refuses a thread that could run nowhere. */
    hy_thread_pool_start(&(cpu_set_t){0}, 2);
    CHECK(hy_thread_pool_wake("test", 7) == 0);
    hy_thread_pool_stop("test");
    return 0;
}
