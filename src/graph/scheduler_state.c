#include "graph/scheduler_state.h"

#include "util/thread.h"
#include "util/worker.h"

hy_run_queue_t hy_run_queue = {.lock = PTHREAD_MUTEX_INITIALIZER,
                               .graphs = TAILQ_HEAD_INITIALIZER(hy_run_queue.graphs)};

hy_scheduler_flags_t hy_scheduler_flags = {.launch_processor = -1};

void hy_scheduler_lock(void)
{
    if (!hy_try_lock(HY_SCHEDULER, &hy_run_queue.lock))
        hy_lock_as_contender(HY_SCHEDULER, &hy_run_queue.lock, &hy_scheduler_flags.contenders);
}

/*
 * The caller publishes its change and then reads is_thread_awake here. The background thread clears
 * that flag and then checks for work once more. All of this is seq_cst, so either the caller sees
 * that the thread has stopped, or the thread sees the change.
 */
void hy_scheduler_wake_thread(void)
{
    hy_worker_t *worker = atomic_load_explicit(&hy_scheduler_flags.thread, memory_order_acquire);

    if (worker &&
        !atomic_load_explicit(&hy_scheduler_flags.is_thread_awake, memory_order_seq_cst) &&
        hy_scheduler_needs_thread() &&
        !atomic_exchange_explicit(&hy_scheduler_flags.is_thread_awake, true, memory_order_seq_cst))
        hy_worker_wake(HY_SCHEDULER, worker);
}
