#include "graph/scheduler.h"

#include "boot/job.h"
#include "diag/abort.h"
#include "diag/wait_record.h"
#include "graph/desk.h"
#include "graph/helpers.h"
#include "graph/quota.h"
#include "graph/run.h"
#include "graph/stalls.h"
#include "graph/transfer.h"
#include "util/settings.h"
#include "util/thread.h"
#include "util/topology.h"
#include "util/worker.h"

/* While only peers or a stream can end a wait, the thread looks for so long before it naps. */
enum { LOOKING_NS = 50000, LOOKING_WITH_A_CORE_NS = 500000 };

enum { NAP_DIVISOR = 16, LONGEST_NAP_NS = 1000000 };

/* Several threads may launch, from different processors. */
enum { BETWEEN_MOVES_NS = 1000000 };

/*
 * A turn visits so many graphs, and twice as many after each turn in which nothing happened. So
 * graphs that wait add little to the cost of the others, and a long wait looks at them all.
 */
enum { FEW_GRAPHS = 16 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Those that need turns. One that has had its turn goes to the end. */
static TAILQ_HEAD(, hy_graph) graphs = TAILQ_HEAD_INITIALIZER(graphs);
static size_t listed, graphs_in_a_turn = FEW_GRAPHS;

static hy_gpu_exec_context_t holders_role;
static int graph_count;

/* Threads poll these, so each is apart from what changes at other times. */
static struct {
    _Alignas(HY_CACHE_PAIR) hy_worker_t *_Atomic thread;
    atomic_bool has_spare_core, is_thread_awake, has_many_graphs;
    atomic_int launchers_processor;
    _Alignas(HY_CACHE_PAIR) atomic_bool has_work;
    _Alignas(HY_CACHE_PAIR) atomic_uint drivers;
    _Alignas(HY_CACHE_PAIR) atomic_uint contenders; /* Pollers give way to these. */
    _Alignas(HY_CACHE_PAIR) hy_graph_t *_Atomic preferred;
} signs = {.launchers_processor = -1};

static bool wants_turns(void)
{
    return atomic_load_explicit(&signs.has_work, memory_order_seq_cst) || hy_desk_has_launches();
}

static bool is_thread_needed(void)
{
    return atomic_load_explicit(&signs.drivers, memory_order_seq_cst) == 0 && wants_turns();
}

/* Either this sees that the thread has stopped, or the thread sees what has changed. */
static void rouse(void)
{
    hy_worker_t *worker = atomic_load_explicit(&signs.thread, memory_order_acquire);

    if (worker && !atomic_load_explicit(&signs.is_thread_awake, memory_order_seq_cst) &&
        is_thread_needed() &&
        !atomic_exchange_explicit(&signs.is_thread_awake, true, memory_order_seq_cst))
        hy_worker_wake(HY_SCHEDULER, worker);
}

void hy_scheduler_enter(void)
{
    if (!hy_try_lock(HY_SCHEDULER, &lock))
        hy_lock_as_contender(HY_SCHEDULER, &lock, &signs.contenders);
    holders_role = hy_gpu_set_exec_context(HY_EXEC_BACKGROUND);
}

bool hy_scheduler_has_work(void)
{
    return listed > 0;
}

void hy_scheduler_leave(void)
{
    const bool has_work = listed > 0, has_many = listed > FEW_GRAPHS;

    if (has_many != atomic_load_explicit(&signs.has_many_graphs, memory_order_relaxed))
        atomic_store_explicit(&signs.has_many_graphs, has_many, memory_order_relaxed);
    if (has_work != atomic_load_explicit(&signs.has_work, memory_order_relaxed)) {
        atomic_store_explicit(&signs.has_work, has_work, memory_order_seq_cst);
        rouse();
    }
    hy_helpers_staff();
    (void)hy_gpu_set_exec_context(holders_role);
    hy_unlock(HY_SCHEDULER, &lock);
}

void hy_scheduler_enlist(hy_graph_t *graph)
{
    if (graph->is_in_scheduler)
        return;
    TAILQ_INSERT_HEAD(&graphs, graph, in_scheduler);
    graph->is_in_scheduler = true;
    listed++;
}

static void delist(hy_graph_t *graph)
{
    if (!graph->is_in_scheduler)
        return;
    TAILQ_REMOVE(&graphs, graph, in_scheduler);
    graph->is_in_scheduler = false;
    listed--;
}

bool hy_scheduler_advance(hy_graph_t *graph)
{
    const bool has_advanced = hy_run_advance(graph);

    if (hy_run_needs_turns(graph))
        hy_scheduler_enlist(graph);
    else
        delist(graph);
    return has_advanced;
}

void hy_scheduler_prefer(hy_graph_t *graph)
{
    if (atomic_load_explicit(&signs.has_many_graphs, memory_order_relaxed))
        atomic_store_explicit(&signs.preferred, graph, memory_order_relaxed);
}

static bool advance_preferred(void)
{
    if (!atomic_load_explicit(&signs.preferred, memory_order_relaxed))
        return false;

    hy_graph_t *graph = atomic_exchange_explicit(&signs.preferred, NULL, memory_order_relaxed);
    return graph->is_in_scheduler && hy_scheduler_advance(graph);
}

/* Returns how many there were. */
static size_t take_launches(void)
{
    hy_launches_t launches = STAILQ_HEAD_INITIALIZER(launches);
    size_t count = 0;

    hy_desk_clear(&launches);
    for (hy_graph_launch_t *launch; (launch = STAILQ_FIRST(&launches)); count++) {
        STAILQ_REMOVE_HEAD(&launches, in_queue);
        STAILQ_INSERT_TAIL(&launch->graph->launches, launch, in_queue);
        hy_scheduler_enlist(launch->graph);
    }
    return count;
}

static bool advance_graphs(size_t launches)
{
    bool has_advanced = advance_preferred();

    for (size_t visits = 0, most = listed; visits < most && listed > 0; visits++) {
        hy_graph_t *graph = TAILQ_FIRST(&graphs);

        if (visits >= launches + (has_advanced ? FEW_GRAPHS : graphs_in_a_turn))
            break;
        TAILQ_REMOVE(&graphs, graph, in_scheduler);
        TAILQ_INSERT_TAIL(&graphs, graph, in_scheduler);
        has_advanced |= hy_scheduler_advance(graph);
    }
    graphs_in_a_turn =
        has_advanced ? FEW_GRAPHS : hy_min(2 * graphs_in_a_turn, listed + FEW_GRAPHS);
    return has_advanced;
}

/* Returns whether anything happened. A wait within a turn comes here too, and finds it locked. */
static bool try_turn(void)
{
    if (!wants_turns() || atomic_load_explicit(&signs.contenders, memory_order_relaxed) > 0 ||
        !hy_try_lock(HY_SCHEDULER, &lock))
        return false;
    holders_role = hy_gpu_set_exec_context(HY_EXEC_BACKGROUND);

    const size_t launches = hy_desk_has_launches() ? take_launches() : 0;
    hy_transfers_poll();

    const bool has_advanced = advance_graphs(launches);
    hy_scheduler_leave();
    return has_advanced;
}

static void post_stalls(void)
{
    if (!hy_try_lock(HY_SCHEDULER, &lock))
        return;
    for (hy_graph_t *graph = TAILQ_FIRST(&graphs); graph; graph = TAILQ_NEXT(graph, in_scheduler))
        hy_graph_post_stall(graph);
    hy_unlock(HY_SCHEDULER, &lock);
}

static void idle(uint64_t nanoseconds)
{
    const bool has_core = atomic_load_explicit(&signs.has_spare_core, memory_order_relaxed);

    if (hy_wait_after_failed_test() && nanoseconds > HY_WAIT_RECORD_PERIOD_NS)
        post_stalls();
    if (nanoseconds > (has_core ? LOOKING_WITH_A_CORE_NS : LOOKING_NS)) {
        hy_abort_poll();
        hy_backoff_sleep(nanoseconds, NAP_DIVISOR, LONGEST_NAP_NS);
    } else if (!has_core || hy_helpers_are_busy()) {
        (void)sched_yield();
    } else {
        hy_pause();
    }
}

/* The next launch often follows soon, and costs its caller less if the thread is still looking. */
static bool is_needed_soon(void)
{
    uint64_t deadline = 0;

    while (!is_thread_needed()) {
        if (!atomic_load_explicit(&signs.has_spare_core, memory_order_relaxed) ||
            hy_helpers_are_busy() || atomic_load_explicit(&signs.drivers, memory_order_relaxed) > 0)
            return false;

        const uint64_t now = hy_nanoseconds();
        deadline = deadline ? deadline : now + LOOKING_NS;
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
        atomic_store_explicit(&signs.is_thread_awake, false, memory_order_seq_cst);
    } while (is_thread_needed() &&
             !atomic_exchange_explicit(&signs.is_thread_awake, true, memory_order_seq_cst));
}

static void start_thread(const char *call)
{
    hy_worker_t *worker =
        hy_worker_try_spawn(call, run_in_background, NULL, &hy_job.processors[hy_host.rank]);

    atomic_store_explicit(&signs.thread,
                          worker ? worker : hy_worker_spawn(call, run_in_background, NULL),
                          memory_order_release);
}

bool hy_scheduler_has_thread(void)
{
    return atomic_load_explicit(&signs.thread, memory_order_relaxed) != NULL;
}

void hy_scheduler_add_graph(const char *call)
{
    hy_scheduler_enter();
    hy_quotas_configure(call);
    if (graph_count++ == 0)
        atomic_store_explicit(
            &signs.has_spare_core,
            hy_share_of_processors(hy_host.rank, hy_host.size, hy_job.processors) > 1,
            memory_order_relaxed);
    if (hy_settings.graph_progress == HY_GRAPHS_BY_CALLER)
        hy_wait_set_driver(try_turn);
    else if (!hy_scheduler_has_thread())
        start_thread(call);
    hy_scheduler_leave();
}

void hy_scheduler_remove_graph(hy_graph_t *graph)
{
    hy_scheduler_enter();
    delist(graph);
    atomic_store_explicit(&signs.preferred, NULL, memory_order_relaxed);
    if (--graph_count == 0)
        hy_wait_set_driver(NULL);
    hy_scheduler_leave();
}

void hy_scheduler_stop_threads(const char *call)
{
    hy_worker_t *worker = atomic_exchange_explicit(&signs.thread, NULL, memory_order_acq_rel);

    hy_helpers_dismiss(call);
    if (worker)
        hy_worker_join(call, worker);
    atomic_store_explicit(&signs.is_thread_awake, false, memory_order_relaxed);
    atomic_store_explicit(&signs.launchers_processor, -1, memory_order_relaxed);
}

int hy_scheduler_launchers_processor(void)
{
    return atomic_load_explicit(&signs.launchers_processor, memory_order_relaxed);
}

/* Linux likes to wake a thread on the waker's processor, and takes milliseconds to part them. */
static void keep_off_the_launcher(void)
{
    static uint64_t next_move;
    const int processor = sched_getcpu();

    if (processor == hy_scheduler_launchers_processor() ||
        !atomic_load_explicit(&signs.has_spare_core, memory_order_relaxed) ||
        !hy_try_lock(HY_SCHEDULER, &lock))
        return;

    hy_worker_t *worker = atomic_load_explicit(&signs.thread, memory_order_relaxed);
    const uint64_t now = hy_nanoseconds();
    if (now >= next_move) {
        next_move = now + BETWEEN_MOVES_NS;
        atomic_store_explicit(&signs.launchers_processor, processor, memory_order_relaxed);
        if (worker)
            hy_worker_keep_off(worker, &hy_job.processors[hy_host.rank], processor);
    }
    hy_unlock(HY_SCHEDULER, &lock);
}

void hy_scheduler_nudge(void)
{
    keep_off_the_launcher();
    if (hy_scheduler_has_thread())
        rouse();
    else
        (void)try_turn();
}

void hy_scheduler_drive(const char *call, hy_graph_t *graph, bool (*is_over)(const void *argument),
                        const void *argument)
{
    hy_record_progress(call);
    if (is_over(argument))
        return;
    atomic_fetch_add_explicit(&signs.drivers, 1, memory_order_seq_cst);
    for (hy_wait_t wait = {0}; !is_over(argument);) {
        hy_scheduler_prefer(graph);
        if (try_turn()) {
            wait = (hy_wait_t){0};
            continue;
        }

        const bool must_yield =
            !atomic_load_explicit(&signs.has_spare_core, memory_order_relaxed) &&
            hy_helpers_are_busy();
        if ((must_yield ? hy_wait_give_way(&wait) : hy_wait_step(&wait)) && wait.began != 0) {
            hy_record_wait(&wait, HY_WAIT_TRAFFIC, call, "a graph%s",
                           hy_helpers_are_busy() ? ", while a callback or a file is at work" : "");
            post_stalls();
        }
    }
    atomic_fetch_sub_explicit(&signs.drivers, 1, memory_order_seq_cst);
    rouse();
}
