/*
 * Loads the program's kernels in advance. With lazy loading, a kernel's first launch blocks until
 * all waits on the GPU have ended, and one of those may need that very kernel.
 */
#ifndef HY_GPU_LOADING_H
#define HY_GPU_LOADING_H

#include "cuda/driver.h"

/*
 * Visits the kernels of a module, whose context is current, until a visit fails. A driver before
 * CUDA 12.4 cannot list a module's kernels, so with such a driver this visits none.
 */
typedef bool hy_kernel_visitor_t(CUfunction kernel, void *argument, hy_reason_t *why);
bool hy_module_visit_kernels(const char *call, CUmodule module, hy_kernel_visitor_t *visit,
                             void *argument, hy_reason_t *why);

/* Loads all those kernels. */
bool hy_module_load_kernels(const char *call, CUmodule module, hy_reason_t *why);

/* Loads the kernels of all registered files, and of each that registers until hy_loading_stop. */
void hy_loading_start(const char *call);
void hy_loading_stop(const char *call);

#endif
