/*
 * The job as kernels see it. Each .cu file has a constant of its own, which the library fills, so
 * programs need no -rdc and no device library.
 */
#ifndef HALYARD_DEVICE_STATE_CUH
#define HALYARD_DEVICE_STATE_CUH

#include <halyard/device/layout.h>

#define HALYARD_DEVICE static __device__ __forceinline__
#define HALYARD_METHOD __device__ __forceinline__
#define HALYARD_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/*
 * With -rdc, a called function gets registers with no regard for its kernel, and so many that the
 * kernel could not have 1024 threads. So the slow paths are inlined there.
 */
#ifdef __CUDACC_RDC__
#define HALYARD_COLD HALYARD_DEVICE
#else
#define HALYARD_COLD static __device__ __noinline__ __attribute__((unused))
#endif

#if defined(HALYARD_DRIVER_MODULE) || defined(__CUDACC_RTC__)

/* A module that is loaded with the driver is filled by name. */
extern "C" {
__constant__ halyard_state_t halyard_state;
__constant__ unsigned halyard_layout_version __attribute__((used)) = HALYARD_LAYOUT_VERSION;
}

#else

static __constant__ halyard_state_t halyard_state;

/* This is read if the file is loaded with the driver after all, where no constructor runs. */
static __constant__ unsigned halyard_layout_version __attribute__((used)) = HALYARD_LAYOUT_VERSION;

/*
 * It is never launched. CUDA's runtime gives a file's module only by way of a kernel, and the
 * kernel's name shows what -rdc has put before the names of the file's constants.
 */
static __global__ void halyard_empty_kernel()
{
}

/* Anonymous, or the linker would merge the files' constructors and leave some constants zero. */
namespace
{
struct halyard_registrar {
    static const char *fill(const halyard_state_t *state, cudaStream_t stream)
    {
        const cudaError_t error = cudaMemcpyToSymbolAsync(halyard_state, state, sizeof *state, 0,
                                                          cudaMemcpyHostToDevice, stream);

        return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
    }

    static cudaFunction_t find_kernel()
    {
        cudaFunction_t kernel = nullptr;

        return cudaGetFuncBySymbol(&kernel, (const void *)halyard_empty_kernel) == cudaSuccess
                   ? kernel
                   : nullptr;
    }

    halyard_registrar() noexcept
    {
        halyard_register_device_code(HALYARD_LAYOUT_VERSION, fill, find_kernel);
    }

    ~halyard_registrar()
    {
        halyard_unregister_device_code(fill);
    }
} halyard_registration;
} // namespace

#endif

#endif
