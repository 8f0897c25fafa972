/* Symmetric memory, in every space. */
#include "api/cpu_routines.h"
#include "gpu/gpu.h"
#include "rma/check.h"
#include "rma/pointer.h"
#include "runtime/allocation.h"

HY_ROUTINE(void *, shmem_malloc, size_t size)
{
    return hy_symmetric_allocate(__func__, SHMEMX_SPACE_HOST, size, 1, false);
}

HY_ROUTINE(void *, shmem_malloc_with_hints, size_t size, long hints)
{
    (void)hints;
    return hy_symmetric_allocate(__func__, SHMEMX_SPACE_HOST, size, 1, false);
}

HY_ROUTINE(void *, shmem_calloc, size_t count, size_t size)
{
    return hy_symmetric_allocate(__func__, SHMEMX_SPACE_HOST, halyard_bytes(count, size), 1, true);
}

HY_ROUTINE(void *, shmem_align, size_t alignment, size_t size)
{
    return hy_symmetric_allocate(__func__, SHMEMX_SPACE_HOST, size, alignment, false);
}

HY_ROUTINE(void *, shmem_realloc, void *ptr, size_t size)
{
    return hy_symmetric_resize(__func__, ptr, size);
}

HY_ROUTINE(void, shmem_free, void *ptr)
{
    hy_symmetric_free(__func__, ptr);
}

HY_ROUTINE(void *, shmem_ptr, const void *dest, int pe)
{
    return hy_pointer_for_cpu(__func__, dest, pe);
}

HY_ROUTINE(void *, shmalloc, size_t size)
{
    return hy_symmetric_allocate(__func__, SHMEMX_SPACE_HOST, size, 1, false);
}

HY_ROUTINE(void *, shmemalign, size_t alignment, size_t size)
{
    return hy_symmetric_allocate(__func__, SHMEMX_SPACE_HOST, size, alignment, false);
}

HY_ROUTINE(void *, shrealloc, void *ptr, size_t size)
{
    return hy_symmetric_resize(__func__, ptr, size);
}

HY_ROUTINE(void, shfree, void *ptr)
{
    hy_symmetric_free(__func__, ptr);
}

HY_ROUTINE(int, shmemx_space_available, shmemx_space_t space)
{
    hy_check_space(__func__, space);
    return space == SHMEMX_SPACE_HOST || hy_gpu_is_available();
}

HY_ROUTINE(void *, shmemx_space_malloc, shmemx_space_t space, size_t bytes)
{
    return hy_symmetric_allocate(__func__, space, bytes, 1, false);
}

HY_ROUTINE(void *, shmemx_space_calloc, shmemx_space_t space, size_t count, size_t size)
{
    return hy_symmetric_allocate(__func__, space, halyard_bytes(count, size), 1, true);
}

HY_ROUTINE(void *, shmemx_space_align, shmemx_space_t space, size_t alignment, size_t bytes)
{
    return hy_symmetric_allocate(__func__, space, bytes, alignment, false);
}

HY_ROUTINE(void *, shmemx_register_symmetric, void *buffer, size_t bytes)
{
    return hy_symmetric_register(__func__, buffer, bytes);
}

HY_ROUTINE(void, shmemx_unregister_symmetric, void *symmetric)
{
    hy_symmetric_unregister(__func__, symmetric);
}

HY_ROUTINE(void *, shmemx_device_ptr, const void *dest, int pe)
{
    return hy_pointer_for_kernels(__func__, dest, pe);
}

HY_ROUTINE(int, shmemx_memcpy, void *dest, const void *source, size_t bytes)
{
    if (bytes == 0)
        return 0;
    hy_check_local(__func__, "dest", dest);
    hy_check_local(__func__, "source", source);
    return hy_gpu_copy(__func__, dest, source, bytes) ? 0 : SHMEMX_ERROR_FAILED;
}
