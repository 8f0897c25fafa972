/*
 * Allocates the pinned memory for the rings of staged copies. The caller has entered the context.
 */
#ifndef HY_TRANSPORTS_CUDA_RING_MEMORY_H
#define HY_TRANSPORTS_CUDA_RING_MEMORY_H

#include "cuda/driver.h"
#include "cuda/pipeline.h"

/* Pins `bytes` near the attached GPU. If that is refused, `memory` stays empty. */
bool hy_ring_memory_open(const char *call, hy_ring_memory_t *memory, size_t bytes,
                         hy_reason_t *why);
void hy_ring_memory_close(const char *call, hy_ring_memory_t *memory, bool context_lives);

#endif
