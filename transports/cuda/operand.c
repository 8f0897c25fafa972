#include "cuda/operand.h"

#include "memory/region.h"

#include <pthread.h>
#include <unistd.h>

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

static bool is_within(int region, const void *address, size_t bytes)
{
    return hy_region_holds(&hy_regions[region], hy_region_offset(&hy_regions[region], address),
                           bytes);
}

hy_memory_kind_t hy_memory_kind(const void *address, size_t bytes)
{
    if (is_within(SHMEMX_SPACE_DEVICE, address, bytes) ||
        is_within(HY_REGION_TEAMS + SHMEMX_SPACE_DEVICE, address, bytes))
        return HY_ON_GPU;
    if (is_within(SHMEMX_SPACE_PINNED, address, bytes))
        return HY_PINNED;

    const hy_memory_owner_t owner = hy_cuda_owner_of(address);
    return owner.type == 0 ? HY_PAGEABLE : kind_of_known(address, bytes, owner);
}

typedef struct {
    bool is_known;
    void *start;
    size_t bytes; /* 0 if the C library cannot tell. */
} own_stack_t;

static own_stack_t find_own_stack(void)
{
    own_stack_t stack = {.is_known = true};
    pthread_attr_t attributes;

    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return stack;
    if (pthread_attr_getstack(&attributes, &stack.start, &stack.bytes) != 0)
        stack.bytes = 0;
    (void)pthread_attr_destroy(&attributes); /* Cannot fail. */
    return stack;
}

/*
 * Only addresses above the current frame count. Below it, the main thread's stack is just a range
 * that it may grow into.
 */
static bool is_on_own_stack(const void *address)
{
    static HY_THREAD_LOCAL own_stack_t stack;
    const uintptr_t frame = (uintptr_t)__builtin_frame_address(0);

    if (HY_UNLIKELY(!stack.is_known))
        stack = find_own_stack();

    const uintptr_t depth = frame - (uintptr_t)stack.start;
    return depth < stack.bytes && (uintptr_t)address - frame < stack.bytes - depth;
}

static uintptr_t first_break;

__attribute__((constructor)) static void note_first_break(void)
{
    first_break = (uintptr_t)sbrk(0);
}

/* malloc keeps the main thread's small blocks below the break. sbrk(0) makes no system call. */
static bool is_below_the_break(const void *address)
{
    return (uintptr_t)address >= first_break && (uintptr_t)address < (uintptr_t)sbrk(0);
}

static bool is_surely_host_memory(const void *address)
{
    return is_on_own_stack(address) || is_within(SHMEMX_SPACE_HOST, address, 1) ||
           is_within(HY_REGION_STATIC, address, 1) || is_below_the_break(address);
}

/* Asking the driver takes longer than all the rest of a one-word put, so it is avoided. */
hy_memory_kind_t hy_operand_kind(const void *operand, const void *other, size_t bytes)
{
    return hy_is_word(other, bytes) && is_surely_host_memory(operand)
               ? HY_PAGEABLE
               : hy_memory_kind(operand, bytes);
}
