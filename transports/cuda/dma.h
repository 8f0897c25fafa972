/* Moves a pipeline's buffers with the GPU's copy engines. The caller has entered the context. */
#ifndef HY_TRANSPORTS_CUDA_DMA_H
#define HY_TRANSPORTS_CUDA_DMA_H

#include "cuda/driver.h"
#include "cuda/pipeline.h"

enum { HY_DMA_MARKS = 8 };

typedef struct {
    hy_copy_backend_t mover;
    CUstream stream;
    CUresult failure; /* Of its latest call of the driver: why it gave up, if it did. */

    /* Each piece under way, and how many slices have arrived with it. */
    struct {
        CUevent event;
        size_t moved;
    } marks[HY_DMA_MARKS];
    size_t recorded, passed;
} hy_dma_t;

/* `dma` starts as zeros, and may be stopped even if it failed to start. */
bool hy_dma_start(hy_dma_t *dma, hy_reason_t *why);
void hy_dma_stop(const char *call, hy_dma_t *dma, bool context_lives);

/* One copy, which is no part of a pipeline. */
CUresult hy_dma_enqueue(const hy_dma_t *dma, hy_direction_t direction, void *pinned, void *on_gpu,
                        size_t bytes);

#endif
