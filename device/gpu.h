/* What the rest of the library needs of the GPU. A build without CUDA supplies it in absent.c. */
#ifndef HY_DEVICE_GPU_H
#define HY_DEVICE_GPU_H

#include "boot/ring.h"
#include "core/team.h"

#include <halyard/device/orders.h>
#include <shmemx.h>

/* In the library's constructor, before CUDA can have started. */
void hy_gpu_prepare(void);

/* Local. */
bool hy_gpu_is_available(void);
bool hy_gpu_is_attached(hy_reason_t *why);
bool hy_gpu_owns(const void *address); /* Whether it is GPU memory. False if none is attached. */
bool hy_gpu_copy(const char *call, void *dest, const void *source, size_t bytes);

/* Does on the CPUs what a kernel or a stream has handed over. */
typedef void hy_stand_in_t(const char *call, hy_team_t *team, const halyard_handover_t *what);

/* Collective: attaches the GPU if the program has device code and there is a GPU. */
void hy_gpu_start(const char *call, hy_stand_in_t *stand_in);

/* Collective: attaches it if need be, which opens its heaps. Else one PE says why not. */
bool hy_gpu_open_heaps(const char *call);

/*
 * Collective: backs a range of the GPU's team region, and maps that of the node's other members.
 * Else one PE says why not. `notice` is scratch in a host block of the team.
 */
bool hy_gpu_back_for_team(const char *call, hy_team_t *team, size_t offset, size_t bytes,
                          hy_ring_address_t *notice);

/* Local: tells kernels that the host heap has grown. */
void hy_gpu_note_host_heap(void);

/* Finalizing drains the PE's GPU work and the proxy, meets the others, and lets go of the GPU. */
void hy_gpu_drain(const char *call);
void hy_gpu_finalize(const char *call);

/* Local: tell kernels of a team from a split, and of its end. */
void hy_gpu_add_team(const char *call, const hy_team_t *team);
void hy_gpu_remove_team(const char *call, const hy_team_t *team);

/* Works out this PE's slice of a reduction in the GPU heap, unless the CPU had better. */
bool hy_gpu_reduce_slice(const char *call, const hy_team_t *team, void *dest, const void *source,
                         size_t bytes, halyard_reduction_t reduction, halyard_element_t element);

bool hy_gpu_add_module(const char *call, struct CUmod_st *module, hy_reason_t *why);
bool hy_gpu_remove_module(const char *call, struct CUmod_st *module, hy_reason_t *why);

/* A program's kernel, and what each of its blocks needs. */
typedef struct {
    struct CUfunc_st *kernel;
    const unsigned *block;
    size_t shared_bytes;
} hy_launch_t;

bool hy_gpu_most_blocks(const char *call, const hy_launch_t *launch, int *blocks, hy_reason_t *why);
bool hy_gpu_launch(const char *call, const hy_launch_t *launch, const unsigned grid[3], void **args,
                   struct CUstream_st *stream, hy_reason_t *why);

#endif
