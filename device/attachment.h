/* The attached GPU, as the files of this layer share it. */
#ifndef HY_DEVICE_ATTACHMENT_H
#define HY_DEVICE_ATTACHMENT_H

#include "core/team.h"
#include "cuda/engine.h"
#include "links.h"

/* Of the stream barriers of a team of two. */
typedef struct {
    uint64_t by_memops; /* How many were memory operations. Kernels count the others. */
    bool needs_kernels;
} hy_pair_t;

/* All zero while no GPU is attached. */
typedef struct {
    halyard_state_t state;
    hy_gpu_plan_t plan;
    size_t multiprocessors;
    bool reads_pageable; /* The GPU can address any host memory. */
    hy_pair_t pairs[HALYARD_TEAM_SLOTS];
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

/* survey.c */

/* Sets hy_cuda_context and hy_cuda_device: the thread's GPU, or else the nearest, made current. */
bool hy_gpu_choose(int ngpus, hy_reason_t *why);

/* Whether the thread's current GPU is another than the attached one. */
bool hy_gpu_has_moved(const char *call);

/* Collective: compares the PEs' GPUs, and fills in what follows from that. */
void hy_gpu_survey(const char *call, int ngpus);

/* heaps.c. Opening is collective. The caller has entered the context. */

bool hy_gpu_heaps_open(const char *call);
bool hy_gpu_heaps_are_used(void);
void hy_gpu_heaps_close(const char *call, bool context_lives);

/* constants.c: the state's copies in the library's kernels and the program's files. */

void hy_constants_fill(const char *call);
void hy_constants_clear(const char *call, bool were_filled);

/* Blocks. The module's context is current. */
bool hy_constant_fill(CUmodule module, const halyard_state_t *state, CUstream stream,
                      hy_reason_t *why);

/* modules.c: its copies in the modules that the program has loaded. */

void hy_modules_fill(const char *call);
void hy_modules_forget(const char *call);

/* teams.c */

void hy_gpu_add_existing_teams(const char *call);
halyard_team_t hy_gpu_describe_team(const hy_team_t *team);

/* Fatal unless kernels and streams can run the team's collectives. */
void hy_gpu_check_team(const char *call, const hy_team_t *team);

/* Where `member` has what this PE has at `address` of the team's block. */
uint64_t hy_gpu_in_block_of(const hy_team_t *team, int member, uint64_t address);

/* cpu_access.c */

bool hy_cpu_access_start(hy_cuda_answers_t *pinned, hy_reason_t *why);

/* monitor.c: the thread that hears kernels' reports, and stops kernels when the job ends. */

void hy_monitor_start(const char *call);
void hy_monitor_stop(const char *call);

/* operands.c. A failed check is fatal. `name` is the parameter's. */

#define HY_NOT_ATTACHED                                                                          \
    "no GPU is attached; allocate GPU memory with shmemx_space_malloc first, and check that it " \
    "is not NULL"

/* Checks that a GPU is attached, and enters its context. */
void hy_gpu_enter(const char *call);

typedef struct {
    uint64_t address;
    bool is_pinned;
} hy_target_t;

/* Where the GPU finds `pe`'s copy of a range, of an aligned word, and of the word of an atomic. */
hy_target_t hy_gpu_check_range(const char *call, const char *name, const void *address,
                               size_t bytes, int pe);
hy_target_t hy_gpu_check_word(const char *call, const char *name, const void *address, size_t size,
                              int pe);
hy_target_t hy_gpu_check_atomic(const char *call, const char *name, const void *address,
                                size_t size, int pe);

/* That the GPU can address a local operand. */
void hy_gpu_check_local(const char *call, const char *name, const void *address, CUstream stream);

/* That the link to the GPU of `pe` is at least so good. */
void hy_gpu_check_link(const char *call, int pe, halyard_link_t needed);

_Noreturn void hy_gpu_reject_overlap(const char *call, const void *dest, const void *source);

#endif
