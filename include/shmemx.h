/*
 * Halyard's extensions: GPU and pinned memory, and calls on streams and by warps and blocks.
 *
 * Plain C can include this with no CUDA header. The conventions are those of shmem.h.
 */
#ifndef HALYARD_SHMEMX_H
#define HALYARD_SHMEMX_H

#include <shmem.h>

#include <halyard/promoted.h>

#ifdef __cplusplus
extern "C" {
#endif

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

/** The address at which this PE's kernels reach `dest` of `pe`; NULL unless GPU or pinned heap. */
HALYARD_CPU void *shmemx_device_ptr(const void *dest, int pe);

/**
 * Copy between any two kinds of this PE's memory, symmetric or not. The ranges must not overlap.
 *
 * Blocks until the copy is complete, and does not wait for any stream. Returns 0, or prints why
 * not and returns a negative number.
 */
HALYARD_CPU int shmemx_memcpy(void *dest, const void *source, size_t bytes);

/* ---- Calls on streams ----
 * Each takes the standard arguments and a cudaStream_t of the PE's GPU, and returns once the work
 * is enqueued. All can be captured in a CUDA graph. Symmetric operands are in the GPU heap; local
 * ones are anything that the GPU can address. */

struct CUstream_st; /* cudaStream_t and CUstream both point to this. */

#define HALYARD_STREAM_FORM(result, name, ...) \
    HALYARD_CPU result shmemx_##name##_on_stream(__VA_ARGS__, struct CUstream_st *stream);

/**
 * shmemx_TYPE_{put,get,put_signal}[_nbi]_on_stream, with their SIZE and mem forms.
 *
 * Later work on the stream may reuse the local buffer, or for _nbi after a quiet on the stream.
 *
 * shmemx_TYPE_sum_reduce_on_stream: collective. A PE's collectives on one team must not overlap, so
 * order them if they are on different streams.
 */
#define HALYARD_DECLARE_STREAM(name, type)                                       \
    HALYARD_DECLARE_TRANSFERS(HALYARD_STREAM_FORM, name##_put, name##_get, type) \
    HALYARD_STREAM_FORM(int, name##_sum_reduce, HALYARD_REDUCE_PARAMETERS(type))
#define HALYARD_DECLARE_SIZED_STREAM(name, bytes) \
    HALYARD_DECLARE_TRANSFERS(HALYARD_STREAM_FORM, put##name, get##name, void)
HALYARD_GPU_RMA_TYPES(HALYARD_DECLARE_STREAM)
HALYARD_RMA_SIZES(HALYARD_DECLARE_SIZED_STREAM)

/**
 * Hold later work on `stream` until the PE's own signal compares with `cmp_value` as `cmp` says.
 *
 * Where PEs time-slice a GPU (no MPS), SHMEM_CMP_GE and _GT need the signal to stay below 2^63.
 */
HALYARD_CPU void shmemx_signal_wait_until_on_stream(uint64_t *sig_addr, int cmp, uint64_t cmp_value,
                                                    struct CUstream_st *stream);

/** Complete the stream's earlier calls, and those of its earlier kernels, before its later work. */
HALYARD_CPU void shmemx_quiet_on_stream(struct CUstream_st *stream);

/** Quiet the stream, and hold its later work until the streams of all PEs have come this far. */
HALYARD_CPU void shmemx_barrier_all_on_stream(struct CUstream_st *stream);

#ifdef __cplusplus
}
#endif

/* ---- Calls by a warp or a block, in kernels ----
 * shmemx_TYPE_{put,get,put_signal}[_nbi]_{warp,block}, with their SIZE and mem forms,
 * shmemx_TYPE_sum_reduce_{warp,block} and shmemx_barrier_all_{warp,block}.
 *
 * Every thread of the group calls, with the same arguments, and they share the work. The group
 * synchronizes on entry and on return, so any of its threads may write the source just before and
 * read the result just after. */
#ifdef __CUDACC__
#include <halyard/device/grouped.cuh>
#endif

#endif
