/*
 * The interface of the GPU layer to the rest of the library. Several files of this folder implement
 * it, and absent.c does in a build without CUDA.
 */
#ifndef HY_GPU_GPU_H
#define HY_GPU_GPU_H

#include "boot/ring.h"
#include "team/team.h"
#include "transport.h"

#include <halyard/device/queue.h>
#include <halyard/interop.h>

/* The library's constructor calls this, before CUDA can have started, to set CUDA's variables. */
void hy_gpu_prepare(void);

/* These are not collective. */
bool hy_gpu_is_available(void);
bool hy_gpu_is_attached(hy_reason_t *why);
bool hy_gpu_copy(const char *call, void *dest, const void *source, size_t bytes);

/* The host fallback: runs a collective of a kernel or a stream on the CPUs. */
typedef void hy_fallback_handler_t(const char *call, hy_team_t *team,
                                   const halyard_fallback_t *what);

/* Collective: attaches the GPU if the program has device code and there is a GPU. */
void hy_gpu_start(const char *call, hy_fallback_handler_t *fallback_handler);

/*
 * Collective: attaches the GPU if it is not attached, or again after a reset. On failure, one PE
 * prints the reason.
 */
bool hy_gpu_open_heaps(const char *call);

/* Collective: attaches the GPU if it is not attached and every PE has one. */
void hy_gpu_attach_if_present(const char *call);

/* Collective: follows the program to the GPU that it has selected since init, if any. */
void hy_gpu_confirm(const char *call);

/* Local. The first makes a GPU the thread's current one, as cudaSetDevice does. */
bool hy_gpu_select(int device, hy_reason_t *why);
shmemx_gpu_state_t hy_gpu_state(void);

/*
 * Says how the attached GPU reaches the GPU memory of `pe`, and returns whether that is far slower
 * than the hardware allows.
 */
bool hy_gpu_explain_path(int pe, bool *is_mapped, hy_reason_t *path);

/* Whether the pinned or the GPU heap has a block in use. All PEs get the same answer. */
bool hy_gpu_has_blocks(void);

/*
 * Collective: backs a range of the GPU's team region, and maps that range of the team's other
 * members on this node. On failure, one PE prints the reason. `ring_address` is scratch in a host
 * block of the team, through which the members exchange the addresses of their sockets.
 */
bool hy_gpu_back_for_team(const char *call, hy_team_t *team, size_t offset, size_t bytes,
                          hy_ring_address_t *ring_address);

/*
 * The first is collective, and pins whole pages of the pinned team region on the members of this
 * node. On failure, one PE prints the reason. The second undoes that, and is local.
 */
bool hy_gpu_pin_for_team(const char *call, hy_team_t *team, char *block, size_t bytes);
void hy_gpu_unpin(const char *call, char *block);

/*
 * Collective: maps the program's GPU buffer as a new region, and returns its base. On failure, one
 * PE prints the reason. To undo that, no PE may be using the region or hold keys for it.
 */
void *hy_gpu_register(const char *call, void *buffer, size_t bytes);
void hy_gpu_unregister(const char *call, int region);

/* Local. The first pins the program's host memory, unless the driver knows the address. */
bool hy_gpu_pin_local(const char *call, void *buffer, size_t bytes, bool *has_pinned,
                      hy_reason_t *why);
void hy_gpu_unpin_local(const char *call, void *buffer);

/* Local, under HALYARD_CHECK: tells kernels the size of a block, which is 0 once it is freed. */
void hy_gpu_note_block(const char *call, const void *block, size_t bytes);

/* Finalize first drains the PE's GPU work and the proxy. After its barrier it detaches the GPU. */
void hy_gpu_drain(const char *call);
void hy_gpu_finalize(const char *call);

/* Local: these set up the GPU block of a team from a split, and clear it when the team ends. */
void hy_gpu_add_team(const char *call, const hy_team_t *team);
void hy_gpu_remove_team(const char *call, const hy_team_t *team);

/*
 * Reduces this PE's block of arrays in the GPU heap with a kernel. Returns false, having done
 * nothing, if the CPU should reduce it instead.
 */
bool hy_gpu_reduce_block(const char *call, const hy_team_t *team, void *dest, const void *source,
                         size_t bytes, halyard_reduction_t reduction, halyard_element_t element);

/* ---- Work in the background ---- */

/* These block until the copy is complete, and work while the program blocks its context. */
void hy_gpu_download(const char *call, void *on_host, const void *on_gpu, size_t bytes);
void hy_gpu_upload(const char *call, void *on_gpu, const void *on_host, size_t bytes);

/* A stream semaphore: words in pinned memory at which streams wait for a CPU. */
typedef struct {
    /*
     * These count waits, and keep counting from one owner to the next. A stream raises `arrived`
     * when it reaches a wait, and the CPU raises `released` to end each wait in turn.
     */
    _Alignas(HY_CACHE_LINE) _Atomic uint64_t arrived, released;
    uint64_t enqueued;

    /*
     * A wait that a CUDA graph has captured cannot use the counts. Its stream writes a launch ID.
     * The CPU clears that ID, and sets `is_done` when it has finished the work.
     */
    _Atomic uint64_t launch_id, is_done;
    atomic_bool is_taken;
} hy_stream_semaphore_t;

/* These need an attached GPU. Taking returns NULL if no semaphore is free. */
hy_stream_semaphore_t *hy_stream_semaphore_take(const char *call, hy_reason_t *why);
void hy_stream_semaphore_give_back(const char *call, hy_stream_semaphore_t *semaphore);
bool hy_stream_semaphore_would_capture(const char *call, struct CUstream_st *stream);

/* These enqueue a wait: the next counted one, or a captured one whose `launch_id` is not 0. */
void hy_stream_semaphore_enqueue(const char *call, hy_stream_semaphore_t *semaphore,
                                 struct CUstream_st *stream);
void hy_stream_semaphore_capture(const char *call, hy_stream_semaphore_t *semaphore,
                                 uint64_t launch_id, struct CUstream_st *stream);

/* Waits for all the PE's GPU work, unless the program has reset its GPU. */
void hy_gpu_synchronize(const char *call);

/* ---- The program's kernels ---- */

bool hy_gpu_add_module(const char *call, struct CUmod_st *module, hy_reason_t *why);
bool hy_gpu_remove_module(const char *call, struct CUmod_st *module, hy_reason_t *why);

/* Finds the module that a CUDA library has in the thread's context. */
bool hy_gpu_module_of(struct CUlib_st *library, struct CUmod_st **module, hy_reason_t *why);

/* A program's kernel, and what each of its blocks needs. */
typedef struct {
    struct CUfunc_st *kernel;
    const unsigned *block;
    size_t shared_bytes;
    const void *attributes; /* The program's own CUlaunchAttributes. */
    unsigned nattributes;
} hy_launch_t;

bool hy_gpu_most_blocks(const char *call, const hy_launch_t *launch, int *blocks, hy_reason_t *why);
bool hy_gpu_launch(const char *call, const hy_launch_t *launch, const unsigned grid[3], void **args,
                   struct CUstream_st *stream, hy_reason_t *why);

#endif
