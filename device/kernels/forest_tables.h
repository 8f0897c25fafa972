/*
 * A star forest in memory: the receive buffers, which CPUs and kernels use alike, and the kernels'
 * tables.
 *
 * Each side of a forest, its leaves or its roots, has a neighbour for every PE that it shares edges
 * with. For each neighbour it has a receive buffer, to which only that PE writes. Messages in each
 * direction have sequence numbers from 1, and alternate between the two halves of the forest's
 * memory. For message n:
 *
 *     the sender waits for credit n - 2, writes the data, and releases n in `arrived`;
 *     the receiver acquires that, reads the data, and releases n in the sender's `credit`.
 *
 * Each half has its own signals, because a small message can overtake a large one between nodes.
 */
#ifndef HY_DEVICE_KERNELS_FOREST_TABLES_H
#define HY_DEVICE_KERNELS_FOREST_TABLES_H

#include <halyard/operations.h>

/* The start of a receive buffer. The data follows it. */
typedef struct __attribute__((aligned(32))) {
    uint64_t arrived, credit;
} hy_recv_buffer_t;

/*
 * `arrived` holds the sequence number, and in its low bits the size of the unit, so that PEs that
 * disagree on the size are caught.
 */
enum { HY_SEQUENCE_UNIT_BITS = 20, HY_SEQUENCE_UNIT_MASK = (1 << HY_SEQUENCE_UNIT_BITS) - 1 };

HALYARD_SHARED uint64_t hy_sequence_word(uint64_t sequence, size_t unit)
{
    return sequence << HY_SEQUENCE_UNIT_BITS | (unit & HY_SEQUENCE_UNIT_MASK);
}

HALYARD_SHARED uint64_t hy_credit_needed(uint64_t sequence)
{
    return sequence > 2 ? sequence - 2 : 0;
}

/* Returns the offset from a buffer in the first half to the one that a message uses. */
HALYARD_SHARED size_t hy_half_for(uint64_t sequence, size_t half_bytes)
{
    return sequence % 2 * half_bytes;
}

/* Indices into an array: edge k has `list[k]`, or with no list `start + k`. */
typedef struct {
    const size_t *list;
    size_t start;
} hy_index_set_t;

HALYARD_SHARED size_t hy_index_at(hy_index_set_t indices, size_t edge)
{
    return indices.list ? indices.list[edge] : indices.start + edge;
}

/* ---- For kernels ---- */

enum { HY_FOREST_THREADS = 256 };

typedef struct {
    hy_index_set_t indices;
    hy_index_set_t other_indices; /* The other side's, if the neighbour is this PE. */
    size_t edges;
    uint64_t buffer, peer_buffer; /* 0 for this PE. The second is symmetric for the proxy. */
    char *send_buffer;            /* Holds data for the proxy. NULL if `peer_buffer` is mapped. */
    int pe;
    uint32_t tiles;

    /* These live here so that a CUDA graph can replay an exchange. */
    uint64_t sent, received;
    uint32_t tiles_done;
} hy_gpu_neighbour_t;

/* A tile is the range of a neighbour's data that one block moves. */
typedef struct {
    uint32_t neighbour, index;
} hy_tile_t;

typedef struct {
    hy_gpu_neighbour_t *neighbours;
    const hy_tile_t *tiles;
    uint32_t neighbour_count, ntiles;
    uint32_t peer_tiles; /* The tiles of other PEs, which come first. */
} hy_gpu_side_t;

/* A root that has leaves. Its edges end where those of the next root begin. */
typedef struct {
    size_t index, first_edge;
} hy_root_t;

/* An edge, by its neighbour and its index among that neighbour's edges. */
typedef struct {
    uint64_t neighbour : 24, index : 40;
} hy_edge_t;

typedef struct {
    const hy_root_t *roots;
    const hy_edge_t *edges;
    size_t nroots;
    uint32_t *blocks_done;
} hy_gpu_roots_t;

typedef struct {
    const char *call;
    hy_gpu_side_t side; /* The side that sends or receives. In a gather, the leaves. */
    size_t half_bytes, unit;
    const char *source;
    char *dest;
    bool combines; /* Else what arrives replaces what is there. */
    halyard_reduction_t reduction;
    halyard_element_t element;

    /* Only a gather uses these. */
    hy_gpu_side_t root_side;
    hy_gpu_roots_t by_root;
    bool fetches, keeps_roots;
    char *old;
} hy_forest_task_t;

#endif
