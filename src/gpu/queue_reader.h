/*
 * The CPU's end of the device queue. Three indices follow each other round it: issued, completed
 * and tail, which halyard/device/queue.h explains. This file knows neither CUDA nor what a
 * descriptor does.
 */
#ifndef HY_GPU_QUEUE_READER_H
#define HY_GPU_QUEUE_READER_H

#include "util/base.h"

#include <halyard/device/queue.h>

/* The reader publishes its progress to waiting GPU threads after at most one round. */
enum { HY_DESCRIPTORS_IN_A_ROUND = 256, HY_DESCRIPTORS_PREFETCHED = 8 };

_Static_assert(sizeof(halyard_fallback_request_t) <= HALYARD_UNIT_BYTES,
               "a collective reserves one unit");
_Static_assert(HALYARD_PIECE_BYTES / HALYARD_UNIT_BYTES < UINT8_MAX,
               "a descriptor counts its units in a byte");

/* What the reader remembers of a descriptor that it has issued. */
typedef struct {
    uint64_t sequence; /* The number that the handler returned. */
    uint8_t units;
    bool has_response; /* The kernel reads a result from the queue. */
} hy_issued_descriptor_t;

typedef struct {
    halyard_queue_t *queue;
    uint64_t issued, completed, tail;
    hy_issued_descriptor_t entries[HALYARD_QUEUE_ENTRIES];
} hy_queue_reader_t;

/* Issues a descriptor, and returns the sequence number at which it will be complete. */
typedef uint64_t hy_descriptor_handler_t(const halyard_descriptor_t *descriptor, char *data);

HY_INLINE bool hy_descriptor_is_posted(const hy_queue_reader_t *reader, uint64_t position)
{
    return atomic_load_explicit(
               hy_shared64(&halyard_descriptor_at(reader->queue, position)->sequence),
               memory_order_acquire) == position + 1;
}

HY_INLINE hy_issued_descriptor_t *hy_issued_at(hy_queue_reader_t *reader, uint64_t position)
{
    return &reader->entries[position % HALYARD_QUEUE_ENTRIES];
}

/* This and the three functions below return whether their index has moved. */
HY_INLINE bool hy_queue_index_publish(halyard_queue_index_t *index, uint64_t *known,
                                      uint64_t position)
{
    if (position == *known)
        return false;
    atomic_store_explicit(hy_shared64(&index->position), *known = position, memory_order_release);
    return true;
}

/*
 * Issues one round of descriptors. If it has issued some and no more are posted, it calls
 * `after_last`.
 */
HY_INLINE bool hy_queue_issue(hy_queue_reader_t *reader, hy_descriptor_handler_t *start,
                              void (*after_last)(void))
{
    halyard_queue_t *queue = reader->queue;
    uint64_t position = reader->issued;

    for (int i = 0; i < HY_DESCRIPTORS_IN_A_ROUND && hy_descriptor_is_posted(reader, position);
         i++) {
        const halyard_descriptor_t *descriptor = halyard_descriptor_at(queue, position);
        const bool reads = descriptor->kind == HALYARD_DESCRIPTOR_GET ||
                           descriptor->kind == HALYARD_DESCRIPTOR_FETCH;

        __builtin_prefetch(halyard_descriptor_at(queue, position + HY_DESCRIPTORS_PREFETCHED));
        /*
         * The stores of earlier descriptors must be visible before those of this one, so that
         * descriptors for this node take effect in order also on processors that reorder stores.
         */
        atomic_thread_fence(memory_order_release);

        const uint64_t sequence = start(descriptor, halyard_data_at(queue, position));
        *hy_issued_at(reader, position) =
            (hy_issued_descriptor_t){sequence, descriptor->units, reads && !descriptor->local};
        position += descriptor->units;
    }
    if (position != reader->issued && !hy_descriptor_is_posted(reader, position))
        after_last();
    return hy_queue_index_publish(&queue->issued, &reader->issued, position);
}

/* Completes the descriptors whose sequence numbers are at most `sequence`. */
HY_INLINE bool hy_queue_complete(hy_queue_reader_t *reader, uint64_t sequence)
{
    uint64_t position = reader->completed;

    while (position < reader->issued && hy_issued_at(reader, position)->sequence <= sequence)
        position += hy_issued_at(reader, position)->units;
    return hy_queue_index_publish(&reader->queue->completed, &reader->completed, position);
}

/*
 * Frees completed descriptors for reuse. One with a response stays until the kernel has read the
 * response and cleared the descriptor's `sequence`.
 */
HY_INLINE bool hy_queue_release(hy_queue_reader_t *reader)
{
    uint64_t position = reader->tail;

    while (position < reader->completed && !(hy_issued_at(reader, position)->has_response &&
                                             hy_descriptor_is_posted(reader, position)))
        position += hy_issued_at(reader, position)->units;
    return hy_queue_index_publish(&reader->queue->tail, &reader->tail, position);
}

#endif
