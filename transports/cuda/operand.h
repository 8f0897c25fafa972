/* What kind of memory a copy's operand is. */
#ifndef HY_TRANSPORTS_CUDA_OPERAND_H
#define HY_TRANSPORTS_CUDA_OPERAND_H

#include "cuda/driver.h"

typedef enum {
    HY_UNKNOWN_KIND, /* Not looked up yet. */
    HY_PAGEABLE,
    HY_PINNED,  /* Kernels on the attached GPU reach all of it, */
    HY_ON_GPU,  /* and likewise. */
    HY_FOREIGN, /* Only the driver can tell what to do: another GPU's, say, or too short. */
} hy_memory_kind_t;

/* While a GPU is attached. */
hy_memory_kind_t hy_memory_kind(const void *address, size_t bytes);

/* For one side of a copy. It is quicker for a word, whose host memory may count as pageable. */
hy_memory_kind_t hy_operand_kind(const void *operand, const void *other, size_t bytes);

/* Of 1, 2, 4 or 8 bytes, and aligned. */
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
