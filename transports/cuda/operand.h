/* What kind of memory a copy's operand is. */
#ifndef HY_TRANSPORTS_CUDA_OPERAND_H
#define HY_TRANSPORTS_CUDA_OPERAND_H

#include "cuda/driver.h"

typedef enum {
    HY_UNKNOWN_KIND, /* Not looked up yet. */
    HY_PAGEABLE,
    HY_PINNED,      /* Host memory, all of which kernels on the attached GPU reach. */
    HY_ON_GPU,      /* GPU memory, all of which they reach. */
    HY_DRIVER_ONLY, /* Left to the driver: another GPU's memory, say, or too short a block. */
} hy_memory_kind_t;

/* A GPU must be attached. */
hy_memory_kind_t hy_memory_kind(const void *address, size_t bytes);

/*
 * The kind of one operand of a copy. It is quicker than hy_memory_kind for a word, for which it may
 * report pinned memory as pageable.
 */
hy_memory_kind_t hy_operand_kind(const void *operand, const void *other, size_t bytes);

/* A word has 1, 2, 4 or 8 bytes and is aligned to its size. */
static inline bool hy_is_word(const void *address, size_t bytes)
{
    return bytes <= sizeof(uint64_t) && (((uintptr_t)address | bytes) & (bytes - 1)) == 0;
}

typedef struct {
    unsigned type; /* A CUmemorytype, or 0 for ordinary host memory. */
    CUcontext context;
} hy_memory_owner_t;

hy_memory_owner_t hy_cuda_owner_of(const void *address);

/* Whether the driver knows `address` as GPU memory or as pinned memory. */
bool hy_cuda_knows(const void *address);
bool hy_cuda_is_gpu_memory(const void *address);

#endif
