#include "cuda/dma.h"

#include "cuda/operand.h"

#include <halyard/operations.h>

/* A smaller piece takes longer to enqueue than to move. */
#define LEAST_PIECE_BYTES (128 * HY_KIB)

/* It is 24 KiB with driver 580. The margin is for other drivers. */
#define MOST_BYTES_BY_COMPUTE_ENGINE (64 * HY_KIB)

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

static CUresult upload_in_two_rows(CUstream stream, const char *pinned, char *on_gpu, size_t bytes)
{
    const CUDA_MEMCPY2D rows = {.srcMemoryType = CU_MEMORYTYPE_HOST,
                                .srcHost = pinned,
                                .srcPitch = bytes / 2,
                                .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                                .dstDevice = hy_cuda_address(on_gpu),
                                .dstPitch = bytes / 2,
                                .WidthInBytes = bytes / 2,
                                .Height = 2};

    return hy_cuda.cuMemcpy2DAsync(&rows, stream);
}

/*
 * The driver has the compute engine do a small upload. Without MPS that waits 2 ms for a time slice
 * while a kernel of another context runs. A copy of two rows goes to a copy engine instead, and a
 * stream write needs neither. No aligned word is split, so only an odd byte or a lone aligned pair
 * is left to wait.
 */
static CUresult upload_without_sms(CUstream stream, const char *pinned, char *on_gpu, size_t bytes)
{
    CUresult result = CUDA_SUCCESS;

    for (size_t part; bytes > 0 && result == CUDA_SUCCESS;
         pinned += part, on_gpu += part, bytes -= part) {
        const CUdeviceptr dest = hy_cuda_address(on_gpu);

        if (bytes >= 2 * sizeof(uint64_t)) {
            part = hy_round_down(bytes, 2 * sizeof(uint64_t));
            result = upload_in_two_rows(stream, pinned, on_gpu, part);
        } else if (bytes >= (part = sizeof(uint64_t)) && hy_is_word(on_gpu, part)) {
            result = hy_cuda.cuStreamWriteValue64(stream, dest, halyard_word_from(pinned, part), 0);
        } else if (bytes >= (part = sizeof(uint32_t)) && hy_is_word(on_gpu, part)) {
            result = hy_cuda.cuStreamWriteValue32(stream, dest,
                                                  (uint32_t)halyard_word_from(pinned, part), 0);
        } else if (hy_is_word(on_gpu, part = bytes)) {
            result = hy_cuda.cuMemcpyHtoDAsync(dest, pinned, part, stream);
        } else {
            part = hy_round_down(bytes, 2);
            result = upload_in_two_rows(stream, pinned, on_gpu, part);
        }

        /* Those calls refuse some memory that a plain copy takes, such as another context's. */
        if (result == CUDA_ERROR_INVALID_VALUE)
            return hy_cuda.cuMemcpyHtoDAsync(dest, pinned, bytes, stream);
    }
    return result;
}

CUresult hy_dma_enqueue(const hy_dma_t *dma, hy_direction_t direction, void *pinned, void *on_gpu,
                        size_t bytes)
{
    if (direction == HY_FROM_GPU)
        return hy_cuda.cuMemcpyDtoHAsync(pinned, hy_cuda_address(on_gpu), bytes, dma->stream);
    if (dma->avoids_sms && bytes <= MOST_BYTES_BY_COMPUTE_ENGINE)
        return upload_without_sms(dma->stream, pinned, on_gpu, bytes);
    return hy_cuda.cuMemcpyHtoDAsync(hy_cuda_address(on_gpu), pinned, bytes, dma->stream);
}

static bool succeeds(hy_dma_t *dma, CUresult result)
{
    dma->failure = result;
    return result == CUDA_SUCCESS;
}

CUresult hy_dma_record_event(hy_dma_t *dma, size_t completed)
{
    const size_t index = dma->recorded++ % HY_DMA_EVENTS;

    dma->pending[index].completed = completed;
    return hy_cuda.cuEventRecord(dma->pending[index].event, dma->stream);
}

CUresult hy_dma_retire_event(hy_dma_t *dma, size_t *completed)
{
    const size_t oldest = dma->retired % HY_DMA_EVENTS;
    const CUresult result = hy_cuda.cuEventQuery(dma->pending[oldest].event);

    if (result == CUDA_SUCCESS) {
        *completed = dma->pending[oldest].completed;
        dma->retired++;
    }
    return result;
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
        if (needs_event && !succeeds(dma, hy_dma_record_event(dma, progress->sent)))
            return false;
    }
    return true;
}

static bool poll_pieces(hy_copy_backend_t *self, const hy_transfer_t *transfer,
                        hy_progress_t *progress)
{
    hy_dma_t *dma = (hy_dma_t *)self;

    (void)transfer;
    /* A transfer of one piece records no event, since the CPU has nothing to do meanwhile. */
    if (dma->retired == dma->recorded) {
        progress->completed = progress->sent;
        return succeeds(dma, hy_cuda.cuStreamSynchronize(dma->stream));
    }

    const CUresult result = hy_dma_retire_event(dma, &progress->completed);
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
