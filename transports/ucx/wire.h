/*
 * The format of Halyard's active messages (AMs): a header and then AM entries, each padded to 8
 * bytes.
 */
#ifndef HY_TRANSPORTS_UCX_WIRE_H
#define HY_TRANSPORTS_UCX_WIRE_H

#include "transport.h"

typedef enum {
    HY_AM_CONTROL_NONE,
    HY_AM_CONTROL_WANTS_ACK,
    HY_AM_CONTROL_DISCONNECT,
    HY_AM_CONTROL_ABORT, /* The job ends, by a failure or by shmem_global_exit, as `status` says. */
    HY_AM_CONTROL_STALL_REQUEST,
    HY_AM_CONTROL_STALL_RESPONSE, /* `status` holds an hy_stall_t. */
    HY_AM_CONTROL_COUNT
} hy_am_control_t;

typedef struct {
    uint64_t token; /* The job's random number. */
    uint32_t sender;
    uint16_t control, status;
    uint64_t number; /* Counts the sender's messages to this PE. 0: only a header, unordered. */
    uint64_t ack;    /* The sender has executed this PE's messages up to this number. */
} hy_am_header_t;

/*
 * The comments give each kind's payload. The responses to gets and fetching AMOs come in the order
 * of their requests.
 */
typedef enum {
    HY_AM_PUT,          /* The data. */
    HY_AM_GET,          /* Nothing. */
    HY_AM_AMO,          /* The operand, in 8 bytes. */
    HY_AM_FETCHING_AMO, /* The operand and the comparand. */
    HY_AM_RESPONSE,     /* The data. */
    HY_AM_RKEY_REQUEST, /* Nothing. */
    HY_AM_RKEY,         /* An hy_rkey_range_t, and UCX's packed rkey if there is one. */
    HY_AM_TAGGED_PUT,   /* Nothing. Each of these two is alone in its message, and the data */
    HY_AM_TAGGED_GET,   /* travels in a tagged message. */
    HY_AM_GPU_FLUSH,    /* Nothing. The target makes the RMA puts so far visible to its GPUs. */
    HY_AM_ENTRY_KINDS
} hy_am_entry_kind_t;

typedef struct {
    uint16_t kind, atomic;
    uint32_t bytes;
    hy_sym_offset_t location;
} hy_am_entry_t;

/* The range that an rkey covers. It starts at the entry's `location`. */
typedef struct {
    uint64_t address, bytes;
    uint64_t needs_gpu_flush; /* RMA puts there are complete only after an HY_AM_GPU_FLUSH. */
} hy_rkey_range_t;

enum {
    HY_AM_ENTRY_MOST_BYTES = 32 * 1024,
    HY_AM_MOST_BYTES = HY_AM_ENTRY_MOST_BYTES + 256 /* A put's signal fits beside its data. */
};

HY_INLINE bool hy_am_entry_is_tagged(const hy_am_entry_t *entry)
{
    return entry->kind == HY_AM_TAGGED_PUT || entry->kind == HY_AM_TAGGED_GET;
}

HY_INLINE size_t hy_am_entry_payload_bytes(const hy_am_entry_t *entry)
{
    switch (entry->kind) {
    case HY_AM_GET:
    case HY_AM_RKEY_REQUEST:
    case HY_AM_TAGGED_PUT:
    case HY_AM_TAGGED_GET:
    case HY_AM_GPU_FLUSH:
        return 0;
    case HY_AM_AMO:
        return sizeof(uint64_t);
    case HY_AM_FETCHING_AMO:
        return 2 * sizeof(uint64_t);
    default:
        return entry->bytes;
    }
}

HY_INLINE size_t hy_am_entry_size(const hy_am_entry_t *entry)
{
    return sizeof *entry + hy_round_up(hy_am_entry_payload_bytes(entry), sizeof(uint64_t));
}

/* Whether a message has a whole header with this token. */
bool hy_wire_read_header(const void *message, size_t bytes, uint64_t token, hy_am_header_t *header);

/* Checks all of a message against this PE's memory. Returns NULL, or what is wrong with it. */
const char *hy_wire_check(const char *message, size_t bytes, int npes);

#endif
