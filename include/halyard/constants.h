/*
 * The part of shmem.h that the cores of kernels need. It declares no routine, so nvshmem.h can have
 * those cores and leave the standard's names to the program.
 */
#ifndef HALYARD_CONSTANTS_H
#define HALYARD_CONSTANTS_H

#include <halyard/types.h>

#define SHMEM_CMP_EQ 1
#define SHMEM_CMP_NE 2
#define SHMEM_CMP_GT 3
#define SHMEM_CMP_GE 4
#define SHMEM_CMP_LT 5
#define SHMEM_CMP_LE 6

/* Apart from the comparisons, so that one passed for the other is caught. */
#define SHMEM_SIGNAL_SET 9
#define SHMEM_SIGNAL_ADD 10

/* Handles are numbers, never dereferenced: they are valid in initializers and in kernels. */
typedef struct halyard_team_handle *shmem_team_t;
typedef struct halyard_ctx_handle *shmem_ctx_t;

#define SHMEM_TEAM_INVALID ((shmem_team_t)0)
#define SHMEM_TEAM_WORLD ((shmem_team_t)1)
#define SHMEM_TEAM_SHARED ((shmem_team_t)2)
#define SHMEM_CTX_INVALID ((shmem_ctx_t)0)
#define SHMEM_CTX_DEFAULT ((shmem_ctx_t)1)

/* The procedure linkage table would add a jump to routines of a few instructions. */
#if defined(__CUDACC_RTC__)
#define HALYARD_CPU __device__ /* NVRTC refuses host functions. These stay undefined. */
#elif defined(__clang__) || defined(__CUDACC__) || __GNUC__ < 6
#define HALYARD_CPU __attribute__((__visibility__("default")))
#else
#define HALYARD_CPU __attribute__((__visibility__("default"), __noplt__))
#endif

/* One name serves both sides: inline when nvcc compiles for the GPU, the library's otherwise. */
#if defined(__CUDA_ARCH__)
#define HALYARD_ANY static __forceinline__ __host__ __device__
#elif defined(__CUDACC__)
#define HALYARD_ANY HALYARD_CPU __host__ __device__
#else
#define HALYARD_ANY HALYARD_CPU
#endif

#endif
