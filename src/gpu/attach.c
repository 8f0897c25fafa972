/*
 * Attaches and detaches the GPU. The PEs agree on the result of every step that can fail, so they
 * never diverge.
 */
#include "gpu/gpu.h"

#include "boot/boot.h"
#include "boot/job.h"
#include "cuda/copy.h"
#include "cuda/mapping.h"
#include "gpu/blocks.h"
#include "gpu/constants.h"
#include "gpu/contexts.h"
#include "gpu/cpu_access.h"
#include "gpu/cuda_context.h"
#include "gpu/fallback.h"
#include "gpu/heaps.h"
#include "gpu/launch.h"
#include "gpu/loading.h"
#include "gpu/modules.h"
#include "gpu/paths.h"
#include "gpu/proxy_thread.h"
#include "gpu/registered.h"
#include "gpu/registry.h"
#include "gpu/state.h"
#include "gpu/stream_semaphores.h"
#include "gpu/team_layout.h"
#include "gpu/team_staging.h"
#include "gpu/teams.h"
#include "gpu/topology.h"
#include "memory/heap.h"
#include "memory/memfd.h"
#include "team/sync.h"
#include "util/gpus.h"
#include "util/settings.h"
#include "util/thread.h"

#include <stdlib.h>
#include <sys/mman.h>

/* The library maps this itself, so that it outlives a context that the program destroys. */
typedef struct {
    halyard_control_t control;
    hy_cpu_access_t cpu_access;
    hy_stream_semaphore_t semaphores[HY_STREAM_SEMAPHORES];
    hy_wait_markers_t wait_markers;
} pinned_t;

static pinned_t *pinned;

void hy_gpu_prepare(void)
{
    hy_check_system("start-up", "set a CUDA variable",
                    hy_set_gpu_connections(hy_boot_guess_npes_on_node(), hy_guess_gpus_of_node()));
}

bool hy_gpu_is_available(void)
{
    hy_reason_t why;
    int ngpus;

    return hy_cuda_start(&ngpus, &why);
}

bool hy_gpu_is_attached(hy_reason_t *why)
{
    return hy_cuda_context || hy_fail(why, HY_NOT_ATTACHED);
}

bool hy_gpu_copy(const char *call, void *dest, const void *source, size_t bytes)
{
    hy_reason_t why;

    if (hy_gpu_copy_blocking(call, dest, source, bytes, &why))
        return true;
    hy_warn(call, "%s", why.text);
    return false;
}

/* Pins the memory that the CPU shares with kernels, and loads the library's kernels. */
static bool prepare_context(const char *call, hy_reason_t *why)
{
    pinned = mmap(NULL, sizeof *pinned, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    hy_check_system(call, "allocate memory to share with the GPU", pinned == MAP_FAILED ? -1 : 0);
    hy_gpu.state.control = &pinned->control;
    hy_gpu.semaphores = pinned->semaphores;
    hy_gpu.wait_markers = &pinned->wait_markers;
    hy_gpu_set_sync_memops(call);
    return hy_cuda_pin(call, &hy_heap_mappings, pinned, sizeof *pinned, why) &&
           hy_kernels_load(why) && hy_cpu_access_start(&pinned->cpu_access, why);
}

void hy_gpu_synchronize(const char *call)
{
    if (hy_gpu_has_failed_since_reset())
        hy_fatal(call, HY_FAILED_SINCE_RESET);
    if (!hy_cuda_context_lives())
        return;
    hy_cuda_enter(call);
    hy_cuda_check(call, "finish the GPU's work", hy_cuda.cuCtxSynchronize());
    hy_cuda_leave(call);
}

void hy_gpu_drain(const char *call)
{
    if (!hy_cuda_context)
        return;
    hy_gpu_synchronize(call);
    hy_proxy_thread_stop(call);
}

/* This also undoes an attachment that failed part of the way. */
static void detach(const char *call)
{
    if (!hy_cuda_context)
        return;

    const bool context_lives = hy_cuda_context_lives();
    if (context_lives)
        hy_cuda_enter(call);
    hy_gpu_contexts_stop(call, context_lives);
    hy_loading_stop(call);
    hy_constants_clear(call, context_lives && hy_gpu.state.n_pes > 0);
    hy_cpu_access_stop(call, context_lives);
    hy_gpu_unregister_all(call);
    hy_team_staging_close(call, context_lives);
    for (uint32_t gpu_index = 0; gpu_index < HALYARD_GPU_TEAMS; gpu_index++)
        hy_gpu_forget_node_team(gpu_index);
    hy_gpu_heaps_close(call, context_lives);
    hy_kernels_unload(call, context_lives);
    hy_gpu_restore_sync_memops(call, context_lives);
    if (context_lives)
        hy_cuda_leave(call);
    hy_unreserve(call, (char *)pinned, sizeof *pinned);
    hy_cuda_context = NULL;
    free(hy_gpu.node_p2p_levels);
    free(hy_gpu.p2p_paths);
    hy_gpu = (hy_gpu_t){0};
    free(hy_job.p2p_levels);
    hy_job.p2p_levels = NULL;
}

void hy_gpu_finalize(const char *call)
{
    detach(call);
    hy_modules_forget(call);
}

static bool set_up(const char *call, int ngpus)
{
    hy_reason_t why;

    /* Creating a context starts a driver thread, which must not receive the program's signals. */
    const sigset_t signals = hy_signals_block(call);
    const bool is_prepared = hy_gpu_choose(ngpus, &why) && prepare_context(call, &why);
    hy_signals_restore(call, &signals);
    if (!hy_sync_agree(call, &hy_world, is_prepared, &why))
        return false;
    hy_gpu.may_move = hy_sync_most(call, &hy_world, hy_gpu.may_move);
    hy_gpu_detect_topology(call, ngpus);
    return hy_sync_agree(call, &hy_world, hy_cpu_access_open(call, &why), &why) &&
           hy_gpu_heaps_open(call);
}

static bool attach(const char *call, bool explain_absence)
{
    hy_reason_t why;
    int ngpus = 0;

    if (!hy_sync_agree(call, &hy_world, hy_cuda_start(&ngpus, &why), explain_absence ? &why : NULL))
        return false;
    if (!set_up(call, ngpus)) {
        detach(call);
        return false;
    }
    if (hy_job.spans_nodes)
        hy_cpu_access_share_with_network(call);
    hy_gpu_warn_of_slow_path(call);
    hy_team_staging_open(call);
    hy_gpu_add_existing_teams(call);
    hy_gpu_blocks_start(call);
    hy_constants_fill(call);
    hy_loading_start(call);
    hy_modules_fill(call);
    hy_gpu_explain_reset_at_exit(call);
    hy_gpu_contexts_start(call);
    hy_cpu_access_enable_copies(call);
    hy_proxy_thread_start(call);
    return true;
}

/*
 * A program may have a CPU path for machines without a GPU, so a missing GPU is not reported until
 * the program asks for GPU memory.
 */
void hy_gpu_start(const char *call, hy_fallback_handler_t *fallback_handler)
{
    hy_fallback_handler = fallback_handler;
    if (!hy_sync_agree(call, &hy_world, hy_registry_is_empty(call), NULL))
        attach(call, hy_settings.debug);
}

/* Whether a star forest, a graph or a registered buffer holds resources of the attached GPU. */
static bool is_used_by_objects(const char *call)
{
    return hy_heap_used_by_teams(call, SHMEMX_SPACE_DEVICE) > 0 ||
           hy_heap_used_by_teams(call, SHMEMX_SPACE_PINNED) > 0 ||
           hy_stream_semaphores_are_used() || hy_gpu_has_registered();
}

/*
 * Collective. Programs may call cudaSetDevice or cudaDeviceReset between init and their first
 * allocation, and the attachment then has to follow.
 */
static bool must_attach_again(const char *call)
{
    const bool context_lives = hy_cuda_context_lives();

    if (hy_sync_agree(call, &hy_world, context_lives, NULL))
        return !hy_gpu_heaps_are_used() &&
               !hy_sync_agree(call, &hy_world, !hy_gpu_has_moved(call), NULL) &&
               hy_sync_agree(call, &hy_world, !is_used_by_objects(call), NULL);
    if (hy_gpu_has_blocks() || !hy_sync_agree(call, &hy_world, !is_used_by_objects(call), NULL)) {
        if (!context_lives)
            hy_fatal(call, HY_RESET_ADVICE);
        /* The PE that was reset ends the job meanwhile. */
        hy_sync(call, &hy_world, hy_signature(HY_SYNC_INTERNAL, 0, 0));
    }
    return true;
}

bool hy_gpu_open_heaps(const char *call)
{
    if (hy_cuda_context && must_attach_again(call)) {
        hy_gpu_drain(call);
        hy_sync(call, &hy_world, hy_signature(HY_SYNC_INTERNAL, 0, 0));
        detach(call);
    }
    if (!hy_cuda_context && !attach(call, true))
        return false;

    /* cudaSetDeviceFlags may have cleared the flag since init. */
    hy_gpu_set_sync_memops(call);
    hy_gpu.may_move = false;
    atomic_store_explicit(&hy_gpu_is_provisional, false, memory_order_relaxed);
    return true;
}

void hy_gpu_attach_if_present(const char *call)
{
    if (!hy_cuda_context)
        attach(call, hy_settings.debug);
}

/* If attaching again fails, a PE has said why, and later calls find no GPU. */
void hy_gpu_confirm(const char *call)
{
    if (HY_UNLIKELY(hy_gpu.may_move))
        (void)hy_gpu_open_heaps(call);
    atomic_store_explicit(&hy_gpu_is_provisional, false, memory_order_relaxed);
}

shmemx_gpu_state_t hy_gpu_state(void)
{
    if (!hy_cuda_context)
        return SHMEMX_GPU_NONE;
    if (atomic_load_explicit(&hy_gpu_is_provisional, memory_order_relaxed))
        return SHMEMX_GPU_PROVISIONAL;
    if (!hy_gpu.plan.is_shared)
        return SHMEMX_GPU_EXCLUSIVE;
    return hy_gpu.plan.is_time_sliced ? SHMEMX_GPU_TIME_SLICED : SHMEMX_GPU_UNDER_MPS;
}
