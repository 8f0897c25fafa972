/*
 * The CPU's end of the ring of orders. Three cursors follow each other round it; orders.h says what
 * they mean. It knows neither CUDA nor what an order does.
 */
#ifndef HY_GPU_QUEUE_READER_H
#define HY_GPU_QUEUE_READER_H

#include "util/base.h"

#include <halyard/device/queue.h>

/* Waiting threads hear of progress after at most so many orders. */
enum { HY_DESCRIPTORS_IN_A_ROUND = 256, HY_ORDERS_FETCHED_AHEAD = 8 };

_Static_assert(sizeof(halyard_fallback_request_t) <= HALYARD_UNIT_BYTES,
               "a collective reserves one unit");
_Static_assert(HALYARD_PIECE_BYTES / HALYARD_UNIT_BYTES < UINT8_MAX,
               "an order counts units in a byte");

/* What is remembered of an order that has been begun. */
typedef struct {
    uint64_t ticket;
    uint8_t units;
    bool has_answer;
} hy_order_stub_t;

typedef struct {
    halyard_queue_t *queue;
    uint64_t issued, completed, tail;
    hy_order_stub_t stubs[HALYARD_QUEUE_ENTRIES];
} hy_queue_reader_t;

/* Returns the ticket with which the order will be complete. */
typedef uint64_t hy_descriptor_handler_t(const halyard_descriptor_t *descriptor, char *data);

HY_INLINE bool hy_descriptor_is_posted(const hy_queue_reader_t *reader, uint64_t position)
{
    return atomic_load_explicit(
               hy_shared64(&halyard_descriptor_at(reader->queue, position)->sequence),
               memory_order_acquire) == position + 1;
}

HY_INLINE hy_order_stub_t *hy_order_stub(hy_queue_reader_t *reader, uint64_t position)
{
    return &reader->stubs[position % HALYARD_QUEUE_ENTRIES];
}

/* This and the three below return whether the cursor has moved. */
HY_INLINE bool hy_queue_index_publish(halyard_queue_index_t *cursor, uint64_t *known,
                                      uint64_t position)
{
    if (position == *known)
        return false;
    atomic_store_explicit(hy_shared64(&cursor->position), *known = position, memory_order_release);
    return true;
}

/* If it has begun some and no more are posted, it calls `after_last`. */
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

        __builtin_prefetch(halyard_descriptor_at(queue, position + HY_ORDERS_FETCHED_AHEAD));
        /* Orders for this node take effect in order, also on processors that reorder stores. */
        atomic_thread_fence(memory_order_release);

        const uint64_t ticket = start(descriptor, halyard_data_at(queue, position));
        *hy_order_stub(reader, position) =
            (hy_order_stub_t){ticket, descriptor->units, reads && !descriptor->local};
        position += descriptor->units;
    }
    if (position != reader->issued && !hy_descriptor_is_posted(reader, position))
        after_last();
    return hy_queue_index_publish(&queue->issued, &reader->issued, position);
}

/* All tickets up to `ticket` are complete. */
HY_INLINE bool hy_queue_complete(hy_queue_reader_t *reader, uint64_t ticket)
{
    uint64_t position = reader->completed;

    while (position < reader->issued && hy_order_stub(reader, position)->ticket <= ticket)
        position += hy_order_stub(reader, position)->units;
    return hy_queue_index_publish(&reader->queue->completed, &reader->completed, position);
}

HY_INLINE bool hy_queue_release(hy_queue_reader_t *reader)
{
    uint64_t position = reader->tail;

    while (position < reader->completed && !(hy_order_stub(reader, position)->has_answer &&
                                             hy_descriptor_is_posted(reader, position)))
        position += hy_order_stub(reader, position)->units;
    return hy_queue_index_publish(&reader->queue->tail, &reader->tail, position);
}

#endif
