#include "cuda/dma.h"

/* A smaller piece takes longer to enqueue than to move. */
#define LEAST_PIECE_BYTES (128 * HY_KIB)

/*
 * A piece is the slices of one asynchronous copy. The first and the last piece overlap with no
 * other work, so a piece is kept to a small fraction of the transfer.
 */
enum { PIECES_IN_A_RING = 4, PIECES_IN_A_TRANSFER = 8 };

static size_t slices_in_piece(const hy_transfer_t *transfer)
{
    const size_t fraction =
        hy_min(transfer->slices / PIECES_IN_A_TRANSFER, transfer->count / PIECES_IN_A_RING);

    return hy_max(hy_max(fraction, LEAST_PIECE_BYTES / transfer->buffer), 1);
}

CUresult hy_dma_enqueue(const hy_dma_t *dma, hy_direction_t direction, void *pinned, void *on_gpu,
                        size_t bytes)
{
    return direction == HY_TO_GPU
               ? hy_cuda.cuMemcpyHtoDAsync(hy_cuda_address(on_gpu), pinned, bytes, dma->stream)
               : hy_cuda.cuMemcpyDtoHAsync(pinned, hy_cuda_address(on_gpu), bytes, dma->stream);
}

static bool succeeds(hy_dma_t *dma, CUresult result)
{
    dma->failure = result;
    return result == CUDA_SUCCESS;
}

static bool record_event(hy_dma_t *dma, size_t completed)
{
    const size_t index = dma->recorded++ % HY_DMA_EVENTS;

    dma->pending[index].completed = completed;
    return succeeds(dma, hy_cuda.cuEventRecord(dma->pending[index].event, dma->stream));
}

static bool send_pieces(hy_copy_backend_t *self, const hy_transfer_t *transfer,
                        hy_progress_t *progress, size_t end)
{
    hy_dma_t *dma = (hy_dma_t *)self;

    if (progress->sent == 0)
        dma->retired = dma->recorded;
    while (progress->sent < end && dma->recorded - dma->retired < HY_DMA_EVENTS) {
        const size_t first = progress->sent;
        const size_t slices = hy_min(hy_min(slices_in_piece(transfer), transfer->slices - first),
                                     transfer->count - first % transfer->count);
        const hy_slice_span_t span = hy_transfer_span(transfer, first, slices);
        const bool is_upload = transfer->direction == HY_TO_GPU;

        if (first + slices > end)
            break;
        if (!succeeds(dma, hy_dma_enqueue(dma, transfer->direction, span.staged, span.on_gpu,
                                          span.bytes)))
            return false;
        progress->sent += slices;

        const bool needs_event =
            is_upload ? first + transfer->count < transfer->slices : slices < transfer->slices;
        if (needs_event && !record_event(dma, progress->sent))
            return false;
    }
    return true;
}

static bool poll_pieces(hy_copy_backend_t *self, const hy_transfer_t *transfer,
                        hy_progress_t *progress)
{
    hy_dma_t *dma = (hy_dma_t *)self;
    const size_t oldest = dma->retired % HY_DMA_EVENTS;

    (void)transfer;
    /* A transfer of one piece records no event, since the CPU has nothing to do meanwhile. */
    if (dma->retired == dma->recorded) {
        progress->completed = progress->sent;
        return succeeds(dma, hy_cuda.cuStreamSynchronize(dma->stream));
    }

    const CUresult result = hy_cuda.cuEventQuery(dma->pending[oldest].event);
    if (result == CUDA_SUCCESS) {
        progress->completed = dma->pending[oldest].completed;
        dma->retired++;
    }
    return result == CUDA_ERROR_NOT_READY || succeeds(dma, result);
}

bool hy_dma_start(hy_dma_t *dma, hy_reason_t *why)
{
    dma->backend = (hy_copy_backend_t){send_pieces, poll_pieces};
    for (size_t i = 0; i < HY_DMA_EVENTS; i++)
        if (!hy_cuda_try(why, "create an event",
                         hy_cuda.cuEventCreate(&dma->pending[i].event, CU_EVENT_DISABLE_TIMING)))
            return false;
    return hy_cuda_create_stream(&dma->stream, why);
}

void hy_dma_stop(const char *call, hy_dma_t *dma, bool context_lives)
{
    for (size_t i = 0; context_lives && i < HY_DMA_EVENTS && dma->pending[i].event; i++)
        hy_cuda_check(call, "destroy an event", hy_cuda.cuEventDestroy(dma->pending[i].event));
    if (context_lives && dma->stream)
        hy_cuda_check(call, "destroy a stream", hy_cuda.cuStreamDestroy(dma->stream));
    *dma = (hy_dma_t){0};
}
