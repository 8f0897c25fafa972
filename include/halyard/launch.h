/*
 * The collective launch of a kernel that CUDA's runtime knows. It is inline because the library
 * links no runtime. shmemx.h includes this, and documents it.
 */
#ifndef HALYARD_LAUNCH_H
#define HALYARD_LAUNCH_H

#include <halyard/function_of.h>
#include <shmemx.h>

static __inline__ int shmemx_collective_launch(const void *kernel, dim3 grid, dim3 block,
                                               void **args, size_t shared_bytes,
                                               cudaStream_t stream)
{
    const unsigned blocks[3] = {grid.x, grid.y, grid.z}, threads[3] = {block.x, block.y, block.z};

    return shmemx_collective_launch_function(halyard_function_of(kernel), blocks, threads, args,
                                             shared_bytes, stream);
}

static __inline__ int shmemx_collective_launch_query_gridsize(const void *kernel, dim3 block,
                                                              void **args, size_t shared_bytes,
                                                              int *gridsize)
{
    const unsigned threads[3] = {block.x, block.y, block.z};

    (void)args;
    return shmemx_collective_launch_query_gridsize_function(halyard_function_of(kernel), threads,
                                                            shared_bytes, gridsize);
}

#endif
