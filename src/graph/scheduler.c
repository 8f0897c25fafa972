#include "graph/scheduler.h"

#include "boot/job.h"
#include "diag/abort.h"
#include "diag/wait_record.h"
#include "graph/quota.h"
#include "graph/run.h"
#include "graph/scheduler_state.h"
#include "graph/stalls.h"
#include "graph/submission.h"
#include "graph/transfer.h"
#include "graph/worker_pool.h"
#include "util/settings.h"
#include "util/thread.h"
#include "util/topology.h"
#include "util/worker.h"

/* While only peers or a stream can end a wait, the thread polls for this long before it sleeps. */
enum { POLL_NS = 50000, POLL_WITH_SPARE_CORE_NS = 500000 };

enum { SLEEP_DIVISOR = 16, MAX_SLEEP_NS = 1000000 };

/* Several threads may launch from different processors, so rebinding is rate-limited. */
enum { REBIND_INTERVAL_NS = 1000000 };

/*
 * The limit doubles after each turn in which nothing happened. So graphs that only wait add little
 * to the cost of the others, and a long wait polls them all.
 */
static size_t graphs_per_turn = HY_GRAPHS_PER_TURN;

static int graph_count;

void hy_scheduler_prefer(hy_graph_t *graph)
{
    if (atomic_load_explicit(&hy_scheduler_flags.has_many_graphs, memory_order_relaxed))
        atomic_store_explicit(&hy_scheduler_flags.preferred, graph, memory_order_relaxed);
}

static bool advance_preferred(void)
{
    if (!atomic_load_explicit(&hy_scheduler_flags.preferred, memory_order_relaxed))
        return false;

    hy_graph_t *graph =
        atomic_exchange_explicit(&hy_scheduler_flags.preferred, NULL, memory_order_relaxed);
    return graph->is_in_run_queue && hy_run_turn(graph);
}

/* Moves submitted launches to their graphs, and returns how many there were. */
static size_t take_launches(void)
{
    hy_launches_t launches = STAILQ_HEAD_INITIALIZER(launches);
    size_t count = 0;

    hy_submission_dequeue_all(&launches);
    for (hy_graph_launch_t *launch; (launch = STAILQ_FIRST(&launches)); count++) {
        STAILQ_REMOVE_HEAD(&launches, in_queue);
        STAILQ_INSERT_TAIL(&launch->graph->launches, launch, in_queue);
        hy_scheduler_enqueue(launch->graph);
    }
    return count;
}

static bool advance_graphs(size_t launches)
{
    bool has_advanced = advance_preferred();

    for (size_t visits = 0, queued = hy_run_queue.length;
         visits < queued && hy_run_queue.length > 0; visits++) {
        hy_graph_t *graph = TAILQ_FIRST(&hy_run_queue.graphs);

        if (visits >= launches + (has_advanced ? HY_GRAPHS_PER_TURN : graphs_per_turn))
            break;
        TAILQ_REMOVE(&hy_run_queue.graphs, graph, in_run_queue);
        TAILQ_INSERT_TAIL(&hy_run_queue.graphs, graph, in_run_queue);
        has_advanced |= hy_run_turn(graph);
    }
    graphs_per_turn = has_advanced
                          ? HY_GRAPHS_PER_TURN
                          : hy_min(2 * graphs_per_turn, hy_run_queue.length + HY_GRAPHS_PER_TURN);
    return has_advanced;
}

/*
 * Returns whether anything happened. A wait within a turn calls this too, but finds the lock held.
 */
static bool try_turn(void)
{
    if (!hy_scheduler_needs_turns() ||
        atomic_load_explicit(&hy_scheduler_flags.contenders, memory_order_relaxed) > 0 ||
        !hy_try_lock(HY_SCHEDULER, &hy_run_queue.lock))
        return false;

    const size_t launches = hy_submission_has_launches() ? take_launches() : 0;
    hy_transfers_poll();

    const bool has_advanced = advance_graphs(launches);
    hy_scheduler_unlock();
    return has_advanced;
}

static void post_stalls(void)
{
    if (!hy_try_lock(HY_SCHEDULER, &hy_run_queue.lock))
        return;
    for (hy_graph_t *graph = TAILQ_FIRST(&hy_run_queue.graphs); graph;
         graph = TAILQ_NEXT(graph, in_run_queue))
        hy_graph_post_stall(graph);
    hy_unlock(HY_SCHEDULER, &hy_run_queue.lock);
}

static void idle(uint64_t nanoseconds)
{
    const bool has_core =
        atomic_load_explicit(&hy_scheduler_flags.has_spare_core, memory_order_relaxed);

    if (hy_wait_after_failed_test() && nanoseconds > HY_WAIT_RECORD_PERIOD_NS)
        post_stalls();
    if (nanoseconds > (has_core ? POLL_WITH_SPARE_CORE_NS : POLL_NS)) {
        hy_abort_poll();
        hy_backoff_sleep(nanoseconds, SLEEP_DIVISOR, MAX_SLEEP_NS);
    } else if (!has_core || hy_worker_pool_is_busy()) {
        (void)sched_yield();
    } else {
        hy_pause();
    }
}

/* The next launch often follows soon, and costs its caller less if the thread is still polling. */
static bool is_needed_soon(void)
{
    uint64_t deadline = 0;

    while (!hy_scheduler_needs_thread()) {
        if (!atomic_load_explicit(&hy_scheduler_flags.has_spare_core, memory_order_relaxed) ||
            hy_worker_pool_is_busy() ||
            atomic_load_explicit(&hy_scheduler_flags.drivers, memory_order_relaxed) > 0)
            return false;

        const uint64_t now = hy_nanoseconds();
        deadline = deadline ? deadline : now + POLL_NS;
        if (now > deadline)
            return false;
        hy_pause();
    }
    return true;
}

static void run_in_background(void *unused)
{
    (void)unused;
    do {
        for (uint64_t since = 0; is_needed_soon();) {
            if (try_turn()) {
                since = 0;
            } else {
                const uint64_t now = hy_nanoseconds();

                since = since ? since : now;
                idle(now - since);
            }
        }
        atomic_store_explicit(&hy_scheduler_flags.is_thread_awake, false, memory_order_seq_cst);
    } while (
        hy_scheduler_needs_thread() &&
        !atomic_exchange_explicit(&hy_scheduler_flags.is_thread_awake, true, memory_order_seq_cst));
}

static void start_thread(const char *call)
{
    hy_worker_t *worker =
        hy_worker_try_spawn(call, run_in_background, NULL, &hy_job.processors[hy_host.rank]);

    atomic_store_explicit(&hy_scheduler_flags.thread,
                          worker ? worker : hy_worker_spawn(call, run_in_background, NULL),
                          memory_order_release);
}

bool hy_scheduler_has_thread(void)
{
    return atomic_load_explicit(&hy_scheduler_flags.thread, memory_order_relaxed) != NULL;
}

void hy_scheduler_add_graph(const char *call)
{
    hy_scheduler_lock();
    hy_quotas_configure(call);
    if (graph_count++ == 0)
        atomic_store_explicit(
            &hy_scheduler_flags.has_spare_core,
            hy_share_of_processors(hy_host.rank, hy_host.size, hy_job.processors) > 1,
            memory_order_relaxed);
    if (hy_settings.graph_progress == HY_GRAPHS_BY_CALLER)
        hy_wait_set_driver(try_turn);
    else if (!hy_scheduler_has_thread())
        start_thread(call);
    hy_scheduler_unlock();
}

void hy_scheduler_remove_graph(hy_graph_t *graph)
{
    hy_scheduler_lock();
    hy_scheduler_dequeue(graph);
    atomic_store_explicit(&hy_scheduler_flags.preferred, NULL, memory_order_relaxed);
    if (--graph_count == 0)
        hy_wait_set_driver(NULL);
    hy_scheduler_unlock();
}

void hy_scheduler_stop_threads(const char *call)
{
    hy_worker_t *worker =
        atomic_exchange_explicit(&hy_scheduler_flags.thread, NULL, memory_order_acq_rel);

    hy_worker_pool_join(call);
    if (worker)
        hy_worker_join(call, worker);
    atomic_store_explicit(&hy_scheduler_flags.is_thread_awake, false, memory_order_relaxed);
    atomic_store_explicit(&hy_scheduler_flags.launch_processor, -1, memory_order_relaxed);
}

/* Linux tends to wake a thread on the waker's processor, and takes milliseconds to migrate it. */
static void avoid_launch_processor(void)
{
    static uint64_t next_rebind;
    const int processor = sched_getcpu();

    if (processor == hy_scheduler_launch_processor() ||
        !atomic_load_explicit(&hy_scheduler_flags.has_spare_core, memory_order_relaxed) ||
        !hy_try_lock(HY_SCHEDULER, &hy_run_queue.lock))
        return;

    hy_worker_t *worker = atomic_load_explicit(&hy_scheduler_flags.thread, memory_order_relaxed);
    const uint64_t now = hy_nanoseconds();
    if (now >= next_rebind) {
        next_rebind = now + REBIND_INTERVAL_NS;
        atomic_store_explicit(&hy_scheduler_flags.launch_processor, processor,
                              memory_order_relaxed);
        if (worker)
            hy_worker_avoid_processor(worker, &hy_job.processors[hy_host.rank], processor);
    }
    hy_unlock(HY_SCHEDULER, &hy_run_queue.lock);
}

void hy_scheduler_notify(void)
{
    avoid_launch_processor();
    if (hy_scheduler_has_thread())
        hy_scheduler_wake_thread();
    else
        (void)try_turn();
}

void hy_scheduler_drive(const char *call, hy_graph_t *graph, bool (*is_done)(const void *argument),
                        const void *argument)
{
    hy_record_progress(call);
    if (is_done(argument))
        return;
    atomic_fetch_add_explicit(&hy_scheduler_flags.drivers, 1, memory_order_seq_cst);
    for (hy_wait_t wait = {0}; !is_done(argument);) {
        hy_scheduler_prefer(graph);
        if (try_turn()) {
            wait = (hy_wait_t){0};
            continue;
        }

        const bool must_yield =
            !atomic_load_explicit(&hy_scheduler_flags.has_spare_core, memory_order_relaxed) &&
            hy_worker_pool_is_busy();
        if ((must_yield ? hy_wait_back_off(&wait) : hy_wait_step(&wait)) && wait.began != 0) {
            hy_record_wait(&wait, HY_WAIT_TRAFFIC, call, "a graph%s",
                           hy_worker_pool_is_busy() ? ", while a callback or a file is at work"
                                                    : "");
            post_stalls();
        }
    }
    atomic_fetch_sub_explicit(&hy_scheduler_flags.drivers, 1, memory_order_seq_cst);
    hy_scheduler_wake_thread();
}
