/* The types that this layer's files share. kernels/forest_tables.h has the protocol. */
#ifndef HY_SF_TYPES_H
#define HY_SF_TYPES_H

#include "coll/elements.h"
#include "kernels/forest_tables.h"
#include "team/team.h"
#include "util/base.h"

#include <shmemx.h>

typedef struct {
    size_t nroots, nleaves;
    const size_t *leaf_index;
    const shmemx_sf_root_t *root_of_leaf;
    size_t max_unit_bytes;
    shmemx_space_t space;
} hy_sf_shape_t;

typedef struct {
    const char *call;
    bool is_on_stream;
    struct CUstream_st *stream;
} hy_sf_caller_t;

typedef enum { HY_SF_BCAST, HY_SF_REDUCE, HY_SF_FETCH_OP } hy_sf_kind_t;

/* The two sides of a forest. */
enum { HY_ROOTS, HY_LEAVES, HY_SIDES };

/* A PE with which one side of the forest shares edges. */
typedef struct {
    int pe; /* The job's number. */
    size_t edges;
    hy_index_set_t indices;
    size_t buffer, peer_buffer; /* Offsets of the receive buffers in a half. None for this PE. */
} hy_neighbour_t;

typedef struct {
    hy_neighbour_t *neighbours; /* In the team's order. */
    size_t neighbour_count;
    const hy_neighbour_t *own; /* The neighbour that is this PE, or NULL. */
    size_t *index_storage;     /* What the neighbours' index lists point into. */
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
    char *block;       /* The two halves. */
    char *send_buffer; /* For one message to another node, or one unit. */
    char *partials;    /* Floats for each root, from the first half or bfloat16 reduce on. */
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

#endif
