/*
 * The scheduler's lock, its run queue, and the flags that threads poll. The quotas, the running of
 * launches and the worker pool all use these, and scheduler.c drives those in turn.
 */
#ifndef HY_GRAPH_SCHEDULER_STATE_H
#define HY_GRAPH_SCHEDULER_STATE_H

#include "graph/state.h"
#include "graph/submission.h"

#include <pthread.h>

/* A turn of the scheduler normally visits this many graphs. */
enum { HY_GRAPHS_PER_TURN = 16 };

typedef struct {
    /* This is "the scheduler's lock". It guards the queue and all state of running launches. */
    pthread_mutex_t lock;

    /* The graphs that need turns. A graph that has had its turn moves to the tail. */
    TAILQ_HEAD(, hy_graph) graphs;
    size_t length;
} hy_run_queue_t;

/*
 * Threads poll these without the lock, so flags that change at different times are on different
 * cache lines.
 */
typedef struct {
    _Alignas(HY_CACHE_PAIR) struct hy_worker *_Atomic thread; /* The background thread, or NULL. */
    atomic_bool has_spare_core, is_thread_awake, has_many_graphs;
    atomic_int launch_processor;
    _Alignas(HY_CACHE_PAIR) atomic_bool has_work;   /* The run queue is not empty. */
    _Alignas(HY_CACHE_PAIR) atomic_uint drivers;    /* Callers in hy_scheduler_drive. */
    _Alignas(HY_CACHE_PAIR) atomic_uint contenders; /* Pollers leave the lock to these. */
    _Alignas(HY_CACHE_PAIR) hy_graph_t *_Atomic preferred;
} hy_scheduler_flags_t;

extern HY_HIDDEN hy_run_queue_t hy_run_queue;
extern HY_HIDDEN hy_scheduler_flags_t hy_scheduler_flags;

/* Release the lock with hy_scheduler_unlock, which is in worker_pool.h because it wakes workers. */
void hy_scheduler_lock(void);

/* Wakes the background thread if it sleeps and is needed. This needs no lock. */
void hy_scheduler_wake_thread(void);

HY_INLINE bool hy_scheduler_needs_turns(void)
{
    return atomic_load_explicit(&hy_scheduler_flags.has_work, memory_order_seq_cst) ||
           hy_submission_has_launches();
}

HY_INLINE bool hy_scheduler_needs_thread(void)
{
    return atomic_load_explicit(&hy_scheduler_flags.drivers, memory_order_seq_cst) == 0 &&
           hy_scheduler_needs_turns();
}

/*
 * Returns the processor that the program launched from, and where it is likely to compute. Returns
 * -1 if the PE has no spare core.
 */
HY_INLINE int hy_scheduler_launch_processor(void)
{
    return atomic_load_explicit(&hy_scheduler_flags.launch_processor, memory_order_relaxed);
}

/* ---- These need the lock ---- */

HY_INLINE bool hy_scheduler_has_work(void)
{
    return hy_run_queue.length > 0;
}

HY_INLINE void hy_scheduler_enqueue(hy_graph_t *graph)
{
    if (graph->is_in_run_queue)
        return;
    TAILQ_INSERT_HEAD(&hy_run_queue.graphs, graph, in_run_queue);
    graph->is_in_run_queue = true;
    hy_run_queue.length++;
}

HY_INLINE void hy_scheduler_dequeue(hy_graph_t *graph)
{
    if (!graph->is_in_run_queue)
        return;
    TAILQ_REMOVE(&hy_run_queue.graphs, graph, in_run_queue);
    graph->is_in_run_queue = false;
    hy_run_queue.length--;
}

/* Brings the flags up to date with the run queue. It stores only changes, since threads poll. */
HY_INLINE void hy_scheduler_publish(void)
{
    const bool has_work = hy_run_queue.length > 0,
               has_many = hy_run_queue.length > HY_GRAPHS_PER_TURN;

    if (has_many != atomic_load_explicit(&hy_scheduler_flags.has_many_graphs, memory_order_relaxed))
        atomic_store_explicit(&hy_scheduler_flags.has_many_graphs, has_many, memory_order_relaxed);
    if (has_work != atomic_load_explicit(&hy_scheduler_flags.has_work, memory_order_relaxed)) {
        atomic_store_explicit(&hy_scheduler_flags.has_work, has_work, memory_order_seq_cst);
        hy_scheduler_wake_thread();
    }
}

#endif
