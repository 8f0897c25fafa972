/* NVSHMEM's status for each of Halyard's errors. */
#ifndef HY_API_NVSHMEM_STATUS_H
#define HY_API_NVSHMEM_STATUS_H

#include <halyard/interop.h>
#include <halyard/nvshmem/api.h>

static inline int hy_nvshmem_status(int error)
{
    switch (error) {
    case 0:
        return NVSHMEMX_SUCCESS;
    case SHMEMX_ERROR_ARGUMENT:
    case SHMEMX_ERROR_ORDER:
        return NVSHMEMX_ERROR_INVALID_VALUE;
    case SHMEMX_ERROR_NO_MEMORY:
        return NVSHMEMX_ERROR_OUT_OF_MEMORY;
    default:
        return NVSHMEMX_ERROR_INTERNAL;
    }
}

#endif
