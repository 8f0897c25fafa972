/*
 * Checks the operands of calls on streams and in kernels. `name` is the name of the parameter, for
 * the message. A failed check is fatal.
 */
#ifndef HY_GPU_OPERANDS_H
#define HY_GPU_OPERANDS_H

#include "cuda/driver.h"

typedef struct {
    uint64_t address;
    bool is_pinned;
    bool by_proxy; /* Only the proxy can reach the operand, and `address` is 0. */
} hy_target_t;

/* The flags of `use`, which say what is done to an operand. A word must be aligned. */
enum { HY_READS = 0, HY_WRITES = 1, HY_ON_WORD = 2, HY_ATOMICALLY = HY_ON_WORD | 4 };

/* Returns where the GPU finds the copy on `pe`. An empty range may have any address. */
hy_target_t hy_gpu_check_operand(const char *call, const char *name, const void *address,
                                 size_t bytes, int pe, unsigned use);

/* The first returns whether the GPU can address a local operand. The second requires that. */
bool hy_gpu_can_address(const char *call, const char *name, const void *address, CUstream stream,
                        hy_reason_t *why);
void hy_gpu_check_local(const char *call, const char *name, const void *address, CUstream stream);

/* Checks a local operand, and returns whether only the proxy can address it. */
bool hy_gpu_is_pageable(const char *call, const char *name, const void *address, CUstream stream);

#endif
