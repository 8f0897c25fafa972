#include "gpu/constants.h"

#include "cuda/driver_copy.h"
#include "gpu/launch.h"
#include "gpu/registry.h"
#include "gpu/state.h"

bool hy_constant_fill(CUmodule module, const char *name, const halyard_state_t *state,
                      CUstream stream, hy_reason_t *why)
{
    const char *action = "set up a module's device code";
    CUdeviceptr constant;
    size_t bytes;

    return hy_cuda_try(why, action, hy_cuda.cuModuleGetGlobal(&constant, &bytes, module, name)) &&
           hy_cuda_try(
               why, action,
               hy_cuda.cuMemcpyAsync(constant, hy_cuda_address(state), sizeof *state, stream)) &&
           hy_cuda_try(why, action, hy_cuda.cuStreamSynchronize(stream));
}

/* After a reset this does nothing, because the next attachment fills the file. */
static void fill_file(const char *call, const hy_device_file_t *file)
{
    if (!hy_cuda_context_lives())
        return;
    hy_cuda_enter(call);

    const char *error = file->fill(&hy_gpu.state, hy_cuda_stream());
    if (error)
        hy_fatal(
            call,
            "cannot set up the program's device code: %s; compile it for this GPU, with " HY_OSHCC
            " -arch=sm_%d%d",
            error, hy_cuda_attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
            hy_cuda_attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
    hy_cuda_finish(call);
    hy_cuda_leave(call);
}

void hy_constants_fill(const char *call)
{
    hy_reason_t why;

    hy_cuda_enter(call);
    if (!hy_constant_fill(hy_kernels_module(), "halyard_state", &hy_gpu.state, hy_cuda_stream(),
                          &why))
        hy_fatal(call, "%s", why.text);
    hy_cuda_leave(call);
    hy_registry_serve(call, HY_REGISTRY_FILL, fill_file);
}

static void clear_file(const char *call, const hy_device_file_t *file)
{
    static const halyard_state_t detached;

    /* This fails once the file's CUDA runtime has shut down, when its kernels cannot run anyway. */
    if (!file->fill(&detached, hy_cuda_stream()))
        hy_cuda_finish(call);
}

void hy_constants_clear(const char *call, bool were_filled)
{
    if (were_filled)
        hy_registry_serve(call, HY_REGISTRY_FILL, clear_file);
    hy_registry_serve(call, HY_REGISTRY_FILL, NULL);
}
