/* Loads and launches the library's own kernels. The caller has entered the GPU's context. */
#ifndef HY_GPU_LAUNCH_H
#define HY_GPU_LAUNCH_H

#include "cuda/driver.h"
#include "kernels/arguments.h"

#include <halyard/device/layout.h>

#define HY_KERNEL_ENUMERATOR(id, name) HY_KERNEL_##id,
typedef enum { HY_KERNELS(HY_KERNEL_ENUMERATOR) HY_KERNEL_COUNT } hy_kernel_t;

/* Loads them all now: a kernel's first launch would wait for every kernel that is running. */
bool hy_kernels_load(hy_reason_t *why);
void hy_kernels_unload(const char *call, bool context_lives);

CUmodule hy_kernels_module(void);

typedef struct {
    unsigned blocks, threads;
} hy_grid_t;

#define HY_ONE_THREAD ((hy_grid_t){1, 1})

/* Whole warps, with a thread for each item as far as one block goes. */
static inline hy_grid_t hy_block_for(size_t items)
{
    return (hy_grid_t){1,
                       (unsigned)hy_round_up(hy_min(hy_max(items, 1), HY_KERNEL_MOST_THREADS), 32)};
}

static inline hy_grid_t hy_grid_for(size_t items, size_t most_blocks)
{
    const size_t blocks = hy_min(items / HY_GRID_BLOCK_THREADS, most_blocks);

    return (hy_grid_t){(unsigned)hy_max(blocks, 1), HY_GRID_BLOCK_THREADS};
}

/* `arguments` has the type that arguments.h gives for the kernel. */
void hy_kernel_launch(const char *call, hy_kernel_t kernel, hy_grid_t grid, CUstream stream,
                      const void *arguments);

CUresult hy_kernel_try_launch(hy_kernel_t kernel, hy_grid_t grid, CUstream stream,
                              const void *arguments);

/* For another context, which is current. The kernel goes when that context does. */
bool hy_kernel_load_apart(hy_kernel_t kernel, CUfunction *function, hy_reason_t *why);
void hy_function_launch(const char *call, CUfunction function, hy_grid_t grid, CUstream stream,
                        const void *arguments);

bool hy_is_capturing(const char *call, CUstream stream);

#endif
