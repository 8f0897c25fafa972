/*
 * A copy between pageable memory and the GPU, through a ring of pinned buffers. CPUs fill or drain
 * some buffers while a mover carries others. Nothing here knows CUDA.
 */
#ifndef HY_TRANSPORTS_CUDA_PIPELINE_H
#define HY_TRANSPORTS_CUDA_PIPELINE_H

#include "cuda/copy_table.h"

/* Pinned memory. Rings are cut off it until the owner knows all to be idle, and clears `used`. */
typedef struct {
    char *start; /* Aligned to HY_BUFFER_GRAIN. */
    size_t bytes, used;
} hy_ring_memory_t;

typedef struct {
    hy_direction_t direction;
    char *on_host, *on_gpu;
    size_t bytes; /* Not 0. */
    size_t helpers;

    /* Slice number i of the transfer goes through buffer i % count. */
    size_t buffer, count, slices;
    char *ring;
} hy_transfer_t;

/* Counts of slices, from the first. */
typedef struct {
    size_t sent, moved;
} hy_progress_t;

/* Both return false if the mover can do no more of the transfer. */
typedef struct hy_copy_backend {
    /* Starts on slices below `end`. It may hold back some, unless no other can become ready. */
    bool (*send)(struct hy_copy_backend *self, const hy_transfer_t *transfer,
                 hy_progress_t *progress, size_t end);

    /* Notes which have arrived. */
    bool (*poll)(struct hy_copy_backend *self, const hy_transfer_t *transfer,
                 hy_progress_t *progress);
} hy_copy_backend_t;

/* The least that any transfer can do with. */
enum { HY_LEAST_RING_ROOM = 2 * HY_BUFFER_GRAIN };

/* Lays out the ring of a transfer as the row says, but no larger than it needs and all the room. */
void hy_pipeline_plan(hy_transfer_t *transfer, hy_copy_row_t row, const hy_ring_memory_t *room);

/* False if the rest of the room is too small. */
bool hy_pipeline_take_room(hy_transfer_t *transfer, hy_ring_memory_t *room);

/* For a room that is idle. Small rings move on through its start, and so can be warmed. */
void hy_pipeline_recycle(hy_ring_memory_t *room);

/* While the GPU reads one small ring, takes what is likely to be the next into the cache. */
void hy_pipeline_warm(const hy_ring_memory_t *room, size_t bytes);

/*
 * Returns when the host's side is done with; slices for the GPU may still be under way. The result
 * is the number of bytes dealt with, which is less than all if the mover gave up.
 */
size_t hy_pipeline_run(const hy_transfer_t *transfer, hy_copy_backend_t *mover);

static inline bool hy_transfer_awaits_arrivals(const hy_transfer_t *transfer)
{
    return transfer->direction == HY_FROM_GPU || transfer->slices > transfer->count;
}

/* Slices in consecutive buffers. */
typedef struct {
    char *on_host, *staged, *on_gpu;
    size_t bytes;
} hy_run_t;

static inline hy_run_t hy_transfer_run(const hy_transfer_t *transfer, size_t first, size_t slices)
{
    const size_t offset = first * transfer->buffer;
    /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): a plan has at least one buffer. */
    const size_t location = first % transfer->count;

    return (hy_run_t){transfer->on_host + offset, transfer->ring + location * transfer->buffer,
                      transfer->on_gpu + offset,
                      hy_min(slices * transfer->buffer, transfer->bytes - offset)};
}

#endif
