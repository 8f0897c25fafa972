#include "diag/deadlock.h"

#include "diag/stall.h"
#include "util/error.h"
#include "util/system.h"
#include "util/thread.h"

#include <halyard/operations.h>
#include <limits.h>

#define WARN_AFTER_NS (5 * HY_SECOND)

#define EXITED "PE %d on %s exited without shmem_finalize"
#define EXIT_REMEDY "let it finish its part first, or end the job with shmem_global_exit"

static hy_deadlock_job_t job;
static int threads_before_start;
static atomic_int dependencies_threads;

static int count_others_threads(void)
{
    return hy_count_threads(INT_MAX) - hy_thread_count();
}

void hy_deadlock_prepare(void)
{
    threads_before_start = count_others_threads();
}

/* PMIx's thread may be left from an earlier init. */
static void count_dependencies_threads(void)
{
    const int started = count_others_threads() - threads_before_start;

    if (started > atomic_load_explicit(&dependencies_threads, memory_order_relaxed))
        atomic_store_explicit(&dependencies_threads, started, memory_order_relaxed);
}

/* It takes system calls, and is false if there is no telling. */
static bool program_has_one_thread(void)
{
    const int expected =
        1 + hy_thread_count() + atomic_load_explicit(&dependencies_threads, memory_order_relaxed);

    return hy_count_threads(expected + 1) == expected;
}

static _Noreturn void reject_exit(const char *call, int pe)
{
    hy_fatal(call, EXITED ", while other PEs wait for it; " EXIT_REMEDY, pe, hy_host_name().text);
}

static bool has_exited(const hy_page_t *page)
{
    return page && hy_page_phase(page) == HY_PHASE_EXITING;
}

void hy_stall_reject_if_exited(const char *call, int pe)
{
    if (has_exited(hy_bulletin_page(hy_memos_bulletin(), pe)))
        reject_exit(call, pe);
}

static void look_for_exits(const hy_memo_t *memo)
{
    const hy_bulletin_t *bulletin = hy_memos_bulletin();

    if (!atomic_load_explicit(&bulletin->has_exits, memory_order_acquire))
        return;
    for (int member = 0; member < memo->party.size; member++) {
        const int pe = memo->party.start + member * memo->party.stride;
        const hy_page_t *page = hy_bulletin_page(bulletin, pe);

        if (has_exited(page) &&
            atomic_load_explicit(&page->phase_began, memory_order_relaxed) + HY_STALL_NS <=
                memo->stamp)
            reject_exit(memo->call, pe);
    }
}

static bool holds_up(const hy_memo_t *ours, const hy_page_t *their_page, const hy_memo_t *theirs)
{
    const hy_party_t *party = &theirs->party;
    const hy_interval_t both = hy_interval_overlap(hy_page_idle_wait(hy_memos_page(), ours),
                                                   hy_page_idle_wait(their_page, theirs));

    return !theirs->is_on_gpu && party->is_near &&
           (party->tag == 0 || party->tag != ours->party.tag) &&
           halyard_position_in(party->start, party->stride, party->size, job.pe) >= 0 &&
           hy_interval_milliseconds(both) >= HY_STILL_MS;
}

/* Different collectives on one team are caught at once, by their signatures. */
static void look_for_each_other(const hy_memo_t *ours, int awaited_pe)
{
    const hy_page_t *page = hy_bulletin_page(hy_memos_bulletin(), awaited_pe);
    hy_memo_t memos[HY_MEMOS_ON_A_PAGE];
    const int count = page && !has_exited(page) ? hy_page_read(page, ours->began, memos) : 0;

    for (const hy_memo_t *theirs = memos; theirs < memos + count; theirs++)
        if (holds_up(ours, page, theirs))
            hy_fatal(ours->call,
                     "PE %d waits for PE %d here, but PE %d waits for PE %d in %s%s; make the same "
                     "collective calls in the same order on all PEs",
                     job.pe, awaited_pe, awaited_pe, job.pe, theirs->call,
                     ours->party.tag && theirs->party.tag ? ", on another team or active set" : "");
}

static bool is_first_to_have_exited(void)
{
    for (const hy_page_t *page = hy_memos_bulletin()->pages; page < hy_memos_page(); page++)
        if (has_exited(page))
            return false;
    return true;
}

/* Anyone might write a word, so a wait for one is hopeless only when all PEs wait. */
static void watch_the_rest(const hy_memo_t *memo)
{
    static bool has_warned;
    hy_bulletin_t *bulletin = hy_memos_bulletin();

    if (!is_first_to_have_exited())
        return;
    hy_bulletin_inquire(bulletin, HY_MEMO_LIFE_NS);

    const hy_stillness_t here = hy_stillness_of(bulletin);
    bool has_waiter = here.has_waiter;
    if (here.milliseconds >= HY_STILL_MS &&
        (!job.are_other_hosts_stalled || job.are_other_hosts_stalled(memo->call, &has_waiter)) &&
        has_waiter)
        reject_exit(memo->call, job.pe);
    if (memo->stamp - memo->began >= WARN_AFTER_NS && !has_warned) {
        has_warned = true;
        hy_warn(memo->call,
                EXITED "; if PEs that still run wait for it, the job hangs: " EXIT_REMEDY, job.pe,
                hy_host_name().text);
    }
}

/* A PE in the job's last meeting has done its part, whatever threads it still has. */
static bool has_one_thread(const hy_page_t *page)
{
    return hy_page_phase(page) != HY_PHASE_RUNNING ||
           (!atomic_load_explicit(&page->has_background, memory_order_acquire) &&
            program_has_one_thread());
}

/*
 * The waiter checks for itself, between its looks. A check made only at the verdict would miss a
 * thread or a transfer that has just ended a wait, and is gone.
 */
static void check_idleness(const hy_memo_t *memo)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static uint64_t begun, idle_at; /* The latter is 0 if the latest check found work. */
    hy_page_t *page = hy_memos_page();
    hy_traffic_t traffic = {.has_arrived = true};

    if (!hy_try_lock(memo->call, &lock))
        return;
    if (!has_one_thread(page)) {
        idle_at = 0;
    } else if (!job.try_sample_traffic || job.try_sample_traffic(memo->call, &traffic)) {
        if (traffic.has_arrived)
            hy_page_note_idle(page, idle_at >= memo->began && traffic.begun == begun);
        idle_at = traffic.has_arrived ? hy_nanoseconds() : 0;
        begun = traffic.begun;
    }
    hy_unlock(memo->call, &lock);
}

static void check_wait(const hy_memo_t *memo, int awaited_pe)
{
    const hy_phase_t phase = hy_page_phase(hy_memos_page());

    check_idleness(memo);
    if (phase == HY_PHASE_EXITING && memo->party.tag == job.world_tag)
        watch_the_rest(memo);
    if (!memo->party.is_near || memo->stamp - memo->began < HY_STALL_NS)
        return;
    if (phase == HY_PHASE_RUNNING)
        look_for_exits(memo);
    if (phase != HY_PHASE_EXITING && awaited_pe >= 0)
        look_for_each_other(memo, awaited_pe);
}

void hy_deadlock_start(const hy_deadlock_job_t *running)
{
    job = *running;
    count_dependencies_threads();
    hy_memos_set_judge(check_wait);
}

void hy_deadlock_stop(void)
{
    hy_memos_set_judge(NULL);
}
