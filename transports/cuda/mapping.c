#include "cuda/mapping.h"

#include <stdlib.h>

typedef struct hy_mapping {
    void *address;
    size_t bytes;
    bool is_pinned;
    struct hy_mapping *older;
} mapping_t;

hy_mappings_t hy_heap_mappings;

static void add_record(const char *call, hy_mappings_t *all, void *address, size_t bytes,
                       bool is_pinned)
{
    mapping_t *mapping = hy_allocate(call, 1, sizeof *mapping);

    *mapping = (mapping_t){address, bytes, is_pinned, all->newest};
    all->newest = mapping;
    all->count++;
}

static void remove_newest_record(hy_mappings_t *all)
{
    mapping_t *older = all->newest->older;

    free(all->newest);
    all->newest = older;
    all->count--;
}

static CUmemLocation this_gpu(void)
{
    return (CUmemLocation){.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = hy_cuda_device};
}

/* Consumes `memory`: the mapping keeps it alive. */
static bool map(const char *call, hy_mappings_t *all, char *address, size_t bytes,
                CUmemGenericAllocationHandle memory, hy_reason_t *why)
{
    const CUmemAccessDesc access = {this_gpu(), CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    const bool mapped = hy_cuda_try(
        why, "map GPU memory", hy_cuda.cuMemMap(hy_cuda_address(address), bytes, 0, memory, 0));

    hy_cuda_check(call, "release a GPU memory handle", hy_cuda.cuMemRelease(memory));
    if (!mapped)
        return false;
    add_record(call, all, address, bytes, false);
    if (hy_cuda_try(why, "reach a PE's GPU memory (the job's GPUs need peer access)",
                    hy_cuda.cuMemSetAccess(hy_cuda_address(address), bytes, &access, 1)))
        return true;
    hy_cuda_unmap_to(call, all, all->count - 1);
    return false;
}

bool hy_cuda_map_new(const char *call, hy_mappings_t *all, char *address, size_t bytes,
                     hy_reason_t *why)
{
    const CUmemAllocationProp kind = {
        .type = CU_MEM_ALLOCATION_TYPE_PINNED,
        .requestedHandleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
        .location = this_gpu(),
        .allocFlags.gpuDirectRDMACapable = (unsigned char)hy_cuda_attribute(
            CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED)};
    CUmemGenericAllocationHandle memory;

    return hy_cuda_try(why, "grow the GPU heap", hy_cuda.cuMemCreate(&memory, bytes, &kind, 0)) &&
           map(call, all, address, bytes, memory, why);
}

bool hy_cuda_find_shareable(const void *address, char **start, size_t *bytes, hy_reason_t *why)
{
    CUpointer_attribute wanted[] = {CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR,
                                    CU_POINTER_ATTRIBUTE_MAPPING_SIZE};
    void *values[] = {start, bytes};
    const char *action = "examine the buffer";
    CUmemGenericAllocationHandle memory;
    CUmemAllocationProp kind;

    if (hy_cuda.cuMemRetainAllocationHandle(&memory, (void *)address) != CUDA_SUCCESS)
        return hy_fail(why,
                       "%p is not memory from cuMemCreate; check the size, and allocate the buffer "
                       "with the driver's virtual memory calls or shmemx_space_malloc",
                       address);

    const CUresult described = hy_cuda.cuMemGetAllocationPropertiesFromHandle(&kind, memory);
    if (!hy_cuda_try(why, action, hy_cuda.cuMemRelease(memory)) ||
        !hy_cuda_try(why, action, described))
        return false;
    if (kind.location.type != CU_MEM_LOCATION_TYPE_DEVICE || kind.location.id != hy_cuda_device)
        return hy_fail(why, "%p is not on this PE's GPU; allocate it on GPU %d", address,
                       hy_cuda_device);
    if (!(kind.requestedHandleTypes & CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR))
        return hy_fail(why,
                       "%p cannot be shared; create it with "
                       "CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR in requestedHandleTypes",
                       address);
    return hy_cuda_try(
        why, action,
        hy_cuda.cuPointerGetAttributes(HY_COUNT(wanted), wanted, values, hy_cuda_address(address)));
}

bool hy_cuda_export(const char *call, char *address, int *fd, hy_reason_t *why)
{
    const char *action = "share GPU memory (see ulimit -n)";
    CUmemGenericAllocationHandle memory;

    if (!hy_cuda_try(why, action, hy_cuda.cuMemRetainAllocationHandle(&memory, address)))
        return false;

    const bool exported = hy_cuda_try(why, action,
                                      hy_cuda.cuMemExportToShareableHandle(
                                          fd, memory, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0));
    hy_cuda_check(call, "release a GPU memory handle", hy_cuda.cuMemRelease(memory));
    return exported;
}

bool hy_cuda_map_peer(const char *call, hy_mappings_t *all, char *address, size_t bytes, int fd,
                      hy_reason_t *why)
{
    CUmemGenericAllocationHandle memory;

    return hy_cuda_try(
               why, "import a PE's GPU memory (every PE must see the job's GPUs)",
               hy_cuda.cuMemImportFromShareableHandle(&memory, (void *)(intptr_t)fd,
                                                      CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR)) &&
           map(call, all, address, bytes, memory, why);
}

bool hy_cuda_pin_unrecorded(void *address, size_t bytes, hy_reason_t *why)
{
    return hy_cuda_try(
        why, "pin host memory",
        hy_cuda.cuMemHostRegister(address, bytes,
                                  CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP));
}

void hy_cuda_unpin(const char *call, void *address)
{
    hy_cuda_check(call, "unpin host memory", hy_cuda.cuMemHostUnregister(address));
}

bool hy_cuda_pin(const char *call, hy_mappings_t *all, void *address, size_t bytes,
                 hy_reason_t *why)
{
    if (!hy_cuda_pin_unrecorded(address, bytes, why))
        return false;
    add_record(call, all, address, bytes, true);
    return true;
}

bool hy_cuda_has_mapping_at(const hy_mappings_t *all, const void *address)
{
    const mapping_t *mapping = all->newest;

    while (mapping && mapping->address != address)
        mapping = mapping->older;
    return mapping != NULL;
}

/*
 * Host memory is unpinned when its context is destroyed, but mapped GPU memory belongs to no
 * context and must be unmapped in any case.
 */
static void unmap_to(const char *call, hy_mappings_t *all, size_t count, bool context_lives)
{
    for (; all->count > count; remove_newest_record(all)) {
        const mapping_t *newest = all->newest;

        if (!newest->is_pinned)
            hy_cuda_check_unless_gone(
                call, "unmap memory from the GPU",
                hy_cuda.cuMemUnmap(hy_cuda_address(newest->address), newest->bytes));
        else if (context_lives)
            hy_cuda_unpin(call, newest->address);
    }
}

void hy_cuda_unmap_to(const char *call, hy_mappings_t *all, size_t count)
{
    unmap_to(call, all, count, true);
}

void hy_cuda_unmap_all(const char *call, hy_mappings_t *all, bool context_lives)
{
    unmap_to(call, all, 0, context_lives);
}
