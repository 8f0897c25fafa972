#include "cuda/operand.h"

#include "memory/local.h"
#include "memory/region.h"

hy_memory_owner_t hy_cuda_owner_of(const void *address)
{
    CUpointer_attribute wanted[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_CONTEXT};
    hy_memory_owner_t owner = {0};
    void *values[] = {&owner.type, &owner.context};

    /* This fails before CUDA has started, when there is no GPU memory yet. */
    if (hy_cuda.cuPointerGetAttributes(HY_COUNT(wanted), wanted, values,
                                       hy_cuda_address(address)) != CUDA_SUCCESS)
        return (hy_memory_owner_t){0};
    return owner;
}

bool hy_cuda_knows(const void *address)
{
    return hy_cuda_owner_of(address).type != 0;
}

bool hy_cuda_is_gpu_memory(const void *address)
{
    return hy_cuda_owner_of(address).type == CU_MEMORYTYPE_DEVICE;
}

typedef struct {
    CUdeviceptr start;
    size_t bytes;
} range_t;

static bool holds(range_t range, const void *address, size_t bytes)
{
    return bytes <= hy_saturating_subtract(range.bytes, hy_cuda_address(address) - range.start);
}

/*
 * Classifies memory that the driver knows. The whole range is checked, because a kernel's access
 * out of bounds would ruin the context, whereas the driver's copy only returns an error.
 */
static hy_memory_kind_t kind_of_known(const void *address, size_t bytes, hy_memory_owner_t owner)
{
    CUpointer_attribute wanted[] = {
        CU_POINTER_ATTRIBUTE_DEVICE_POINTER, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
        CU_POINTER_ATTRIBUTE_RANGE_SIZE,     CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR,
        CU_POINTER_ATTRIBUTE_MAPPING_SIZE,   CU_POINTER_ATTRIBUTE_IS_MANAGED,
        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE};
    CUdeviceptr for_kernels = 0;
    range_t allocation = {0}, mapping = {0};
    unsigned is_managed = 0;
    int gpu = -1;
    CUmemoryPool pool = NULL;
    void *values[] = {&for_kernels,
                      &allocation.start,
                      &allocation.bytes,
                      &mapping.start,
                      &mapping.bytes,
                      &is_managed,
                      &gpu,
                      &pool};

    if (hy_cuda.cuPointerGetAttributes(HY_COUNT(wanted), wanted, values,
                                       hy_cuda_address(address)) != CUDA_SUCCESS ||
        is_managed || for_kernels != hy_cuda_address(address) || !holds(allocation, address, bytes))
        return HY_DRIVER_ONLY;
    if (owner.type == CU_MEMORYTYPE_HOST)
        return owner.context == hy_cuda_context ? HY_PINNED : HY_DRIVER_ONLY;

    /* Only a part of a reserved range may be mapped. A pool maps all that it hands out. */
    if (pool)
        return gpu == hy_cuda_device ? HY_ON_GPU : HY_DRIVER_ONLY;
    return owner.context == hy_cuda_context && holds(mapping, address, bytes) ? HY_ON_GPU
                                                                              : HY_DRIVER_ONLY;
}

hy_memory_kind_t hy_memory_kind(const void *address, size_t bytes)
{
    hy_sym_offset_t location;

    if (hy_region_find(address, &location)) {
        const hy_region_t *region = &hy_regions[location.region];

        if (region->type != HALYARD_MEMORY_HOST && hy_region_holds(region, location.offset, bytes))
            return region->type == HALYARD_MEMORY_GPU ? HY_ON_GPU : HY_PINNED;
    }

    const hy_memory_owner_t owner = hy_cuda_owner_of(address);
    return owner.type == 0 ? HY_PAGEABLE : kind_of_known(address, bytes, owner);
}

/* Asking the driver takes longer than all the rest of a one-word put, so it is avoided. */
hy_memory_kind_t hy_operand_kind(const void *operand, const void *other, size_t bytes)
{
    return hy_is_word(other, bytes) && hy_is_surely_host_memory(operand)
               ? HY_PAGEABLE
               : hy_memory_kind(operand, bytes);
}
