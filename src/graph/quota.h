/*
 * Limits the descriptors and the private blocks that a PE's graphs hold at once, so that chains end
 * before more begin. A limit only delays: it is raised while those that hold the resource are
 * blocked. The scheduler's lock guards all this.
 */
#ifndef HY_GRAPH_QUOTA_H
#define HY_GRAPH_QUOTA_H

#include "graph/backlog.h"

/* Reads the limit on descriptors. */
void hy_quotas_configure(const char *call);

/* Returns whether the vertex may proceed. If not, it is made ready when it may, and calls again. */
bool hy_quota_acquire(hy_resource_t resource, hy_vertex_t *vertex);

/* The resource that the vertex acquired has been closed or freed. */
void hy_quota_release(hy_resource_t resource, const hy_vertex_t *vertex);

/*
 * The system has refused the resource that the quota granted. Returns false if that is final.
 * Otherwise the vertex is made ready when another has released some, and acquires it again.
 */
bool hy_quota_retry(hy_resource_t resource, hy_vertex_t *vertex);

/*
 * Follows each turn of a graph that holds a resource. A graph is busy if it has ready vertices or
 * outstanding transfers.
 */
void hy_quotas_set_busy(hy_graph_t *graph, bool is_busy);

/* The launch has ended, so whatever it still holds stops counting against the quotas. */
void hy_quotas_end_launch(hy_graph_t *graph);

/* While vertices wait for a quota, hy_quotas_poll must be called every few milliseconds. */
HY_INLINE bool hy_quotas_have_waiters(void)
{
    return hy_backlog_first(HY_BACKLOG_DESCRIPTORS) || hy_backlog_first(HY_BACKLOG_MEMORY);
}

typedef struct {
    bool is_active;    /* Some blocking task is computing or using a disk. */
    bool is_saturated; /* More blocking tasks at once would not be faster. */
    bool is_running;   /* Something may yet release a resource, even if it is blocked now. */
} hy_load_t;

void hy_quotas_poll(uint64_t now, hy_load_t load);

#endif
