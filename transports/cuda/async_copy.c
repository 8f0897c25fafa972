#include "cuda/async_copy.h"

#include "cuda/dma.h"
#include "cuda/server.h"

#define ACTION "copy GPU memory"

/* An event costs as much as a small copy, so those share one. */
#define BYTES_FOR_AN_EVENT (128 * HY_KIB)

static hy_dma_t dma;
static uint64_t started, covered, completed; /* Counts of copies. Events cover the second. */
static size_t uncovered_bytes;

bool hy_async_copy_start(hy_reason_t *why)
{
    started = covered = completed = uncovered_bytes = 0;
    dma.avoids_sms = true;
    return hy_dma_start(&dma, why);
}

void hy_async_copy_stop(const char *call, bool context_lives)
{
    hy_dma_stop(call, &dma, context_lives);
}

static hy_cuda_guard_t enter(const char *call)
{
    hy_cuda_guard_t guard;

    hy_cuda_check(call, ACTION, hy_cuda_guard_enter(hy_cuda_server_context(), &guard));
    return guard;
}

static void try_record_event(const char *call)
{
    if (covered == started || dma.recorded - dma.retired == HY_DMA_EVENTS)
        return;
    hy_cuda_check(call, ACTION, hy_dma_record_event(&dma, covered = started));
    uncovered_bytes = 0;
}

uint64_t hy_async_copy_enqueue(const char *call, bool is_upload, void *buffer, void *on_gpu,
                               size_t bytes)
{
    const hy_cuda_guard_t guard = enter(call);

    hy_cuda_check(call, ACTION,
                  hy_dma_enqueue(&dma, is_upload ? HY_TO_GPU : HY_FROM_GPU, buffer, on_gpu, bytes));
    started++;
    uncovered_bytes += bytes;
    if (uncovered_bytes >= BYTES_FOR_AN_EVENT)
        try_record_event(call);
    hy_cuda_check(call, ACTION, hy_cuda_guard_leave(guard, CUDA_SUCCESS));
    return started;
}

uint64_t hy_async_copy_poll(const char *call)
{
    const hy_cuda_guard_t guard = enter(call);
    CUresult result = CUDA_SUCCESS;
    size_t count = completed;

    try_record_event(call);
    while (result == CUDA_SUCCESS && dma.retired < dma.recorded)
        result = hy_dma_retire_event(&dma, &count);
    hy_cuda_check(
        call, ACTION,
        hy_cuda_guard_leave(guard, result == CUDA_ERROR_NOT_READY ? CUDA_SUCCESS : result));
    return completed = count;
}
