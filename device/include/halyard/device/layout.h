/*
 * Everything that the library shares with device code compiled into programs. Not an API.
 * Raise HALYARD_LAYOUT_VERSION with any change that would mislead code compiled before it.
 */
#ifndef HALYARD_DEVICE_LAYOUT_H
#define HALYARD_DEVICE_LAYOUT_H

#include <halyard/operations.h>

#define HALYARD_LAYOUT_VERSION 7u

/* ---- Reports ---- */

/* What the fields of a report mean follows each event. */
typedef enum {
    HALYARD_WAITING,        /* address, value (wanted), seen, number (cmp, and the element above) */
    HALYARD_EXITING,        /* number (status) */
    HALYARD_BAD_RANGE,      /* address, value (bytes), number (pe) */
    HALYARD_BAD_WORD,       /* The same, of what must be aligned. */
    HALYARD_BAD_ATOMIC,     /* The same, of the word of an atomic. */
    HALYARD_BAD_MEMBER,     /* value (the team's size), number */
    HALYARD_BAD_ROOT,       /* value (the team's size), number */
    HALYARD_BAD_STRIDES,    /* address (dst), value (sst), number (bsize) */
    HALYARD_BAD_OVERLAP,    /* address (dest), value (source) */
    HALYARD_BAD_COMPARISON, /* number */
    HALYARD_BAD_SIGNAL_OP,  /* number */
    HALYARD_BAD_TEAM,       /* address (handle) */
    HALYARD_BAD_CONTEXT,    /* address (handle) */
    HALYARD_BAD_UNLOCK,     /* address */
    HALYARD_BAD_UNIT        /* address (the bytes that came), value (those expected), number (pe) */
} halyard_event_t;

enum { HALYARD_ELEMENT_SHIFT = 8 };

typedef struct {
    uint32_t block[3], thread[3];
    const char *host_call; /* The library's own kernels set this, and users' kernels `call`. */
    char call[64];
} halyard_caller_t;

/* A report from one thread of a kernel to the host. */
typedef struct {
    uint32_t sequence; /* The kernel releases it last, and the host acquires it. */
    uint32_t event;
    uint64_t address, value, seen;
    int64_t number;
    halyard_caller_t caller;
} halyard_report_t;

/* The control block, in pinned memory, through which the host and kernels reach each other. */
typedef struct {
    uint32_t abort;        /* From the host: waiting threads must exit. */
    uint32_t dump_request; /* From the host: a new number makes one waiting thread report. */
    uint64_t host_bytes;   /* From the host: how far the host heap has grown. */
    halyard_report_t fault, wait;
} halyard_control_t;

/* ---- The job ---- */

/* What this PE's GPU can do with the GPU memory of another PE. */
typedef enum { HALYARD_P2P_NONE, HALYARD_P2P_MAPPED, HALYARD_P2P_ATOMIC } halyard_p2p_level_t;

/* Heaps start and end at multiples of 2 to this power. */
enum { HALYARD_PAGE_SHIFT = 21 };

typedef struct {
    uint64_t base;             /* Where this PE's heap starts. */
    uint64_t to_first, stride; /* From this PE's heap to where PE 0's would be, and to the next. */
} halyard_heap_t;

/*
 * The ranges of symmetric memory that a GPU cannot address. The host heap is the first, and the
 * program's constants are the last.
 */
enum { HALYARD_HOST_RANGES = 6 };
typedef struct {
    uint64_t base, bytes;
} halyard_range_t;

typedef struct {
    uint64_t start, end;
} halyard_block_t;

/* The device queue, which queue.h defines. */
typedef struct halyard_queue halyard_queue_t;

/* The device state changes while kernels run, so it is in GPU memory and not in the constant. */
typedef struct {
    uint64_t gpu_bytes, pinned_bytes;       /* How far the heaps have grown. */
    uint32_t fault_sequence, wait_sequence; /* The sequence numbers of the latest reports. */
    uint64_t host_bytes;                    /* A cached copy of the control block's. */
    uint64_t atomic_sequence;               /* The number of the latest atomic that was served. */
    uint64_t reserved;                      /* How many queue positions have been reserved. */
    uint64_t completed, tail;               /* Cached copies of the queue's indices. */
    uint32_t control_tick, abort;  /* When the control block was last read, and its flag. */
    const halyard_block_t *blocks; /* With `checks_blocks`. An `end` of 0 ends the list. */
} halyard_device_state_t;

/*
 * Each file of device code has a constant copy, which is all zero while no GPU is attached. That of
 * a module which the program loaded itself is not cleared.
 */
typedef struct {
    halyard_heap_t gpu, pinned;
    uint64_t gpu_bytes; /* The device state's, when this copy was made. 0 with `checks_blocks`. */
    int32_t my_pe, n_pes;
    int32_t node_start, node_stride, node_size, node_rank; /* Rank i is PE start + i * stride. */
    uint32_t mapped_pes, atomic_pes; /* node_size if its stride is 1 and all P2P levels allow. */
    uint32_t node_is_mapped;         /* Every GPU of the node reaches all the others. */
    uint32_t spans_nodes;
    uint32_t system_scope; /* Else GPU scope is enough. */
    uint32_t team_bytes, psync_bytes;
    uint32_t checks_blocks;
    uint64_t teams;            /* The address of the team block with GPU index 0. */
    const uint8_t *p2p_levels; /* In GPU memory: a halyard_p2p_level_t for each rank. */
    halyard_device_state_t *device_state;
    halyard_control_t *control;
    halyard_queue_t *queue;
    uint64_t direct_bytes; /* From this size on UCX takes GPU memory itself. 0 for never. */
    halyard_range_t host[HALYARD_HOST_RANGES]; /* The heap's is all that it could grow to. */
} halyard_state_t;

/*
 * Translates `address`, in this PE's heap or its internal part, to the same location on `pe`.
 * Here the node's PEs count as consecutive, from its start.
 */
HALYARD_SHARED uint64_t halyard_peer_address(const halyard_heap_t *heap, uint64_t address, int pe)
{
    return address + (heap->to_first + (uint32_t)pe * heap->stride);
}

/* ---- Teams ----
 * On each member, a team has one of the numbered blocks of GPU memory. The number is its GPU index.
 * The handles of a team and of its contexts carry the index, except that a predefined team's handle
 * is its index plus one.
 */

enum { HALYARD_PREDEFINED_TEAMS = 2, HALYARD_GPU_TEAMS = 128 };
enum { HALYARD_GPU_INDEX_SHIFT = 20, HALYARD_NO_GPU_INDEX = 0xfff };

typedef struct {
    int32_t me, size;
    int32_t start, stride; /* Member i is PE start + i * stride. With stride 0 there is a list. */
    uint32_t gpu_index;
    uint32_t is_mapped;  /* The members' GPUs reach each other. Else CPUs do their collectives. */
    int32_t rank_stride; /* If so, the stride among the node's ranks, or 1 with a list. */
    int32_t num_contexts;
    shmem_team_t handle;
} halyard_team_t;

/*
 * Small collectives use NCCL's LL protocol. Data moves in vectors of 16 bytes, and an LL packet
 * holds one vector, with a flag beside every 4 bytes.
 */
enum { HALYARD_VECTOR_BYTES = 16, HALYARD_LL_PACKETS = 1024 };
typedef struct {
    uint64_t words[HALYARD_VECTOR_BYTES / sizeof(uint32_t)];
} halyard_ll_packet_t;

/* Kernels and streams each have a channel, so their collectives can overlap. */
typedef enum {
    HALYARD_KERNEL_CHANNEL,
    HALYARD_STREAM_CHANNEL,
    HALYARD_CHANNELS
} halyard_channel_id_t;

typedef struct {
    uint64_t barriers;    /* How many this PE has entered. */
    uint32_t epoch;       /* The flag of the latest LL collective. */
    uint32_t blocks_done; /* Counts the blocks of a grid that runs one collective. */
    char padding[240];
    halyard_ll_packet_t ll_buffers[2][HALYARD_LL_PACKETS];
} halyard_channel_t;

/* The start of a team block. The team's pSync arrays follow it, and then its list of PEs. */
typedef struct {
    halyard_team_t team;
    char padding[256 - sizeof(halyard_team_t)];
    halyard_channel_t channels[HALYARD_CHANNELS];
} halyard_team_block_t;

/* A pSync array has a 64-bit word for each member. Each channel has its own of the first two. */
typedef enum {
    HALYARD_PSYNC_BARRIERS,
    HALYARD_PSYNC_SIZES = HALYARD_PSYNC_BARRIERS + HALYARD_CHANNELS, /* Of a collect's chunks. */
    HALYARD_PSYNC_FLAGS = HALYARD_PSYNC_SIZES + HALYARD_CHANNELS,    /* For memory operations. */
    HALYARD_PSYNC_DISTANCES, /* From this block to each member's. */
    HALYARD_PSYNC_RANKS,     /* Each member's rank in the node, if the team has a list. */
    HALYARD_PSYNCS
} halyard_psync_t;

HALYARD_SHARED uint64_t halyard_team_block(const halyard_state_t *state, uint32_t gpu_index)
{
    return state->teams + gpu_index * state->team_bytes;
}

/* Returns the address of the word for `member` in one of this PE's pSync arrays. */
HALYARD_SHARED uint64_t halyard_psync_word(const halyard_state_t *state, uint32_t gpu_index,
                                           unsigned psync, int member)
{
    return halyard_team_block(state, gpu_index) + sizeof(halyard_team_block_t) +
           (psync * state->psync_bytes + (uint32_t)member * (uint32_t)sizeof(uint64_t));
}

/* Returns the address of an int32_t for each member: its PE. Only a team with stride 0 has these.
 */
HALYARD_SHARED uint64_t halyard_team_list(const halyard_state_t *state, uint32_t gpu_index)
{
    return halyard_psync_word(state, gpu_index, HALYARD_PSYNCS, 0);
}

/* ---- Registration ---- */

#ifdef __cplusplus
extern "C" {
#endif

struct CUstream_st;
struct CUfunc_st;

/* Enqueues a copy of `state` into one file's constant. Returns NULL, or why it could not. */
typedef const char *halyard_fill_t(const halyard_state_t *state, struct CUstream_st *stream);

/* Returns one kernel of the file, in the current context. The library loads all of its module. */
typedef struct CUfunc_st *halyard_find_kernel_t(void);

/* A file is known by its `fill`. */
HALYARD_CPU void halyard_register_device_code(unsigned layout_version, halyard_fill_t *fill,
                                              halyard_find_kernel_t *find_kernel);
HALYARD_CPU void halyard_unregister_device_code(halyard_fill_t *fill);

#ifdef __cplusplus
}
#endif

#endif
