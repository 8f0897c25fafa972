/*
 * Who lets UCX work. Any thread that waits in the library does, which is quickest. While none does,
 * a thread of ours sleeps on UCX's descriptor. While one does, ours only naps and looks: being
 * woken by every message would take the core from the thread that is about to handle it.
 */
#include "ucx/network.h"

#include "diag/abort.h"
#include "diag/wait_record.h"
#include "util/thread.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>

/* A thread that polled this long ago counts as still at it: ours may have just displaced it. */
enum { POLLING_NS = 60000, POLLS_FOR_EACH_TIME = 4, POLLS_WITH_THE_LOCK = 128 };

/* Each nap is longer by this share, and so stays a small part of the polling so far. */
enum { NAP_GROWTH_DIVISOR = 8, SHORTEST_NAP_NS = 50000, LONGEST_NAP_NS = 1000000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_uint contenders; /* Pollers give way to these. */
static bool is_in_gpu, is_asleep;
static _Atomic uint64_t polled_at;
static atomic_uint events;

static pthread_t thread;
static atomic_bool running;
static int descriptor;

static void enter_gpu(void)
{
    is_in_gpu = hy_network.gpu && hy_network.gpu->enter();
}

bool hy_net_try_lock(const char *call)
{
    if (!hy_try_lock(call, &lock))
        return false;
    enter_gpu();
    return true;
}

void hy_net_lock(const char *call)
{
    if (HY_LIKELY(hy_net_try_lock(call)))
        return;
    hy_lock_as_contender(call, &lock, &contenders);
    enter_gpu();
}

void hy_net_unlock(const char *call)
{
    if (is_in_gpu)
        hy_network.gpu->leave(call);
    hy_unlock(call, &lock);
}

bool hy_net_enable_gpu(const char *call, const hy_net_gpu_t *gpu)
{
    hy_lock(call, &lock);

    const bool carries = gpu && hy_ucx_takes_gpu_memory(call) && hy_keys_try_gpu(call, gpu->sample);
    hy_network.gpu = carries ? gpu : NULL;
    hy_unlock(call, &lock);
    return carries;
}

static void rouse(const char *call)
{
    if (is_asleep)
        hy_ucx_check(call, "wake the network's thread", hy_ucx.ucp_worker_signal(hy_ucx_worker));
    is_asleep = false;
}

void hy_net_unlock_and_nudge(const char *call)
{
    if (hy_network.has_left_work)
        rouse(call);
    hy_network.has_left_work = false;
    hy_net_unlock(call);
}

/* Receipts that the last poll held back leave first. */
static unsigned work(bool with_receipts)
{
    hy_outbox_attend(HY_NETWORK, true);

    const unsigned count = hy_ucx.ucp_worker_progress(hy_ucx_worker);
    hy_outbox_attend(HY_NETWORK, with_receipts);
    if (count > 0)
        atomic_fetch_add_explicit(&events, count, memory_order_relaxed);
    return count;
}

static void note_polling(void)
{
    atomic_store_explicit(&polled_at, hy_nanoseconds(), memory_order_relaxed);
}

/* Reading the clock takes a tenth as long as a poll. */
static void poll_once(bool with_receipts)
{
    static unsigned polls;

    if (polls++ % POLLS_FOR_EACH_TIME == 0)
        note_polling();
    if (work(with_receipts) > 0)
        rouse(HY_NETWORK);
}

void hy_net_poll(void)
{
    note_polling();
    poll_once(true);
}

/* A waiter that a message releases often replies at once, and then the receipt rides along. */
static unsigned poll_for_waiter(bool is_blocked)
{
    static HY_THREAD_LOCAL unsigned seen;
    const unsigned before = seen;

    if (atomic_load_explicit(&contenders, memory_order_relaxed) == 0 &&
        hy_net_try_lock(HY_NETWORK)) {
        if (is_blocked)
            hy_outbox_close_all();
        poll_once(false);
        hy_net_unlock(HY_NETWORK);
    }
    seen = atomic_load_explicit(&events, memory_order_relaxed);
    return seen - before;
}

static void note_traffic(const char *call, const hy_wait_t *wait)
{
    hy_record_wait(wait, HY_WAIT_TRAFFIC, call, "the network");
}

void hy_net_pause(const char *call, hy_wait_t *wait)
{
    hy_net_unlock(call);
    if (hy_wait_step(wait))
        note_traffic(call, wait);
    hy_net_lock(call);
}

typedef struct {
    _Atomic int *flights; /* Unless there is a completion. */
    hy_completion_t *completion;
    uint64_t ticket;
    const hy_wait_group_t *meeting; /* Unless it is only traffic. */
} goal_t;

HY_INLINE bool is_reached(goal_t goal)
{
    if (goal.completion)
        return atomic_load_explicit(&goal.completion->completed, memory_order_acquire) >=
               goal.ticket;
    return atomic_load_explicit(goal.flights, memory_order_acquire) == 0;
}

/* Keeps the lock for some polls at a time, unless other threads want that or the core. */
static bool poll_eagerly(goal_t goal)
{
    hy_outbox_close_all();
    for (int polls = 0; polls < POLLS_WITH_THE_LOCK && !hy_wait_is_oversubscribed() &&
                        atomic_load_explicit(&contenders, memory_order_relaxed) == 0;
         polls++) {
        poll_once(true);
        if (is_reached(goal))
            return true;
    }
    return false;
}

/* No receipt is held back after it: no reply is likely, and a peer may be waiting just so. */
static void await(const char *call, goal_t goal)
{
    for (hy_wait_t wait = {0}; !is_reached(goal) && (wait.naps || !poll_eagerly(goal));) {
        hy_net_unlock(call);

        const bool is_memo_due = hy_wait_give_way(&wait);
        if (is_memo_due && goal.meeting)
            hy_record_collective_wait(&wait, call, goal.meeting, -1);
        else if (is_memo_due)
            note_traffic(call, &wait);
        hy_net_lock(call);
        hy_outbox_attend(call, true);
    }
    hy_net_unlock_and_nudge(call);
}

void hy_net_await_flights(const char *call, _Atomic int *count, const hy_wait_group_t *meeting)
{
    if (atomic_load_explicit(count, memory_order_acquire) == 0)
        hy_net_unlock_and_nudge(call);
    else
        await(call, (goal_t){.flights = count, .meeting = meeting});
}

void hy_net_await_ticket(const char *call, hy_completion_t *completion, uint64_t ticket)
{
    await(call, (goal_t){.completion = completion, .ticket = ticket});
}

static bool is_running(void)
{
    return atomic_load_explicit(&running, memory_order_acquire);
}

/* Does one round of work, and if there was none, sleeps until there is or until `deadline`. */
static void work_or_sleep(uint64_t deadline)
{
    hy_net_lock(HY_NETWORK);

    const ucs_status_t armed =
        work(true) > 0 || !is_running() ? UCS_ERR_BUSY : hy_ucx.ucp_worker_arm(hy_ucx_worker);
    is_asleep = armed == UCS_OK;
    hy_net_unlock(HY_NETWORK);
    if (armed == UCS_ERR_BUSY) {
        if (atomic_load_explicit(&contenders, memory_order_relaxed) > 0)
            (void)sched_yield();
        return;
    }
    hy_ucx_check(HY_NETWORK, "wait for the network", armed);

    const size_t span = hy_saturating_subtract(deadline, hy_nanoseconds());
    if (poll(&(struct pollfd){descriptor, POLLIN, 0}, 1, (int)(span / HY_MILLISECOND) + 1) < 0 &&
        errno != EINTR)
        hy_check_system(HY_NETWORK, "wait for the network", -1);
}

static void *serve(void *unused)
{
    uint64_t next_tick = 0, nap = SHORTEST_NAP_NS;

    while (is_running()) {
        const uint64_t now = hy_nanoseconds();

        hy_abort_poll();
        if (now >= next_tick) {
            hy_net_lock(HY_NETWORK);
            next_tick = now + hy_peers_watch(next_tick == 0);
            hy_net_unlock(HY_NETWORK);
        }
        if (now < atomic_load_explicit(&polled_at, memory_order_relaxed) + POLLING_NS) {
            hy_sleep(nap);
            nap = hy_min(nap + nap / NAP_GROWTH_DIVISOR, LONGEST_NAP_NS);
        } else {
            work_or_sleep(next_tick);
            nap = hy_max(hy_saturating_subtract(nap, hy_nanoseconds() - now), SHORTEST_NAP_NS);
        }
    }
    return unused;
}

void hy_progress_start(const char *call)
{
    hy_ucx_check(call, "get UCX's descriptor",
                 hy_ucx.ucp_worker_get_efd(hy_ucx_worker, &descriptor));
    hy_wait_set_hook(poll_for_waiter);
    atomic_store_explicit(&running, true, memory_order_release);
    thread = hy_thread_start(call, serve, NULL);
}

void hy_progress_stop(const char *call)
{
    if (!atomic_exchange_explicit(&running, false, memory_order_acq_rel))
        return;
    hy_net_lock(call);
    rouse(call);
    hy_net_unlock(call);
    hy_thread_join(call, thread);
}
