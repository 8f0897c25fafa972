#include "gpu/loading.h"

#include "cuda/driver.h"
#include "diag/wait_record.h"
#include "gpu/registry.h"

#include <stdlib.h>

#define ACTION "load the program's kernels"

bool hy_module_visit_kernels(const char *call, CUmodule module, hy_kernel_visitor_t *visit,
                             void *argument, hy_reason_t *why)
{
    unsigned count = 0;

    if (!hy_cuda.cuFuncLoad)
        return true;
    if (!hy_cuda_try(why, ACTION, hy_cuda.cuModuleGetFunctionCount(&count, module)))
        return false;
    if (count == 0)
        return true;

    CUfunction *kernels = hy_allocate(call, count, sizeof(CUfunction));
    bool ok = hy_cuda_try(why, ACTION, hy_cuda.cuModuleEnumerateFunctions(kernels, count, module));
    for (unsigned i = 0; ok && i < count; i++)
        ok = visit(kernels[i], argument, why);
    free(kernels);
    return ok;
}

static bool load_kernel(CUfunction kernel, void *unused, hy_reason_t *why)
{
    (void)unused;
    return hy_cuda_try(why, ACTION, hy_cuda.cuFuncLoad(kernel));
}

bool hy_module_load_kernels(const char *call, CUmodule module, hy_reason_t *why)
{
    return hy_module_visit_kernels(call, module, load_kernel, NULL, why);
}

static void load_file(const char *call, const hy_device_file_t *file)
{
    CUmodule module;
    hy_reason_t why;

    if (!hy_cuda_context_lives())
        return;
    hy_cuda_enter(call);
    if (!hy_cuda_try(&why, ACTION, hy_cuda.cuFuncGetModule(&module, file->find_kernel())) ||
        !hy_module_load_kernels(call, module, &why))
        hy_fatal(call, "%s", why.text);
    hy_cuda_leave(call);
}

static void note_for_reports(hy_gpu_loading_t loading)
{
    atomic_store_explicit(&hy_own_status()->gpu, loading, memory_order_relaxed);
}

void hy_loading_start(const char *call)
{
    CUmoduleLoadingMode mode;

    hy_cuda_check(call, ACTION, hy_cuda.cuModuleGetLoadingMode(&mode));
    note_for_reports(mode == CU_MODULE_EAGER_LOADING ? HY_GPU_ALL_LOADED
                     : hy_cuda.cuFuncLoad            ? HY_GPU_OTHER_FILES_LAZY
                                                     : HY_GPU_ALL_FILES_LAZY);
    hy_registry_serve(call, HY_REGISTRY_LOAD, load_file);
}

void hy_loading_stop(const char *call)
{
    hy_registry_serve(call, HY_REGISTRY_LOAD, NULL);
    note_for_reports(HY_GPU_ABSENT);
}
