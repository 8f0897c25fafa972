/*
 * Any thread that waits in the library polls UCX, which gives the lowest latency. While no thread
 * does, the progress thread sleeps on UCX's event file descriptor. While one does, the progress
 * thread only sleeps on a timer and checks again: if every message woke it, it would take the core
 * from the thread that is about to handle that message.
 */
#include "ucx/progress.h"

#include "diag/abort.h"
#include "ucx/keepalive.h"
#include "ucx/receive.h"
#include "ucx/send.h"
#include "util/thread.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>

/*
 * A thread that polled within POLLING_NS counts as still polling, because the progress thread may
 * just have preempted it.
 */
enum { POLLING_NS = 60000, POLLS_PER_CLOCK_READ = 4, POLLS_WITH_THE_LOCK = 128 };

/*
 * Where PEs outnumber processors, a poller that has yielded is gone for longer. The progress thread
 * would take its messages before it has posted their receives, which costs a copy of each.
 */
enum { OVERSUBSCRIBED_POLLING_NS = 1000000 };

/* Each sleep is longer by this fraction, and so stays a small part of the polling time so far. */
enum { SLEEP_GROWTH_DIVISOR = 8, SHORTEST_SLEEP_NS = 50000, LONGEST_SLEEP_NS = 1000000 };

static _Atomic uint64_t polled_at;
static atomic_bool is_in_ucx; /* A poller is there, and one call may take longer than POLLING_NS. */
static atomic_uint events;

static pthread_t thread;
static atomic_bool running;
static int event_fd;

/* The acks that the previous poll deferred are sent first. */
static unsigned progress_worker(bool with_acks)
{
    hy_send_progress(HY_NETWORK, true);

    unsigned count = hy_ucx.ucp_worker_progress(hy_ucx_worker);
    if (HY_UNLIKELY(!TAILQ_EMPTY(&hy_network.serving)))
        count += hy_receive_progress();
    hy_send_progress(HY_NETWORK, with_acks);
    if (count > 0)
        atomic_fetch_add_explicit(&events, count, memory_order_relaxed);
    return count;
}

static void note_polling(void)
{
    atomic_store_explicit(&polled_at, hy_nanoseconds(), memory_order_relaxed);
}

void hy_progress_enter(void)
{
    atomic_store_explicit(&is_in_ucx, true, memory_order_relaxed);
}

void hy_progress_leave(void)
{
    note_polling();
    atomic_store_explicit(&is_in_ucx, false, memory_order_relaxed);
}

/* Reading the clock takes a tenth as long as a poll. */
static void poll_once(bool with_acks)
{
    static unsigned polls;

    hy_progress_enter();

    const unsigned count = progress_worker(with_acks);
    if (count > 0 || polls++ % POLLS_PER_CLOCK_READ == 0)
        note_polling();
    atomic_store_explicit(&is_in_ucx, false, memory_order_relaxed);
    if (count > 0)
        hy_network_wake_thread(HY_NETWORK);
}

void hy_progress_poll(void)
{
    note_polling();
    poll_once(true);
}

/*
 * The hook of the wait loop. It defers acks: a waiter that a message releases often replies at
 * once, and the ack is then piggybacked on the reply.
 */
static unsigned poll_for_waiter(bool is_blocked)
{
    static HY_THREAD_LOCAL unsigned seen;
    const unsigned before = seen;

    if (atomic_load_explicit(&hy_network_sync.contenders, memory_order_relaxed) == 0 &&
        hy_network_try_lock(HY_NETWORK)) {
        if (is_blocked)
            hy_send_close_all();
        poll_once(false);
        hy_network_unlock(HY_NETWORK);
    }
    seen = atomic_load_explicit(&events, memory_order_relaxed);
    return seen - before;
}

typedef struct {
    _Atomic int *count; /* Used if `completion` is NULL. */
    hy_completion_t *completion;
    uint64_t sequence;
    const hy_wait_group_t *wait_group; /* NULL unless the wait is for a collective's members. */
} condition_t;

HY_INLINE bool is_met(condition_t condition)
{
    if (condition.completion)
        return atomic_load_explicit(&condition.completion->completed, memory_order_acquire) >=
               condition.sequence;
    return atomic_load_explicit(condition.count, memory_order_acquire) == 0;
}

/* Keeps the lock for a number of polls, unless other threads need the lock or the core. */
static bool poll_with_lock(condition_t condition)
{
    hy_send_close_all();
    for (int polls = 0;
         polls < POLLS_WITH_THE_LOCK && !hy_wait_is_oversubscribed() &&
         atomic_load_explicit(&hy_network_sync.contenders, memory_order_relaxed) == 0;
         polls++) {
        poll_once(true);
        if (is_met(condition))
            return true;
    }
    return false;
}

/*
 * Leaves no ack deferred, because no reply is likely to follow and the peer may be in the same kind
 * of wait.
 */
static void await(const char *call, condition_t condition)
{
    for (hy_wait_t wait = {0};
         !is_met(condition) && (wait.is_sleeping || !poll_with_lock(condition));) {
        hy_network_unlock(call);
        if (hy_wait_back_off(&wait))
            hy_network_record_wait(call, &wait, condition.wait_group);
        hy_network_lock(call);
        hy_send_progress(call, true);
    }
    hy_network_unlock_and_wake(call);
}

void hy_progress_await_count(const char *call, _Atomic int *count,
                             const hy_wait_group_t *wait_group)
{
    if (atomic_load_explicit(count, memory_order_acquire) == 0)
        hy_network_unlock_and_wake(call);
    else
        await(call, (condition_t){.count = count, .wait_group = wait_group});
}

void hy_progress_await_sequence(const char *call, hy_completion_t *completion, uint64_t sequence)
{
    await(call, (condition_t){.completion = completion, .sequence = sequence});
}

static bool is_running(void)
{
    return atomic_load_explicit(&running, memory_order_acquire);
}

/* Makes progress once. If nothing happened, sleeps until UCX has an event or until `deadline`. */
static void progress_or_sleep(uint64_t deadline)
{
    hy_network_lock(HY_NETWORK);

    const ucs_status_t armed = progress_worker(true) > 0 || !is_running()
                                   ? UCS_ERR_BUSY
                                   : hy_ucx.ucp_worker_arm(hy_ucx_worker);
    hy_network_sync.is_thread_asleep = armed == UCS_OK;
    hy_network_unlock(HY_NETWORK);
    if (armed == UCS_ERR_BUSY) {
        if (atomic_load_explicit(&hy_network_sync.contenders, memory_order_relaxed) > 0)
            (void)sched_yield();
        return;
    }
    hy_ucx_check(HY_NETWORK, "wait for the network", armed);

    const size_t span = hy_saturating_subtract(deadline, hy_nanoseconds());
    if (poll(&(struct pollfd){event_fd, POLLIN, 0}, 1, (int)(span / HY_MILLISECOND) + 1) < 0 &&
        errno != EINTR)
        hy_check_system(HY_NETWORK, "wait for the network", -1);
}

static void *progress_thread_main(void *unused)
{
    const uint64_t polling_ns =
        hy_wait_is_oversubscribed() ? OVERSUBSCRIBED_POLLING_NS : POLLING_NS;
    uint64_t next_tick = 0, sleep_ns = SHORTEST_SLEEP_NS;

    hy_thread_ask_for_short_slices();
    while (is_running()) {
        const uint64_t now = hy_nanoseconds();

        hy_abort_poll();
        if (now >= next_tick) {
            hy_network_lock(HY_NETWORK);
            next_tick = now + hy_keepalive_tick(next_tick == 0);
            hy_network_unlock(HY_NETWORK);
        }
        if (atomic_load_explicit(&is_in_ucx, memory_order_relaxed) ||
            now < atomic_load_explicit(&polled_at, memory_order_relaxed) + polling_ns) {
            hy_sleep(sleep_ns);
            sleep_ns = hy_min(sleep_ns + sleep_ns / SLEEP_GROWTH_DIVISOR, LONGEST_SLEEP_NS);
        } else {
            progress_or_sleep(next_tick);
            sleep_ns =
                hy_max(hy_saturating_subtract(sleep_ns, hy_nanoseconds() - now), SHORTEST_SLEEP_NS);
        }
    }
    return unused;
}

void hy_progress_start(const char *call)
{
    hy_ucx_check(call, "get UCX's descriptor", hy_ucx.ucp_worker_get_efd(hy_ucx_worker, &event_fd));
    hy_wait_set_hook(poll_for_waiter);
    atomic_store_explicit(&running, true, memory_order_release);
    thread = hy_thread_start(call, progress_thread_main, NULL);
}

void hy_progress_stop(const char *call)
{
    if (!atomic_exchange_explicit(&running, false, memory_order_acq_rel))
        return;
    hy_network_lock(call);
    hy_network_wake_thread(call);
    hy_network_unlock(call);
    hy_thread_join(call, thread);
}
