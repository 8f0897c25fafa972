/* The program's CUDA context, which the library borrows: choosing it, its flags, and resets. */
#ifndef HY_GPU_CUDA_CONTEXT_H
#define HY_GPU_CUDA_CONTEXT_H

#include "cuda/driver.h"

#define HY_NOT_ATTACHED                                                                          \
    "no GPU is attached; allocate GPU memory with shmemx_space_malloc first, and check that it " \
    "is not NULL"

/*
 * Sets hy_cuda_context and hy_cuda_device to the thread's GPU. If the thread has none, this chooses
 * the nearest GPU and makes it current.
 */
bool hy_gpu_choose(int ngpus, hy_reason_t *why);

/* Whether hy_gpu_choose chose for the thread, and the program has not yet relied on that GPU. */
extern HY_HIDDEN atomic_bool hy_gpu_is_provisional;

/* Enters the context of the attached GPU. It is fatal if none is attached. */
void hy_gpu_enter(const char *call);

/* Whether the thread's current context differs from the attached one. */
bool hy_gpu_has_moved(const char *call);

/*
 * These set and restore CU_CTX_SYNC_MEMOPS. Without that flag, cudaMemset and cudaMemcpy may return
 * before they have written, and so overwrite what a peer puts after the next barrier. To restore
 * the flag, the caller must have entered the context.
 */
void hy_gpu_set_sync_memops(const char *call);
void hy_gpu_restore_sync_memops(const char *call, bool context_lives);

/* After a reset, kernels that call the library trap, and cannot report why. */
#define HY_FAILED_SINCE_RESET "a kernel has failed, and " HY_RESET_ADVICE
bool hy_gpu_has_failed_since_reset(void);

/*
 * Registers an exit handler that explains such a failure. Call this after the program's CUDA
 * runtime has started, so that the handler runs before the runtime shuts down.
 */
void hy_gpu_explain_reset_at_exit(const char *call);

#endif
