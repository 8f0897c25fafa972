/*
 * What the CPU and the service kernel share. Each block of the kernel serves one queue: a ring of
 * commands in pinned memory, and a status that says how many are complete and whether the block
 * still accepts more.
 *
 * No command is lost when a block exits, because each side writes, fences and then reads:
 *
 *     CPU:    post the command;  fence;  read the status
 *     block:  publish CLOSING;   fence;  serve until the queue is empty;  publish STOPPED
 *
 * So a CPU that reads OPEN or EXPIRING knows that its command will be done. One that reads anything
 * else waits for STOPPED, whose count tells whether it was done, and withdraws it if not.
 */
#ifndef HY_TRANSPORTS_CUDA_SERVICE_QUEUE_H
#define HY_TRANSPORTS_CUDA_SERVICE_QUEUE_H

#include <stdalign.h>
#include <stdint.h>

/*
 * The first queues take copies. The last takes operations on words, of which a warp reads many in
 * one poll.
 */
enum { HY_COPY_QUEUES = 16, HY_WORD_QUEUE = HY_COPY_QUEUES, HY_SERVICE_QUEUES };

/* These are small enough that a closing block soon empties its queue. */
enum { HY_COPY_QUEUE_DEPTH = 4, HY_WORD_QUEUE_DEPTH = 512, HY_LARGEST_COPY_COMMAND = 32768 };

/* A copy's source and dest differ by a multiple of this. */
enum { HY_SERVICE_UNIT = 16 };

/* A status is the number of completed commands, times HY_SERVICE_STATES, plus one of these. */
typedef enum {
    HY_SERVICE_STOPPED,
    HY_SERVICE_STARTING, /* The CPU sets this before a launch. */
    HY_SERVICE_OPEN,
    HY_SERVICE_EXPIRING, /* Still open, but it is time to launch a successor. */
    HY_SERVICE_CLOSING,
    HY_SERVICE_STATES = 8
} hy_service_state_t;

/*
 * The top bit of each word is a phase bit, which flips each time that the ring wraps. A command is
 * whole when all four agree with its position. The real top bits of the value and the comparand
 * travel in the details.
 */
enum {
    HY_COMMAND_ADDRESS,
    HY_COMMAND_VALUE,
    HY_COMMAND_COMPARE,
    HY_COMMAND_DETAILS,
    HY_COMMAND_WORDS
};
#define HY_COMMAND_PHASE_BIT ((uint64_t)1 << 63)
#define HY_COMMAND_PHASE(position, depth) ((position) / (depth) % 2 ? 0 : HY_COMMAND_PHASE_BIT)

/* The fields of the details word. The value of a copy command is its source address. */
enum {
    HY_COMMAND_BYTES = 0xffff,
    HY_COMMAND_ATOMIC_SHIFT = 16,
    HY_COMMAND_ATOMIC_MASK = 0xff,
    HY_COMMAND_FOR_CPU = 1 << 24, /* A word needs a response; a copy's dest is pinned. */
    HY_COMMAND_VALUE_TOP = 1 << 25,
    HY_COMMAND_COMPARE_TOP = 1 << 26
};

typedef struct {
    uint64_t words[HY_COMMAND_WORDS];
} hy_service_command_t;

typedef struct {
    struct {
        alignas(128) uint64_t word;
    } status[HY_SERVICE_QUEUES];

    /* The halves of an old value, each with the phase bit set. The CPU clears them once read. */
    alignas(128) uint64_t response[2];

    alignas(128) hy_service_command_t copies[HY_COPY_QUEUES][HY_COPY_QUEUE_DEPTH];
    hy_service_command_t words[HY_WORD_QUEUE_DEPTH];
} hy_service_queues_t;

/* Launches alternate between sets of queues, so that one can start while another still serves. */
enum { HY_SERVICE_INSTANCES = 2 };

typedef struct {
    hy_service_queues_t *queues;
    uint64_t launch; /* Counts from 1. */
    uint64_t positions[HY_SERVICE_QUEUES];
    uint32_t idle_ns; /* The instance exits when it has had no command for this long. */
} hy_service_task_t;

#endif
