/* What the kernels of a stream's staged collectives share with the host. */
#ifndef HY_DEVICE_KERNELS_STAGING_H
#define HY_DEVICE_KERNELS_STAGING_H

#include <halyard/device/queue.h>

/* The flags of halyard_piece_t. */
enum {
    HY_ON_RAIL = 1,       /* Only the members that have the same rank in their nodes take part. */
    HY_ONLY_COMPARES = 2, /* The CPUs compare the signatures of the call, and move nothing. */
    HY_ONLY_COPIES = 4,   /* The proxy copies one chunk within this PE's host memory, at once. */

    /* In a collective that has a mailbox, the kernel copies these arrays, and the CPU the rest. */
    HY_GPU_COPIES_SOURCE = 8,
    HY_GPU_COPIES_DEST = 16,
    HY_GPU_COPIES_COUNTS = 32
};

/* ---- The copies that a CPU asks of a waiting kernel ---- */

/* One warp copies a tile. So many are enough to fill PCIe. */
enum { HY_MAILBOX_BLOCKS = 8, HY_MAILBOX_THREADS = 256, HY_MAILBOX_TILE_BYTES = 4096 };

typedef struct {
    char *dest;
    const char *source;
    size_t bytes;
} hy_mailbox_tile_t;

/* A command has the number of tiles above these flags. */
enum { HY_COMMAND_POSTED = 1, HY_COMMAND_IS_LAST = 2, HY_COMMAND_FLAG_BITS = 2 };

/*
 * It is in pinned memory, and the list of tiles follows it. The CPU releases a command to every
 * thread block, and each releases 0 in its place when it has copied its tiles. So the mailbox is
 * all zero between collectives, and a CUDA graph can replay them.
 */
typedef struct {
    struct {
        __attribute__((aligned(128))) uint64_t command;
    } blocks[HY_MAILBOX_BLOCKS];
} hy_mailbox_t;

/* ---- A reduction among GPUs that share only pinned memory ---- */

/* A step has one piece in each of these phases. */
enum { HY_STAGES_TERMS, HY_COMBINES_TERMS, HY_GATHERS_RESULTS, HY_PHASES };

/*
 * A piece has a block for each member to combine. `terms` has all the blocks of each member in
 * turn. So has `results` for a scan; otherwise it has the blocks once.
 */
typedef struct {
    size_t offset, bytes; /* In the chunk. There are no bytes if the phase has no piece. */
    size_t block_bytes;
    char *terms, *results;
} hy_shared_piece_t;

typedef struct {
    /* An array is NULL if the proxy copies it. Then the member's own block is staged too. */
    halyard_collective_t collective;
    halyard_reduction_t reduction;
    halyard_element_t element;
    int me, members;
    hy_shared_piece_t pieces[HY_PHASES];
} hy_shared_step_t;

HALYARD_SHARED char *hy_shared_terms(const hy_shared_step_t *step, const hy_shared_piece_t *piece,
                                     int member, int block)
{
    return piece->terms + (size_t)(member * step->members + block) * piece->block_bytes;
}

HALYARD_SHARED char *hy_shared_results(const hy_shared_step_t *step, const hy_shared_piece_t *piece,
                                       int member, int block)
{
    const int row = step->reduction > HALYARD_SUM ? member : 0;

    return piece->results + (size_t)(row * step->members + block) * piece->block_bytes;
}

#endif
