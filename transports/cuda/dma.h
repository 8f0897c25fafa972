/* The copy backend that uses the GPU's copy engines. The caller has entered the context. */
#ifndef HY_TRANSPORTS_CUDA_DMA_H
#define HY_TRANSPORTS_CUDA_DMA_H

#include "cuda/driver.h"
#include "cuda/pipeline.h"

enum { HY_DMA_EVENTS = 8 };

typedef struct {
    hy_copy_backend_t backend;
    CUstream stream;
    bool avoids_sms;  /* Small uploads must not depend on the GPU's SMs either. */
    CUresult failure; /* The result of the latest driver call: why the backend failed, if it did. */

    /* An event for each outstanding piece, and how many slices are complete when it fires. */
    struct {
        CUevent event;
        size_t completed;
    } pending[HY_DMA_EVENTS];
    size_t recorded, retired;
} hy_dma_t;

/* `dma` starts as zeros, and may be stopped even if it failed to start. */
bool hy_dma_start(hy_dma_t *dma, hy_reason_t *why);
void hy_dma_stop(const char *call, hy_dma_t *dma, bool context_lives);

/* Enqueues one copy that is not part of a pipeline. */
CUresult hy_dma_enqueue(const hy_dma_t *dma, hy_direction_t direction, void *pinned, void *on_gpu,
                        size_t bytes);

/*
 * The first records an event that stands for a count of completed copies; one must be free. The
 * second gives the count of the oldest if that has fired, and else CUDA_ERROR_NOT_READY.
 */
CUresult hy_dma_record_event(hy_dma_t *dma, size_t completed);
CUresult hy_dma_retire_event(hy_dma_t *dma, size_t *completed);

#endif
