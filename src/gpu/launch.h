/* Loads and launches the library's own kernels. The caller has entered the GPU's context. */
#ifndef HY_GPU_LAUNCH_H
#define HY_GPU_LAUNCH_H

#include "cuda/driver.h"
#include "kernels/arguments.h"

#include <halyard/device/layout.h>

#define HY_KERNEL_ENUMERATOR(id, name) HY_KERNEL_##id,
typedef enum { HY_KERNELS(HY_KERNEL_ENUMERATOR) HY_KERNEL_COUNT } hy_kernel_t;

/* Loads all kernels at once, because a lazy first launch would wait for every running kernel. */
bool hy_kernels_load(hy_reason_t *why);
void hy_kernels_unload(const char *call, bool context_lives);

CUmodule hy_kernels_module(void);

typedef struct {
    unsigned blocks, threads;
} hy_grid_t;

#define HY_ONE_THREAD ((hy_grid_t){1, 1})

/* Returns one block of whole warps, with a thread for each item up to the largest block size. */
static inline hy_grid_t hy_block_for(size_t items)
{
    return (hy_grid_t){1,
                       (unsigned)hy_round_up(hy_min(hy_max(items, 1), HY_KERNEL_MAX_THREADS), 32)};
}

static inline hy_grid_t hy_grid_for(size_t items, size_t most_blocks)
{
    const size_t blocks = hy_min(items / HY_GRID_BLOCK_THREADS, most_blocks);

    return (hy_grid_t){(unsigned)hy_max(blocks, 1), HY_GRID_BLOCK_THREADS};
}

/* `arguments` has the type that arguments.h gives for the kernel. */
void hy_kernel_launch(const char *call, hy_kernel_t kernel, hy_grid_t grid, CUstream stream,
                      const void *arguments);

/* For a grid of which two fit in the PE's share of the GPU, so that it can safely start early. */
void hy_collective_kernel_launch(const char *call, hy_kernel_t kernel, hy_grid_t grid,
                                 bool may_start_early, CUstream stream, const void *arguments);

CUresult hy_kernel_try_launch(hy_kernel_t kernel, hy_grid_t grid, CUstream stream,
                              const void *arguments);

/*
 * Loads a private copy of a kernel into another context, which is current. The copy lasts as long
 * as that context.
 */
bool hy_kernel_load_private(hy_kernel_t kernel, CUfunction *function, hy_reason_t *why);
void hy_function_launch(const char *call, CUfunction function, hy_grid_t grid, CUstream stream,
                        const void *arguments);

bool hy_is_capturing(const char *call, CUstream stream);

#endif
