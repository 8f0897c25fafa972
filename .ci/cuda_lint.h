/*
 * clang-tidy reads .cu files with this in front, in place of clang's own CUDA wrapper, which only
 * works with toolkits older than that clang. It declares what nvcc has built in.
 */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Without __CUDACC__, the toolkit's headers leave out what only nvcc can read. */
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#include <cuda_runtime.h>

#include <__clang_cuda_builtin_vars.h>

#define __CUDACC__ 1
#define __noinline__ __attribute__((noinline))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))

extern "C" int cudaConfigureCall(dim3 grid, dim3 block, size_t shared = 0, cudaStream_t stream = 0);
extern "C" unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared = 0,
                                                cudaStream_t stream = 0);
template <class T>
cudaError_t cudaMemcpyToSymbolAsync(const T &symbol, const void *source, size_t bytes,
                                    size_t offset, cudaMemcpyKind kind, cudaStream_t stream);
template <class T>
cudaError_t cudaMemcpyFromSymbol(void *dest, const T &symbol, size_t bytes);
template <class T>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, T *kernel);
__device__ void *memcpy(void *dest, const void *source, size_t bytes);
template <class... T>
__device__ int printf(const char *format, T... values);
__device__ void __syncwarp(unsigned mask = ~0U);
__device__ int __syncthreads_and(int predicate);
__device__ int __syncthreads_or(int predicate);
__device__ int __syncthreads_count(int predicate);
__device__ int __any_sync(unsigned mask, int predicate);
__device__ unsigned __ballot_sync(unsigned mask, int predicate);
__device__ unsigned __match_any_sync(unsigned mask, uint64_t value);
__device__ int __ffs(int bits);
__device__ int __popc(unsigned bits);
__device__ void __nanosleep(unsigned nanoseconds);
__device__ uint64_t __shfl_sync(unsigned mask, uint64_t value, int lane);
__device__ double __shfl_xor_sync(unsigned mask, double value, int lanes);
__device__ int __ldg(const int *address);
__device__ double __ldg(const double *address);
__device__ unsigned min(unsigned a, unsigned b);
__device__ unsigned max(unsigned a, unsigned b);
__device__ size_t min(size_t a, size_t b);
__device__ __attribute__((noreturn)) void __trap();
__device__ long long clock64();
__device__ unsigned __isGlobal(const void *address);
__device__ __attribute__((const)) unsigned __isShared(const void *address);
__device__ int __clz(int bits);
__device__ unsigned long long __umul64hi(unsigned long long a, unsigned long long b);
__device__ float __fmul_rn(float a, float b);
__device__ double __dmul_rn(double a, double b);
__device__ int atomicCAS(int *word, int compare, int value);
__device__ unsigned atomicAdd(unsigned *word, unsigned value);
__device__ unsigned long long atomicAdd(unsigned long long *word, unsigned long long value);
__device__ double atomicAdd(double *word, double value);

/* These three headers need far more of what is built in, so the little that is used stands here. */
#define __CUDA_FP16_H__
#define __CUDA_BF16_H__
#define _COOPERATIVE_GROUPS_H_
#define LINT_HALF(name)                             \
    struct name {                                   \
        unsigned short bits;                        \
        name() = default;                           \
        __host__ __device__ name(float value);      \
        __host__ __device__ operator float() const; \
    }
typedef LINT_HALF(__half) half;
LINT_HALF(__nv_bfloat16);
__device__ __half __hadd(__half a, __half b);
__device__ __half __ushort_as_half(unsigned short bits);
__device__ unsigned short __half_as_ushort(__half value);

namespace cooperative_groups
{
struct grid_group {
    __device__ void sync() const;
};
__device__ grid_group this_grid();
} // namespace cooperative_groups
