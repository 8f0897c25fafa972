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

enum { HALYARD_RING_POSITIONS = 8192, HALYARD_UNIT_BYTES = 256, HALYARD_PIECE_BYTES = 16384 };

typedef enum {
    HALYARD_ORDER_PUT, /* It may carry a signal: `atomic`, `value` and `signal`. */
    HALYARD_ORDER_GET,
    HALYARD_ORDER_PUT_WORD,
    HALYARD_ORDER_UPDATE,
    HALYARD_ORDER_FETCH, /* An atomic whose old value comes back as data. */
    HALYARD_ORDER_FENCE,
    HALYARD_ORDER_COLLECTIVE /* Its data is a halyard_signed_handover_t. */
} halyard_order_kind_t;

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
    uint64_t stamp;
} halyard_order_t;

/* A collective that the CPUs are to do. With `is_barrier` there is no `task`. */
typedef struct {
    uint32_t slot;
    halyard_lane_number_t lane;
    uint32_t is_barrier;
    halyard_reduction_t reduction;
    halyard_element_t element;
    halyard_collective_t task;
} halyard_handover_t;

typedef struct {
    halyard_handover_t what;
    halyard_caller_t caller;
} halyard_signed_handover_t;

/* On a line of its own, which the GPU polls. */
typedef struct __attribute__((aligned(128))) {
    uint64_t position;
} halyard_cursor_t;

struct halyard_ring {
    halyard_order_t orders[HALYARD_RING_POSITIONS];
    char data[HALYARD_RING_POSITIONS * HALYARD_UNIT_BYTES + 2 * HALYARD_PIECE_BYTES];

    /* All orders before these have been begun, are complete at their targets, and may be reused. */
    halyard_cursor_t begun, completed, freed;

    /* From kernels: an order has been left that may still be under way when its kernel ends. */
    halyard_cursor_t news;

    /* The CPUs raise a lane's flag when its collective is done, and the GPU lowers it. */
    uint32_t done[HALYARD_TEAM_SLOTS][HALYARD_LANES];
};

HALYARD_SHARED halyard_order_t *halyard_order_at(halyard_ring_t *ring, uint64_t position)
{
    return &ring->orders[position % HALYARD_RING_POSITIONS];
}

HALYARD_SHARED char *halyard_data_at(halyard_ring_t *ring, uint64_t position)
{
    return &ring->data[position % HALYARD_RING_POSITIONS * HALYARD_UNIT_BYTES];
}

#endif
