/*
 * A star forest in memory: its ports, which CPUs and kernels use alike, and the kernels' tables.
 *
 * A link is all the edges from one PE's leaves to one PE's roots. Each of its ends has a port, to
 * which only the other end writes. Messages in each direction are numbered from 1, and take turns
 * with the two halves of the forest's buffers:
 *
 *     the sender waits for credit n - 2, writes the data, and sets `arrived` to n's stamp;
 *     the receiver waits for that, reads the data, and sets the sender's `credit` to n.
 *
 * Each half has its own signals, because a small message can overtake a large one between nodes.
 */
#ifndef HY_DEVICE_KERNELS_FOREST_TABLES_H
#define HY_DEVICE_KERNELS_FOREST_TABLES_H

#include <halyard/operations.h>

/* The data follows. */
typedef struct __attribute__((aligned(32))) {
    uint64_t arrived, credit;
} hy_port_t;

/* A stamp's low bits have the size of the unit, so that PEs that disagree on it are caught. */
enum { HY_STAMP_UNIT_BITS = 20, HY_STAMP_UNIT_MASK = (1 << HY_STAMP_UNIT_BITS) - 1 };

HALYARD_SHARED uint64_t hy_stamp(uint64_t number, size_t unit)
{
    return number << HY_STAMP_UNIT_BITS | (unit & HY_STAMP_UNIT_MASK);
}

HALYARD_SHARED uint64_t hy_credit_needed(uint64_t number)
{
    return number > 2 ? number - 2 : 0;
}

/* From a port in the first half to the one that a message uses. */
HALYARD_SHARED size_t hy_half_for(uint64_t number, size_t half_bytes)
{
    return number % 2 * half_bytes;
}

/* Places in an array: edge k has `index[k]`, or with no index `start + k`. */
typedef struct {
    const size_t *index;
    size_t start;
} hy_rows_t;

HALYARD_SHARED size_t hy_row(hy_rows_t rows, size_t edge)
{
    return rows.index ? rows.index[edge] : rows.start + edge;
}

/* ---- For kernels ---- */

enum { HY_FOREST_THREADS = 256 };

typedef struct {
    hy_rows_t rows;
    hy_rows_t other_rows; /* Of a link of the PE to itself, which has no ports. */
    size_t edges;
    uint64_t port, far_port; /* For the proxy, the second is a symmetric address. */
    char *outbox;            /* Where data waits for the proxy. NULL if the far port is mapped. */
    int pe;
    uint32_t tiles;

    /* These live here so that a CUDA graph can replay an exchange. */
    uint64_t sent, received;
    uint32_t tiles_done;
} hy_gpu_link_t;

/* One block's part of a link. */
typedef struct {
    uint32_t link, part;
} hy_tile_t;

typedef struct {
    hy_gpu_link_t *links;
    const hy_tile_t *tiles;
    uint32_t nlinks, ntiles;
    uint32_t far_tiles; /* Those that are not of a link to this PE. They come first. */
} hy_gpu_side_t;

/* A root that has leaves. Its rays end where those of the next star begin. */
typedef struct {
    size_t root, first_ray;
} hy_star_t;

typedef struct {
    uint64_t link : 24, edge : 40;
} hy_ray_t;

typedef struct {
    const hy_star_t *stars;
    const hy_ray_t *rays;
    size_t nstars;
    uint32_t *blocks_done;
} hy_gpu_stars_t;

typedef struct {
    const char *call;
    hy_gpu_side_t side; /* The one that sends or receives. In a gather, the leaves'. */
    size_t half_bytes, unit;
    const char *source;
    char *dest;
    bool combines; /* Else what arrives replaces what is there. */
    halyard_reduction_t reduction;
    halyard_element_t element;

    /* Of a gather. */
    hy_gpu_side_t roots;
    hy_gpu_stars_t stars;
    bool fetches, keeps_roots;
    char *old;
} hy_forest_task_t;

#endif
