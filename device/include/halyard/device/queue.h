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
    HALYARD_DESCRIPTOR_PUT, /* One block may carry a signal: `atomic`, `value` and `signal`. */
    HALYARD_DESCRIPTOR_GET,
    HALYARD_DESCRIPTOR_GET_WORD,
    HALYARD_DESCRIPTOR_FETCH, /* An atomic whose old value comes back like the data of a get. */
    HALYARD_DESCRIPTOR_PUT_WORD,
    HALYARD_DESCRIPTOR_UPDATE,
    HALYARD_DESCRIPTOR_STORE, /* Stores `value` at `address`, which is this PE's host memory. */
    HALYARD_DESCRIPTOR_FENCE,
    HALYARD_DESCRIPTOR_FLUSH,     /* It is done when the context's earlier ones are complete. */
    HALYARD_DESCRIPTOR_COLLECTIVE /* Its data is a halyard_fallback_request_t. */
} halyard_descriptor_kind_t;

/*
 * A kernel releases POSTED, and the proxy acquires it. The proxy releases DONE when it no longer
 * needs the entry or the local operand. Within the node the operation is then complete, unless it
 * may linger. An entry with `waits` is made FREE by its kernel, and any other by the proxy.
 */
enum { HALYARD_ENTRY_FREE, HALYARD_ENTRY_POSTED, HALYARD_ENTRY_DONE };

/*
 * A kernel writes a descriptor in parts of 16 bytes, each of which crosses PCIe in one piece. It
 * leaves out those that the kind does not use.
 */
typedef struct __attribute__((aligned(16))) {
    uint8_t kind, atomic;
    union {
        uint8_t skew; /* An array's data starts so far into its first unit, and is packed. */
        uint8_t size; /* Of a word. */
    };
    uint8_t units;
    int32_t pe;
    uint64_t address; /* Symmetric. */

    /* For PUT and GET. */
    uint64_t bytes; /* Of one block. */
    uint64_t count; /* Of blocks. */

    /* For the kinds up to FETCH. */
    union {
        uint64_t compare, signal, local_step;
    };
    uint64_t local; /* The local operand, if the proxy moves the data. Else 0. */

    union {
        uint64_t value;
        uint64_t step; /* From one block to the next, at `address`. */
    };
    uint16_t context; /* Its slot. */
    uint16_t waits;
    uint32_t state;
} halyard_descriptor_t;

/* A put or a get of any size, from which a kernel makes descriptors. */
typedef struct {
    uint8_t kind, atomic;
    uint16_t context;
    bool is_nonblocking;
    bool is_pageable; /* Only the proxy can address `local`. */
    int pe;
    uint64_t symmetric;
    char *local;
    halyard_strides_t strides;
    uint64_t signal, value; /* There is no signal if the address is 0. */
} halyard_transfer_t;

/* Only the library's own kernels fill this in, for a stream's collective that is staged. */
typedef struct {
    void *mailbox;
    uint32_t flags;
} halyard_piece_t;

/* A host fallback: a collective that CPUs do for a GPU. */
typedef struct {
    uint32_t gpu_index;
    halyard_channel_id_t channel;
    halyard_reduction_t reduction;
    halyard_element_t element;
    halyard_collective_t task;
    halyard_counts_t counts;
    halyard_piece_t piece;
} halyard_fallback_t;

typedef struct {
    halyard_fallback_t what;
    halyard_caller_t caller;
} halyard_fallback_request_t;

struct halyard_queue {
    halyard_descriptor_t descriptors[HALYARD_QUEUE_ENTRIES];
    char data[HALYARD_QUEUE_ENTRIES * HALYARD_UNIT_BYTES + 2 * HALYARD_PIECE_BYTES];

    /* The proxy advances it, and entries before it may be reused. */
    __attribute__((aligned(128))) uint64_t tail;

    /* A kernel sets a slot's flag after posting what may still be outstanding when it ends. */
    __attribute__((aligned(128))) uint8_t dirty[HALYARD_CONTEXT_SLOTS];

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
