/*
 * Halyard's extensions: GPU and pinned memory, calls on streams and by warps and blocks, launches.
 *
 * Plain C can include this with no CUDA header. The conventions are those of shmem.h.
 */
#ifndef HALYARD_SHMEMX_H
#define HALYARD_SHMEMX_H

#include <shmem.h>

#include <halyard/promoted.h>
#include <halyard/routines.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Starting without a launcher's help ---- */

typedef struct {
    size_t size; /**< sizeof(shmemx_init_attr_t), so that later releases can add fields. */
    int pe, npes;
    /** Collective: fills `all` with every PE's `bytes` at `mine`, in PE order. Returns 0. */
    int (*allgather)(const void *mine, void *all, size_t bytes, void *context);
    void *context;
} shmemx_init_attr_t;

/**
 * shmem_init for the processes that `attr` describes, or with NULL for the launcher's. Returns 0.
 *
 * `attr` is not used after the call, nor at all if the library is running. See also shmemx_mpi.h.
 */
HALYARD_CPU int shmemx_init_attr(const shmemx_init_attr_t *attr);

/* ---- Memory spaces ---- */

typedef enum {
    SHMEMX_SPACE_HOST = 0,   /**< The standard's symmetric heap. */
    SHMEMX_SPACE_PINNED = 1, /**< Page-locked host memory, which the GPU can address. */
    SHMEMX_SPACE_DEVICE = 2  /**< The memory of the PE's GPU. */
} shmemx_space_t;

/** 1 if this PE can use `space`, else 0. Local, silent, and callable at any time. */
HALYARD_CPU int shmemx_space_available(shmemx_space_t space);

/**
 * shmem_malloc, shmem_calloc and shmem_align in a chosen space. Free the block with shmem_free.
 *
 * Collective. If any PE has no GPU or no room, all get NULL and one prints why. The first pinned or
 * GPU allocation fixes the PE's GPU: its thread's current one, or else the nearest.
 */
HALYARD_CPU void *shmemx_space_malloc(shmemx_space_t space, size_t bytes);
HALYARD_CPU void *shmemx_space_calloc(shmemx_space_t space, size_t count, size_t size);
HALYARD_CPU void *shmemx_space_align(shmemx_space_t space, size_t alignment, size_t bytes);

/** What shmem_ptr would give in this PE's kernels. */
HALYARD_CPU void *shmemx_device_ptr(const void *dest, int pe);

/**
 * Copy between any two kinds of this PE's memory, symmetric or not. The ranges must not overlap.
 *
 * Blocks until the copy is complete, and does not wait for any stream. Returns 0, or prints why
 * not and returns a negative number. It is quickest once a GPU is attached.
 */
HALYARD_CPU int shmemx_memcpy(void *dest, const void *source, size_t bytes);

/** Quiet, then wait for the PEs of `team`. Returns 0. */
HALYARD_ANY int shmemx_team_barrier(shmem_team_t team);

/* ---- Calls on streams ----
 * shmemx_NAME_on_stream takes the arguments of shmem_NAME and a cudaStream_t of the PE's GPU, and
 * returns once the work is enqueued. All can be captured in a CUDA graph. Symmetric operands are of
 * any kind; local ones are anything that the GPU can address, and are read or written when the
 * stream gets there.
 *
 * NAME is any put, get, atomic, signal update, wait or team collective that does not return what it
 * read: shmemx_long_atomic_fetch_add_nbi_on_stream, say, and shmemx_int_wait_until_all_on_stream.
 * Later work on the stream may use the local operands, or for _nbi after a quiet on the stream.
 *
 * A PE's collectives on a team must run one after the other, also if on different streams, in the
 * order in which they or their graphs were enqueued.
 * Where PEs time-slice a GPU (no MPS), SHMEM_CMP_GE and _GT need the variable to stay within half
 * its type's range of `cmp_value`. */

/* cudaStream_t and CUstream, CUmodule and CUfunction point to these. */
struct CUstream_st;
struct CUmod_st;
struct CUfunc_st;

#define HALYARD_PLAIN_ROUTINE(result, name, parameters, ...) \
    HALYARD_CPU result shmemx_##name##_on_stream(HALYARD_UNWRAP parameters, struct CUstream_st *);
#define HALYARD_ROUTINE HALYARD_PLAIN_ROUTINE
#define HALYARD_RETURNING(...)
HALYARD_STREAM_FAMILIES
#include <halyard/unbind.h>

/** Hold later work until the PE's own signal compares with `cmp_value` as `cmp` says. */
HALYARD_CPU void shmemx_signal_wait_until_on_stream(uint64_t *sig_addr, int cmp, uint64_t cmp_value,
                                                    struct CUstream_st *stream);

/**
 * Hold later work until the PE's own signal is at least `count`, and subtract that in one step.
 *
 * With senders that add, this is a wait that a graph can replay.
 */
HALYARD_CPU void shmemx_signal_consume_on_stream(uint64_t *sig_addr, uint64_t count,
                                                 struct CUstream_st *stream);

/** Complete the stream's earlier calls, and those of its earlier kernels, before its later work. */
HALYARD_CPU void shmemx_quiet_on_stream(struct CUstream_st *stream);

/** Hold later work until the streams of all PEs (of `team`) have come this far. Barriers quiet. */
HALYARD_CPU void shmemx_barrier_all_on_stream(struct CUstream_st *stream);
HALYARD_CPU void shmemx_sync_all_on_stream(struct CUstream_st *stream);
HALYARD_CPU int shmemx_team_barrier_on_stream(shmem_team_t team, struct CUstream_st *stream);
HALYARD_CPU int shmemx_team_sync_on_stream(shmem_team_t team, struct CUstream_st *stream);

/* ---- Modules and launches ----
 * Each returns 0, or prints why not and returns a negative number. */

/**
 * Let the kernels of a module call the library, if it was compiled with NVRTC, or with
 * HALYARD_DRIVER_MODULE defined. Local. Call the second before unloading the module.
 */
HALYARD_CPU int shmemx_module_init(struct CUmod_st *module);
HALYARD_CPU int shmemx_module_finalize(struct CUmod_st *module);

/** The two routines below, for a kernel of such a module. */
HALYARD_CPU int shmemx_collective_launch_function(struct CUfunc_st *kernel, const unsigned grid[3],
                                                  const unsigned block[3], void **args,
                                                  size_t shared_bytes, struct CUstream_st *stream);
HALYARD_CPU int shmemx_collective_launch_query_gridsize_function(struct CUfunc_st *kernel,
                                                                 const unsigned block[3],
                                                                 size_t shared_bytes,
                                                                 int *gridsize);

#ifdef __cplusplus
}
#endif

/**
 * These need nvcc, or cuda_runtime.h included first:
 *
 *   int shmemx_collective_launch(const void *kernel, dim3 grid, dim3 block, void **args,
 *                                size_t shared_bytes, cudaStream_t stream);
 *   int shmemx_collective_launch_query_gridsize(const void *kernel, dim3 block, void **args,
 *                                               size_t shared_bytes, int *gridsize);
 *
 * The first is a cooperative launch of a grid whose blocks can all run at once with those of the
 * other PEs, so any of them may wait. The second gives the most blocks that such a grid can have,
 * which is the same on all PEs; a `grid` of 0 stands for that many. Neither waits for other PEs.
 */
#if defined(CUDART_VERSION) && !defined(__CUDACC_RTC__)
#include <halyard/launch.h>
#endif

/* ---- Calls by a warp or a block, in kernels ----
 * shmemx_NAME_warp and shmemx_NAME_block take the arguments of shmem_NAME. NAME is a put or a get
 * of arrays (strided, _nbi and with a signal too), a team collective, barrier_all, sync_all,
 * team_sync or team_barrier.
 *
 * Every thread of the group calls, with the same arguments, and they share the work. The group
 * synchronizes on entry and on return, so any of its threads may write the source just before and
 * read the result just after. */
#ifdef __CUDACC__
#include <halyard/device/grouped.cuh>
#endif

#endif
