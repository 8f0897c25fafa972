/* Tells a local operand in GPU memory from one in host memory. */
#ifndef HY_MEMORY_LOCAL_H
#define HY_MEMORY_LOCAL_H

#include "util/base.h"

/*
 * The library's fast paths take a local operand only if its address is above this. It is 0, which
 * keeps out NULL, until a GPU is attached; then any address may be GPU memory, and it keeps out
 * all.
 */
extern HY_HIDDEN _Atomic uintptr_t hy_local_floor;

HY_INLINE bool hy_is_plain_local(const void *address)
{
    return HY_LIKELY((uintptr_t)address >
                     atomic_load_explicit(&hy_local_floor, memory_order_relaxed));
}

/* Sets the driver's test for GPU memory when a GPU is attached, and NULL when it is detached. */
void hy_local_set_gpu_test(bool (*is_gpu_memory)(const void *address));

/* Whether it is on the caller's stack, in malloc's main arena, the host heap or static data. */
bool hy_is_surely_host_memory(const void *address);

/* It is false for any address while no GPU is attached. */
bool hy_is_gpu_memory(const void *address);

#endif
