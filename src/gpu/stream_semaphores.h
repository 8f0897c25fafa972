/*
 * Stream semaphores, at which a stream waits for a CPU. The stream waits with memory operations, so
 * the GPU stays free for what the CPU has to do on it.
 */
#ifndef HY_GPU_STREAM_SEMAPHORES_H
#define HY_GPU_STREAM_SEMAPHORES_H

#include <stdbool.h>

enum { HY_STREAM_SEMAPHORES = 1024 };

bool hy_stream_semaphores_are_used(void);

#endif
