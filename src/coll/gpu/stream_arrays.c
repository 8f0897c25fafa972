#include "coll/gpu/stream_arrays.h"

#include "coll/array.h"
#include "cuda/operand.h"
#include "gpu/operands.h"

/* What the CPU knows to be used of an array. The kernel checks what depends on other members. */
typedef struct {
    const char *name;
    const void *address;
    size_t bytes;
    bool is_source;
    bool varies; /* Other members may use more of theirs. */
} array_t;

static array_t source_of(const hy_collective_task_t *task)
{
    const halyard_collective_t *collective = &task->collective;
    const bool has_counts = collective->pattern == HALYARD_ALLTOALLV;
    const bool is_known = !has_counts && halyard_sends(collective, task->team.me);

    return (array_t){"source", collective->source,
                     is_known ? halyard_source_span(collective, task->team.size) : 0, true,
                     !is_known || collective->pattern == HALYARD_COLLECT};
}

static array_t dest_of(const hy_collective_task_t *task)
{
    const halyard_collective_t *collective = &task->collective;

    return (array_t){"dest", collective->dest,
                     collective->pattern == HALYARD_ALLTOALLV
                         ? halyard_bytes(task->counts.dest_nelems, collective->chunk.block)
                         : halyard_dest_span(collective, task->team.size),
                     false, collective->pattern == HALYARD_COLLECT};
}

static bool is_used(array_t array)
{
    return array.bytes > 0 || (array.varies && array.address);
}

/* Even an empty array in symmetric host memory needs the CPU, so that all members choose alike. */
static bool check_array(const char *call, CUstream stream, array_t array)
{
    hy_sym_offset_t location;
    hy_reason_t why;

    (void)hy_array_check(call, array.address, array.bytes, 1, array.is_source);
    if (hy_region_find(array.address, &location))
        return hy_regions[location.region].type != HALYARD_MEMORY_HOST;
    return !is_used(array) || hy_gpu_can_address(call, array.name, array.address, stream, &why);
}

hy_addressable_t hy_stream_check_arrays(CUstream stream, const hy_collective_task_t *task)
{
    const halyard_collective_t *collective = &task->collective;
    const array_t source = source_of(task), dest = dest_of(task);

    if (collective->root < 0 || collective->root >= task->team.size)
        hy_reject_root(task->call, collective->root, task->team.size);

    const bool has_source = check_array(task->call, stream, source);
    const bool has_dest = check_array(task->call, stream, dest);
    if (collective->pattern == HALYARD_ALLTOALLV) {
        hy_gpu_check_local(task->call, "counts", task->counts.counts, stream);
        hy_gpu_check_local(task->call, "received", task->counts.received, stream);
    } else if (!dest.varies && source.bytes > 0 &&
               halyard_overwrites_source(collective, &task->team, dest.bytes,
                                         halyard_dest_offset(collective, task->team.me))) {
        hy_reject_overwrite(task->call, collective->dest, collective->source);
    }
    return (hy_addressable_t){has_source, has_dest};
}

/* The proxy's copy of such memory would wait for a cudaMemcpy that waits for this collective. */
static void check_for_fallback(const char *call, const char *name, const void *address)
{
    if (!hy_is_on_gpu(address) && !hy_is_surely_host_memory(address) &&
        hy_cuda_is_gpu_memory(address))
        hy_fatal(call,
                 "%s %p is GPU memory that is not symmetric, but CPUs do this collective, because "
                 "an array is in host memory; allocate it with shmemx_space_malloc",
                 name, address);
}

void hy_stream_check_for_fallback(const hy_collective_task_t *task)
{
    const array_t arrays[] = {source_of(task), dest_of(task)};

    for (const array_t *array = arrays; array < arrays + HY_COUNT(arrays); array++)
        if (is_used(*array))
            check_for_fallback(task->call, array->name, array->address);
    if (task->collective.pattern == HALYARD_ALLTOALLV) {
        check_for_fallback(task->call, "counts", task->counts.counts);
        check_for_fallback(task->call, "received", task->counts.received);
    }
}
