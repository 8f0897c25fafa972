#include "gpu/launch.h"

#include "gpu/state.h"

enum { FIRST_ARCH_WITH_DEPENDENT_LAUNCH = 90, FIRST_DRIVER_TO_CAPTURE_IT = 12030 };

__asm__(".pushsection .rodata\n"
        ".balign 64\n"
        ".globl hy_fatbin\n"
        ".hidden hy_fatbin\n"
        "hy_fatbin: .incbin \"" HY_FATBIN_PATH "\"\n"
        ".popsection");
extern HY_HIDDEN const char hy_fatbin[];

static CUmodule module;
static CUfunction functions[HY_KERNEL_COUNT];
static bool has_dependent_launch, captures_dependent_launch;

#define KERNEL_NAME(id, name) "halyard_" #name,
static const char *const names[] = {HY_KERNELS(KERNEL_NAME)};
static const char action[] = "load Halyard's kernels";

bool hy_kernel_load_private(hy_kernel_t kernel, CUfunction *function, hy_reason_t *why)
{
    CUmodule private_module;

    return hy_cuda_try(why, action, hy_cuda.cuModuleLoadData(&private_module, hy_fatbin)) &&
           hy_cuda_try(why, action,
                       hy_cuda.cuModuleGetFunction(function, private_module, names[kernel]));
}

bool hy_kernels_load(hy_reason_t *why)
{
    int arch = 0, driver = 0;

    if (!hy_cuda_try(why, action, hy_cuda.cuDriverGetVersion(&driver)) ||
        !hy_cuda_try(why, action, hy_cuda.cuModuleLoadData(&module, hy_fatbin)))
        return false;
    for (int kernel = 0; kernel < HY_KERNEL_COUNT; kernel++)
        if (!hy_cuda_try(why, action,
                         hy_cuda.cuModuleGetFunction(&functions[kernel], module, names[kernel])) ||
            !hy_cuda_try(why, action,
                         hy_cuda.cuFuncGetAttribute(&arch, CU_FUNC_ATTRIBUTE_PTX_VERSION,
                                                    functions[kernel])))
            return false;

    /*
     * The architecture that the kernels were compiled for decides, because code for older ones does
     * not wait for its predecessor by itself.
     */
    has_dependent_launch = arch >= FIRST_ARCH_WITH_DEPENDENT_LAUNCH;
    captures_dependent_launch = driver >= FIRST_DRIVER_TO_CAPTURE_IT;
    return true;
}

void hy_kernels_unload(const char *call, bool context_lives)
{
    if (module && context_lives)
        hy_cuda_check(call, "unload Halyard's kernels", hy_cuda.cuModuleUnload(module));
    module = NULL;
}

CUmodule hy_kernels_module(void)
{
    return module;
}

bool hy_is_capturing(const char *call, CUstream stream)
{
    CUstreamCaptureStatus status;

    hy_cuda_check(call, "use the stream", hy_cuda.cuStreamIsCapturing(stream, &status));
    return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

static CUresult launch(CUfunction function, hy_grid_t grid, bool starts_early, CUstream stream,
                       const void *arguments)
{
    CUlaunchAttribute early = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                               .value.programmaticStreamSerializationAllowed = 1};
    void *parameters[] = {(void *)arguments};
    const CUlaunchConfig config = {.gridDimX = grid.blocks,
                                   .gridDimY = 1,
                                   .gridDimZ = 1,
                                   .blockDimX = grid.threads,
                                   .blockDimY = 1,
                                   .blockDimZ = 1,
                                   .hStream = stream,
                                   .attrs = &early,
                                   .numAttrs = starts_early};

    return hy_cuda.cuLaunchKernelEx(&config, function, parameters, NULL);
}

/* With dependent launch, a large grid could fill the GPU while its predecessor waits for a peer. */
void hy_kernel_launch(const char *call, hy_kernel_t kernel, hy_grid_t grid, CUstream stream,
                      const void *arguments)
{
    const bool starts_early =
        has_dependent_launch && grid.blocks == 1 && !hy_is_capturing(call, stream);

    hy_cuda_check(call, "launch a kernel",
                  launch(functions[kernel], grid, starts_early, stream, arguments));
}

void hy_collective_kernel_launch(const char *call, hy_kernel_t kernel, hy_grid_t grid,
                                 bool may_start_early, CUstream stream, const void *arguments)
{
    const bool starts_early = may_start_early && has_dependent_launch &&
                              (captures_dependent_launch || !hy_is_capturing(call, stream));

    hy_cuda_check(call, "launch a kernel",
                  launch(functions[kernel], grid, starts_early, stream, arguments));
}

CUresult hy_kernel_try_launch(hy_kernel_t kernel, hy_grid_t grid, CUstream stream,
                              const void *arguments)
{
    return launch(functions[kernel], grid, false, stream, arguments);
}

void hy_function_launch(const char *call, CUfunction function, hy_grid_t grid, CUstream stream,
                        const void *arguments)
{
    hy_cuda_check(call, "launch a kernel", launch(function, grid, false, stream, arguments));
}
