/* NVSHMEM's extensions, as Halyard's. See nvshmem.h. */
#include "nvshmem.h"

#ifndef HALYARD_COMPAT_NVSHMEMX_H
#define HALYARD_COMPAT_NVSHMEMX_H

typedef nvshmem_team_t nvshmemx_team_t;
typedef int nvshmemx_cmp_type_t, nvshmemx_signal_op_t, nvshmemx_init_status_t;

#define NVSHMEMX_TEAM_NODE SHMEM_TEAM_SHARED
#define NVSHMEMX_SUCCESS 0

#define nvshmemx_collective_launch shmemx_collective_launch
#define nvshmemx_collective_launch_query_gridsize shmemx_collective_launch_query_gridsize
#define nvshmemx_cumodule_init shmemx_module_init
#define nvshmemx_cumodule_finalize shmemx_module_finalize

#define nvshmemx_barrier_warp shmemx_team_barrier_warp
#define nvshmemx_barrier_block shmemx_team_barrier_block
#define nvshmemx_barrier_on_stream shmemx_team_barrier_on_stream
#define nvshmemx_barrier_all_on_stream shmemx_barrier_all_on_stream
#define nvshmemx_team_sync_on_stream shmemx_team_sync_on_stream
#define nvshmemx_sync_on_stream shmemx_team_sync_on_stream
#define nvshmemx_sync_warp nvshmemx_team_sync_warp
#define nvshmemx_sync_block nvshmemx_team_sync_block
#define nvshmemx_sync_all_on_stream shmemx_sync_all_on_stream
#define nvshmemx_quiet_on_stream shmemx_quiet_on_stream
#define nvshmemx_signal_wait_until_on_stream shmemx_signal_wait_until_on_stream

HALYARD_COMPAT_ANY void nvshmemx_signal_op(uint64_t *sig_addr, uint64_t signal, int sig_op, int pe)
{
    nvshmem_putmem_signal(NULL, NULL, 0, sig_addr, signal, sig_op, pe);
}

HALYARD_COMPAT_ANY void nvshmemx_vendor_get_version_info(int *major, int *minor, int *patch)
{
    *major = NVSHMEM_VENDOR_MAJOR_VERSION;
    *minor = NVSHMEM_VENDOR_MINOR_VERSION;
    *patch = NVSHMEM_VENDOR_PATCH_VERSION;
}

/* clang-format off */

#ifdef __CUDACC__
#include <halyard/device/bind.h>
#define HALYARD_PLAIN_ROUTINE(result, name, ...)                                                  \
    HALYARD_FOR_GROUP(warp, result, nvshmemx_##name##_warp, __VA_ARGS__)                          \
    HALYARD_FOR_GROUP(block, result, nvshmemx_##name##_block, __VA_ARGS__)
#define HALYARD_ROUTINE HALYARD_PLAIN_ROUTINE
HALYARD_GROUP_FAMILIES
#include <halyard/unbind.h>
#endif

#ifndef __CUDACC_RTC__

#ifdef HALYARD_PER_THREAD_STREAM
#define HALYARD_PLAIN_ROUTINE(result, name, parameters, ...)                                      \
    HALYARD_WRAP_STREAM(result, nvshmemx_##name##_on_stream, halyard_##name##_on_stream,          \
                        parameters, __VA_ARGS__)
#include <halyard/per_thread_tables.h>
#define nvshmemx_half_p_on_stream shmemx_half_p_on_stream
#define nvshmemx_bfloat16_p_on_stream shmemx_bfloat16_p_on_stream
#else
#define HALYARD_PLAIN_ROUTINE(result, name, parameters, ...)                                      \
    HALYARD_CPU result nvshmemx_##name##_on_stream(HALYARD_UNWRAP parameters, cudaStream_t)       \
        __asm__("shmemx_" #name "_on_stream");
#define HALYARD_ROUTINE HALYARD_PLAIN_ROUTINE
#define HALYARD_RETURNING(...)
HALYARD_STREAM_FAMILIES
#include <halyard/unbind.h>
#endif

/* These return a value, so they wait for the stream. If that fails, the get fails and says why. */
#define HALYARD_COMPAT_G_ON_STREAM(name, type)                                                    \
    static __inline__ type nvshmemx_##name##_g_on_stream(const type *source, int pe,              \
                                                         cudaStream_t stream)                     \
    {                                                                                             \
        (void)cudaStreamSynchronize(stream);                                                      \
        return nvshmem_##name##_g(source, pe);                                                    \
    }
HALYARD_GPU_RMA_TYPES(HALYARD_COMPAT_G_ON_STREAM)
#ifdef __cplusplus
HALYARD_HALF_TYPES(HALYARD_COMPAT_G_ON_STREAM)
#endif

/* clang-format on */

static __inline__ void nvshmemx_signal_op_on_stream(uint64_t *sig_addr, uint64_t signal, int sig_op,
                                                    int pe, cudaStream_t stream)
{
    shmemx_putmem_signal_on_stream(NULL, NULL, 0, sig_addr, signal, sig_op, pe, stream);
}

/* ---- Starting ---- */

enum {
    NVSHMEM_STATUS_NOT_INITIALIZED,
    NVSHMEM_STATUS_IS_BOOTSTRAPPED,
    NVSHMEM_STATUS_IS_INITIALIZED,
    NVSHMEM_STATUS_LIMITED_MPG,
    NVSHMEM_STATUS_FULL_MPG
};

static __inline__ int nvshmemx_init_status(void)
{
    int initialized;

    shmem_query_initialized(&initialized);
    return initialized ? NVSHMEM_STATUS_IS_INITIALIZED : NVSHMEM_STATUS_NOT_INITIALIZED;
}

/* Programs leave all of it uninitialized but `mpi_comm`, which points to an MPI_Comm. */
typedef struct {
    int version;
    void *mpi_comm;
} nvshmemx_init_attr_t;

/* clang-format off */
#define NVSHMEMX_INIT_ATTR_INITIALIZER {0, NULL}
/* clang-format on */

static __inline__ int nvshmemx_set_attr_mpi_comm_args(void *mpi_comm, nvshmemx_init_attr_t *attr)
{
    attr->mpi_comm = mpi_comm;
    return 0;
}

/* A program may include mpi.h only later. MPI's C++ bindings would need a library of their own. */
#if __has_include(<mpi.h>)
#if !defined(MPI_VERSION) && !defined(OMPI_SKIP_MPICXX) && !defined(MPICH_SKIP_MPICXX)
#define OMPI_SKIP_MPICXX 1
#define MPICH_SKIP_MPICXX 1
#endif
#include <shmemx_mpi.h>

#define NVSHMEMX_INIT_WITH_MPI_COMM 2
#endif

static __inline__ int nvshmemx_init_attr(unsigned flags, nvshmemx_init_attr_t *attr)
{
#ifdef NVSHMEMX_INIT_WITH_MPI_COMM
    if (flags & NVSHMEMX_INIT_WITH_MPI_COMM)
        return shmemx_init_mpi(*(MPI_Comm *)attr->mpi_comm);
#endif
    (void)flags;
    (void)attr;
    return shmemx_init_attr(NULL);
}

/* With this flag OpenSHMEM is running, and so Halyard is: the call only nests. */
#define NVSHMEMX_INIT_WITH_SHMEM 4

#define nvshmemx_hostlib_init_attr nvshmemx_init_attr
#define nvshmemx_hostlib_finalize shmem_finalize

#endif

#endif
