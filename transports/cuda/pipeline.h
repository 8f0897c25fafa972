/*
 * A staged copy between pageable memory and the GPU, through a ring of pinned buffers. CPU threads
 * fill or drain some buffers while a copy backend transfers others. Nothing here depends on CUDA.
 */
#ifndef HY_TRANSPORTS_CUDA_PIPELINE_H
#define HY_TRANSPORTS_CUDA_PIPELINE_H

#include "cuda/copy_table.h"

/*
 * Pinned memory from which rings are allocated one after another. The owner clears `used` when it
 * knows that all of them are idle.
 */
typedef struct {
    char *start; /* Aligned to HY_BUFFER_ALIGNMENT. */
    size_t bytes, used;
} hy_ring_memory_t;

typedef struct {
    hy_direction_t direction;
    char *on_host, *on_gpu;
    size_t bytes; /* Not 0. */
    size_t workers;

    /* Slice number i of the transfer goes through buffer i % count. */
    size_t buffer, count, slices;
    char *ring;
} hy_transfer_t;

/* How many slices, from the first, the backend has started and has completed. */
typedef struct {
    size_t sent, completed;
} hy_progress_t;

/* Both functions return false if the backend can do no more of the transfer. */
typedef struct hy_copy_backend {
    /*
     * Starts slices below `end`. It may hold some back, but only if more slices can still become
     * ready.
     */
    bool (*send)(struct hy_copy_backend *self, const hy_transfer_t *transfer,
                 hy_progress_t *progress, size_t end);

    /* Advances `progress->completed`. */
    bool (*poll)(struct hy_copy_backend *self, const hy_transfer_t *transfer,
                 hy_progress_t *progress);
} hy_copy_backend_t;

/* The least ring memory that any transfer needs. */
enum { HY_LEAST_RING_MEMORY = 2 * HY_BUFFER_ALIGNMENT };

/* Sizes a transfer's ring as the row says, but no larger than the transfer or the whole memory. */
void hy_pipeline_plan(hy_transfer_t *transfer, hy_copy_row_t row, const hy_ring_memory_t *memory);

/* Returns false if too little of the memory is free. */
bool hy_pipeline_allocate_ring(hy_transfer_t *transfer, hy_ring_memory_t *memory);

/*
 * Called when all rings are idle. Successive small rings advance through the start of the memory
 * instead of reusing one address, so that the next can be prefetched.
 */
void hy_pipeline_recycle(hy_ring_memory_t *memory);

/* While the GPU reads one small ring, prefetches what is likely to be the next. */
void hy_pipeline_prefetch_ring(const hy_ring_memory_t *memory, size_t bytes);

/*
 * Returns once the host operand is no longer needed; slices for the GPU may still be outstanding.
 * The result is the length of the prefix that was copied or sent, which is less than the whole if
 * the backend failed.
 */
size_t hy_pipeline_run(const hy_transfer_t *transfer, hy_copy_backend_t *backend);

static inline bool hy_transfer_needs_completions(const hy_transfer_t *transfer)
{
    return transfer->direction == HY_FROM_GPU || transfer->slices > transfer->count;
}

/* Slices in consecutive buffers. */
typedef struct {
    char *on_host, *staged, *on_gpu;
    size_t bytes;
} hy_slice_span_t;

static inline hy_slice_span_t hy_transfer_span(const hy_transfer_t *transfer, size_t first,
                                               size_t slices)
{
    const size_t offset = first * transfer->buffer;
    /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): a plan has at least one buffer. */
    const size_t buffer_index = first % transfer->count;

    return (hy_slice_span_t){
        transfer->on_host + offset, transfer->ring + buffer_index * transfer->buffer,
        transfer->on_gpu + offset, hy_min(slices * transfer->buffer, transfer->bytes - offset)};
}

#endif
