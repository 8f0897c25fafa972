/*
 * Extensions for code that follows other conventions than the standard's, such as NVSHMEM's.
 * shmemx.h includes this. A routine that returns an int and says no more returns 0, or prints why
 * not and returns an error.
 */
#include <shmemx.h>

#if !defined(HALYARD_INTEROP_H) && !defined(__CUDACC_RTC__)
#define HALYARD_INTEROP_H

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Starting ---- */

/**
 * Fill `attr` for shmemx_init_attr from the MPI_Comm at `comm`, which must last until then. Local.
 *
 * It uses the MPI that the process has linked or opened, so the caller needs no mpi.h. That MPI
 * must have the ABI of Open MPI or of MPICH.
 */
HALYARD_CPU int shmemx_mpi_attr(const void *comm, shmemx_init_attr_t *attr);

/** cudaSetDevice, for a caller that links no CUDA runtime. Local, and callable at any time. */
HALYARD_CPU int shmemx_gpu_select(int device);

/** Attach the GPU if all PEs have one, as shmem_init does in a program with kernels. Collective. */
HALYARD_CPU void shmemx_gpu_attach(void);

typedef enum {
    SHMEMX_GPU_NONE,
    /** The library chose it. No GPU allocation or mixed barrier of all PEs has followed yet. */
    SHMEMX_GPU_PROVISIONAL,
    SHMEMX_GPU_EXCLUSIVE,   /**< Each PE of the host has its own. */
    SHMEMX_GPU_TIME_SLICED, /**< Some share one, without MPS. */
    SHMEMX_GPU_UNDER_MPS    /**< Some share one, under MPS. */
} shmemx_gpu_state_t;

/** The state of the attached GPU. Local, and callable at any time. */
HALYARD_CPU shmemx_gpu_state_t shmemx_gpu_state(void);

/* ---- Memory ---- */

/** shmemx_space_align for the largest `bytes` that any PE passes. It can also zero the block. */
HALYARD_CPU void *shmemx_space_malloc_largest(shmemx_space_t space, size_t alignment, size_t bytes,
                                              int is_zeroed);

/** cudaMemcpyAsync between any two kinds of this PE's memory, symmetric or not. */
HALYARD_CPU void shmemx_memcpy_on_stream(void *dest, const void *source, size_t bytes,
                                         struct CUstream_st *stream);

/**
 * Let kernels use a buffer as a local operand, by pinning it if it is pageable. Local.
 *
 * It needs an attached GPU, and must overlap no other such buffer. shmem_finalize unregisters what
 * is left.
 */
HALYARD_CPU int shmemx_register_local(void *buffer, size_t bytes);
HALYARD_CPU int shmemx_unregister_local(void *buffer);
HALYARD_CPU void shmemx_unregister_all_local(void);

/**
 * An atomic on a symmetric half. It takes the operand's bits, and returns those of the old value.
 * `op` is SHMEMX_OP_FETCH, _REPLACE or _SUM. It works on the aligned 4 bytes around `dest`.
 */
HALYARD_CPU uint16_t shmemx_half_atomic(shmemx_op_t op, struct __half *dest, uint16_t bits, int pe);

/* ---- Teams ---- */

/** Make team number 3, and allow teams from IDs. Collective. A repeat does nothing. */
HALYARD_CPU int shmemx_teams_prepare(void);

/**
 * Convert between a team and its number on this PE, which is NVSHMEM's. Local.
 *
 * SHMEM_TEAM_INVALID is -1 and SHMEM_TEAM_WORLD 0. Both 1 and 2 are SHMEM_TEAM_SHARED. Number 3 has
 * the PEs whose number in SHMEM_TEAM_SHARED is the caller's. The program's own teams count from 9,
 * and a number is used again once its team is destroyed.
 */
HALYARD_CPU int shmemx_team_toint(shmem_team_t team);
HALYARD_CPU shmem_team_t shmemx_team_fromint(int number);

/** Make the ID of one new team, for the program to give to the members. Local. */
HALYARD_CPU int shmemx_team_get_unique_id(uint64_t *id);

/**
 * shmemx_team_create for the `npes` PEs that pass this ID, each with its own number in the team.
 *
 * shmemx_teams_prepare must have run. One thread of a PE may call this at a time. To find each
 * other, the members read a word of every PE of the job.
 */
HALYARD_CPU int shmemx_team_create_from_id(uint64_t id, int npes, int my_pe,
                                           const shmem_team_config_t *config, long config_mask,
                                           shmem_team_t *team);

/**
 * A barrier that some members may enter from a CPU thread and the others from a stream. Returns 0.
 *
 * If they do, the CPU threads also wait for all their PEs' GPU work. They can do so only in a team
 * within one node, and only until a member captures such a barrier of that team in a CUDA graph.
 */
HALYARD_CPU int shmemx_mixed_barrier(shmem_team_t team);
HALYARD_CPU int shmemx_mixed_barrier_on_stream(shmem_team_t team, struct CUstream_st *stream);

/* ---- Libraries and launches ---- */

/* CUlibrary points to this. */
struct CUlib_st;

/** shmemx_module_init and _finalize, for a library's module in the thread's context. */
HALYARD_CPU int shmemx_library_init(struct CUlib_st *library);
HALYARD_CPU int shmemx_library_finalize(struct CUlib_st *library);

/** shmemx_collective_launch_function with an array of CUlaunchAttribute or cudaLaunchAttribute. */
HALYARD_CPU int shmemx_collective_launch_function_ex(
    struct CUfunc_st *kernel, const unsigned grid[3], const unsigned block[3], void **args,
    size_t shared_bytes, const void *attributes, unsigned nattributes, struct CUstream_st *stream);

#ifdef __cplusplus
}
#endif

/* clang-format off */
#ifdef HALYARD_PER_THREAD_STREAM
HALYARD_WRAP(void, memcpy_on_stream, (void *dest, const void *source, size_t bytes),
             (dest, source, bytes))
HALYARD_WRAP(int, mixed_barrier_on_stream, (shmem_team_t team), (team))
HALYARD_WRAP(int, collective_launch_function_ex,
             (struct CUfunc_st *kernel, const unsigned grid[3], const unsigned block[3],
              void **args, size_t shared_bytes, const void *attributes, unsigned nattributes),
             (kernel, grid, block, args, shared_bytes, attributes, nattributes))
#define shmemx_memcpy_on_stream halyard_per_thread_memcpy_on_stream
#define shmemx_mixed_barrier_on_stream halyard_per_thread_mixed_barrier_on_stream
#define shmemx_collective_launch_function_ex halyard_per_thread_collective_launch_function_ex
#endif
/* clang-format on */

#endif
