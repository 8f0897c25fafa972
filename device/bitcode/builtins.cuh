/*
 * What nvcc has built in, as far as exported.cuh needs it. clang's own definitions work only with
 * toolkits older than that clang, and with these it needs no toolkit.
 */
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-reserved-identifier) */
#define __CUDACC__ 1
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __constant__ __attribute__((constant))
#define __forceinline__ inline __attribute__((always_inline))
#define __noinline__ __attribute__((noinline))
#define HALYARD_BUILTIN static __device__ __forceinline__

#include <__clang_cuda_builtin_vars.h>

/* Clang would copy a struct in halves, and through the stack. */
typedef unsigned uint4 __attribute__((ext_vector_type(4)));

HALYARD_BUILTIN void *memcpy(void *dest, const void *source, size_t bytes)
{
    return __builtin_memcpy(dest, source, bytes);
}

template <class T>
HALYARD_BUILTIN T min(T a, T b)
{
    return a < b ? a : b;
}

template <class T>
HALYARD_BUILTIN T max(T a, T b)
{
    return a < b ? b : a;
}

HALYARD_BUILTIN int __clz(int bits)
{
    return bits ? __builtin_clz((unsigned)bits) : 32;
}

HALYARD_BUILTIN uint64_t __umul64hi(uint64_t a, uint64_t b)
{
    return (uint64_t)((unsigned __int128)a * b >> 64);
}

HALYARD_BUILTIN long long clock64()
{
    return __nvvm_read_ptx_sreg_clock64();
}

HALYARD_BUILTIN void __nanosleep(unsigned nanoseconds)
{
    asm volatile("nanosleep.u32 %0;" ::"r"(nanoseconds));
}

HALYARD_BUILTIN __attribute__((noreturn)) void __trap()
{
    __builtin_trap();
}

HALYARD_BUILTIN void __syncwarp(unsigned mask)
{
    __nvvm_bar_warp_sync(mask);
}

HALYARD_BUILTIN uint64_t __shfl_sync(unsigned mask, uint64_t value, int lane)
{
    const unsigned low = __nvvm_shfl_sync_idx_i32(mask, (int)value, lane, 31);
    const unsigned high = __nvvm_shfl_sync_idx_i32(mask, (int)(value >> 32), lane, 31);

    return (uint64_t)high << 32 | low;
}
/* NOLINTEND(bugprone-reserved-identifier) */
