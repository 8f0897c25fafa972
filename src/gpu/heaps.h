/* The memory behind the GPU heap and the pinned heap. */
#ifndef HY_GPU_HEAPS_H
#define HY_GPU_HEAPS_H

#include <stdbool.h>

/* Collective. Reserves both heaps, and describes them in hy_gpu.state. */
bool hy_gpu_heaps_open(const char *call);

/* Whether either heap has grown since it was opened. */
bool hy_gpu_heaps_are_used(void);

/* The caller has entered the context, if that still exists. */
void hy_gpu_heaps_close(const char *call, bool context_lives);

#endif
