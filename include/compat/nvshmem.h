/*
 * NVSHMEM's names for Halyard's routines. `oshcc --nvshmem` finds this header. docs/nvshmem.md
 * lists what is here and what is not. As in NVSHMEM, it brings in all of nvshmemx.h too.
 */
#ifndef HALYARD_COMPAT_NVSHMEM_H
#define HALYARD_COMPAT_NVSHMEM_H

/* Programs rely on NVSHMEM's headers for these. */
#ifndef __CUDACC_RTC__
#include <assert.h>
#include <cuda.h>
#include <cuda_runtime.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#endif
#ifdef __cplusplus
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#endif

#include <shmemx.h>

#define NVSHMEM_MAJOR_VERSION SHMEM_MAJOR_VERSION
#define NVSHMEM_MINOR_VERSION SHMEM_MINOR_VERSION
#define NVSHMEM_MAX_NAME_LEN SHMEM_MAX_NAME_LEN
#define NVSHMEM_VENDOR_STRING SHMEM_VENDOR_STRING

/* The release of NVSHMEM whose names these are. */
#define NVSHMEM_VENDOR_MAJOR_VERSION 3
#define NVSHMEM_VENDOR_MINOR_VERSION 4
#define NVSHMEM_VENDOR_PATCH_VERSION 5
#define NVSHMEM_VENDOR_VERSION 30405

#define NVSHMEM_THREAD_SINGLE SHMEM_THREAD_SINGLE
#define NVSHMEM_THREAD_FUNNELED SHMEM_THREAD_FUNNELED
#define NVSHMEM_THREAD_SERIALIZED SHMEM_THREAD_SERIALIZED
#define NVSHMEM_THREAD_MULTIPLE SHMEM_THREAD_MULTIPLE

#define NVSHMEM_CMP_EQ SHMEM_CMP_EQ
#define NVSHMEM_CMP_NE SHMEM_CMP_NE
#define NVSHMEM_CMP_GT SHMEM_CMP_GT
#define NVSHMEM_CMP_GE SHMEM_CMP_GE
#define NVSHMEM_CMP_LT SHMEM_CMP_LT
#define NVSHMEM_CMP_LE SHMEM_CMP_LE

#define NVSHMEM_SIGNAL_SET SHMEM_SIGNAL_SET
#define NVSHMEM_SIGNAL_ADD SHMEM_SIGNAL_ADD

typedef shmem_team_t nvshmem_team_t;
typedef shmem_team_config_t nvshmem_team_config_t;

#define NVSHMEM_TEAM_INVALID SHMEM_TEAM_INVALID
#define NVSHMEM_TEAM_WORLD SHMEM_TEAM_WORLD
#define NVSHMEM_TEAM_SHARED SHMEM_TEAM_SHARED
#define NVSHMEM_TEAM_NUM_CONTEXTS SHMEM_TEAM_NUM_CONTEXTS
#define NVSHMEM_TEAM_CONFIG_MASK_NUM_CONTEXTS SHMEM_TEAM_NUM_CONTEXTS

/* clang-format off */
#define NVSHMEM_TEAM_CONFIG_INITIALIZER {0}
/* clang-format on */

#define nvshmem_init shmem_init
#define nvshmem_init_thread shmem_init_thread
#define nvshmem_query_thread shmem_query_thread
#define nvshmem_finalize shmem_finalize
#define nvshmem_global_exit shmem_global_exit
#define nvshmem_my_pe shmem_my_pe
#define nvshmem_n_pes shmem_n_pes
#define nvshmem_info_get_version shmem_info_get_version
#define nvshmem_info_get_name shmem_info_get_name
#define nvshmem_free shmem_free

#define nvshmem_team_my_pe shmem_team_my_pe
#define nvshmem_team_n_pes shmem_team_n_pes
#define nvshmem_team_translate_pe shmem_team_translate_pe
#define nvshmem_team_split_strided shmem_team_split_strided
#define nvshmem_team_split_2d shmem_team_split_2d
#define nvshmem_team_destroy shmem_team_destroy

#define nvshmem_fence shmem_fence
#define nvshmem_quiet shmem_quiet
#define nvshmem_barrier shmemx_team_barrier
#define nvshmem_sync nvshmem_team_sync

#ifdef __CUDACC__
#define HALYARD_COMPAT_ANY static __forceinline__ __host__ __device__
#else
#define HALYARD_COMPAT_ANY static __inline__
#endif

HALYARD_COMPAT_ANY void *nvshmem_ptr(const void *dest, int pe)
{
#ifdef __CUDA_ARCH__
    return shmem_ptr(dest, pe);
#else
    return shmemx_device_ptr(dest, pe);
#endif
}

#ifndef __CUDACC_RTC__
static __inline__ void *nvshmem_malloc(size_t size)
{
    return shmemx_space_malloc(SHMEMX_SPACE_DEVICE, size);
}

static __inline__ void *nvshmem_calloc(size_t count, size_t size)
{
    return shmemx_space_calloc(SHMEMX_SPACE_DEVICE, count, size);
}

static __inline__ void *nvshmem_align(size_t alignment, size_t size)
{
    return shmemx_space_align(SHMEMX_SPACE_DEVICE, alignment, size);
}

static __inline__ void nvshmem_team_get_config(nvshmem_team_t team, nvshmem_team_config_t *config)
{
    (void)shmem_team_get_config(team, SHMEM_TEAM_NUM_CONTEXTS, config);
}
#endif

/* clang-format off */

/* The typed routines. On the host each is another name for the library's symbol. */
#include <halyard/device/bind.h>
#ifdef __CUDA_ARCH__
#define HALYARD_PLAIN_ROUTINE(result, name, parameters, ...)                                      \
    HALYARD_ANY result nvshmem_##name parameters                                                  \
    {                                                                                             \
        __attribute__((unused)) shmem_ctx_t ctx = SHMEM_CTX_DEFAULT;                              \
        __VA_ARGS__;                                                                              \
    }
#else
#define HALYARD_PLAIN_ROUTINE(result, name, parameters, ...)                                      \
    HALYARD_ANY result nvshmem_##name parameters __asm__("shmem_" #name);
#endif
#define HALYARD_ROUTINE HALYARD_PLAIN_ROUTINE

HALYARD_GROUP_FAMILIES
HALYARD_GPU_RMA_TYPES(HALYARD_DEFINE_ELEMENTS)
HALYARD_HALF_TYPES(HALYARD_DEFINE_ELEMENTS)
HALYARD_ATOMIC_FAMILY
HALYARD_WAIT_FAMILY
#include <halyard/unbind.h>

/* clang-format on */

#include "nvshmemx.h"

#endif
