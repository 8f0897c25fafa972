/*
 * A worker that has finished a task advances the graph itself and then takes the next task, so
 * short tasks need only one thread and no wake-ups. While tasks are queued, one standby worker
 * watches the queue, and starts taking tasks if they finish slowly. It also finds the workers that
 * are blocked, which then do not count towards the limit.
 */
#include "graph/worker_pool.h"

#include "boot/job.h"
#include "diag/wait.h"
#include "graph/blocking_queue.h"
#include "graph/dispatch.h"
#include "graph/failure.h"
#include "graph/files.h"
#include "graph/quota.h"
#include "graph/run.h"
#include "graph/submission.h"
#include "util/thread.h"
#include "util/worker.h"

#include <stdlib.h>

/*
 * This many workers may run tasks, not counting blocked ones. As many, and a standby worker, are
 * kept when idle.
 */
enum { MAX_ACTIVE = 64, MAX_IDLE = MAX_ACTIVE + 1 };

enum { STANDBY_SLEEP_NS = 50000, MAX_STANDBY_SLEEP_NS = 1000000, MIN_TASKS_PER_SLEEP = 20 };

/* The OS is first asked about a task's thread after this long, and then at doubling intervals. */
#define FIRST_CHECK_NS (2 * HY_MILLISECOND)
#define MAX_CHECK_INTERVAL_NS (250 * HY_MILLISECOND)

/* More threads would not speed up a disk, so a wait for one counts as blocked only after this. */
#define SLOW_DISK_NS HY_SECOND

typedef struct worker {
    hy_worker_t *thread;
    LIST_ENTRY(worker) in_all, in_state; /* `in_state` links the idle or the active list. */
    bool is_active; /* It runs tasks, and has not been found blocked in the current one. */
    uint64_t seen_at, next_check; /* When the standby worker first saw this task, or 0. */
} pool_worker_t;

static LIST_HEAD(, worker) all, idle, active;
static int nworkers, nidle, nactive, running_tasks;
static bool has_standby, is_stopping;
static uint64_t tasks_started;
static HY_THREAD_LOCAL const hy_graph_t *current_graph;

/* Threads poll this flag, so it has a cache line to itself. */
static struct {
    _Alignas(HY_CACHE_PAIR) atomic_bool is_busy;
} polled;

const hy_graph_t *hy_worker_pool_current_graph(void)
{
    return current_graph;
}

/* Returns false if too many others are active. */
static bool activate(pool_worker_t *worker)
{
    if (!worker->is_active && nactive < MAX_ACTIVE) {
        LIST_INSERT_HEAD(&active, worker, in_state);
        nactive++;
        worker->is_active = true;
    }
    return worker->is_active;
}

static void deactivate(pool_worker_t *worker)
{
    if (worker->is_active) {
        LIST_REMOVE(worker, in_state);
        nactive--;
        worker->is_active = false;
    }
}

static bool is_blocked(pool_worker_t *worker, uint64_t now)
{
    if (worker->seen_at == 0) {
        worker->seen_at = now;
        worker->next_check = now + FIRST_CHECK_NS;
    }
    if (now < worker->next_check)
        return false;

    const uint64_t age = now - worker->seen_at;
    const hy_worker_state_t state = hy_worker_state(worker->thread);
    worker->next_check = now + hy_min(age, MAX_CHECK_INTERVAL_NS);
    return state == HY_WORKER_SLEEPS || (state == HY_WORKER_AWAITS_DISK && age >= SLOW_DISK_NS);
}

static void find_blocked(uint64_t now)
{
    for (pool_worker_t *worker = LIST_FIRST(&active), *next; worker; worker = next) {
        next = LIST_NEXT(worker, in_state);
        if (is_blocked(worker, now))
            deactivate(worker);
    }
}

static void poll_quotas(uint64_t now)
{
    const int processors = CPU_COUNT(&hy_job.processors[hy_host.rank]);

    hy_quotas_poll(now, (hy_load_t){.is_active = nactive > 0 || hy_blocking_queue_first(),
                                    .is_saturated = nactive >= processors,
                                    .is_running = running_tasks > 0 || hy_blocking_queue_first() ||
                                                  hy_scheduler_has_work()});
}

/* Returns when this worker should start taking tasks, or when nothing is left to watch. */
static void stand_by(void)
{
    for (uint64_t sleep_ns = STANDBY_SLEEP_NS;
         hy_blocking_queue_first() ? running_tasks > 0 : hy_quotas_have_waiters();) {
        const uint64_t before = tasks_started;

        hy_scheduler_unlock();
        hy_sleep(sleep_ns);
        hy_scheduler_lock();
        if (nactive >= MAX_ACTIVE || hy_quotas_have_waiters()) {
            const uint64_t now = hy_nanoseconds();

            find_blocked(now);
            poll_quotas(now);
        }
        if (!hy_blocking_queue_first() || nactive >= MAX_ACTIVE)
            sleep_ns = hy_min(2 * sleep_ns, MAX_STANDBY_SLEEP_NS);
        else if (tasks_started - before < MIN_TASKS_PER_SLEEP)
            break;
        else
            sleep_ns = STANDBY_SLEEP_NS;
    }
    has_standby = false;
}

HY_INLINE void run_task(pool_worker_t *self, hy_vertex_t *vertex)
{
    hy_reason_t why;

    tasks_started++;
    running_tasks++;
    self->seen_at = 0;
    hy_scheduler_unlock();
    current_graph = vertex->graph;

    const int code = hy_dispatch[vertex->kind].blocking_task(vertex, &why);
    current_graph = NULL;
    hy_scheduler_lock();
    running_tasks--;
    if (code == 0) {
        hy_run_resume(vertex);
    } else if (code == HY_NO_DESCRIPTOR && hy_quota_retry(HY_DESCRIPTORS, vertex)) {
        vertex->step = 0;
    } else {
        hy_vertex_fail(vertex, code == HY_NO_DESCRIPTOR ? SHMEMX_ERROR_FILE : code, &why);
    }
}

/* After a failure nothing new starts, but no file stays open. */
static bool should_run(const hy_vertex_t *vertex)
{
    return !vertex->graph->failure.code || vertex->kind == HY_VERTEX_CLOSE ||
           vertex->kind == HY_VERTEX_CLOSE_REMAINING;
}

/*
 * This releases the lock during the join. The join counts as an activity, because a thread that is
 * exiting would upset the deadlock detector's count of threads.
 */
static void join_worker(const char *call, pool_worker_t *worker)
{
    LIST_REMOVE(worker, in_all);
    nworkers--;
    hy_submission_begin_activity(call);
    hy_scheduler_unlock();
    hy_worker_join(call, worker->thread);
    free(worker);
    hy_submission_end_activity(call);
    hy_scheduler_lock();
}

static pool_worker_t *take_idle(void)
{
    pool_worker_t *worker = LIST_FIRST(&idle);

    LIST_REMOVE(worker, in_state);
    nidle--;
    return worker;
}

static void worker_main(void *argument)
{
    pool_worker_t *self = argument;

    hy_scheduler_lock();
    stand_by();
    while (hy_blocking_queue_first() && activate(self)) {
        hy_vertex_t *vertex = hy_blocking_queue_take();
        hy_graph_t *graph = vertex->graph;

        if (should_run(vertex))
            run_task(self, vertex);
        else
            hy_vertex_set_state(vertex, HY_NOT_STARTED);
        graph->offloaded--;
        (void)hy_run_turn(graph);
    }
    deactivate(self);
    while (nidle >= MAX_IDLE && !is_stopping)
        join_worker(HY_SCHEDULER, take_idle());
    if (!is_stopping) {
        LIST_INSERT_HEAD(&idle, self, in_state);
        nidle++;
    }
    hy_scheduler_unlock();
}

/* Only the first worker is essential. If the system refuses a later one, tasks just wait longer. */
static pool_worker_t *spawn_worker(const char *call)
{
    pool_worker_t *worker = hy_allocate(call, 1, sizeof *worker);

    worker->thread =
        hy_worker_try_spawn(call, worker_main, worker, &hy_job.processors[hy_host.rank]);
    if (!worker->thread && nworkers == 0)
        worker->thread = hy_worker_spawn(call, worker_main, worker);
    if (!worker->thread) {
        free(worker);
        return NULL;
    }
    LIST_INSERT_HEAD(&all, worker, in_all);
    nworkers++;
    return worker;
}

bool hy_worker_pool_is_busy(void)
{
    return atomic_load_explicit(&polled.is_busy, memory_order_relaxed);
}

/* Wakes a worker if tasks or quota waiters are queued and no worker stands by for them. */
static void wake_standby_worker(void)
{
    const hy_vertex_t *first = hy_blocking_queue_first();

    if ((running_tasks > 0 || first) != hy_worker_pool_is_busy())
        atomic_store_explicit(&polled.is_busy, running_tasks > 0 || first, memory_order_relaxed);
    if (has_standby || (!first && !hy_quotas_have_waiters()))
        return;

    const char *call = first ? hy_vertex_call(first) : HY_SCHEDULER;
    const pool_worker_t *worker = nidle > 0 ? take_idle() : spawn_worker(call);
    has_standby = worker != NULL;
    if (!worker)
        return;
    hy_worker_avoid_processor(worker->thread, &hy_job.processors[hy_host.rank],
                              hy_scheduler_launch_processor());
    hy_worker_wake(call, worker->thread);
}

void hy_scheduler_unlock(void)
{
    hy_scheduler_publish();
    wake_standby_worker();
    hy_unlock(HY_SCHEDULER, &hy_run_queue.lock);
}

void hy_worker_pool_join(const char *call)
{
    hy_scheduler_lock();
    is_stopping = true;
    LIST_INIT(&idle);
    nidle = 0;
    while (!LIST_EMPTY(&all))
        join_worker(call, LIST_FIRST(&all));
    is_stopping = has_standby = false;
    hy_scheduler_unlock();
}
