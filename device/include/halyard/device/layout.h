/*
 * Everything that the library shares with device code compiled into programs. Not an API.
 * Raise HALYARD_LAYOUT_VERSION with any change that would mislead code compiled before it.
 */
#ifndef HALYARD_DEVICE_LAYOUT_H
#define HALYARD_DEVICE_LAYOUT_H

#include <halyard/operations.h>

#define HALYARD_LAYOUT_VERSION 8u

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
    HALYARD_BAD_UNIT,       /* address (the bytes that came), value (those expected), number (pe) */
    HALYARD_BAD_ENTRY,      /* number (the channel, in which a collective is running already) */
    HALYARD_MISMATCH,   /* address (this PE's signature), value (that of another), number (pe) */
    HALYARD_BAD_COUNTS, /* value (the team's size) */
    HALYARD_BAD_ROOM, /* address (elements to come), value (room), seen (those from), number (pe) */
    HALYARD_BAD_LENGTH /* address (the elements of an array), value (those expected) */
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

/* ---- Regions ---- */

/* Who can load from a region and store to it: CPUs, both CPUs and the node's GPUs, or GPUs. */
typedef enum {
    HALYARD_MEMORY_HOST,
    HALYARD_MEMORY_PINNED,
    HALYARD_MEMORY_GPU
} halyard_memory_type_t;

/* What this PE's GPU can do with some memory. */
typedef enum { HALYARD_P2P_NONE, HALYARD_P2P_MAPPED, HALYARD_P2P_ATOMIC } halyard_p2p_level_t;

/*
 * Returns what the GPU can do with a region's copy on the PE of `rank`, which is -1 on another
 * node. The rest is left to the proxy. Kernels and streams both decide by this.
 */
HALYARD_SHARED halyard_p2p_level_t halyard_gpu_access(uint32_t type, int rank,
                                                      const uint8_t *p2p_levels)
{
    if (rank < 0 || type == HALYARD_MEMORY_HOST)
        return HALYARD_P2P_NONE;
    return type == HALYARD_MEMORY_GPU ? (halyard_p2p_level_t)p2p_levels[rank] : HALYARD_P2P_MAPPED;
}

/* The first regions are the heaps. */
enum { HALYARD_HEAPS = 3, HALYARD_REGIONS = 75 };

/* The GPU's copy of a row of the library's table of regions. */
typedef struct __attribute__((aligned(16))) {
    uint64_t base, capacity; /* The capacity is 0 if there is no such region. */
    uint64_t bytes;          /* How far it has grown: a cached copy of the control block's. */
    uint32_t type;           /* A halyard_memory_type_t. */
    uint32_t is_read_only;
} halyard_region_t;

/* GPU regions start and end at multiples of 2 to this power. */
enum { HALYARD_PAGE_SHIFT = 21 };

/* All of a PE's regions of one memory type lie within `stride` bytes from `base`. */
typedef struct {
    uint64_t base;             /* Where this PE's heap starts. */
    uint64_t to_first, stride; /* From this PE's heap to where PE 0's would be, and to the next. */
} halyard_heap_t;

/*
 * Translates `address` to the same location on `pe`. Here the node's PEs count as consecutive, from
 * its start.
 */
HALYARD_SHARED uint64_t halyard_peer_address(const halyard_heap_t *heap, uint64_t address, int pe)
{
    return address + (heap->to_first + (uint32_t)pe * heap->stride);
}

/* ---- Contexts ----
 * A handle has an index in its low bits and a generation in its high half. The index selects a
 * slot, which tracks the context's descriptors. One more slot tracks those of all contexts.
 */

enum { HALYARD_CONTEXT_INDICES = 1 << 20, HALYARD_CONTEXT_SLOTS = 1024 };
enum { HALYARD_ALL_CONTEXTS = HALYARD_CONTEXT_SLOTS };

HALYARD_SHARED uint32_t halyard_context_slot(shmem_ctx_t ctx)
{
    return (uint32_t)(uintptr_t)ctx % HALYARD_CONTEXT_SLOTS;
}

typedef struct {
    uint32_t generation; /* From the host: that of the live context, or 0. */
    uint32_t is_cached;  /* From kernels: its slot may have its handle. */
} halyard_context_t;

typedef struct {
    uint64_t handle; /* The latest context of the slot that a kernel has found to be live. */

    /*
     * Positions in the device queue. The slot's descriptors lie before `posted`, a flush has been
     * posted for those before `flushed`, and those before `completed` are complete.
     */
    uint64_t posted, flushed, completed;
} halyard_context_slot_t;

/* ---- The job ---- */

/* The control block, in pinned memory, through which the host and kernels reach each other. */
typedef struct {
    uint32_t abort;        /* From the host: waiting threads must exit. */
    uint32_t dump_request; /* From the host: a new number makes one waiting thread report. */
    halyard_report_t fault, wait;
    uint64_t region_bytes[HALYARD_REGIONS]; /* From the host: how far each has grown. */

    /* From the host: the table of contexts, by index, and how much of it kernels can read. */
    halyard_context_t *contexts;
    uint32_t ncontexts;
} halyard_control_t;

typedef struct {
    uint64_t start, end;
} halyard_block_t;

/* The device queue, which queue.h defines. */
typedef struct halyard_queue halyard_queue_t;

/*
 * The device state is in GPU memory, and has what changes while kernels run or is seldom needed. A
 * library may append fields without a new layout, and then raises `version`.
 */
typedef struct {
    uint32_t version;

    /*
     * Up to these sizes a kernel copies a transfer's data through the device queue, in a put that
     * does not block and in a transfer that blocks. Above them the proxy moves the data.
     */
    uint32_t most_copied_nbi, most_copied_blocking;

    uint32_t fault_sequence, wait_sequence; /* The sequence numbers of the latest reports. */
    uint32_t control_tick, abort;       /* When the control block was last read, and its flag. */
    uint64_t atomic_sequence;           /* The number of the latest atomic that was served. */
    uint64_t multicast_base, nic_queue; /* Reserved, and 0. */
    const uint8_t *p2p_levels;          /* A halyard_p2p_level_t for each rank of the node. */
    const halyard_block_t *blocks;      /* With `checks_blocks`. An `end` of 0 ends the list. */
    halyard_region_t regions[HALYARD_REGIONS];
    uint64_t reserved; /* How many queue positions have been reserved. */
    uint64_t tail;     /* A cached copy of the queue's. */
    halyard_context_slot_t contexts[HALYARD_CONTEXT_SLOTS + 1];
} halyard_device_state_t;

/*
 * Each file of device code has a constant copy, which is all zero while no GPU is attached. That of
 * a module which the program loaded itself is not cleared.
 */
typedef struct {
    halyard_heap_t gpu, pinned;
    uint64_t gpu_bytes; /* The GPU heap's size when this copy was made. 0 with `checks_blocks`. */

    /* Bit i is set if the node's stride is 1, and the P2P level of its rank i allows that. */
    uint32_t mapped_ranks, atomic_ranks;
    int32_t my_pe, n_pes;
    int32_t node_start, node_stride, node_size, node_rank; /* Rank i is PE start + i * stride. */
    uint32_t world_is_mapped, node_is_mapped; /* The GPUs of these teams all map each other. */

    /*
     * Whether descriptors can outlast their calls: some because a PE is on another node or lacks
     * P2P atomics, and in the second case also those for this node.
     */
    uint32_t has_unmapped_peers, has_limited_p2p;
    uint32_t system_scope; /* Else GPU scope is enough. */
    uint32_t checks_blocks;
    uint32_t psync_bytes;
    uint64_t teams; /* The address of the team block with GPU index 0. */
    halyard_device_state_t *device_state;
    halyard_control_t *control;
    halyard_queue_t *queue;
} halyard_state_t;

/* ---- Teams ----
 * On each member, a team has one of the numbered blocks of GPU memory. The number is its GPU index.
 * The handles of a team and of its contexts carry the index, except that a predefined team's handle
 * is its index plus one.
 */

enum { HALYARD_PREDEFINED_TEAMS = 2, HALYARD_GPU_TEAMS = 2048 };
enum { HALYARD_GPU_INDEX_SHIFT = 20, HALYARD_NO_GPU_INDEX = 0xfff };

/*
 * Small collectives use NCCL's LL protocol. Data moves in vectors of 16 bytes, and an LL packet
 * holds one vector, with a flag beside every 4 bytes. The LL buffers are most of a team block, so
 * only the first blocks have large ones.
 */
enum { HALYARD_VECTOR_BYTES = 16 };
enum { HALYARD_LARGE_TEAM_BLOCKS = 128, HALYARD_LL_PACKETS = 1024, HALYARD_FEW_LL_PACKETS = 32 };
typedef struct {
    uint64_t words[HALYARD_VECTOR_BYTES / sizeof(uint32_t)];
} halyard_ll_packet_t;

/* The very first blocks end with an LL pool, which gives their streams far larger buffers. */
enum { HALYARD_POOLED_TEAM_BLOCKS = 8, HALYARD_LL_POOL_BYTES = 4 << 20 };

typedef struct {
    int32_t me, size;
    int32_t start, stride; /* Member i is PE start + i * stride. With stride 0 there is a list. */
    uint32_t gpu_index;
    uint32_t is_mapped;  /* The members' GPUs reach each other. Else CPUs do their collectives. */
    int32_t rank_stride; /* If so, the stride among the node's ranks, or 1 with a list. */
    uint32_t ll_packets; /* The size of an LL buffer that all members have. */
    int32_t num_contexts;
    shmem_team_t handle;
} halyard_team_t;

/* Kernels and streams each have a channel, so their collectives can overlap. */
typedef enum {
    HALYARD_KERNEL_CHANNEL,
    HALYARD_STREAM_CHANNEL,
    HALYARD_CHANNELS
} halyard_channel_id_t;

/* What the other members read of a stream's collective that works on their arrays. */
typedef struct {
    uint64_t signature;
    uint64_t source, dest; /* Where they lie in the heaps, or 0 if the others cannot use them. */
    uint64_t most_bytes;   /* The most that this member has for any one member. */
    uint64_t blocks;       /* The size of its grid. */
} halyard_operands_t;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding) */
typedef struct __attribute__((aligned(128))) {
    uint64_t barrier_flag; /* Of the latest barrier that this PE has entered. */
    uint32_t blocks_done;  /* Counts the blocks of a grid that runs one collective. */
    uint32_t entries_and_exits;
    uint64_t signature; /* Of the latest collective. */
    halyard_operands_t operands;

    /*
     * Counts the collectives that have used the LL buffers. An atomic on its cache line would evict
     * it from a kernel's L1.
     */
    uint32_t epoch __attribute__((aligned(128)));
} halyard_channel_t;

/* The start of a team block. The team's pSync arrays follow it, and then its LL buffers. */
typedef struct {
    halyard_team_t team;
    const int32_t *pes; /* With stride 0, each member's PE. */
    halyard_channel_t channels[HALYARD_CHANNELS];
} halyard_team_block_t;

/* A pSync array has a 64-bit word for each member. Each channel has its own of the first. */
typedef enum {
    HALYARD_PSYNC_BARRIERS,
    HALYARD_PSYNC_SIZES = HALYARD_CHANNELS, /* Of the chunks of a kernel's collect. */
    HALYARD_PSYNC_ENDS,  /* Where each member's share ends in the source of a stream's alltoallv. */
    HALYARD_PSYNC_FLAGS, /* For memory operations. */
    HALYARD_PSYNC_DISTANCES, /* From this block to each member's. */
    HALYARD_PSYNC_RANKS,     /* Each member's rank in the node, if the team has a list. */
    HALYARD_PSYNCS
} halyard_psync_t;

/* Returns the offset in a team block of LL buffer number `index`. Each channel has two. */
HALYARD_SHARED uint32_t halyard_ll_offset(const halyard_state_t *state, uint32_t index,
                                          uint32_t packets)
{
    return (uint32_t)sizeof(halyard_team_block_t) + HALYARD_PSYNCS * state->psync_bytes +
           index * packets * (uint32_t)sizeof(halyard_ll_packet_t);
}

/* Returns the offset of a team block from the first. */
HALYARD_SHARED uint32_t halyard_team_offset(const halyard_state_t *state, uint32_t gpu_index)
{
    const uint32_t most = HALYARD_LARGE_TEAM_BLOCKS, large = gpu_index < most ? gpu_index : most;
    const uint32_t pools = HALYARD_POOLED_TEAM_BLOCKS;

    return (gpu_index < pools ? gpu_index : pools) * HALYARD_LL_POOL_BYTES +
           large * halyard_ll_offset(state, 2 * HALYARD_CHANNELS, HALYARD_LL_PACKETS) +
           (gpu_index - large) *
               halyard_ll_offset(state, 2 * HALYARD_CHANNELS, HALYARD_FEW_LL_PACKETS);
}

HALYARD_SHARED uint64_t halyard_team_block(const halyard_state_t *state, uint32_t gpu_index)
{
    return state->teams + halyard_team_offset(state, gpu_index);
}

/* Returns the address of the word for `member` in one of this PE's pSync arrays. */
HALYARD_SHARED uint64_t halyard_psync_word(const halyard_state_t *state, uint32_t gpu_index,
                                           unsigned psync, int member)
{
    return halyard_team_block(state, gpu_index) + sizeof(halyard_team_block_t) +
           (psync * state->psync_bytes + (uint32_t)member * (uint32_t)sizeof(uint64_t));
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
