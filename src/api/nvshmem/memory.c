/* NVSHMEM's routines for memory. */
#include "api/nvshmem/status.h"

#include <halyard/operations.h>

enum { ALIGNMENT = 512 };

void *nvshmem_malloc(size_t size)
{
    return shmemx_space_malloc_largest(SHMEMX_SPACE_DEVICE, ALIGNMENT, size, false);
}

void *nvshmem_calloc(size_t count, size_t size)
{
    return shmemx_space_malloc_largest(SHMEMX_SPACE_DEVICE, ALIGNMENT, halyard_bytes(count, size),
                                       true);
}

void *nvshmem_align(size_t alignment, size_t size)
{
    const bool is_implied = alignment != 0 && ALIGNMENT % alignment == 0;

    return shmemx_space_malloc_largest(SHMEMX_SPACE_DEVICE, is_implied ? ALIGNMENT : alignment,
                                       size, false);
}

void *nvshmem_realloc(void *ptr, size_t size)
{
    return ptr ? shmem_realloc(ptr, size) : nvshmem_malloc(size);
}

void nvshmem_free(void *ptr)
{
    shmem_free(ptr);
}

void *nvshmem_ptr(const void *ptr, int pe)
{
    return shmemx_device_ptr(ptr, pe);
}

int nvshmemx_buffer_register(void *addr, size_t length)
{
    return hy_nvshmem_status(shmemx_register_local(addr, length));
}

int nvshmemx_buffer_unregister(void *addr)
{
    return hy_nvshmem_status(shmemx_unregister_local(addr));
}

void nvshmemx_buffer_unregister_all(void)
{
    shmemx_unregister_all_local();
}

/* NVSHMEM defines no flags. */
void *nvshmemx_buffer_register_symmetric(void *buffer, size_t size, int flags)
{
    (void)flags;
    return shmemx_register_symmetric(buffer, size);
}

void *nvshmemx_buffer_register_symmetric_at_preferred_address(void *buffer, size_t size,
                                                              void *preferred, int flags)
{
    (void)preferred;
    return nvshmemx_buffer_register_symmetric(buffer, size, flags);
}

int nvshmemx_buffer_unregister_symmetric(void *symmetric, size_t size)
{
    (void)size;
    shmemx_unregister_symmetric(symmetric);
    return NVSHMEMX_SUCCESS;
}
