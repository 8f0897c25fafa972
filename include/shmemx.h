/*
 * Halyard's extensions: GPU and pinned memory, calls on streams and by warps and blocks, launches,
 * star forests, graphs.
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

/* ---- Errors ---- */

/** A routine that returns one of these has printed the details, on at least one PE. */
enum {
    SHMEMX_ERROR_FAILED = -1,
    SHMEMX_ERROR_ARGUMENT = -2,
    SHMEMX_ERROR_ORDER = -3, /**< The call does not fit what was called before. */
    SHMEMX_ERROR_NO_MEMORY = -4,
    SHMEMX_ERROR_NO_GPU = -5,
    SHMEMX_ERROR_FILE = -6,
    SHMEMX_ERROR_CALLBACK = -7,
    SHMEMX_ERROR_PEER = -8, /**< Something that the call needs has failed on another PE. */
    SHMEMX_ERROR_NO_THREAD = -9
};

/** A constant string for any number. Callable at any time. */
HALYARD_CPU const char *shmemx_strerror(int code);

/* ---- Starting without a launcher's help ---- */

typedef struct {
    size_t size; /**< sizeof(shmemx_init_attr_t), so that later releases can add fields. */
    int pe, npes;
    /** Collective: fills `all` with every PE's `bytes` at `mine`, in PE order. Returns 0. */
    int (*allgather)(const void *mine, void *all, size_t bytes, void *context);
    void *context;
} shmemx_init_attr_t;

/**
 * shmem_init for the processes that `attr` describes, or with NULL for the launcher's.
 *
 * Returns 0, or SHMEMX_ERROR_ORDER if the library is running with other processes or numbers than
 * `attr` describes; that call needs no shmem_finalize. `attr` is not used after the call. See also
 * shmemx_mpi.h.
 */
HALYARD_CPU int shmemx_init_attr(const shmemx_init_attr_t *attr);

typedef struct {
    char bytes[128];
} shmemx_unique_id_t;

/**
 * Make the ID of one start, for the program to give to all the PEs. It holds this host's addresses
 * and a random token. The process listens until all have joined, so it must live until then; it
 * need not be a PE. Callable at any time. Returns 0, or prints why not and returns an error.
 */
HALYARD_CPU int shmemx_get_unique_id(shmemx_unique_id_t *id);

/**
 * shmem_init as PE `pe` of the `npes` processes that pass this ID, with no launcher and no MPI.
 *
 * Returns 0, or prints why not and returns an error, and then needs no shmem_finalize. It is
 * SHMEMX_ERROR_PEER if some PEs have not joined after the network time-out, and names them.
 */
HALYARD_CPU int shmemx_init_unique_id(const shmemx_unique_id_t *id, int pe, int npes);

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
 * Collective. If any PE lacks a GPU or the memory, all get NULL and one prints why. The first
 * pinned or GPU allocation fixes the PE's GPU: its thread's current one, or else the nearest.
 */
HALYARD_CPU void *shmemx_space_malloc(shmemx_space_t space, size_t bytes);
HALYARD_CPU void *shmemx_space_calloc(shmemx_space_t space, size_t count, size_t size);
HALYARD_CPU void *shmemx_space_align(shmemx_space_t space, size_t alignment, size_t bytes);

/**
 * Make the caller's own GPU buffer symmetric, and return the address to use in calls.
 *
 * Collective, and all PEs pass the same size. The buffer must come from the driver's virtual memory
 * calls, with a handle that can be exported as a file descriptor. The returned address is a second
 * mapping of the same memory. If any PE fails, all get NULL and one prints why.
 */
HALYARD_CPU void *shmemx_register_symmetric(void *buffer, size_t bytes);

/** Collective, and a barrier. The buffer stays the caller's. NULL is ignored. */
HALYARD_CPU void shmemx_unregister_symmetric(void *symmetric);

/** What shmem_ptr would give in this PE's kernels. */
HALYARD_CPU void *shmemx_device_ptr(const void *dest, int pe);

/**
 * Copy between any two kinds of this PE's memory, symmetric or not. The ranges must not overlap.
 *
 * Blocks until the copy is complete, and does not wait for any stream. Returns 0, or prints why
 * not and returns a negative number. It is quickest once a GPU is attached.
 */
HALYARD_CPU int shmemx_memcpy(void *dest, const void *source, size_t bytes);

/* ---- Teams ---- */

/**
 * Make a team of any PEs of the job, numbered in the order of `pes`.
 *
 * Only the members call it, all with the same list and tag. `tag` tells apart teams of the same
 * list that several threads are making at once, and is free again on return. `config` is that of a
 * split. Returns 0, or else non-zero and SHMEM_TEAM_INVALID on all members, one of which prints
 * why. Destroy the team with shmem_team_destroy.
 */
HALYARD_CPU int shmemx_team_create(const int *pes, int npes, uint64_t tag,
                                   const shmem_team_config_t *config, long config_mask,
                                   shmem_team_t *team);

/** Quiet, then wait for the PEs of `team`. Returns 0. */
HALYARD_ANY int shmemx_team_barrier(shmem_team_t team);

/* ---- More collectives ----
 * They follow the rules of shmem.h's collectives, and return 0. */

/**
 * shmemx_TYPE_OP_reducescatter, for each shmem_TYPE_OP_reduce: `source` has a block of `nelems`
 * elements for each member, and member i gets block i of their reduction in `dest`.
 *
 * `dest` may be the caller's own block of `source`. On a CPU it may overlap `source` in any way,
 * which costs a copy.
 */
#ifndef __CUDA_ARCH__
#define HALYARD_PLAIN_ROUTINE(result, name, parameters, ...) \
    HALYARD_ANY result shmemx_##name parameters;
HALYARD_REDUCE_SCATTER_FAMILY
#include <halyard/unbind.h>
#endif
#define HALYARD_PLAIN_ROUTINE(result, name, parameters, ...) \
    HALYARD_CPU result shmemx_##name parameters;
HALYARD_CPU_ONLY_RMA_TYPES(HALYARD_DEFINE_SCATTERED_REALS)
#include <halyard/unbind.h>

/**
 * Member i gets `counts[i]` elements of `source`, and `received[i]` is set to how many came from
 * it. The shares lie packed in team order, in `source` and in `dest`. `received` may be `counts`.
 *
 * All members pass the same `element_bytes`. If more than `dest_nelems` would arrive, the job ends
 * with a message, and nothing is written to `dest`.
 */
HALYARD_CPU int shmemx_alltoallv(shmem_team_t team, void *dest, size_t dest_nelems,
                                 size_t *received, const void *source, const size_t *counts,
                                 size_t element_bytes);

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
 *
 * Stream 0 is what it is in the calling file: the thread's own with --default-stream per-thread. */

/* cudaStream_t and CUstream, CUmodule and CUfunction point to these. */
struct CUstream_st;
struct CUmod_st;
struct CUfunc_st;

#if defined(CUDA_API_PER_THREAD_DEFAULT_STREAM) && !defined(__CUDACC_RTC__)
#define HALYARD_PER_THREAD_STREAM
#else
#define HALYARD_PLAIN_ROUTINE(result, name, parameters, ...)                \
    HALYARD_CPU result shmemx_##name##_on_stream(HALYARD_UNWRAP parameters, \
                                                 struct CUstream_st *stream);
#define HALYARD_ROUTINE HALYARD_PLAIN_ROUTINE
#define HALYARD_RETURNING(...)
HALYARD_STREAM_FAMILIES
#include <halyard/unbind.h>
#endif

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

/**
 * `counts` and `received` are memory that the GPU can address, and are used when the stream gets
 * there. A CUDA graph can therefore replay the call with counts that a kernel has just computed.
 */
HALYARD_CPU int shmemx_alltoallv_on_stream(shmem_team_t team, void *dest, size_t dest_nelems,
                                           size_t *received, const void *source,
                                           const size_t *counts, size_t element_bytes,
                                           struct CUstream_st *stream);

/* ---- Modules and launches ----
 * Each returns 0, or prints why not and returns a negative number. */

/**
 * Let the kernels of a module that was loaded with the driver call the library. Local. Call the
 * second before unloading the module.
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

/* ---- Types and operators as values ---- */

typedef enum {
    SHMEMX_TYPE_BYTE = 1, /**< Any data. It has no arithmetic. */
    SHMEMX_TYPE_INT8,
    SHMEMX_TYPE_UINT8,
    SHMEMX_TYPE_INT16,
    SHMEMX_TYPE_UINT16,
    SHMEMX_TYPE_INT32,
    SHMEMX_TYPE_UINT32,
    SHMEMX_TYPE_INT64,
    SHMEMX_TYPE_UINT64,
    SHMEMX_TYPE_HALF,
    SHMEMX_TYPE_BFLOAT16,
    SHMEMX_TYPE_FLOAT,
    SHMEMX_TYPE_DOUBLE,
    SHMEMX_TYPE_COMPLEXF,
    SHMEMX_TYPE_COMPLEXD
} shmemx_type_t;

/* Apart from the types, so that one passed for the other is caught. */
typedef enum {
    SHMEMX_OP_REPLACE = 64,
    SHMEMX_OP_SUM, /**< These two take numbers. Integers wrap. */
    SHMEMX_OP_PROD,
    SHMEMX_OP_MIN, /**< These two take numbers that are not complex. */
    SHMEMX_OP_MAX,
    SHMEMX_OP_AND, /**< These three take integers and bytes. */
    SHMEMX_OP_OR,
    SHMEMX_OP_XOR,
    SHMEMX_OP_FETCH /**< Changes nothing. Only for calls that give the old value. */
} shmemx_op_t;

/* ---- Star forests ----
 * A forest links leaves to roots, on any PEs of a team. Both are entries of ordinary arrays, which
 * need not be symmetric; an entry holds one unit, of `width` elements of `type`. Each routine but
 * the last returns 0 or an error. A call that fails has done nothing, and can be made again. */

typedef struct halyard_sf_handle *shmemx_sf_t;
#define SHMEMX_SF_INVALID ((shmemx_sf_t)0)

typedef struct {
    int pe; /**< In the team's numbering. */
    size_t index;
} shmemx_sf_root_t;

/**
 * Make a forest in which this PE has `nroots` roots and `nleaves` leaves. Leaf i is at index
 * `leaf_index[i]`, or with NULL at index i, and its root is `root_of_leaf[i]`. The arrays are host
 * memory, and are not used after the call.
 *
 * Collective over `team`, which need not outlive the forest. All pass the same `max_unit_bytes` and
 * `space`, the kind of memory that the data will be in; a difference ends the job. If a PE's leaves
 * or sizes are bad, or it lacks the memory or a GPU, all get the same error and SHMEMX_SF_INVALID,
 * and one prints why.
 */
HALYARD_CPU int shmemx_sf_create(shmem_team_t team, size_t nroots, size_t nleaves,
                                 const size_t *leaf_index, const shmemx_sf_root_t *root_of_leaf,
                                 size_t max_unit_bytes, shmemx_space_t space, shmemx_sf_t *sf);

/**
 * Begin an exchange. A forest has one at a time. All members make the same calls, on all their
 * forests, in the same order.
 *
 *   bcast      leaf = leaf op root
 *   reduce     root = root op leaf, for each of its leaves: by PE, and then as they were listed
 *   fetch_op   the same, and each leaf's entry in `old` gets what the root held just before
 *
 * The const array must not change until the end. The others are touched only by shmemx_sf_end, so
 * the caller may work on them meanwhile. `old` may be `leaves`; otherwise no entry that is written
 * may be one that is read. An array of which the PE uses no entry may be NULL.
 *
 * A begin waits only if a neighbour is more than two exchanges behind.
 */
HALYARD_CPU int shmemx_sf_bcast_begin(shmemx_sf_t sf, shmemx_type_t type, size_t width,
                                      const void *roots, void *leaves, shmemx_op_t op);
HALYARD_CPU int shmemx_sf_reduce_begin(shmemx_sf_t sf, shmemx_type_t type, size_t width,
                                       const void *leaves, void *roots, shmemx_op_t op);
HALYARD_CPU int shmemx_sf_fetch_op_begin(shmemx_sf_t sf, shmemx_type_t type, size_t width,
                                         void *roots, const void *leaves, void *old,
                                         shmemx_op_t op);

/** Wait for the neighbours, and write this PE's results. */
HALYARD_CPU int shmemx_sf_end(shmemx_sf_t sf);

/**
 * The same on a stream, for a forest of GPU or pinned memory. Each enqueues at most one kernel, and
 * can be captured in a CUDA graph. A forest's calls must run one after the other, also if they are
 * on different streams.
 */
HALYARD_CPU int shmemx_sf_bcast_begin_on_stream(shmemx_sf_t sf, shmemx_type_t type, size_t width,
                                                const void *roots, void *leaves, shmemx_op_t op,
                                                struct CUstream_st *stream);
HALYARD_CPU int shmemx_sf_reduce_begin_on_stream(shmemx_sf_t sf, shmemx_type_t type, size_t width,
                                                 const void *leaves, void *roots, shmemx_op_t op,
                                                 struct CUstream_st *stream);
HALYARD_CPU int shmemx_sf_fetch_op_begin_on_stream(shmemx_sf_t sf, shmemx_type_t type, size_t width,
                                                   void *roots, const void *leaves, void *old,
                                                   shmemx_op_t op, struct CUstream_st *stream);
HALYARD_CPU int shmemx_sf_end_on_stream(shmemx_sf_t sf, struct CUstream_st *stream);

/**
 * Collective, between exchanges. For a forest that a stream has used, it first waits for all the
 * PE's GPU work, as cudaFree does. SHMEMX_SF_INVALID is ignored, and shmem_finalize destroys what
 * is left.
 */
HALYARD_CPU void shmemx_sf_destroy(shmemx_sf_t sf);

#ifdef __cplusplus
}
#endif

/* ---- Asynchronous graphs ---- */
#ifndef __CUDACC_RTC__
#include <halyard/graphs.h>
#endif

#ifdef HALYARD_PER_THREAD_STREAM
#include <halyard/per_thread.h>
#endif

/* ---- For code that follows other conventions, such as NVSHMEM's ---- */
#include <halyard/interop.h>

/**
 * These need nvcc, or cuda_runtime.h included first:
 *
 *   int shmemx_collective_launch(const void *kernel, dim3 grid, dim3 block, void **args,
 *                                size_t shared_bytes, cudaStream_t stream);
 *   int shmemx_collective_launch_query_gridsize(const void *kernel, dim3 block, void **args,
 *                                               size_t shared_bytes, int *gridsize);
 *
 * The first is a cooperative launch of a grid whose blocks can all run at once with those of the
 * other PEs, so any of them may wait. The second gives the number of blocks to use for that,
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
