/* The attached GPU, as the files of this layer share it. */
#ifndef HY_DEVICE_ATTACHMENT_H
#define HY_DEVICE_ATTACHMENT_H

#include "core/team.h"
#include "cuda/driver.h"

#include <halyard/device/layout.h>

/* All zero while no GPU is attached. */
typedef struct {
    halyard_state_t state;
    size_t capacity; /* The memory of the job's smallest GPU. */
    size_t multiprocessors;
    bool waits_with_memops; /* The same on all PEs. */
    bool reads_pageable;    /* The GPU can address any host memory. */
} hy_gpu_t;

extern HY_HIDDEN hy_gpu_t hy_gpu;

/* survey.c */

/* Sets hy_cuda_context and hy_cuda_device: the thread's GPU, or else the nearest, made current. */
bool hy_gpu_choose(int ngpus, hy_reason_t *why);

/* Whether the thread's current GPU is another than the attached one. */
bool hy_gpu_has_moved(const char *call);

/* Collective: compares the PEs' GPUs, and fills in what follows from that. */
void hy_gpu_survey(const char *call, int ngpus);

/* heaps.c. Opening is collective, and the caller has entered the context. */

bool hy_gpu_heap_open(const char *call);
void hy_pinned_heap_open(const char *call);
void hy_gpu_heaps_close(const char *call, bool context_lives);

/* monitor.c: the thread that hears kernels' reports, and stops kernels when the job ends. */

void hy_monitor_start(const char *call);
void hy_monitor_stop(const char *call);

/* operands.c */

/* Ends the job, because a stream or a kernel cannot reach `address`. */
_Noreturn void hy_gpu_reject_address(const char *call, const char *name, const void *address,
                                     size_t bytes);

/* Fatal unless a GPU is attached. Enters its context. */
void hy_gpu_enter(const char *call);

/* The address of `pe`'s copy of a range of the GPU heap. Fatal if there is no such range. */
void *hy_gpu_check_target(const char *call, const char *name, const void *address, size_t bytes,
                          int pe);
uint64_t hy_gpu_check_word(const char *call, const char *name, const uint64_t *address, int pe);

/* Fatal unless the GPU can address this local operand. */
void hy_gpu_check_local(const char *call, const char *name, const void *address, CUstream stream);

/* Fatal unless kernels and streams can use the team. */
hy_team_t *hy_gpu_team_of(const char *call, shmem_team_t handle);

/* Fatal unless this PE's GPU can do atomics on the memory of `pe`. */
void hy_gpu_check_atomics(const char *call, int pe);

#endif
