/*
 * The device queue: a ring of descriptors from kernels to the proxy, in pinned memory. Not an API,
 * and a part of the layout that HALYARD_LAYOUT_VERSION names.
 *
 * Positions in the queue only grow. A descriptor takes one position for each unit of its data, but
 * uses only the first position's entry. Data that would wrap runs on into spare units past the end.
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
    uint64_t local; /* For zero copy, the local operand in GPU memory. Else 0. */

    /*
     * The position plus 1. The kernel releases it last, and the proxy acquires it. A kernel that
     * has read a response sets it to 0, which lets the proxy reuse the entry.
     */
    uint64_t sequence;
} halyard_descriptor_t;

/* A host fallback: a collective that CPUs do for a GPU. With `is_barrier` there is no `task`. */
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

/* Each index has a cache line of its own, because the GPU polls it. */
typedef struct __attribute__((aligned(128))) {
    uint64_t position;
} halyard_queue_index_t;

struct halyard_queue {
    halyard_descriptor_t descriptors[HALYARD_QUEUE_ENTRIES];
    char data[HALYARD_QUEUE_ENTRIES * HALYARD_UNIT_BYTES + 2 * HALYARD_PIECE_BYTES];

    /*
     * The proxy advances these. Descriptors before `issued` have been started, those before
     * `completed` are complete at their targets, and entries before `tail` may be reused.
     */
    halyard_queue_index_t issued, completed, tail;

    /* A kernel sets this after posting a descriptor that may still be outstanding when it ends. */
    halyard_queue_index_t dirty;

    /* The host sets a channel's flag when its fallback is done, and the GPU clears it. */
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
