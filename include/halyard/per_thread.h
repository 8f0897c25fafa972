/*
 * For files compiled with --default-stream per-thread, in which stream 0 is the calling thread's
 * own. The library cannot tell how its caller was compiled, so these wrappers name that stream.
 * shmemx.h includes this. Not an API.
 */
#ifndef HALYARD_PER_THREAD_H
#define HALYARD_PER_THREAD_H

/* cudaStreamPerThread is 2, and this header needs none of CUDA's. */
static __inline__ struct CUstream_st *halyard_stream(struct CUstream_st *stream)
{
    return stream ? stream : (struct CUstream_st *)2;
}

/* clang-format off */
#define HALYARD_RETURN_void
#define HALYARD_RETURN_int return
#define HALYARD_WRAP_STREAM(result, wrapper, routine, parameters, arguments, ...)                  \
    static __inline__ __attribute__((__unused__)) result                                           \
    wrapper(HALYARD_UNWRAP parameters, struct CUstream_st *stream)                                 \
    {                                                                                              \
        HALYARD_RETURN_##result routine(HALYARD_UNWRAP arguments, halyard_stream(stream));         \
    }

/* ---- The typed routines ----
 * A macro cannot define macros, so each wrapper takes its routine's name in C, but not in the
 * object file.
 */

#define HALYARD_PLAIN_ROUTINE(result, name, parameters, ...)                                       \
    HALYARD_CPU result halyard_##name##_on_stream(HALYARD_UNWRAP parameters, struct CUstream_st *) \
        __asm__("shmemx_" #name "_on_stream");                                                     \
    static __inline__ result shmemx_##name##_on_stream(HALYARD_UNWRAP parameters,                  \
                                                       struct CUstream_st *)                       \
        __asm__("halyard_per_thread_" #name);                                                      \
    HALYARD_WRAP_STREAM(result, shmemx_##name##_on_stream, halyard_##name##_on_stream, parameters, \
                        __VA_ARGS__)
#include <halyard/per_thread_tables.h>

/* A function cannot take a half by value before the program has included CUDA's header for it. */
HALYARD_CPU void shmemx_half_p_on_stream(struct __half *, struct __half, int, struct CUstream_st *);
HALYARD_CPU void shmemx_bfloat16_p_on_stream(struct __nv_bfloat16 *, struct __nv_bfloat16, int,
                                             struct CUstream_st *);
#define shmemx_half_p_on_stream(dest, value, pe, stream)                                           \
    shmemx_half_p_on_stream(dest, value, pe, halyard_stream(stream))
#define shmemx_bfloat16_p_on_stream(dest, value, pe, stream)                                       \
    shmemx_bfloat16_p_on_stream(dest, value, pe, halyard_stream(stream))

/* ---- The others ---- */

#define HALYARD_WRAP(result, name, parameters, arguments)                                          \
    HALYARD_WRAP_STREAM(result, halyard_per_thread_##name, shmemx_##name, parameters, arguments, )
#define HALYARD_WRAP_BARE(name)                                                                    \
    static __inline__ void halyard_per_thread_##name(struct CUstream_st *stream)                   \
    {                                                                                              \
        shmemx_##name(halyard_stream(stream));                                                     \
    }

HALYARD_WRAP(void, signal_wait_until_on_stream, (uint64_t *sig_addr, int cmp, uint64_t cmp_value),
             (sig_addr, cmp, cmp_value))
HALYARD_WRAP(void, signal_consume_on_stream, (uint64_t *sig_addr, uint64_t count),
             (sig_addr, count))
HALYARD_WRAP_BARE(quiet_on_stream)
HALYARD_WRAP_BARE(barrier_all_on_stream)
HALYARD_WRAP_BARE(sync_all_on_stream)
HALYARD_WRAP(int, team_barrier_on_stream, (shmem_team_t team), (team))
HALYARD_WRAP(int, team_sync_on_stream, (shmem_team_t team), (team))
HALYARD_WRAP(int, alltoallv_on_stream,
             (shmem_team_t team, void *dest, size_t dest_nelems, size_t *received,
              const void *source, const size_t *counts, size_t element_bytes),
             (team, dest, dest_nelems, received, source, counts, element_bytes))
HALYARD_WRAP(int, collective_launch_function,
             (struct CUfunc_st *kernel, const unsigned grid[3], const unsigned block[3],
              void **args, size_t shared_bytes),
             (kernel, grid, block, args, shared_bytes))
HALYARD_WRAP(int, sf_bcast_begin_on_stream,
             (shmemx_sf_t sf, shmemx_type_t type, size_t width, const void *roots, void *leaves,
              shmemx_op_t op),
             (sf, type, width, roots, leaves, op))
HALYARD_WRAP(int, sf_reduce_begin_on_stream,
             (shmemx_sf_t sf, shmemx_type_t type, size_t width, const void *leaves, void *roots,
              shmemx_op_t op),
             (sf, type, width, leaves, roots, op))
HALYARD_WRAP(int, sf_fetch_op_begin_on_stream,
             (shmemx_sf_t sf, shmemx_type_t type, size_t width, void *roots, const void *leaves,
              void *old, shmemx_op_t op),
             (sf, type, width, roots, leaves, old, op))
HALYARD_WRAP(int, sf_end_on_stream, (shmemx_sf_t sf), (sf))
HALYARD_WRAP(int, graph_launch_on_stream, (shmemx_graph_t graph, const uint64_t *params),
             (graph, params))
/* clang-format on */

#define shmemx_signal_wait_until_on_stream halyard_per_thread_signal_wait_until_on_stream
#define shmemx_signal_consume_on_stream halyard_per_thread_signal_consume_on_stream
#define shmemx_quiet_on_stream halyard_per_thread_quiet_on_stream
#define shmemx_barrier_all_on_stream halyard_per_thread_barrier_all_on_stream
#define shmemx_sync_all_on_stream halyard_per_thread_sync_all_on_stream
#define shmemx_team_barrier_on_stream halyard_per_thread_team_barrier_on_stream
#define shmemx_team_sync_on_stream halyard_per_thread_team_sync_on_stream
#define shmemx_alltoallv_on_stream halyard_per_thread_alltoallv_on_stream
#define shmemx_collective_launch_function halyard_per_thread_collective_launch_function
#define shmemx_sf_bcast_begin_on_stream halyard_per_thread_sf_bcast_begin_on_stream
#define shmemx_sf_reduce_begin_on_stream halyard_per_thread_sf_reduce_begin_on_stream
#define shmemx_sf_fetch_op_begin_on_stream halyard_per_thread_sf_fetch_op_begin_on_stream
#define shmemx_sf_end_on_stream halyard_per_thread_sf_end_on_stream
#define shmemx_graph_launch_on_stream halyard_per_thread_graph_launch_on_stream

#endif
