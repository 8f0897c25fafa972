/*
 * The ring of orders from kernels to the proxy, in pinned memory. Not an API, and a part of the
 * layout that HALYARD_LAYOUT_VERSION names.
 *
 * Positions in the ring count up for ever. An order takes as many as its data needs units, but only
 * the first one's record. Data that would wrap runs on into spare units past the end.
 */
#ifndef HALYARD_DEVICE_QUEUE_H
#define HALYARD_DEVICE_QUEUE_H

#include <halyard/device/collective.h>

enum { HALYARD_QUEUE_ENTRIES = 8192, HALYARD_UNIT_BYTES = 256, HALYARD_PIECE_BYTES = 16384 };

typedef enum {
    HALYARD_DESCRIPTOR_PUT, /* It may carry a signal: `atomic`, `value` and `signal`. */
    HALYARD_DESCRIPTOR_GET,
    HALYARD_DESCRIPTOR_PUT_WORD,
    HALYARD_DESCRIPTOR_UPDATE,
    HALYARD_DESCRIPTOR_FETCH, /* An atomic whose old value comes back as data. */
    HALYARD_DESCRIPTOR_FENCE,
    HALYARD_DESCRIPTOR_COLLECTIVE /* Its data is a halyard_fallback_request_t. */
} halyard_descriptor_kind_t;

typedef struct __attribute__((aligned(16))) {
    uint8_t kind, atomic;
    uint8_t skew; /* The data starts so far into its first unit, and is packed. */
    uint8_t units;
    int32_t pe;
    uint64_t address; /* Symmetric. */
    uint64_t block;   /* Bytes. */
    uint32_t count;   /* Of blocks. */
    uint32_t step;    /* From one block to the next, at `address`. */
    uint64_t value;
    union {
        uint64_t compare, signal;
    };
    uint64_t local; /* GPU memory that stands in for the data, or 0. */

    /* The position plus 1, written last. Whoever has read what came back sets it to 0. */
    uint64_t sequence;
} halyard_descriptor_t;

/* A collective that the CPUs are to do. With `is_barrier` there is no `task`. */
typedef struct {
    uint32_t gpu_index;
    halyard_channel_id_t channel;
    uint32_t is_barrier;
    halyard_reduction_t reduction;
    halyard_element_t element;
    halyard_collective_t task;
} halyard_fallback_t;

typedef struct {
    halyard_fallback_t what;
    halyard_caller_t caller;
} halyard_fallback_request_t;

/* On a line of its own, which the GPU polls. */
typedef struct __attribute__((aligned(128))) {
    uint64_t position;
} halyard_queue_index_t;

struct halyard_queue {
    halyard_descriptor_t descriptors[HALYARD_QUEUE_ENTRIES];
    char data[HALYARD_QUEUE_ENTRIES * HALYARD_UNIT_BYTES + 2 * HALYARD_PIECE_BYTES];

    /* All orders before these have been begun, are complete at their targets, and may be reused. */
    halyard_queue_index_t issued, completed, tail;

    /* From kernels: an order has been left that may still be under way when its kernel ends. */
    halyard_queue_index_t dirty;

    /* The CPUs raise a lane's flag when its collective is done, and the GPU lowers it. */
    uint32_t done[HALYARD_GPU_TEAMS][HALYARD_CHANNELS];
};

HALYARD_SHARED halyard_descriptor_t *halyard_descriptor_at(halyard_queue_t *queue,
                                                           uint64_t position)
{
    return &queue->descriptors[position % HALYARD_QUEUE_ENTRIES];
}

HALYARD_SHARED char *halyard_data_at(halyard_queue_t *queue, uint64_t position)
{
    return &queue->data[position % HALYARD_QUEUE_ENTRIES * HALYARD_UNIT_BYTES];
}

#endif
