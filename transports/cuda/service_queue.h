/*
 * What the CPU and the agent kernel share. Each block of the kernel serves one lane: a ring of
 * orders in pinned memory, and a status that says how many are done and whether it still listens.
 *
 * No order is lost when a block retires, because each side writes, fences and then reads:
 *
 *     CPU:    post the order;   fence;  read the status
 *     block:  publish CLOSING;  fence;  serve until the ring is empty;  publish OUT
 *
 * So a CPU that reads OPEN or FADING knows that its order will be done. One that reads anything
 * else waits for OUT, whose count tells whether it was, and if not takes the order back.
 */
#ifndef HY_TRANSPORTS_CUDA_SERVICE_QUEUE_H
#define HY_TRANSPORTS_CUDA_SERVICE_QUEUE_H

#include <stdalign.h>
#include <stdint.h>

/* The first lanes copy. The last does words, of which a warp takes many at a look. */
enum { HY_COPY_LANES = 16, HY_WORD_LANE = HY_COPY_LANES, HY_SERVICE_QUEUES };

/* Few enough that a closing lane is soon through them. */
enum { HY_COPY_ORDERS = 4, HY_WORD_ORDERS = 512, HY_LARGEST_COPY_ORDER = 32768 };

/* A copy's source and dest differ by a multiple of this. */
enum { HY_SERVICE_UNIT = 16 };

/* A status is the number of orders done, times HY_LANE_STATES, plus one of these. */
typedef enum {
    HY_LANE_OUT,
    HY_LANE_COMING, /* The CPU sets this before a launch. */
    HY_LANE_OPEN,
    HY_LANE_FADING, /* Open, but it is time to launch a successor. */
    HY_LANE_CLOSING,
    HY_LANE_STATES = 8
} hy_lane_state_t;

/*
 * The top bit of each word tells the ring's lap, so an order is whole when all four agree with its
 * position. The top bits of the two values travel in the details.
 */
enum { HY_ORDER_ADDRESS, HY_ORDER_VALUE, HY_ORDER_COMPARE, HY_ORDER_DETAILS, HY_ORDER_WORDS };
#define HY_ORDER_LAP_BIT ((uint64_t)1 << 63)
#define HY_ORDER_LAP(position, orders) ((position) / (orders) % 2 ? 0 : HY_ORDER_LAP_BIT)

/* In the details. A copy's value is its source. */
enum {
    HY_ORDER_BYTES = 0xffff,
    HY_ORDER_ATOMIC_SHIFT = 16,
    HY_ORDER_ATOMIC_MASK = 0xff,
    HY_ORDER_FOR_CPU = 1 << 24, /* A word's old value is answered; a copy's dest is pinned. */
    HY_ORDER_VALUE_TOP = 1 << 25,
    HY_ORDER_COMPARE_TOP = 1 << 26
};

typedef struct {
    uint64_t words[HY_ORDER_WORDS];
} hy_service_command_t;

typedef struct {
    struct {
        alignas(128) uint64_t word;
    } status[HY_SERVICE_QUEUES];

    /* The halves of an old value, each with the lap bit set. The CPU clears them once read. */
    alignas(128) uint64_t answer[2];

    alignas(128) hy_service_command_t copies[HY_COPY_LANES][HY_COPY_ORDERS];
    hy_service_command_t words[HY_WORD_ORDERS];
} hy_service_queues_t;

/* Launches take turns with the mailboxes, so that one can start while another still serves. */
enum { HY_SERVICE_INSTANCES = 2 };

typedef struct {
    hy_service_queues_t *mailbox;
    uint64_t launch; /* Counts from 1. */
    uint64_t positions[HY_SERVICE_QUEUES];
    uint32_t idle_ns; /* It retires when it has had no order for so long. */
} hy_service_task_t;

#endif
