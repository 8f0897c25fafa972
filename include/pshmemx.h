/*
 * The profiling interface of shmemx.h: each of its routines that a CPU calls has a twin with a `p`
 * in front, as in pshmem.h. An inline routine has none, but the one that it calls has.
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

#define HALYARD_PLAIN_ROUTINE(result, name, ...) HALYARD_TWIN(shmemx_##name##_on_stream)
#define HALYARD_ROUTINE HALYARD_PLAIN_ROUTINE
#define HALYARD_RETURNING(...)
HALYARD_STREAM_FAMILIES
#include <halyard/unbind.h>

HALYARD_TWIN(shmemx_signal_consume_on_stream) HALYARD_TWIN(shmemx_quiet_on_stream)
HALYARD_TWIN(shmemx_barrier_all_on_stream) HALYARD_TWIN(shmemx_sync_all_on_stream)
HALYARD_TWIN(shmemx_signal_wait_until_on_stream) HALYARD_TWIN(shmemx_team_sync_on_stream)
HALYARD_TWIN(shmemx_team_barrier_on_stream)

HALYARD_TWIN(shmemx_strerror) HALYARD_TWIN(shmemx_init_attr) HALYARD_TWIN(shmemx_space_available)
HALYARD_TWIN(shmemx_space_malloc) HALYARD_TWIN(shmemx_space_calloc) HALYARD_TWIN(shmemx_space_align)
HALYARD_TWIN(shmemx_device_ptr) HALYARD_TWIN(shmemx_memcpy) HALYARD_TWIN(shmemx_team_barrier)
HALYARD_TWIN(shmemx_module_init) HALYARD_TWIN(shmemx_module_finalize)
HALYARD_TWIN(shmemx_collective_launch_function)
HALYARD_TWIN(shmemx_collective_launch_query_gridsize_function)

HALYARD_TWIN(shmemx_sf_create) HALYARD_TWIN(shmemx_sf_destroy) HALYARD_TWIN(shmemx_sf_bcast_begin)
HALYARD_TWIN(shmemx_sf_reduce_begin) HALYARD_TWIN(shmemx_sf_fetch_op_begin)
HALYARD_TWIN(shmemx_sf_end) HALYARD_TWIN(shmemx_sf_bcast_begin_on_stream)
HALYARD_TWIN(shmemx_sf_reduce_begin_on_stream) HALYARD_TWIN(shmemx_sf_fetch_op_begin_on_stream)
HALYARD_TWIN(shmemx_sf_end_on_stream)

#ifndef __CUDACC_RTC__
HALYARD_TWIN(shmemx_graph_create) HALYARD_TWIN(shmemx_graph_destroy)
HALYARD_TWIN(shmemx_graph_param) HALYARD_TWIN(shmemx_graph_offset) HALYARD_TWIN(shmemx_graph_join)
HALYARD_TWIN(shmemx_graph_put) HALYARD_TWIN(shmemx_graph_put_signal) HALYARD_TWIN(shmemx_graph_get)
HALYARD_TWIN(shmemx_graph_atomic) HALYARD_TWIN(shmemx_graph_wait_until)
HALYARD_TWIN(shmemx_graph_broadcast) HALYARD_TWIN(shmemx_graph_reduce)
HALYARD_TWIN(shmemx_graph_sync) HALYARD_TWIN(shmemx_graph_alloc) HALYARD_TWIN(shmemx_graph_free)
HALYARD_TWIN(shmemx_graph_open) HALYARD_TWIN(shmemx_graph_size) HALYARD_TWIN(shmemx_graph_read)
HALYARD_TWIN(shmemx_graph_write) HALYARD_TWIN(shmemx_graph_close)
HALYARD_TWIN(shmemx_graph_rename) HALYARD_TWIN(shmemx_graph_call)
HALYARD_TWIN(shmemx_graph_label) HALYARD_TWIN(shmemx_graph_launch)
HALYARD_TWIN(shmemx_graph_launch_on_stream) HALYARD_TWIN(shmemx_graph_test)
HALYARD_TWIN(shmemx_graph_wait) HALYARD_TWIN(shmemx_graph_error) HALYARD_TWIN(shmemx_graph_dot)
#endif
/* clang-format on */

#ifdef __cplusplus
}
#endif

#endif
