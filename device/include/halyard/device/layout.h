/*
 * Everything that the library shares with device code compiled into programs. Not an API.
 * Raise HALYARD_LAYOUT_VERSION with any change to these types or to how kernels use them.
 */
#ifndef HALYARD_DEVICE_LAYOUT_H
#define HALYARD_DEVICE_LAYOUT_H

#include <halyard/operations.h>

#define HALYARD_LAYOUT_VERSION 2u

typedef enum {
    HALYARD_WAITING,        /* address, value (wanted), seen, number (cmp) */
    HALYARD_BAD_TARGET,     /* address, value (bytes), number (pe) */
    HALYARD_MISALIGNED,     /* address, value (size) */
    HALYARD_BAD_COMPARISON, /* number */
    HALYARD_BAD_SIGNAL_OP,  /* number */
    HALYARD_BAD_TEAM,       /* address (handle) */
    HALYARD_BAD_CONTEXT,    /* address (handle) */
    HALYARD_NO_PEER_ATOMICS /* number (pe) */
} halyard_event_t;

/* What one thread of a kernel tells the host. */
typedef struct {
    uint32_t ticket; /* Written last. */
    uint32_t event;
    uint64_t address, value, seen;
    int32_t number;
    uint32_t block[3], thread[3];
    char call[68];
} halyard_report_t;

/* In pinned memory. */
typedef struct {
    uint32_t abort;       /* From the host: waiting threads must exit. */
    uint32_t wait_ticket; /* From the host: a new number asks one waiting thread to report. */
    halyard_report_t fault, wait;
} halyard_board_t;

/* Each team has these rows of sync words on every PE. A row has one word for each member. */
typedef enum {
    HALYARD_KERNEL_COUNTS,
    HALYARD_STREAM_COUNTS,
    HALYARD_STREAM_ARRIVED,
    HALYARD_STREAM_DEPARTED,
    HALYARD_SYNC_ROWS
} halyard_sync_row_t;

enum { HALYARD_PREDEFINED_TEAMS = 2 };

/* Set in the handle of a context whose team is not a predefined one. */
#define HALYARD_CPU_ONLY_CONTEXT 0x80000000U

/* Each file of device code has a constant copy. It is all zero while no GPU is attached. */
typedef struct {
    uint64_t heap, heap_bytes; /* This PE's GPU heap, as far as it can grow. */
    uint64_t first, stride;    /* PE 0's, and the distance to the next PE's. */
    uint64_t sync, sync_row_bytes;
    uint32_t *report_claims; /* In GPU memory: the latest fault and wait tickets taken. */
    halyard_board_t *board;
    int32_t my_pe, n_pes;
    uint32_t system_scope; /* Else GPU scope is enough. */
    uint32_t peer_atomics; /* Every link between the job's GPUs has native atomics. */
} halyard_state_t;

/* The address of this PE's copy of a row, for a predefined team. */
HALYARD_SHARED uint64_t halyard_sync_row(const halyard_state_t *state, shmem_team_t team,
                                         halyard_sync_row_t row)
{
    return state->sync + (((uintptr_t)team - 1) * HALYARD_SYNC_ROWS + row) * state->sync_row_bytes;
}

/* Where `pe` has what this PE has at `address` of its GPU heap or internal region. */
HALYARD_SHARED uint64_t halyard_peer_address(const halyard_state_t *state, uint64_t address, int pe)
{
    return state->first + (uint64_t)(uint32_t)pe * state->stride + (address - state->heap);
}

#ifdef __cplusplus
extern "C" {
#endif

struct CUstream_st;

/* Enqueues a copy of `state` into one file's constant. Returns NULL, or why it could not. */
typedef const char *halyard_fill_t(const halyard_state_t *state, struct CUstream_st *stream);

HALYARD_CPU void halyard_register_device_code(unsigned layout_version, halyard_fill_t *fill);
HALYARD_CPU void halyard_unregister_device_code(halyard_fill_t *fill);

#ifdef __cplusplus
}
#endif

#endif
