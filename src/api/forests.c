/* Star forests. */
#include "api/profiling.h"
#include "sf/exchange.h"
#include "sf/forest.h"

#define BY_CPU .call = __func__
#define ON_STREAM .call = __func__, .is_on_stream = true, .stream = stream

/* The arrays and the rest of each kind of exchange. */
#define BCAST HY_SF_BCAST, type, width, op, {(void *)roots, leaves}, NULL
#define REDUCE HY_SF_REDUCE, type, width, op, {roots, (void *)leaves}, NULL
#define FETCH_OP HY_SF_FETCH_OP, type, width, op, {roots, (void *)leaves}, old

HY_ROUTINE(int, shmemx_sf_create, shmem_team_t team, size_t nroots, size_t nleaves,
           const size_t *leaf_index, const shmemx_sf_root_t *root_of_leaf, size_t max_unit_bytes,
           shmemx_space_t space, shmemx_sf_t *sf)
{
    const hy_sf_shape_t shape = {nroots, nleaves, leaf_index, root_of_leaf, max_unit_bytes, space};

    return hy_sf_create(__func__, team, &shape, sf);
}

HY_ROUTINE(void, shmemx_sf_destroy, shmemx_sf_t sf)
{
    hy_sf_destroy(__func__, sf);
}

HY_ROUTINE(int, shmemx_sf_bcast_begin, shmemx_sf_t sf, shmemx_type_t type, size_t width,
           const void *roots, void *leaves, shmemx_op_t op)
{
    return hy_sf_begin(&(hy_sf_caller_t){BY_CPU}, sf, &(hy_sf_request_t){BCAST});
}

HY_ROUTINE(int, shmemx_sf_reduce_begin, shmemx_sf_t sf, shmemx_type_t type, size_t width,
           const void *leaves, void *roots, shmemx_op_t op)
{
    return hy_sf_begin(&(hy_sf_caller_t){BY_CPU}, sf, &(hy_sf_request_t){REDUCE});
}

HY_ROUTINE(int, shmemx_sf_fetch_op_begin, shmemx_sf_t sf, shmemx_type_t type, size_t width,
           void *roots, const void *leaves, void *old, shmemx_op_t op)
{
    return hy_sf_begin(&(hy_sf_caller_t){BY_CPU}, sf, &(hy_sf_request_t){FETCH_OP});
}

HY_ROUTINE(int, shmemx_sf_end, shmemx_sf_t sf)
{
    return hy_sf_end(&(hy_sf_caller_t){BY_CPU}, sf);
}

HY_ROUTINE(int, shmemx_sf_bcast_begin_on_stream, shmemx_sf_t sf, shmemx_type_t type, size_t width,
           const void *roots, void *leaves, shmemx_op_t op, struct CUstream_st *stream)
{
    return hy_sf_begin(&(hy_sf_caller_t){ON_STREAM}, sf, &(hy_sf_request_t){BCAST});
}

HY_ROUTINE(int, shmemx_sf_reduce_begin_on_stream, shmemx_sf_t sf, shmemx_type_t type, size_t width,
           const void *leaves, void *roots, shmemx_op_t op, struct CUstream_st *stream)
{
    return hy_sf_begin(&(hy_sf_caller_t){ON_STREAM}, sf, &(hy_sf_request_t){REDUCE});
}

HY_ROUTINE(int, shmemx_sf_fetch_op_begin_on_stream, shmemx_sf_t sf, shmemx_type_t type,
           size_t width, void *roots, const void *leaves, void *old, shmemx_op_t op,
           struct CUstream_st *stream)
{
    return hy_sf_begin(&(hy_sf_caller_t){ON_STREAM}, sf, &(hy_sf_request_t){FETCH_OP});
}

HY_ROUTINE(int, shmemx_sf_end_on_stream, shmemx_sf_t sf, struct CUstream_st *stream)
{
    return hy_sf_end(&(hy_sf_caller_t){ON_STREAM}, sf);
}
