/*
 * NVSHMEM's routines that need CUDA's runtime. They are inline because the library links none.
 * nvshmem.h includes this.
 */
#ifndef HALYARD_NVSHMEM_RUNTIME_H
#define HALYARD_NVSHMEM_RUNTIME_H

#include <halyard/function_of.h>
#include <halyard/nvshmem/typed.h>

/* These are routines of shmemx.h, whose names this header leaves free. */
HALYARD_CPU int halyard_launch(struct CUfunc_st *, const unsigned[3], const unsigned[3], void **,
                               size_t, cudaStream_t) __asm__("shmemx_collective_launch_function");
HALYARD_CPU int halyard_launch_ex(struct CUfunc_st *, const unsigned[3], const unsigned[3], void **,
                                  size_t, const void *, unsigned,
                                  cudaStream_t) __asm__("shmemx_collective_launch_function_ex");
HALYARD_CPU int
halyard_query_gridsize(struct CUfunc_st *, const unsigned[3], size_t,
                       int *) __asm__("shmemx_collective_launch_query_gridsize_function");

typedef struct {
    cudaLaunchConfig_t cuda_config;
} nvshmemx_collective_launch_attr_t;

static __inline__ int halyard_launch_status(int error)
{
    return error ? NVSHMEMX_ERROR_COLLECTIVE_LAUNCH_FAILED : NVSHMEMX_SUCCESS;
}

static __inline__ int nvshmemx_collective_launch(const void *kernel, dim3 grid, dim3 block,
                                                 void **args, size_t shared_bytes,
                                                 cudaStream_t stream)
{
    const unsigned blocks[3] = {grid.x, grid.y, grid.z}, threads[3] = {block.x, block.y, block.z};

    return halyard_launch_status(halyard_launch(halyard_function_of(kernel), blocks, threads, args,
                                                shared_bytes, HALYARD_NVSHMEM_STREAM_OF(stream)));
}

static __inline__ int nvshmemx_collective_launch_attr(const nvshmemx_collective_launch_attr_t *attr,
                                                      const void *kernel, void **args)
{
    if (!attr)
        return NVSHMEMX_ERROR_INVALID_VALUE;

    const cudaLaunchConfig_t *config = &attr->cuda_config;
    const unsigned blocks[3] = {config->gridDim.x, config->gridDim.y, config->gridDim.z};
    const unsigned threads[3] = {config->blockDim.x, config->blockDim.y, config->blockDim.z};

    return halyard_launch_status(halyard_launch_ex(
        halyard_function_of(kernel), blocks, threads, args, config->dynamicSmemBytes, config->attrs,
        config->numAttrs, HALYARD_NVSHMEM_STREAM_OF(config->stream)));
}

static __inline__ int nvshmemx_collective_launch_query_gridsize(const void *kernel, dim3 block,
                                                                void **args, size_t shared_bytes,
                                                                int *gridsize)
{
    const unsigned threads[3] = {block.x, block.y, block.z};

    (void)args;
    return halyard_launch_status(
        halyard_query_gridsize(halyard_function_of(kernel), threads, shared_bytes, gridsize));
}

/* clang-format off */

/* These return a value, so they wait for the stream. If that fails, the get fails and says why. */
#define HALYARD_NVSHMEM_G_ON_STREAM(name, type)                                                    \
    static __inline__ type nvshmemx_##name##_g_on_stream(const type *source, int pe,               \
                                                         cudaStream_t stream)                      \
    {                                                                                              \
        (void)cudaStreamSynchronize(stream);                                                       \
        return nvshmem_##name##_g(source, pe);                                                     \
    }
HALYARD_GPU_RMA_TYPES(HALYARD_NVSHMEM_G_ON_STREAM)
#ifdef __cplusplus
HALYARD_HALF_TYPES(HALYARD_NVSHMEM_G_ON_STREAM)
#endif

/* clang-format on */

#endif
