/*
 * Derives the P2P levels and the job's plan from the PEs' GPUs. These are pure functions of a
 * description, so they can be tested without a GPU.
 */
#ifndef HY_GPU_P2P_H
#define HY_GPU_P2P_H

#include <halyard/device/layout.h>

typedef struct {
    unsigned char bytes[16];
} hy_gpu_id_t;

/* Drivers before CUDA 12.3 do not tell. */
typedef enum { HY_MPS_OFF, HY_MPS_ON, HY_MPS_UNKNOWN } hy_mps_t;

/* Each PE's description of its GPU, which the PEs of a host allgather. */
typedef struct {
    hy_gpu_id_t id;
    size_t memory;
    int multiprocessors; /* Those that the PE may use. */
    hy_mps_t mps;
    unsigned char scope, stream_wait; /* The PE's settings. */
} hy_gpu_info_t;

/* The driver's P2P attributes from this PE's GPU to one visible GPU, which may be the same. */
typedef struct {
    hy_gpu_id_t id;
    bool is_reachable, has_atomics;
    bool has_failed; /* A trial has shown that it is not reachable after all. */
} hy_gpu_view_t;

/* The plan is the same on all PEs of a host. */
typedef struct {
    size_t capacity;        /* The memory of the smallest GPU. */
    size_t multiprocessors; /* How many each PE can fill without starving another. */
    bool has_several_gpus, system_scope;
    bool is_shared;      /* Some PEs of the host share a GPU. */
    bool is_time_sliced; /* They do, and may have no MPS. */
    bool waits_with_memops;
} hy_gpu_plan_t;

/* Fills `p2p_levels` with a halyard_p2p_level_t for each PE, and returns the lowest. */
halyard_p2p_level_t hy_choose_p2p_levels(const hy_gpu_info_t *infos, int npes,
                                         const hy_gpu_view_t *views, int nviews,
                                         uint8_t *p2p_levels);

typedef struct {
    const char *text; /* A constant. */
    bool is_slow;     /* The hardware could do far better, and the user has not asked for less. */
} hy_p2p_path_t;

/* Says what the P2P `level` between two GPUs allows, and why. A setting may have lowered it. */
hy_p2p_path_t hy_explain_p2p_level(halyard_p2p_level_t level, const hy_gpu_id_t *own,
                                   const hy_gpu_id_t *other, const hy_gpu_view_t *views,
                                   int nviews);

bool hy_gpu_is_same(const hy_gpu_id_t *a, const hy_gpu_id_t *b);

hy_gpu_plan_t hy_plan_for_gpus(const hy_gpu_info_t *infos, int npes);

#endif
