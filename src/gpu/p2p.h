/* What follows from the GPUs that the PEs have. These are pure functions of a description. */
#ifndef HY_GPU_P2P_H
#define HY_GPU_P2P_H

#include <halyard/device/layout.h>

typedef struct {
    unsigned char bytes[16];
} hy_gpu_id_t;

/* What each PE tells the others of its GPU. */
typedef struct {
    hy_gpu_id_t id;
    size_t memory;
    int multiprocessors; /* Those that the PE may use. */
    bool under_mps;
    unsigned char scope, stream_wait; /* The PE's settings. */
} hy_gpu_info_t;

/* What the driver says of the way from this PE's GPU to one that it can see, itself included. */
typedef struct {
    hy_gpu_id_t id;
    bool is_reachable, has_atomics;
} hy_gpu_view_t;

/* The same on all PEs of a host. */
typedef struct {
    size_t capacity;        /* The memory of the smallest GPU. */
    size_t multiprocessors; /* How many each PE can fill without starving another. */
    bool system_scope;
    bool is_time_sliced; /* Some PEs of the host take turns on a GPU. */
    bool waits_with_memops;
} hy_gpu_plan_t;

/* Fills `p2p_levels` with a halyard_p2p_level_t to each PE, and returns the weakest. */
halyard_p2p_level_t hy_choose_p2p_levels(const hy_gpu_info_t *cards, int npes,
                                         const hy_gpu_view_t *views, int nviews,
                                         uint8_t *p2p_levels);

/* A constant text on what a `link` between two GPUs is, and why. A setting may have lowered it. */
const char *hy_explain_p2p_level(halyard_p2p_level_t link, const hy_gpu_id_t *own,
                                 const hy_gpu_id_t *other, const hy_gpu_view_t *views, int nviews);

hy_gpu_plan_t hy_plan_for_gpus(const hy_gpu_info_t *cards, int npes);

#endif
