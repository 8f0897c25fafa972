/* The state of the attached GPU, which the files of this layer share. */
#ifndef HY_GPU_STATE_H
#define HY_GPU_STATE_H

#include "gpu/gpu.h"
#include "gpu/p2p.h"
#include "rma/staged.h"
#include "serve.h"
#include "ucx/choices.h"

/* The CPU's state for the stream barriers of a team of two. */
typedef struct {
    uint64_t by_memops; /* How many barriers were memory operations. Kernels count the others. */
    bool needs_kernels;
} hy_pair_barrier_t;

/* The most memory operations for one wait. Many more would fill the stream and block the CPU. */
enum { HY_MOST_WAITS_BY_MEMOPS = 1024 };

enum { HY_WAIT_MARKERS = 4096 };

/* The pinned memory of wait_markers.c. */
typedef struct {
    _Atomic uint64_t markers[HY_WAIT_MARKERS];
    uint64_t scratch[HY_MOST_WAITS_BY_MEMOPS]; /* Receives copies of the awaited words. */
} hy_wait_markers_t;

/* The buffers through which GPU memory is staged, for this PE's requests and for the network's. */
typedef struct {
    hy_staging_buffers_t staging;
    char server[HY_SERVER_BUFFERS][HY_SERVER_BUFFER_BYTES];
} hy_gpu_buffers_t;

/* All fields are zero while no GPU is attached. */
typedef struct {
    halyard_state_t state; /* The original of the constant that kernels read. */
    hy_gpu_plan_t plan;
    size_t multiprocessors, multiprocessor_threads;
    halyard_p2p_level_t lowest_p2p_level; /* Between any two PEs of the node. */
    uint8_t *node_p2p_levels; /* A row for each rank of the node, of its levels to all. */
    hy_p2p_path_t *p2p_paths; /* From this PE to each rank. */
    hy_gpu_network_choice_t network;
    hy_gpu_buffers_t *buffers;
    bool are_buffers_pinned;
    bool is_under_mps;
    bool has_mapped_nodes; /* On every node, all GPUs map each other and streams wait in kernels. */
    bool may_move; /* On some PE the library has picked one of several GPUs, and none is in use. */
    bool reads_pageable; /* The GPU can address any host memory. */
    hy_pair_barrier_t pair_barriers[HALYARD_GPU_TEAMS];

    /* These outlast their teams, because a wait may be reported after its team is destroyed. */
    hy_wait_group_t wait_groups[HALYARD_GPU_TEAMS];
    size_t team_lists[HALYARD_GPU_TEAMS]; /* The offsets of the teams' lists of PEs, or 0. */
    hy_stream_semaphore_t *semaphores;
    hy_wait_markers_t *wait_markers;
    uint64_t bounce_pool; /* The GPU address of the collectives' bounce buffers. */
    uint64_t blocks;      /* The GPU address of HALYARD_CHECK's table of blocks. */
} hy_gpu_t;

extern HY_HIDDEN hy_gpu_t hy_gpu;

/* A grid that waits leaves one multiprocessor to the kernels that it may be waiting for. */
static inline size_t hy_gpu_waiting_multiprocessors(void)
{
    return hy_max(hy_gpu.plan.multiprocessors - 1, 1);
}

/* The number of blocks that fills the GPU. Only a grid that never waits may be this large. */
static inline size_t hy_gpu_full_grid(void)
{
    return 4 * hy_gpu.multiprocessors;
}

#endif
