/*
 * The forms in which NVSHMEM's routines are declared. Not an API.
 *
 * Each takes (result, name, (parameters), statements...). The statements are those of kernels, and
 * only the GPU's half of a compilation keeps them. On the host the routines are the library's.
 *
 *   HALYARD_NVSHMEM_COMMON   CPUs and a kernel's threads call it, and the statements suit both.
 *   HALYARD_NVSHMEM_ANY      They both call it, but the library has its own statements.
 *   HALYARD_NVSHMEM_GROUP    A group of a kernel's threads calls it. The group comes first.
 *   HALYARD_NVSHMEM_STREAM   It takes `stream`. Its arguments, in brackets, follow the parameters.
 */
#ifndef HALYARD_NVSHMEM_FORMS_H
#define HALYARD_NVSHMEM_FORMS_H

#include <halyard/nvshmem/types.h>
#include <halyard/routines.h>

/* cudaStream_t and CUstream point to this. */
struct CUstream_st;

/* clang-format off */
#if !defined(__CUDACC__) || defined(NVSHMEM_HOSTLIB_ONLY)

#define HALYARD_NVSHMEM_ANY(result, name, parameters, ...) HALYARD_CPU result name parameters;
#define HALYARD_NVSHMEM_GROUP(...)

#elif !defined(__CUDA_ARCH__)

#include <halyard/device/state.cuh>

#define HALYARD_NVSHMEM_ANY(result, name, parameters, ...) HALYARD_ANY result name parameters;
#define HALYARD_NVSHMEM_GROUP(group, result, name, parameters, ...) __device__ result name parameters;

#else

#include <halyard/device/nvshmem.cuh>

#define HALYARD_NVSHMEM_DEFINE(where, group, result, name, parameters, ...)                        \
    where result name parameters                                                                   \
    {                                                                                              \
        typedef halyard::group halyard_group __attribute__((unused));                              \
        __VA_ARGS__;                                                                               \
    }

/* With NVSHMEM's switch for Numba, the file is a library for device code that lacks the headers. */
#if defined(__NVSHMEM_NUMBA_SUPPORT__) && defined(__CUDACC_RTC__)
#define HALYARD_NVSHMEM_ANY(...) HALYARD_NVSHMEM_DEFINE(__device__, thread, __VA_ARGS__)
#define HALYARD_NVSHMEM_GROUP(...) HALYARD_NVSHMEM_DEFINE(__device__, __VA_ARGS__)
#else
#define HALYARD_NVSHMEM_ANY(...) HALYARD_NVSHMEM_DEFINE(HALYARD_ANY, thread, __VA_ARGS__)
#define HALYARD_NVSHMEM_GROUP(...) HALYARD_NVSHMEM_DEFINE(HALYARD_DEVICE, __VA_ARGS__)
#endif

#endif

/* The library defines this first, to compile the statements. */
#ifndef HALYARD_NVSHMEM_COMMON
#define HALYARD_NVSHMEM_COMMON HALYARD_NVSHMEM_ANY
#endif

/* Makes NAME_warp and NAME_block. */
#define HALYARD_NVSHMEM_GROUPS(result, name, ...)                                                  \
    HALYARD_NVSHMEM_GROUP(warp, result, name##_warp, __VA_ARGS__)                                  \
    HALYARD_NVSHMEM_GROUP(block, result, name##_block, __VA_ARGS__)

#define HALYARD_NVSHMEM_CORE(core, ...) halyard::nvshmem::core<halyard_group>(__func__, __VA_ARGS__)

#if defined(__CUDACC_RTC__)

#define HALYARD_NVSHMEM_STREAM(...)

#elif defined(CUDA_API_PER_THREAD_DEFAULT_STREAM)

/* In this file stream 0 is the thread's own, which the library cannot know. So wrappers name it. */
#define HALYARD_NVSHMEM_STREAM_OF(stream) ((stream) ? (stream) : cudaStreamPerThread)
#define HALYARD_NVSHMEM_RETURN_void
#define HALYARD_NVSHMEM_RETURN_int return
#define HALYARD_NVSHMEM_STREAM(result, name, parameters, arguments)                                \
    HALYARD_CPU result halyard_##name parameters __asm__(#name);                                   \
    static __inline__ result name parameters __asm__("halyard_per_thread_" #name);                 \
    static __inline__ __attribute__((__unused__)) result name parameters                           \
    {                                                                                              \
        stream = HALYARD_NVSHMEM_STREAM_OF(stream);                                                \
        HALYARD_NVSHMEM_RETURN_##result halyard_##name arguments;                                  \
    }

#else

#define HALYARD_NVSHMEM_STREAM_OF(stream) (stream)
#define HALYARD_NVSHMEM_STREAM(result, name, parameters, ...) HALYARD_CPU result name parameters;

#endif
/* clang-format on */

#endif
