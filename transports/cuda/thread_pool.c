#include "cuda/thread_pool.h"

#include "cuda/copy_table.h"
#include "diag/wait.h"
#include "util/settings.h"
#include "util/worker.h"

#define HELPER "a copying thread"

/* A helper takes about 100 microseconds to wake, so it stays up for the next copy. */
enum { SPIN_NS = 800000, SPINS_BETWEEN_CLOCKS = 64 };

typedef struct {
    _Alignas(HY_CACHE_PAIR) atomic_bool is_awake;
    hy_worker_t *worker;
} helper_t;

/* Each thread can be one task beyond those that may be done. */
enum { MARKS = 2 * HY_MOST_BUFFERS };
_Static_assert(MARKS > HY_MOST_BUFFERS + HY_MOST_HELPERS, "a mark is read before it is reused");

static struct {
    /* These hold for as long as a claimed task is not done. */
    _Alignas(HY_CACHE_PAIR) hy_thread_pool_task_t *task;
    const void *job;
    uint64_t first; /* The number of tasks in earlier jobs. */

    /* One word, so that even a helper who is a job late can tell what it has claimed. */
    _Alignas(HY_CACHE_PAIR) _Atomic uint64_t tasks_and_claims;
    _Atomic size_t wanted; /* The number of helpers. */

    struct {
        _Alignas(HY_CACHE_PAIR) _Atomic uint64_t successor; /* Of the latest task done here. */
    } marks[MARKS];
} board;

static helper_t helpers[HY_MOST_HELPERS];
static _Atomic size_t nroused;
static size_t nhired, most_helpers;
static cpu_set_t their_processors;
static uint64_t tasks_done;

static size_t next_task_in(uint64_t tasks_and_claims)
{
    return (uint32_t)tasks_and_claims < tasks_and_claims >> 32 ? (uint32_t)tasks_and_claims
                                                               : SIZE_MAX;
}

size_t hy_thread_pool_claim(void)
{
    return next_task_in(
        atomic_fetch_add_explicit(&board.tasks_and_claims, 1, memory_order_acquire));
}

void hy_thread_pool_mark_done(size_t index)
{
    const uint64_t number = board.first + index;

    atomic_store_explicit(&board.marks[number % MARKS].successor, number + 1, memory_order_release);
}

static bool try_tasks(size_t rank)
{
    if (next_task_in(atomic_load_explicit(&board.tasks_and_claims, memory_order_relaxed)) ==
            SIZE_MAX ||
        rank >= atomic_load_explicit(&board.wanted, memory_order_relaxed))
        return false;
    for (size_t index; (index = hy_thread_pool_claim()) != SIZE_MAX;) {
        board.task(board.job, index);
        hy_thread_pool_mark_done(index);
    }
    return true;
}

static void wake(const char *call, helper_t *helper)
{
    if (!atomic_load_explicit(&helper->is_awake, memory_order_relaxed) &&
        !atomic_exchange_explicit(&helper->is_awake, true, memory_order_relaxed))
        hy_worker_wake(call, helper->worker);
}

/* Each waking is a system call, so the first helper spares the caller all but one. */
static void wake_the_others(void)
{
    const size_t count = atomic_load_explicit(&nroused, memory_order_acquire);

    for (size_t i = 1; i < count; i++)
        wake(HELPER, &helpers[i]);
}

static void help(void *argument)
{
    helper_t *self = argument;
    const size_t rank = (size_t)(self - helpers);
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
    their_processors = *processors;
    most_helpers = hy_min(most, HY_MOST_HELPERS);
}

/* The first goes first, because it rings for the others. */
void hy_thread_pool_stop(const char *call)
{
    if (hy_settings.debug)
        hy_warn(call, "%zu copying threads were started", nhired);
    for (size_t i = 0; i < nhired; i++) {
        hy_worker_join(call, helpers[i].worker);
        atomic_store_explicit(&helpers[i].is_awake, false, memory_order_relaxed);
    }
    nhired = most_helpers = 0;
}

static void hire(const char *call, size_t count)
{
    while (nhired < hy_min(count, most_helpers)) {
        helper_t *helper = &helpers[nhired];

        helper->worker = hy_worker_try_spawn(call, help, helper, &their_processors);
        if (helper->worker)
            nhired++;
        else
            most_helpers = nhired;
    }
}

size_t hy_thread_pool_wake(const char *call, size_t count)
{
    hire(call, count);
    count = hy_min(count, nhired);
    atomic_store_explicit(&nroused, count, memory_order_release);
    if (hy_thread_pool_is_awake())
        wake_the_others();
    else if (count > 0)
        wake(call, &helpers[0]);
    return count;
}

bool hy_thread_pool_is_awake(void)
{
    return atomic_load_explicit(&helpers[0].is_awake, memory_order_relaxed);
}

void hy_thread_pool_begin(hy_thread_pool_task_t *task, const void *job, uint32_t tasks,
                          size_t count)
{
    board.task = task;
    board.job = job;
    board.first = tasks_done;
    atomic_store_explicit(&board.wanted, count, memory_order_relaxed);
    atomic_store_explicit(&board.tasks_and_claims, (uint64_t)tasks << 32, memory_order_release);
}

size_t hy_thread_pool_count_done(void)
{
    while (atomic_load_explicit(&board.marks[tasks_done % MARKS].successor, memory_order_acquire) ==
           tasks_done + 1)
        tasks_done++;
    return tasks_done - board.first;
}

void hy_thread_pool_cut_short(void)
{
    const uint64_t word =
        atomic_exchange_explicit(&board.tasks_and_claims, 0, memory_order_relaxed);

    for (unsigned spins = 0; hy_thread_pool_count_done() < hy_min((uint32_t)word, word >> 32);)
        hy_spin(&spins);
}
