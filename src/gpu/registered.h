/*
 * The program's own GPU buffers as regions. Each is mapped a second time, at one offset in every
 * PE's part of the GPU heap's reservation, so a peer's address follows as it does in the heap.
 */
#ifndef HY_GPU_REGISTERED_H
#define HY_GPU_REGISTERED_H

#include <stdbool.h>

bool hy_gpu_has_registered(void);

/* For detaching the GPU. */
void hy_gpu_unregister_all(const char *call);

#endif
