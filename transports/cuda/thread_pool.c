#include "cuda/thread_pool.h"

#include "cuda/copy_table.h"
#include "diag/wait.h"
#include "util/settings.h"
#include "util/worker.h"

#define WORKER_CALL "a copying thread"

/* A worker takes about 100 microseconds to wake, so it spins for a while to catch the next copy. */
enum { SPIN_NS = 800000, SPINS_BETWEEN_CLOCKS = 64 };

typedef struct {
    _Alignas(HY_CACHE_PAIR) atomic_bool is_awake;
    hy_worker_t *thread;
} worker_t;

/* Each thread can have claimed one task beyond those that are allowed to run. */
enum { DONE_SLOTS = 2 * HY_MOST_BUFFERS };
_Static_assert(DONE_SLOTS > HY_MOST_BUFFERS + HY_MOST_COPY_WORKERS,
               "a slot is read before it is reused");

static struct {
    /* These are valid for as long as a claimed task is not done. */
    _Alignas(HY_CACHE_PAIR) hy_thread_pool_task_t *task;
    const void *job;
    uint64_t first; /* The number of tasks in earlier jobs. */

    /*
     * The number of tasks in the high half, and of claims in the low half. They share a word so
     * that even a worker that is a job late can tell what it has claimed. The caller's release
     * store of it publishes the fields above to the workers' acquiring claims.
     */
    _Alignas(HY_CACHE_PAIR) _Atomic uint64_t tasks_and_claims;
    _Atomic size_t wanted; /* The number of workers that may take part. */

    struct {
        _Alignas(HY_CACHE_PAIR) _Atomic uint64_t number_plus_one; /* Of the slot's latest task. */
    } done[DONE_SLOTS];
} current;

static worker_t workers[HY_MOST_COPY_WORKERS];
static _Atomic size_t nwoken;
static size_t nspawned, most_workers;
static cpu_set_t worker_processors;
static uint64_t tasks_done;

static size_t next_task_in(uint64_t tasks_and_claims)
{
    return (uint32_t)tasks_and_claims < tasks_and_claims >> 32 ? (uint32_t)tasks_and_claims
                                                               : SIZE_MAX;
}

size_t hy_thread_pool_claim(void)
{
    return next_task_in(
        atomic_fetch_add_explicit(&current.tasks_and_claims, 1, memory_order_acquire));
}

void hy_thread_pool_mark_done(size_t index)
{
    const uint64_t number = current.first + index;

    atomic_store_explicit(&current.done[number % DONE_SLOTS].number_plus_one, number + 1,
                          memory_order_release);
}

static bool try_tasks(size_t rank)
{
    if (next_task_in(atomic_load_explicit(&current.tasks_and_claims, memory_order_relaxed)) ==
            SIZE_MAX ||
        rank >= atomic_load_explicit(&current.wanted, memory_order_relaxed))
        return false;
    for (size_t index; (index = hy_thread_pool_claim()) != SIZE_MAX;) {
        current.task(current.job, index);
        hy_thread_pool_mark_done(index);
    }
    return true;
}

static void wake(const char *call, worker_t *worker)
{
    if (!atomic_load_explicit(&worker->is_awake, memory_order_relaxed) &&
        !atomic_exchange_explicit(&worker->is_awake, true, memory_order_relaxed))
        hy_worker_wake(call, worker->thread);
}

/* Each wake-up is a system call, so the caller wakes the first worker and that wakes the rest. */
static void wake_the_others(void)
{
    const size_t count = atomic_load_explicit(&nwoken, memory_order_acquire);

    for (size_t i = 1; i < count; i++)
        wake(WORKER_CALL, &workers[i]);
}

static void run_worker(void *argument)
{
    worker_t *self = argument;
    const size_t rank = (size_t)(self - workers);
    uint64_t idle_since = 0;

    if (rank == 0)
        wake_the_others();
    for (unsigned spins = 0;;) {
        if (try_tasks(rank)) {
            idle_since = spins = 0;
            continue;
        }
        hy_spin(&spins);
        if (spins % SPINS_BETWEEN_CLOCKS != 0)
            continue;

        const uint64_t now = hy_nanoseconds();
        idle_since = idle_since ? idle_since : now;
        if (now - idle_since > SPIN_NS)
            break;
    }
    atomic_store_explicit(&self->is_awake, false, memory_order_relaxed);
}

void hy_thread_pool_start(const cpu_set_t *processors, size_t most)
{
    worker_processors = *processors;
    most_workers = hy_min(most, HY_MOST_COPY_WORKERS);
}

/* The first worker is joined first, because it wakes the others. */
void hy_thread_pool_stop(const char *call)
{
    if (hy_settings.debug)
        hy_warn(call, "%zu copying threads were started", nspawned);
    for (size_t i = 0; i < nspawned; i++) {
        hy_worker_join(call, workers[i].thread);
        atomic_store_explicit(&workers[i].is_awake, false, memory_order_relaxed);
    }
    nspawned = most_workers = 0;
}

static void spawn_workers(const char *call, size_t count)
{
    while (nspawned < hy_min(count, most_workers)) {
        worker_t *worker = &workers[nspawned];

        worker->thread = hy_worker_try_spawn(call, run_worker, worker, &worker_processors);
        if (worker->thread)
            nspawned++;
        else
            most_workers = nspawned;
    }
}

size_t hy_thread_pool_wake(const char *call, size_t count)
{
    spawn_workers(call, count);
    count = hy_min(count, nspawned);
    atomic_store_explicit(&nwoken, count, memory_order_release);
    if (hy_thread_pool_is_awake())
        wake_the_others();
    else if (count > 0)
        wake(call, &workers[0]);
    return count;
}

bool hy_thread_pool_is_awake(void)
{
    return atomic_load_explicit(&workers[0].is_awake, memory_order_relaxed);
}

void hy_thread_pool_begin(hy_thread_pool_task_t *task, const void *job, uint32_t tasks,
                          size_t count)
{
    current.task = task;
    current.job = job;
    current.first = tasks_done;
    atomic_store_explicit(&current.wanted, count, memory_order_relaxed);
    atomic_store_explicit(&current.tasks_and_claims, (uint64_t)tasks << 32, memory_order_release);
}

size_t hy_thread_pool_count_done(void)
{
    while (atomic_load_explicit(&current.done[tasks_done % DONE_SLOTS].number_plus_one,
                                memory_order_acquire) == tasks_done + 1)
        tasks_done++;
    return tasks_done - current.first;
}

void hy_thread_pool_cancel(void)
{
    const uint64_t word =
        atomic_exchange_explicit(&current.tasks_and_claims, 0, memory_order_relaxed);

    for (unsigned spins = 0; hy_thread_pool_count_done() < hy_min((uint32_t)word, word >> 32);)
        hy_spin(&spins);
}
