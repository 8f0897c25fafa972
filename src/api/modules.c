/* The choice of GPU, modules of device code, and collective launches. */
#include "api/profiling.h"
#include "gpu/gpu.h"

static int status_of(const char *call, bool ok, const hy_reason_t *why)
{
    if (!ok)
        hy_warn(call, "%s", why->text);
    return ok ? 0 : SHMEMX_ERROR_FAILED;
}

HY_ROUTINE(int, shmemx_module_init, struct CUmod_st *module)
{
    hy_reason_t why;

    return status_of(__func__, hy_gpu_add_module(__func__, module, &why), &why);
}

HY_ROUTINE(int, shmemx_module_finalize, struct CUmod_st *module)
{
    hy_reason_t why;

    return status_of(__func__, hy_gpu_remove_module(__func__, module, &why), &why);
}

HY_ROUTINE(int, shmemx_library_init, struct CUlib_st *library)
{
    struct CUmod_st *module = NULL;
    hy_reason_t why;

    return status_of(__func__,
                     hy_gpu_module_of(library, &module, &why) &&
                         hy_gpu_add_module(__func__, module, &why),
                     &why);
}

HY_ROUTINE(int, shmemx_library_finalize, struct CUlib_st *library)
{
    struct CUmod_st *module = NULL;
    hy_reason_t why;

    return status_of(__func__,
                     hy_gpu_module_of(library, &module, &why) &&
                         hy_gpu_remove_module(__func__, module, &why),
                     &why);
}

HY_ROUTINE(int, shmemx_gpu_select, int device)
{
    hy_reason_t why;

    return status_of(__func__, hy_gpu_select(device, &why), &why);
}

HY_ROUTINE(int, shmemx_collective_launch_function_ex, struct CUfunc_st *kernel,
           const unsigned grid[3], const unsigned block[3], void **args, size_t shared_bytes,
           const void *attributes, unsigned nattributes, struct CUstream_st *stream)
{
    const hy_launch_t launch = {kernel, block, shared_bytes, attributes, nattributes};
    hy_reason_t why;

    return status_of(__func__, hy_gpu_launch(__func__, &launch, grid, args, stream, &why), &why);
}

/* These two speak under the names of the inline routines that most programs call. */
HY_ROUTINE(int, shmemx_collective_launch_function, struct CUfunc_st *kernel, const unsigned grid[3],
           const unsigned block[3], void **args, size_t shared_bytes, struct CUstream_st *stream)
{
    const char *call = "shmemx_collective_launch";
    const hy_launch_t launch = {kernel, block, shared_bytes, NULL, 0};
    hy_reason_t why;

    return status_of(call, hy_gpu_launch(call, &launch, grid, args, stream, &why), &why);
}

HY_ROUTINE(int, shmemx_collective_launch_query_gridsize_function, struct CUfunc_st *kernel,
           const unsigned block[3], size_t shared_bytes, int *gridsize)
{
    const char *call = "shmemx_collective_launch_query_gridsize";
    const hy_launch_t launch = {kernel, block, shared_bytes, NULL, 0};
    hy_reason_t why;

    return status_of(call, hy_gpu_most_blocks(call, &launch, gridsize, &why), &why);
}
