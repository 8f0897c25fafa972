/* The attached GPU, as the files of this layer share it. */
#ifndef HY_GPU_ATTACHMENT_H
#define HY_GPU_ATTACHMENT_H

#include "cuda/batch.h"
#include "cuda/copy.h"
#include "cuda/operand.h"
#include "cuda/staging.h"
#include "gpu/gpu.h"
#include "gpu/launch.h"
#include "gpu/p2p.h"

/* Of the stream barriers of a team of two. */
typedef struct {
    uint64_t by_memops; /* How many were memory operations. Kernels count the others. */
    bool needs_kernels;
} hy_pair_t;

/* Many more would fill a stream's queue, and so block the CPU. */
enum { HY_MOST_WAITS_BY_MEMOPS = 1024 };

enum { HY_WAIT_MARKERS = 4096, HY_MOST_CHECKED_BLOCKS = 4096 };

/* In pinned memory. */
typedef struct {
    _Atomic uint64_t marks[HY_WAIT_MARKERS];
    uint64_t room[HY_MOST_WAITS_BY_MEMOPS];
} hy_wait_markers_t;

/* All zero while no GPU is attached. */
typedef struct {
    halyard_state_t state;
    hy_gpu_plan_t plan;
    size_t multiprocessors, multiprocessor_threads;
    halyard_p2p_level_t weakest_link; /* Between any two PEs of the node. */
    uint64_t orders_seen;             /* The most that a CPU has found reserved in the ring. */
    bool is_under_mps;
    bool reads_pageable; /* The GPU can address any host memory. */
    hy_pair_t pairs[HALYARD_GPU_TEAMS];
    hy_wait_group_t parties[HALYARD_GPU_TEAMS]; /* They outlast their teams, for late reports. */
    hy_stream_semaphore_t *gates;
    hy_wait_markers_t *marks;
    uint64_t blocks; /* The address of HALYARD_CHECK's table. */
} hy_gpu_t;

extern HY_HIDDEN hy_gpu_t hy_gpu;

/* A grid that waits leaves one multiprocessor to the kernels that it may be waiting for. */
static inline size_t hy_gpu_waiting_multiprocessors(void)
{
    return hy_max(hy_gpu.plan.multiprocessors - 1, 1);
}

/* A grid that never waits may fill the GPU, with so many blocks. */
static inline size_t hy_gpu_full_grid(void)
{
    return 4 * hy_gpu.multiprocessors;
}

/* collective_launch.c: a block that fits beside the latest such grid, for one thread's work. */
hy_grid_t hy_gpu_spare_block(void);

/* context.c */

/* Sets hy_cuda_context and hy_cuda_device: the thread's GPU, or else the nearest, made current. */
bool hy_gpu_choose(int ngpus, hy_reason_t *why);

/* Whether the thread's current GPU is another than the attached one. */
bool hy_gpu_has_moved(const char *call);

/*
 * Without the flag, cudaMemset and cudaMemcpy may return before they have written, and so overwrite
 * what a peer puts after the next barrier. For restoring, the caller has entered the context.
 */
void hy_gpu_set_sync_memops(const char *call);
void hy_gpu_restore_sync_memops(const char *call, bool context_lives);

/* After a reset, kernels that call the library trap, and cannot say why. */
#define HY_FAILED_SINCE_RESET "a kernel has failed, and " HY_RESET_ADVICE
bool hy_gpu_has_failed_since_reset(void);

/* Once the program's CUDA runtime has started, so that the handler runs before that shuts down. */
void hy_gpu_explain_reset_at_exit(const char *call);

/* survey.c */

/* Collective: compares the PEs' GPUs, and fills in what follows from that. */
void hy_gpu_detect_topology(const char *call, int ngpus);

/* blocks.c */

void hy_gpu_blocks_start(const char *call);

/* gates.c */

enum { HY_STREAM_SEMAPHORES = 1024 };

bool hy_stream_semaphores_are_used(void);

/* heaps.c. Opening is collective. The caller has entered the context. */

bool hy_gpu_heaps_open(const char *call);
bool hy_gpu_heaps_are_used(void);
void hy_gpu_heaps_close(const char *call, bool context_lives);

/* team_region.c. The caller has entered the context, if that lives. */
void hy_gpu_team_region_close(const char *call, bool context_lives);

/* constants.c: the state's copies in the library's kernels and the program's files. */

void hy_constants_fill(const char *call);
void hy_constants_clear(const char *call, bool were_filled);

/* Blocks. The module's context is current. */
bool hy_constant_fill(CUmodule module, const halyard_state_t *state, CUstream stream,
                      hy_reason_t *why);

/* loading.c. A kernel's first launch would load it, which waits for all of the GPU's waits. */

/* The module's context is current. A driver before CUDA 12.4 cannot list kernels, and loads none.
 */
bool hy_module_load_kernels(const char *call, CUmodule module, hy_reason_t *why);

/* Loads those of the program's files now, and of each that registers later, until it is stopped. */
void hy_loading_start(const char *call);
void hy_loading_stop(const char *call);

/* modules.c: the state's copies in the modules that the program has loaded. */

void hy_modules_fill(const char *call);
void hy_modules_forget(const char *call);

/* teams.c */

void hy_gpu_add_existing_teams(const char *call);
halyard_team_t hy_gpu_describe_team(const hy_team_t *team);

/* Those who meet in a lane of a slot. */
hy_wait_group_t hy_gpu_wait_group(uint32_t gpu_index, halyard_channel_id_t channel);

/* Fatal unless kernels and streams can ask for the team's collectives. */
void hy_gpu_check_team(const char *call, const hy_team_t *team);

/* Where `member` has what this PE has at `address` of the team's block. */
uint64_t hy_gpu_in_block_of(const hy_team_t *team, int member, uint64_t address);

/* served_atomics.c. The staging's lock guards it. */

/* In pinned memory. */
typedef struct {
    uint64_t old_value, ticket;
} hy_atomic_result_t;

/* The first in the program's context, and the others in the staging's own. */
bool hy_served_atomics_start(hy_atomic_result_t *pinned, hy_reason_t *why);
bool hy_served_atomics_load(hy_reason_t *why);
bool hy_served_atomics_rehearse(hy_reason_t *why); /* Also loads. No kernel may be waiting. */
void hy_served_atomics_stop(const char *call, bool context_lives);

hy_staging_atomic_t hy_serve_atomic;

/* cpu_access.c */

/* In pinned memory. */
typedef struct {
    hy_gpu_copy_shared_t engine;
    hy_atomic_result_t receipt;
    hy_staging_t staging;
} hy_cpu_access_t;

hy_word_task_t hy_atomic_task(const hy_request_t *request, uint64_t *old);

bool hy_cpu_access_start(hy_cpu_access_t *pinned, hy_reason_t *why);

/* Once the links are known: lets other PEs at this one's GPU memory, if any need to be. */
bool hy_cpu_access_open(const char *call, hy_reason_t *why);

/* Last of all: from here on the copy engine serves the program's threads. */
void hy_cpu_access_admit(const char *call);

/* Once the GPU is idle, or gone: a quiet has no more to complete there. */
void hy_cpu_access_drained(void);

/* In a job of several nodes, once the heaps are open and before a kernel can wait for us. */
void hy_cpu_access_offer_to_ucx(const char *call);
void hy_cpu_access_stop(const char *call, bool context_lives);

/* For a thread that kernels wait for: keeps its calls from waiting for those of the program. */
void hy_cpu_access_for_kernels(const char *call);

/* proxy.c: carries out kernels' orders. */

void hy_proxy_start(const char *call);

/* Does what there is to do, and returns whether there was anything. */
bool hy_proxy_work(void);
bool hy_proxy_is_waiting(void);
void hy_proxy_stop(const char *call);

/* stand_ins.c: a thread for each lane whose collectives have been handed over. */

extern HY_HIDDEN hy_fallback_handler_t *hy_fallback_handler;

void hy_fallback_workers_submit(const char *call, const halyard_fallback_request_t *handover);
void hy_fallback_workers_stop(const char *call);

/* monitor.c: the thread that is the proxy, hears kernels' reports and stops kernels at the end. */

/* Room for a call's name with its block and thread. */
enum { HY_CALLER_BYTES = 192 };
void hy_name_caller(const halyard_caller_t *caller, char text[HY_CALLER_BYTES]);

void hy_proxy_thread_start(const char *call);
void hy_proxy_thread_stop(const char *call);

/* kernel_waits.c, for the monitor. */

void hy_kernel_waits_start(void);
void hy_kernel_waits_attend(uint64_t now);

/* marks.c */

/* A wait for `count` words, or for what `what` says. */
typedef struct {
    const void *words;
    size_t count;
    int cmp;
    halyard_element_t element;
    const char *what;
} hy_stream_wait_t;

/* Around the operations of a wait. Setting returns NULL if there is no mark left, which is
 * harmless. */
void *hy_wait_marker_set(hy_batch_t *batch, const hy_stream_wait_t *wait, uint64_t wanted);
void hy_wait_marker_clear(hy_batch_t *batch, void *mark);

/* Marks would slow a barrier by a third, so its own words are read, until the team is forgotten. */
void hy_wait_markers_note_barrier(const char *call, const hy_team_t *team);
void hy_wait_markers_forget_team(const char *call, const hy_team_t *team);

/* For the monitor, and once it has stopped. */
void hy_wait_markers_attend(uint64_t now);
void hy_wait_markers_stop(const char *call);

/* operands.c. A failed check is fatal. `name` is the parameter's. */

#define HY_NOT_ATTACHED                                                                          \
    "no GPU is attached; allocate GPU memory with shmemx_space_malloc first, and check that it " \
    "is not NULL"

/* Checks that a GPU is attached, and enters its context. */
void hy_gpu_enter(const char *call);

typedef struct {
    uint64_t address;
    bool is_pinned;
    bool by_proxy; /* Then there is no address. */
} hy_target_t;

/* What is done to an operand. Words are aligned. */
enum { HY_READS = 0, HY_WRITES = 1, HY_ON_WORD = 2, HY_ATOMICALLY = HY_ON_WORD | 4 };

/* Where the GPU finds `pe`'s copy. An empty range may be anywhere. */
hy_target_t hy_gpu_check_operand(const char *call, const char *name, const void *address,
                                 size_t bytes, int pe, unsigned use);

/* Whether the GPU can address a local operand, and the check that it can. */
bool hy_gpu_can_address(const char *call, const char *name, const void *address, CUstream stream,
                        hy_reason_t *why);
void hy_gpu_check_local(const char *call, const char *name, const void *address, CUstream stream);

_Noreturn void hy_gpu_reject_overlap(const char *call, const void *dest, const void *source);

#endif
