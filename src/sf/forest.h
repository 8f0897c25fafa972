/* A star forest, as the files of this layer share it. forest_tables.h has the protocol. */
#ifndef HY_SF_FOREST_H
#define HY_SF_FOREST_H

#include "coll/elements.h"
#include "kernels/forest_tables.h"
#include "sf/sf.h"
#include "team/team.h"

/* This PE's end of a link. */
typedef struct {
    int pe; /* The job's number. */
    size_t edges;
    hy_rows_t rows;
    size_t port, far_port; /* Offsets in a half. A link of the PE to itself has none. */
} hy_link_t;

typedef struct {
    hy_link_t *links; /* In the team's order. */
    size_t nlinks;
    const hy_link_t *own; /* The one to this PE, or NULL. */
    size_t *indices;      /* What the links' rows point into. */
} hy_side_t;

/* A request that has been checked. */
typedef struct {
    hy_sf_kind_t kind;
    size_t unit;
    hy_arithmetic_t arithmetic;
    bool keeps_roots;
    char *arrays[HY_SIDES], *old;
} hy_exchange_t;

typedef struct {
    char *block;    /* The two halves. */
    char *outbox;   /* For one message to another node, or one unit. */
    char *partials; /* Floats for each root, from the first reduce of half or bfloat16 on. */
    uint64_t sent[HY_SIDES];
    const void *checked[HY_SIDES + 1]; /* The latest arrays that were found to be host memory. */
} hy_host_forest_t;

typedef struct hy_gpu_forest hy_gpu_forest_t;

typedef struct {
    hy_side_t sides[HY_SIDES];
    size_t max_unit_bytes, half_bytes;
    hy_host_forest_t host; /* It has no block if the data is GPU memory. */
    hy_gpu_forest_t *gpu;  /* NULL if the data is host memory that is not pinned. */

    const char *begun_by; /* The call, or NULL between exchanges. */
    bool is_on_stream;
    hy_exchange_t exchange;
} hy_forest_t;

/* The side that sends first. */
static inline int hy_sending_side(const hy_exchange_t *exchange)
{
    return exchange->kind == HY_SF_BCAST ? HY_ROOTS : HY_LEAVES;
}

/* forest.c */

hy_forest_t *hy_forest_of(const char *call, shmemx_sf_t sf, hy_reason_t *why);

/* linking.c. Collective: fills in the sides and `half_bytes`. Returns 0 or an error's code. */

int hy_forest_link(const char *call, hy_team_t *team, const hy_sf_shape_t *shape,
                   hy_forest_t *forest);

/*
 * on_host.c and on_gpu.c. Opening is collective, and if it fails one PE says why. Draining waits
 * until no other PE uses this one's ports. Closing also takes what was never opened.
 */

bool hy_host_forest_open(const char *call, hy_team_t *team, hy_forest_t *forest);
void hy_host_forest_begin(const char *call, hy_forest_t *forest);
void hy_host_forest_end(const char *call, hy_forest_t *forest);
void hy_host_forest_drain(const char *call, hy_forest_t *forest);
void hy_host_forest_close(const char *call, hy_forest_t *forest);

bool hy_gpu_forest_open(const char *call, hy_team_t *team, hy_forest_t *forest);
bool hy_gpu_forest_can_use(const hy_sf_caller_t *caller, const char *name, const void *array,
                           hy_reason_t *why);
void hy_gpu_forest_begin(const hy_sf_caller_t *caller, hy_forest_t *forest);
void hy_gpu_forest_end(const hy_sf_caller_t *caller, hy_forest_t *forest);
void hy_gpu_forest_drain(const char *call, hy_forest_t *forest);
void hy_gpu_forest_close(const char *call, hy_forest_t *forest);

#endif
