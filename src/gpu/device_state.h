/* Describes the job and its regions to kernels, in hy_gpu.state and in GPU memory. */
#ifndef HY_GPU_DEVICE_STATE_H
#define HY_GPU_DEVICE_STATE_H

#include <stddef.h>

/* Returns how large the GPU heap's internal part has to be. */
size_t hy_device_state_plan(void);

/* The heaps are open, and nothing has been taken from the GPU's internal part. */
void hy_device_state_start(const char *call);

/* Copies a row of the table of regions to the GPU. Only a change of its size needs no such call. */
void hy_device_state_update_region(const char *call, int region);

#endif
