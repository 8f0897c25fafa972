/*
 * A helper that has done a chore advances the graph itself and takes the next, so quick chores need
 * one thread and no hand-over. While chores queue, a scout watches, and joins in if they are slow.
 * It also finds the helpers that are blocked, which then do not count towards the limit.
 */
#include "graph/helpers.h"

#include "boot/job.h"
#include "diag/wait.h"
#include "graph/desk.h"
#include "graph/failure.h"
#include "graph/quota.h"
#include "graph/run.h"
#include "graph/scheduler.h"
#include "util/worker.h"

#include <stdlib.h>

/* So many may do chores, beside those that are blocked. They and a scout stay when idle. */
enum { MOST_ACTIVE = 64, MOST_KEPT = MOST_ACTIVE + 1 };

enum { SCOUT_NAP_NS = 50000, LONGEST_SCOUT_NAP_NS = 1000000, CHORES_IN_A_NAP_IF_QUICK = 20 };

/* The kernel is asked about a chore after the first time, and then ever less often. */
#define FIRST_CHECK_NS (2 * HY_MILLISECOND)
#define LONGEST_BETWEEN_CHECKS_NS (250 * HY_MILLISECOND)

/* More threads would not speed a disk up, so one counts as blocking only after so long. */
#define SLOW_DISK_NS HY_SECOND

typedef struct helper {
    hy_worker_t *worker;
    LIST_ENTRY(helper) in_all, in_state; /* The states are idle and active. */
    bool is_active;               /* It does chores, and has not been found blocked in this one. */
    uint64_t seen_at, next_check; /* The first is when a scout first saw this chore, or 0. */
} helper_t;

static LIST_HEAD(, helper) all, idle, active;
static int hired, nidle, nactive, at_work;
static bool has_scout, is_stopping;
static hy_vertex_t *only_chore; /* While there is just one, it needs no place in the backlog. */
static uint64_t chores_taken;
static HY_THREAD_LOCAL const hy_graph_t *own_graph;

/* It is polled, so it has a line to itself. */
static struct {
    _Alignas(HY_CACHE_PAIR) atomic_bool are_busy;
} sign;

const hy_graph_t *hy_helper_graph(void)
{
    return own_graph;
}

static hy_vertex_t *first_chore(void)
{
    return only_chore ? only_chore : hy_backlog_first(HY_BACKLOG_CHORES);
}

static hy_vertex_t *take_chore(void)
{
    hy_vertex_t *vertex = only_chore ? only_chore : hy_backlog_take(HY_BACKLOG_CHORES);

    only_chore = NULL;
    hy_backlog_note_served(HY_BACKLOG_CHORES, vertex->graph);
    return vertex;
}

int hy_step_by_helper(hy_vertex_t *vertex, hy_reason_t *why)
{
    (void)why;
    if (vertex->step++ > 0)
        return 0;
    vertex->graph->working++;
    if (!first_chore()) {
        only_chore = vertex;
        return SHMEMX_PENDING;
    }
    if (only_chore)
        hy_backlog_add(HY_BACKLOG_CHORES, only_chore);
    only_chore = NULL;
    hy_backlog_add(HY_BACKLOG_CHORES, vertex);
    return SHMEMX_PENDING;
}

/* Returns false if too many others are active. */
static bool activate(helper_t *helper)
{
    if (!helper->is_active && nactive < MOST_ACTIVE) {
        LIST_INSERT_HEAD(&active, helper, in_state);
        nactive++;
        helper->is_active = true;
    }
    return helper->is_active;
}

static void deactivate(helper_t *helper)
{
    if (helper->is_active) {
        LIST_REMOVE(helper, in_state);
        nactive--;
        helper->is_active = false;
    }
}

static bool is_blocked(helper_t *helper, uint64_t now)
{
    if (helper->seen_at == 0) {
        helper->seen_at = now;
        helper->next_check = now + FIRST_CHECK_NS;
    }
    if (now < helper->next_check)
        return false;

    const uint64_t age = now - helper->seen_at;
    const hy_worker_state_t state = hy_worker_state(helper->worker);
    helper->next_check = now + hy_min(age, LONGEST_BETWEEN_CHECKS_NS);
    return state == HY_WORKER_SLEEPS || (state == HY_WORKER_AWAITS_DISK && age >= SLOW_DISK_NS);
}

static void find_blocked(uint64_t now)
{
    for (helper_t *helper = LIST_FIRST(&active), *next; helper; helper = next) {
        next = LIST_NEXT(helper, in_state);
        if (is_blocked(helper, now))
            deactivate(helper);
    }
}

static void poll_quotas(uint64_t now)
{
    const int processors = CPU_COUNT(&hy_job.processors[hy_host.rank]);

    hy_quotas_poll(
        now, (hy_load_t){.is_active = nactive > 0 || first_chore(),
                         .is_saturated = nactive >= processors,
                         .is_running = at_work > 0 || first_chore() || hy_scheduler_has_work()});
}

static void scout(void)
{
    for (uint64_t nap = SCOUT_NAP_NS; first_chore() ? at_work > 0 : hy_quotas_have_waiters();) {
        const uint64_t before = chores_taken;

        hy_scheduler_leave();
        hy_sleep(nap);
        hy_scheduler_enter();
        if (nactive >= MOST_ACTIVE || hy_quotas_have_waiters()) {
            const uint64_t now = hy_nanoseconds();

            find_blocked(now);
            poll_quotas(now);
        }
        if (!first_chore() || nactive >= MOST_ACTIVE)
            nap = hy_min(2 * nap, LONGEST_SCOUT_NAP_NS);
        else if (chores_taken - before < CHORES_IN_A_NAP_IF_QUICK)
            break;
        else
            nap = SCOUT_NAP_NS;
    }
    has_scout = false;
}

HY_INLINE void do_chore(helper_t *self, hy_vertex_t *vertex)
{
    hy_reason_t why;

    chores_taken++;
    at_work++;
    self->seen_at = 0;
    hy_scheduler_leave();
    own_graph = vertex->graph;

    const int code = hy_kinds[vertex->kind].chore(vertex, &why);
    own_graph = NULL;
    hy_scheduler_enter();
    at_work--;
    if (code == 0) {
        hy_run_resume(vertex);
    } else if (code == HY_NO_DESCRIPTOR && hy_quota_retry(HY_DESCRIPTORS, vertex)) {
        vertex->step = 0;
    } else {
        hy_vertex_fail(vertex, code == HY_NO_DESCRIPTOR ? SHMEMX_ERROR_FILE : code, &why);
    }
}

/* After a failure nothing new starts, but no file stays open. */
static bool is_wanted(const hy_vertex_t *vertex)
{
    return !vertex->graph->failure.code || vertex->kind == HY_VERTEX_CLOSE ||
           vertex->kind == HY_VERTEX_CLOSE_THE_REST;
}

/* It lets go of the lock meanwhile. A thread that is ending would upset the count of threads. */
static void dismiss(const char *call, helper_t *helper)
{
    LIST_REMOVE(helper, in_all);
    hired--;
    hy_desk_begin_activity(call);
    hy_scheduler_leave();
    hy_worker_join(call, helper->worker);
    free(helper);
    hy_desk_end_activity(call);
    hy_scheduler_enter();
}

static helper_t *take_idle(void)
{
    helper_t *helper = LIST_FIRST(&idle);

    LIST_REMOVE(helper, in_state);
    nidle--;
    return helper;
}

static void help(void *argument)
{
    helper_t *self = argument;

    hy_scheduler_enter();
    scout();
    while (first_chore() && activate(self)) {
        hy_vertex_t *vertex = take_chore();
        hy_graph_t *graph = vertex->graph;

        if (is_wanted(vertex))
            do_chore(self, vertex);
        else
            hy_vertex_set_state(vertex, HY_NOT_STARTED);
        graph->working--;
        (void)hy_scheduler_advance(graph);
    }
    deactivate(self);
    while (nidle >= MOST_KEPT && !is_stopping)
        dismiss(HY_SCHEDULER, take_idle());
    if (!is_stopping) {
        LIST_INSERT_HEAD(&idle, self, in_state);
        nidle++;
    }
    hy_scheduler_leave();
}

/* Without another thread the chores only wait longer. */
static helper_t *hire(const char *call)
{
    helper_t *helper = hy_allocate(call, 1, sizeof *helper);

    helper->worker = hy_worker_try_spawn(call, help, helper, &hy_job.processors[hy_host.rank]);
    if (!helper->worker && hired == 0)
        helper->worker = hy_worker_spawn(call, help, helper);
    if (!helper->worker) {
        free(helper);
        return NULL;
    }
    LIST_INSERT_HEAD(&all, helper, in_all);
    hired++;
    return helper;
}

bool hy_helpers_are_busy(void)
{
    return atomic_load_explicit(&sign.are_busy, memory_order_relaxed);
}

void hy_helpers_staff(void)
{
    const hy_vertex_t *first = first_chore();

    if ((at_work > 0 || first) != hy_helpers_are_busy())
        atomic_store_explicit(&sign.are_busy, at_work > 0 || first, memory_order_relaxed);
    if (has_scout || (!first && !hy_quotas_have_waiters()))
        return;

    const char *call = first ? hy_vertex_call(first) : HY_SCHEDULER;
    const helper_t *helper = nidle > 0 ? take_idle() : hire(call);
    has_scout = helper != NULL;
    if (!helper)
        return;
    hy_worker_keep_off(helper->worker, &hy_job.processors[hy_host.rank],
                       hy_scheduler_launchers_processor());
    hy_worker_wake(call, helper->worker);
}

void hy_helpers_dismiss(const char *call)
{
    hy_scheduler_enter();
    is_stopping = true;
    LIST_INIT(&idle);
    nidle = 0;
    while (!LIST_EMPTY(&all))
        dismiss(call, LIST_FIRST(&all));
    is_stopping = has_scout = false;
    hy_scheduler_leave();
}
