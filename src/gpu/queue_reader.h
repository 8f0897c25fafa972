/*
 * The CPU's end of the device queue, which halyard/device/queue.h explains. This file knows neither
 * CUDA nor what a descriptor does.
 */
#ifndef HY_GPU_QUEUE_READER_H
#define HY_GPU_QUEUE_READER_H

#include "util/base.h"

#include <halyard/device/queue.h>

enum { HY_DESCRIPTORS_IN_A_ROUND = 256, HY_DESCRIPTORS_PREFETCHED = 8 };

_Static_assert(sizeof(halyard_fallback_request_t) <= HALYARD_UNIT_BYTES,
               "a collective reserves one unit");
_Static_assert(HALYARD_PIECE_BYTES / HALYARD_UNIT_BYTES < UINT8_MAX,
               "a descriptor counts its units in a byte");
_Static_assert(offsetof(halyard_descriptor_t, pe) == 4 &&
                   offsetof(halyard_descriptor_t, bytes) == 16 &&
                   offsetof(halyard_descriptor_t, compare) == 32 &&
                   offsetof(halyard_descriptor_t, value) == 48 &&
                   offsetof(halyard_descriptor_t, waits) == 58,
               "queue.cuh writes a descriptor by its parts");

typedef struct {
    halyard_queue_t *queue;
    _Atomic uint64_t taken; /* The handler has accepted the descriptors before it. */
    uint64_t tail;
} hy_queue_reader_t;

/*
 * Returns false to be given the descriptor again later. Otherwise it sees to it that the state
 * becomes HALYARD_ENTRY_DONE, by a release, once the descriptor and its data are not needed.
 */
typedef bool hy_descriptor_handler_t(halyard_descriptor_t *descriptor, char *data);

HY_INLINE _Atomic uint32_t *hy_entry_state(halyard_descriptor_t *descriptor)
{
    return hy_shared32(&descriptor->state);
}

/* This and the next function return whether their index has moved. */
HY_INLINE bool hy_queue_take(hy_queue_reader_t *reader, hy_descriptor_handler_t *handle)
{
    halyard_queue_t *queue = reader->queue;
    const uint64_t first = atomic_load_explicit(&reader->taken, memory_order_relaxed);
    uint64_t position = first;

    /* In a full queue, the next entry still holds the descriptor at the tail. */
    for (int i = 0;
         i < HY_DESCRIPTORS_IN_A_ROUND && position < reader->tail + HALYARD_QUEUE_ENTRIES; i++) {
        halyard_descriptor_t *descriptor = halyard_descriptor_at(queue, position);

        if (atomic_load_explicit(hy_entry_state(descriptor), memory_order_acquire) !=
            HALYARD_ENTRY_POSTED)
            break;
        __builtin_prefetch(halyard_descriptor_at(queue, position + HY_DESCRIPTORS_PREFETCHED));
        if (!handle(descriptor, halyard_data_at(queue, position)))
            break;
        position += descriptor->units;
    }
    if (position != first)
        atomic_store_explicit(&reader->taken, position, memory_order_release);
    return position != first;
}

/* Frees the entries that are done. One that a kernel waits for is freed by that kernel. */
HY_INLINE bool hy_queue_release(hy_queue_reader_t *reader)
{
    const uint64_t first = reader->tail,
                   taken = atomic_load_explicit(&reader->taken, memory_order_relaxed);

    while (reader->tail < taken) {
        halyard_descriptor_t *descriptor = halyard_descriptor_at(reader->queue, reader->tail);

        if (atomic_load_explicit(hy_entry_state(descriptor), memory_order_acquire) !=
            (descriptor->waits ? HALYARD_ENTRY_FREE : HALYARD_ENTRY_DONE))
            break;
        atomic_store_explicit(hy_entry_state(descriptor), HALYARD_ENTRY_FREE, memory_order_relaxed);
        reader->tail += descriptor->units;
    }
    if (reader->tail != first)
        atomic_store_explicit(hy_shared64(&reader->queue->tail), reader->tail,
                              memory_order_release);
    return reader->tail != first;
}

#endif
