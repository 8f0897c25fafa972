/* What the rest of the library needs of the GPU. A build without CUDA supplies it in absent.c. */
#ifndef HY_GPU_GPU_H
#define HY_GPU_GPU_H

#include "boot/ring.h"
#include "team/team.h"
#include "transport.h"

#include <halyard/device/queue.h>
#include <shmemx.h>

/* In the library's constructor, before CUDA can have started. */
void hy_gpu_prepare(void);

/* Local. */
bool hy_gpu_is_available(void);
bool hy_gpu_is_attached(hy_reason_t *why);
bool hy_gpu_owns(const void *address); /* Whether it is GPU memory. False if none is attached. */
bool hy_gpu_copy(const char *call, void *dest, const void *source, size_t bytes);

/* Does on the CPUs what a kernel or a stream has handed over. */
typedef void hy_fallback_handler_t(const char *call, hy_team_t *team,
                                   const halyard_fallback_t *what);

/* Collective: attaches the GPU if the program has device code and there is a GPU. */
void hy_gpu_start(const char *call, hy_fallback_handler_t *stand_in);

/* Collective: attaches it if need be, or again after a reset. Else one PE says why not. */
bool hy_gpu_open_heaps(const char *call);

/* Whether the pinned or the GPU heap has a block in use. All PEs get the same answer. */
bool hy_gpu_has_blocks(void);

/*
 * Collective: backs a range of the GPU's team region, and maps that of the node's other members.
 * Else one PE says why not. `notice` is scratch in a host block of the team.
 */
bool hy_gpu_back_for_team(const char *call, hy_team_t *team, size_t offset, size_t bytes,
                          hy_ring_address_t *notice);

/* Local, for whole pages of the pinned team region. */
bool hy_gpu_pin(const char *call, char *block, size_t bytes, hy_reason_t *why);
void hy_gpu_unpin(const char *call, char *block);

/* Local: tells kernels that the host heap has grown. */
void hy_gpu_note_host_heap(void);

/* Local, under HALYARD_CHECK: tells kernels the size of a block, which is 0 once it is freed. */
void hy_gpu_note_block(const char *call, const void *block, size_t bytes);

/* Finalizing drains the PE's GPU work and the proxy, meets the others, and lets go of the GPU. */
void hy_gpu_drain(const char *call);
void hy_gpu_finalize(const char *call);

/* Local: tell kernels of a team from a split, and of its end. */
void hy_gpu_add_team(const char *call, const hy_team_t *team);
void hy_gpu_remove_team(const char *call, const hy_team_t *team);

/* Works out this PE's slice of a reduction in the GPU heap, unless the CPU had better. */
bool hy_gpu_reduce_slice(const char *call, const hy_team_t *team, void *dest, const void *source,
                         size_t bytes, halyard_reduction_t reduction, halyard_element_t element);

/* ---- Work in the background ----
 * A stream may be waiting for it, and the program for the stream, which blocks the program's
 * context. So it reaches GPU memory from another. */

typedef enum { HY_EXEC_PROGRAM, HY_EXEC_PROXY, HY_EXEC_BACKGROUND } hy_gpu_exec_context_t;

/* Sets the thread's role, and returns the one before. */
hy_gpu_exec_context_t hy_gpu_set_exec_context(hy_gpu_exec_context_t role);

/* For a request whose local operand is GPU memory, wherever its place is. */
void hy_gpu_route_from_gpu(const char *call, const hy_request_t *request);

/* These block, in any role. */
void hy_gpu_download(const char *call, void *on_host, const void *on_gpu, size_t bytes);
void hy_gpu_upload(const char *call, void *on_gpu, const void *on_host, size_t bytes);

/* Where streams wait for a CPU. It is pinned memory. */
typedef struct {
    /* Counts, which go on from one owner to the next. The CPU releases each visit in turn. */
    _Alignas(HY_CACHE_LINE) _Atomic uint64_t arrived, released;
    uint64_t enqueued;

    /* A captured visit leaves its errand. The CPU clears that, and at the end sets `is_done`. */
    _Atomic uint64_t errand, is_done;
    atomic_bool is_taken;
} hy_stream_semaphore_t;

/* These need an attached GPU. Taking gives NULL if there is no gate left. */
hy_stream_semaphore_t *hy_stream_semaphore_take(const char *call, hy_reason_t *why);
void hy_stream_semaphore_give_back(const char *call, hy_stream_semaphore_t *gate);
bool hy_stream_semaphore_would_capture(const char *call, struct CUstream_st *stream);

/* Enqueue a visit: the next that is counted, or a captured one with an `errand` that is not 0. */
void hy_stream_semaphore_enqueue(const char *call, hy_stream_semaphore_t *gate,
                                 struct CUstream_st *stream);
void hy_stream_semaphore_capture(const char *call, hy_stream_semaphore_t *gate, uint64_t errand,
                                 struct CUstream_st *stream);

/* Waits for all the PE's GPU work, unless the program has reset its GPU. */
void hy_gpu_synchronize(const char *call);

/* ---- The program's kernels ---- */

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
