/*
 * The CPU's end of the ring of orders. Three cursors follow each other round it; orders.h says what
 * they mean. It knows neither CUDA nor what an order does.
 */
#ifndef HY_GPU_QUEUE_READER_H
#define HY_GPU_QUEUE_READER_H

#include "util/base.h"

#include <halyard/device/queue.h>

/* Waiting threads hear of progress after at most so many orders. */
enum { HY_ORDERS_IN_A_ROUND = 256, HY_ORDERS_FETCHED_AHEAD = 8 };

_Static_assert(sizeof(halyard_signed_handover_t) <= HALYARD_UNIT_BYTES,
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
    halyard_ring_t *ring;
    uint64_t begun, completed, freed;
    hy_order_stub_t stubs[HALYARD_RING_POSITIONS];
} hy_order_reader_t;

/* Returns the ticket with which the order will be complete. */
typedef uint64_t hy_order_starter_t(const halyard_order_t *order, char *data);

HY_INLINE bool hy_order_is_posted(const hy_order_reader_t *reader, uint64_t position)
{
    return atomic_load_explicit(hy_shared64(&halyard_order_at(reader->ring, position)->stamp),
                                memory_order_acquire) == position + 1;
}

HY_INLINE hy_order_stub_t *hy_order_stub(hy_order_reader_t *reader, uint64_t position)
{
    return &reader->stubs[position % HALYARD_RING_POSITIONS];
}

/* This and the three below return whether the cursor has moved. */
HY_INLINE bool hy_cursor_publish(halyard_cursor_t *cursor, uint64_t *known, uint64_t position)
{
    if (position == *known)
        return false;
    atomic_store_explicit(hy_shared64(&cursor->position), *known = position, memory_order_release);
    return true;
}

/* If it has begun some and no more are posted, it calls `after_last`. */
HY_INLINE bool hy_orders_begin(hy_order_reader_t *reader, hy_order_starter_t *start,
                               void (*after_last)(void))
{
    halyard_ring_t *ring = reader->ring;
    uint64_t position = reader->begun;

    for (int i = 0; i < HY_ORDERS_IN_A_ROUND && hy_order_is_posted(reader, position); i++) {
        const halyard_order_t *order = halyard_order_at(ring, position);
        const bool reads = order->kind == HALYARD_ORDER_GET || order->kind == HALYARD_ORDER_FETCH;

        __builtin_prefetch(halyard_order_at(ring, position + HY_ORDERS_FETCHED_AHEAD));
        /* Orders for this node take effect in order, also on processors that reorder stores. */
        atomic_thread_fence(memory_order_release);

        const uint64_t ticket = start(order, halyard_data_at(ring, position));
        *hy_order_stub(reader, position) =
            (hy_order_stub_t){ticket, order->units, reads && !order->local};
        position += order->units;
    }
    if (position != reader->begun && !hy_order_is_posted(reader, position))
        after_last();
    return hy_cursor_publish(&ring->begun, &reader->begun, position);
}

/* All tickets up to `ticket` are complete. */
HY_INLINE bool hy_orders_complete(hy_order_reader_t *reader, uint64_t ticket)
{
    uint64_t position = reader->completed;

    while (position < reader->begun && hy_order_stub(reader, position)->ticket <= ticket)
        position += hy_order_stub(reader, position)->units;
    return hy_cursor_publish(&reader->ring->completed, &reader->completed, position);
}

HY_INLINE bool hy_orders_free(hy_order_reader_t *reader)
{
    uint64_t position = reader->freed;

    while (position < reader->completed &&
           !(hy_order_stub(reader, position)->has_answer && hy_order_is_posted(reader, position)))
        position += hy_order_stub(reader, position)->units;
    return hy_cursor_publish(&reader->ring->freed, &reader->freed, position);
}

#endif
