/*
 * A helper that has done a chore advances the graph itself and takes the next, so quick chores need
 * one thread and no hand-over. While chores queue, a scout watches, and joins in if they are slow.
 */
#include "graph/helpers.h"

#include "core/job.h"
#include "graph/failure.h"
#include "graph/run.h"
#include "graph/scheduler.h"
#include "util/wait.h"
#include "util/worker.h"

enum { MOST_HELPERS = 64, SCOUT_NAP_NS = 50000, CHORES_IN_A_NAP_IF_QUICK = 20 };

typedef struct helper {
    hy_worker_t *worker;
    struct helper *next_idle;
} helper_t;

static helper_t helpers[MOST_HELPERS], *idle;
static int hired, at_work;
static bool has_scout;
static hy_queue_t chores = STAILQ_HEAD_INITIALIZER(chores);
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

int hy_step_by_helper(hy_vertex_t *vertex, hy_reason_t *why)
{
    (void)why;
    if (vertex->step++ > 0)
        return 0;
    vertex->graph->working++;
    STAILQ_INSERT_TAIL(&chores, vertex, in_queue);
    return SHMEMX_PENDING;
}

static void scout(void)
{
    while (at_work > 0 && !STAILQ_EMPTY(&chores)) {
        const uint64_t before = chores_taken;

        hy_scheduler_leave();
        hy_sleep(SCOUT_NAP_NS);
        hy_scheduler_enter();
        if (chores_taken - before < CHORES_IN_A_NAP_IF_QUICK)
            break;
    }
    has_scout = false;
}

static void do_chore(hy_vertex_t *vertex)
{
    hy_reason_t why;

    chores_taken++;
    at_work++;
    hy_scheduler_leave();
    own_graph = vertex->graph;

    const int code = hy_kinds[vertex->kind].chore(vertex, &why);
    own_graph = NULL;
    hy_scheduler_enter();
    at_work--;
    if (code)
        hy_vertex_fail(vertex, code, &why);
    else
        hy_vertex_make_ready(vertex);
}

/* After a failure nothing new starts, but no file stays open. */
static bool is_wanted(const hy_vertex_t *vertex)
{
    return !vertex->graph->failure.code || vertex->kind == HY_VERTEX_CLOSE ||
           vertex->kind == HY_VERTEX_CLOSE_THE_REST;
}

static void help(void *argument)
{
    helper_t *self = argument;

    hy_scheduler_enter();
    scout();
    for (hy_vertex_t *vertex; (vertex = hy_queue_take(&chores));) {
        if (is_wanted(vertex))
            do_chore(vertex);
        else
            hy_vertex_set_state(vertex, HY_NOT_STARTED);
        vertex->graph->working--;
        (void)hy_run_advance(vertex->graph);
    }
    self->next_idle = idle;
    idle = self;
    hy_scheduler_leave();
}

/* Without another thread the chores only wait longer. */
static helper_t *find_helper(const char *call)
{
    helper_t *helper = idle;

    if (helper) {
        idle = helper->next_idle;
        return helper;
    }
    if (hired == MOST_HELPERS)
        return NULL;
    helper = &helpers[hired];
    helper->worker = hy_worker_try_hire(call, help, helper, &hy_job.processors[hy_host.rank]);
    if (!helper->worker && hired == 0)
        helper->worker = hy_worker_hire(call, help, helper);
    hired += helper->worker != NULL;
    return helper->worker ? helper : NULL;
}

bool hy_helpers_are_busy(void)
{
    return atomic_load_explicit(&sign.are_busy, memory_order_relaxed);
}

void hy_helpers_staff(void)
{
    const bool has_chores = at_work > 0 || !STAILQ_EMPTY(&chores);

    if (has_chores != hy_helpers_are_busy())
        atomic_store_explicit(&sign.are_busy, has_chores, memory_order_relaxed);
    if (has_scout || STAILQ_EMPTY(&chores))
        return;

    const char *call = hy_vertex_call(STAILQ_FIRST(&chores));
    const helper_t *helper = find_helper(call);
    has_scout = helper != NULL;
    if (!helper)
        return;
    hy_worker_keep_off(helper->worker, &hy_job.processors[hy_host.rank],
                       hy_scheduler_launchers_processor());
    hy_worker_ring(call, helper->worker);
}

void hy_helpers_dismiss(const char *call)
{
    hy_scheduler_enter();

    const int count = hired;
    hy_scheduler_leave();
    for (int i = 0; i < count; i++)
        hy_worker_dismiss(call, helpers[i].worker);
    hired = 0;
    idle = NULL;
    has_scout = false;
}
