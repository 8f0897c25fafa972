#include "graph/quota.h"

#include "graph/scheduler_state.h"
#include "util/clock.h"

#include <sys/resource.h>

/* Graphs leave most descriptors to the program and the network. */
enum { MAX_DESCRIPTORS = 256, SHARE_OF_DESCRIPTORS = 4 };

/* A block counts for at most MAX_BYTES_PER_BLOCK, so that a chain can hold several large ones. */
#define MAX_BYTES (64 * HY_MIB)
#define MAX_BYTES_PER_BLOCK (8 * HY_MIB)

/* How long vertices wait before a limit is raised. The second doubles each time. */
#define DELAY_NS (5 * HY_MILLISECOND)
#define DELAY_IF_SATURATED_NS (100 * HY_MILLISECOND)

/* After the system has refused a resource, this long without any release is an error. */
#define EXHAUSTED_TIMEOUT_NS (10 * HY_SECOND)

typedef struct {
    size_t held;
    size_t base, limit; /* Releases take a raised limit back to the base. */
    unsigned raises;    /* Since the latest release. */
    bool is_exhausted;  /* The system has refused, so each release admits just one vertex. */
    bool has_admitted, has_released; /* Since the latest poll. */
    uint64_t last_progress;
} quota_t;

static quota_t quotas[HY_RESOURCES] = {[HY_MEMORY].base = MAX_BYTES};
static size_t busy_graphs;

void hy_quotas_configure(const char *call)
{
    struct rlimit files;

    hy_check_system(call, "read the limit on descriptors", getrlimit(RLIMIT_NOFILE, &files));
    quotas[HY_DESCRIPTORS].base =
        hy_min(MAX_DESCRIPTORS, files.rlim_cur / SHARE_OF_DESCRIPTORS + 1);
}

static hy_backlog_id_t backlog_of(hy_resource_t resource)
{
    return resource == HY_MEMORY ? HY_BACKLOG_MEMORY : HY_BACKLOG_DESCRIPTORS;
}

static size_t weight(hy_resource_t resource, const hy_vertex_t *vertex)
{
    return resource == HY_MEMORY ? hy_min(hy_vertex_arguments(vertex)[0], MAX_BYTES_PER_BLOCK) : 1;
}

static bool has_headroom(const quota_t *quota)
{
    return !quota->is_exhausted && quota->held < hy_max(quota->limit, quota->base);
}

static void charge(hy_resource_t resource, const hy_vertex_t *vertex)
{
    hy_graph_t *graph = vertex->graph;

    quotas[resource].held += weight(resource, vertex);
    graph->held[resource] += weight(resource, vertex);
    hy_backlog_mark_served(backlog_of(resource), graph);
}

void hy_quotas_set_busy(hy_graph_t *graph, bool is_busy)
{
    busy_graphs = busy_graphs + is_busy - graph->is_busy;
    graph->is_busy = is_busy;
}

static void admit_first(hy_resource_t resource, hy_admission_t admission)
{
    hy_vertex_t *vertex = hy_backlog_take(backlog_of(resource));

    if (!vertex)
        return;
    charge(resource, vertex);
    quotas[resource].has_admitted = true;
    vertex->admission = (uint8_t)admission;
    hy_vertex_make_ready(vertex);
    hy_quotas_set_busy(vertex->graph, true);
    hy_scheduler_enqueue(vertex->graph);
}

static void admit_all_that_fit(hy_resource_t resource)
{
    while (has_headroom(&quotas[resource]) && hy_backlog_first(backlog_of(resource)))
        admit_first(resource, HY_ADMITTED);
}

static void enqueue(hy_resource_t resource, hy_vertex_t *vertex)
{
    quotas[resource].has_admitted |= !hy_backlog_first(backlog_of(resource));
    vertex->admission = HY_NOT_ADMITTED;
    hy_backlog_add(backlog_of(resource), vertex);
}

bool hy_quota_acquire(hy_resource_t resource, hy_vertex_t *vertex)
{
    if (vertex->admission != HY_NOT_ADMITTED)
        return true;
    if (!hy_backlog_first(backlog_of(resource)))
        quotas[resource].is_exhausted = false;
    if (has_headroom(&quotas[resource])) {
        charge(resource, vertex);
        return true;
    }
    enqueue(resource, vertex);
    return false;
}

static void discharge(hy_resource_t resource, hy_graph_t *graph, size_t amount)
{
    quotas[resource].held -= amount;
    graph->held[resource] -= amount;
}

static void release(hy_resource_t resource, hy_graph_t *graph, size_t amount)
{
    quota_t *quota = &quotas[resource];

    discharge(resource, graph, amount);
    quota->limit = hy_saturating_subtract(quota->limit, amount);
    quota->raises = 0;
    quota->has_released = true;
    if (quota->is_exhausted)
        admit_first(resource, HY_ADMITTED);
    admit_all_that_fit(resource);
}

void hy_quota_release(hy_resource_t resource, const hy_vertex_t *vertex)
{
    release(resource, vertex->graph, weight(resource, vertex));
}

bool hy_quota_retry(hy_resource_t resource, hy_vertex_t *vertex)
{
    if (vertex->admission == HY_ADMITTED_FOR_LAST_TRY)
        return false;
    discharge(resource, vertex->graph, weight(resource, vertex));
    quotas[resource].is_exhausted = true;
    enqueue(resource, vertex);
    return true;
}

void hy_quotas_end_launch(hy_graph_t *graph)
{
    for (hy_resource_t resource = 0; resource < HY_RESOURCES; resource++) {
        if (HY_UNLIKELY(graph->failure.code))
            hy_backlog_drop_graph(backlog_of(resource), graph);
        if (graph->held[resource] > 0)
            release(resource, graph, graph->held[resource]);
    }
    hy_quotas_set_busy(graph, false);
}

/*
 * While all holders of the resource are blocked, the increments double, so that the limit soon
 * exceeds any number of them. While they are busy, the delays double, so that chains begin more
 * slowly than they end.
 */
static void raise_if_due(quota_t *quota, uint64_t now, hy_load_t load)
{
    const unsigned doublings = (unsigned)hy_min(quota->raises, 20);

    if (now - quota->last_progress <
        (load.is_saturated ? DELAY_IF_SATURATED_NS << doublings : DELAY_NS))
        return;
    quota->limit = quota->held + (load.is_active ? quota->base : quota->base << doublings);
    quota->raises += load.is_saturated || !load.is_active;
}

void hy_quotas_poll(uint64_t now, hy_load_t load)
{
    load.is_active |= busy_graphs > 0;
    load.is_saturated |= busy_graphs > 0;
    for (hy_resource_t resource = 0; resource < HY_RESOURCES; resource++) {
        quota_t *quota = &quotas[resource];

        if (!hy_backlog_first(backlog_of(resource)))
            continue;
        if (quota->has_admitted || (quota->has_released && load.is_active))
            quota->last_progress = now;
        quota->has_admitted = quota->has_released = false;
        if (!quota->is_exhausted) {
            raise_if_due(quota, now, load);
            admit_all_that_fit(resource);
        } else if (quota->held == 0 || !load.is_running ||
                   now - quota->last_progress >= EXHAUSTED_TIMEOUT_NS) {
            quota->is_exhausted = false;
            admit_first(resource, HY_ADMITTED_FOR_LAST_TRY);
        }
    }
}
