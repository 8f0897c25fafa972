/* The untyped cores of star forests. Those that return a number return 0 or an error's code. */
#ifndef HY_SF_SF_H
#define HY_SF_SF_H

#include "util/base.h"

#include <shmemx.h>

typedef struct {
    size_t nroots, nleaves;
    const size_t *leaf_index;
    const shmemx_sf_root_t *root_of_leaf;
    size_t max_unit_bytes;
    shmemx_space_t space;
} hy_sf_shape_t;

int hy_sf_create(const char *call, shmem_team_t team, const hy_sf_shape_t *shape, shmemx_sf_t *sf);
void hy_sf_destroy(const char *call, shmemx_sf_t sf);

typedef struct {
    const char *call;
    bool is_on_stream;
    struct CUstream_st *stream;
} hy_sf_caller_t;

typedef enum { HY_SF_BCAST, HY_SF_REDUCE, HY_SF_FETCH_OP } hy_sf_kind_t;

/* The two sides of a forest. */
enum { HY_ROOTS, HY_LEAVES, HY_SIDES };

typedef struct {
    hy_sf_kind_t kind;
    shmemx_type_t type;
    size_t width;
    shmemx_op_t op;
    void *arrays[HY_SIDES], *old;
} hy_sf_request_t;

int hy_sf_begin(const hy_sf_caller_t *caller, shmemx_sf_t sf, const hy_sf_request_t *request);
int hy_sf_end(const hy_sf_caller_t *caller, shmemx_sf_t sf);

#endif
