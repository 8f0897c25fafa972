#include "gpu/collective_launch.h"

#include "boot/job.h"
#include "cuda/driver.h"
#include "gpu/cuda_context.h"
#include "gpu/gpu.h"
#include "gpu/launch.h"
#include "gpu/state.h"
#include "rma/check.h"

#include <limits.h>

/* A multiprocessor's smallest shared memory carve-out is enough for this many blocks. */
enum { BLOCKS_IN_LEAST_SHARED_MEMORY = 8 };

/* CUDA has fewer kinds than this. */
enum { MOST_ATTRIBUTES = 32 };

/*
 * The blocks on each multiprocessor in the latest grid. It is 0 until this PE has launched a grid,
 * though other PEs' grids may run before that.
 */
static _Atomic size_t latest_blocks;

/*
 * The capacity that a grid leaves free is scattered, a block here and there. A block smaller than
 * those gaps would not do: the driver would plan for more of them, and so want a larger shared
 * memory carve-out than the running grid has. Only an idle multiprocessor can change that.
 */
hy_grid_t hy_gpu_spare_block(void)
{
    const size_t blocks = hy_max(atomic_load_explicit(&latest_blocks, memory_order_relaxed),
                                 BLOCKS_IN_LEAST_SHARED_MEMORY);

    return hy_block_for(hy_round_down(hy_gpu.multiprocessor_threads / blocks, 32));
}

static size_t volume(const unsigned sides[3])
{
    return hy_saturating_multiply((size_t)sides[0] * sides[1], sides[2]);
}

static bool count_blocks_per_multiprocessor(const char *call, const hy_launch_t *launch,
                                            size_t *blocks, hy_reason_t *why)
{
    int count = 0;

    hy_job_require(call);
    hy_check_local(call, "block", launch->block);
    if (!hy_cuda_context)
        return hy_fail(why, HY_NOT_ATTACHED);
    if (!launch->kernel)
        return hy_fail(
            why,
            "there is no such kernel; pass a __global__ function that was compiled for this GPU");

    const size_t threads = volume(launch->block);
    hy_cuda_enter(call);
    const bool is_known =
        threads == 0 || hy_cuda_try(why, "size the kernel's grid",
                                    hy_cuda.cuOccupancyMaxActiveBlocksPerMultiprocessor(
                                        &count, launch->kernel, (int)hy_min(threads, INT_MAX),
                                        launch->shared_bytes));
    hy_cuda_leave(call);
    *blocks = (size_t)count;
    return is_known &&
           (count > 0 || hy_fail(why,
                                 "this kernel cannot run in blocks of %zu threads with %zu bytes "
                                 "of shared memory; make them smaller, but not empty",
                                 threads, launch->shared_bytes));
}

bool hy_gpu_most_blocks(const char *call, const hy_launch_t *launch, int *blocks, hy_reason_t *why)
{
    size_t each = 0;

    hy_check_local(call, "gridsize", blocks);
    if (!count_blocks_per_multiprocessor(call, launch, &each, why))
        return false;
    *blocks = (int)(each * hy_gpu_waiting_multiprocessors());
    return true;
}

/* Returns the number of attributes. A launch is cooperative unless the program says otherwise. */
static unsigned list_attributes(const hy_launch_t *launch, CUlaunchAttribute *attributes)
{
    const CUlaunchAttribute *own = launch->attributes;
    unsigned count = 1;

    attributes[0] =
        (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1};
    for (unsigned i = 0; i < launch->nattributes; i++)
        attributes[own[i].id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE ? 0 : count++] = own[i];
    return count;
}

/* A program may size its grid to the PE's whole share, as those written for NVSHMEM do. */
bool hy_gpu_launch(const char *call, const hy_launch_t *launch, const unsigned grid[3], void **args,
                   CUstream stream, hy_reason_t *why)
{
    size_t each = 0;

    hy_check_local(call, "grid", grid);
    if (!count_blocks_per_multiprocessor(call, launch, &each, why))
        return false;

    const unsigned largest[3] = {(unsigned)(each * hy_gpu_waiting_multiprocessors()), 1, 1};
    if (volume(grid) == 0)
        grid = largest;
    if (volume(grid) > each * hy_gpu.plan.multiprocessors)
        return hy_fail(
            why, "%zu blocks of this kernel cannot run at once on every PE; ask for at most %u",
            volume(grid), largest[0]);

    if (launch->nattributes > MOST_ATTRIBUTES || (launch->nattributes > 0 && !launch->attributes))
        return hy_fail(why,
                       "%u launch attributes are too many, or their array is NULL; pass up to %d",
                       launch->nattributes, MOST_ATTRIBUTES);

    CUlaunchAttribute attributes[1 + MOST_ATTRIBUTES];
    const CUlaunchConfig config = {.gridDimX = grid[0],
                                   .gridDimY = grid[1],
                                   .gridDimZ = grid[2],
                                   .blockDimX = launch->block[0],
                                   .blockDimY = launch->block[1],
                                   .blockDimZ = launch->block[2],
                                   .sharedMemBytes = (unsigned)launch->shared_bytes,
                                   .hStream = stream,
                                   .attrs = attributes,
                                   .numAttrs = list_attributes(launch, attributes)};

    atomic_store_explicit(&latest_blocks, each, memory_order_relaxed);
    hy_cuda_enter(call);
    const bool launched = hy_cuda_try(
        why, "launch the kernel", hy_cuda.cuLaunchKernelEx(&config, launch->kernel, args, NULL));
    hy_cuda_leave(call);
    return launched;
}
