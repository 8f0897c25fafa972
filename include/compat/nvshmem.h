/*
 * NVSHMEM's names for Halyard's routines. docs/nvshmem.md lists what is here and what is not. Each
 * of NVSHMEM's other headers is this one under another name.
 */
#ifndef HALYARD_COMPAT_NVSHMEM_H
#define HALYARD_COMPAT_NVSHMEM_H

/* Programs rely on NVSHMEM's headers for these. */
#ifndef __CUDACC_RTC__
#include <assert.h>
#include <cuda.h>
#include <cuda_runtime.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#endif
#ifdef __cplusplus
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#endif
#if defined(__CUDACC__) && !defined(__CUDACC_RTC__) && !defined(NVSHMEM_HOSTLIB_ONLY)
#include <cooperative_groups.h>
#endif

#include <halyard/nvshmem/api.h>
#include <halyard/nvshmem/typed.h>

#ifndef __CUDACC_RTC__
#include <halyard/interface.h>
#include <halyard/nvshmem/runtime.h>
#endif

#endif
