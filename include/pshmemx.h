/*
 * The profiling interface of shmemx.h: each of its routines that a CPU calls has a profiling name,
 * with a `p` in front, as in pshmem.h. An inline routine has none, but the one that it calls has.
 */
#ifndef HALYARD_PSHMEMX_H
#define HALYARD_PSHMEMX_H

#include <pshmem.h>
#include <shmemx.h>

#ifdef __cplusplus
extern "C" {
#endif

/* clang-format off */
#undef HALYARD_PROMOTED
#define HALYARD_PROMOTED(result, name, ...) HALYARD_CPU result pshmemx_##name(__VA_ARGS__);
HALYARD_PROMOTED_RMA_ROUTINES
HALYARD_PROMOTED_COLLECTIVE_ROUTINES

#define HALYARD_PLAIN_ROUTINE(result, name, ...) HALYARD_PROFILING_NAME(shmemx_##name##_on_stream)
#define HALYARD_ROUTINE HALYARD_PLAIN_ROUTINE
#define HALYARD_RETURNING(...)
HALYARD_STREAM_FAMILIES
#include <halyard/unbind.h>

#define HALYARD_PLAIN_ROUTINE(result, name, ...) HALYARD_PROFILING_NAME(shmemx_##name)
HALYARD_REDUCE_SCATTER_FAMILY
HALYARD_CPU_ONLY_RMA_TYPES(HALYARD_DEFINE_SCATTERED_REALS)
#include <halyard/unbind.h>

HALYARD_PROFILING_NAME(shmemx_alltoallv) HALYARD_PROFILING_NAME(shmemx_alltoallv_on_stream)
HALYARD_PROFILING_NAME(shmemx_signal_consume_on_stream)
HALYARD_PROFILING_NAME(shmemx_quiet_on_stream) HALYARD_PROFILING_NAME(shmemx_barrier_all_on_stream)
HALYARD_PROFILING_NAME(shmemx_sync_all_on_stream)
HALYARD_PROFILING_NAME(shmemx_signal_wait_until_on_stream)
HALYARD_PROFILING_NAME(shmemx_team_sync_on_stream)
HALYARD_PROFILING_NAME(shmemx_team_barrier_on_stream)

HALYARD_PROFILING_NAME(shmemx_strerror) HALYARD_PROFILING_NAME(shmemx_init_attr)
HALYARD_PROFILING_NAME(shmemx_get_unique_id) HALYARD_PROFILING_NAME(shmemx_init_unique_id)
HALYARD_PROFILING_NAME(shmemx_space_available) HALYARD_PROFILING_NAME(shmemx_space_malloc)
HALYARD_PROFILING_NAME(shmemx_space_calloc) HALYARD_PROFILING_NAME(shmemx_space_align)
HALYARD_PROFILING_NAME(shmemx_device_ptr) HALYARD_PROFILING_NAME(shmemx_memcpy)
HALYARD_PROFILING_NAME(shmemx_team_barrier) HALYARD_PROFILING_NAME(shmemx_module_init)
HALYARD_PROFILING_NAME(shmemx_module_finalize) HALYARD_PROFILING_NAME(shmemx_team_create)
HALYARD_PROFILING_NAME(shmemx_register_symmetric)
HALYARD_PROFILING_NAME(shmemx_unregister_symmetric)
HALYARD_PROFILING_NAME(shmemx_collective_launch_function)
HALYARD_PROFILING_NAME(shmemx_collective_launch_query_gridsize_function)

HALYARD_PROFILING_NAME(shmemx_sf_create) HALYARD_PROFILING_NAME(shmemx_sf_destroy)
HALYARD_PROFILING_NAME(shmemx_sf_bcast_begin) HALYARD_PROFILING_NAME(shmemx_sf_reduce_begin)
HALYARD_PROFILING_NAME(shmemx_sf_fetch_op_begin) HALYARD_PROFILING_NAME(shmemx_sf_end)
HALYARD_PROFILING_NAME(shmemx_sf_bcast_begin_on_stream)
HALYARD_PROFILING_NAME(shmemx_sf_reduce_begin_on_stream)
HALYARD_PROFILING_NAME(shmemx_sf_fetch_op_begin_on_stream)
HALYARD_PROFILING_NAME(shmemx_sf_end_on_stream)

#ifndef __CUDACC_RTC__
HALYARD_PROFILING_NAME(shmemx_graph_create) HALYARD_PROFILING_NAME(shmemx_graph_destroy)
HALYARD_PROFILING_NAME(shmemx_graph_param) HALYARD_PROFILING_NAME(shmemx_graph_offset)
HALYARD_PROFILING_NAME(shmemx_graph_join) HALYARD_PROFILING_NAME(shmemx_graph_put)
HALYARD_PROFILING_NAME(shmemx_graph_put_signal) HALYARD_PROFILING_NAME(shmemx_graph_get)
HALYARD_PROFILING_NAME(shmemx_graph_atomic) HALYARD_PROFILING_NAME(shmemx_graph_wait_until)
HALYARD_PROFILING_NAME(shmemx_graph_broadcast) HALYARD_PROFILING_NAME(shmemx_graph_reduce)
HALYARD_PROFILING_NAME(shmemx_graph_sync) HALYARD_PROFILING_NAME(shmemx_graph_alloc)
HALYARD_PROFILING_NAME(shmemx_graph_free) HALYARD_PROFILING_NAME(shmemx_graph_open)
HALYARD_PROFILING_NAME(shmemx_graph_size) HALYARD_PROFILING_NAME(shmemx_graph_read)
HALYARD_PROFILING_NAME(shmemx_graph_write) HALYARD_PROFILING_NAME(shmemx_graph_close)
HALYARD_PROFILING_NAME(shmemx_graph_rename) HALYARD_PROFILING_NAME(shmemx_graph_call)
HALYARD_PROFILING_NAME(shmemx_graph_label) HALYARD_PROFILING_NAME(shmemx_graph_launch)
HALYARD_PROFILING_NAME(shmemx_graph_launch_on_stream) HALYARD_PROFILING_NAME(shmemx_graph_test)
HALYARD_PROFILING_NAME(shmemx_graph_wait) HALYARD_PROFILING_NAME(shmemx_graph_error)
HALYARD_PROFILING_NAME(shmemx_graph_dot)
#endif
/* clang-format on */

#ifdef __cplusplus
}
#endif

#endif
