#include "rma/context.h"

#include "boot/job.h"
#include "rma/check.h"
#include "rma/local_flush.h"
#include "ucx/net.h"
#include "util/thread.h"

#include <stdlib.h>

#define KNOWN_OPTIONS (SHMEM_CTX_SERIALIZED | SHMEM_CTX_PRIVATE | SHMEM_CTX_NOSTORE)

hy_handle_table_t hy_contexts = {.lock = PTHREAD_MUTEX_INITIALIZER};

void (*hy_complete_for_kernels)(const char *call);

static pthread_mutex_t lists_lock = PTHREAD_MUTEX_INITIALIZER;

static shmem_ctx_t add(const char *call, hy_team_t *team, bool predefined)
{
    const uint32_t flags = team->gpu_index << HALYARD_GPU_INDEX_SHIFT;
    hy_context_t *context = calloc(1, sizeof *context);

    if (!context)
        return SHMEM_CTX_INVALID;
    context->team = team;
    context->handle = (shmem_ctx_t)hy_handle_add(call, &hy_contexts, context, predefined, flags);
    if (context->handle == SHMEM_CTX_INVALID) {
        free(context);
        return SHMEM_CTX_INVALID;
    }
    hy_lock(call, &lists_lock);
    LIST_INSERT_HEAD(&team->contexts, context, in_team);
    hy_unlock(call, &lists_lock);
    return context->handle;
}

void hy_contexts_start(const char *call)
{
    hy_check_system(call, "record the default context", add(call, &hy_world, true) ? 0 : -1);
}

void hy_contexts_stop(void)
{
    hy_handle_clear(&hy_contexts, free);
}

shmem_ctx_t hy_context_create(const char *call, hy_team_t *team, long options)
{
    hy_check_flags(call, "options", options, KNOWN_OPTIONS, "an OR of SHMEM_CTX_ options");

    shmem_ctx_t handle = add(call, team, false);
    if (handle != SHMEM_CTX_INVALID)
        hy_context_of(call, handle)->completion.is_shared = !(options & SHMEM_CTX_PRIVATE);
    return handle;
}

hy_context_t *hy_context_of(const char *call, shmem_ctx_t handle)
{
    hy_context_t *context = hy_handle_find(&hy_contexts, (uintptr_t)handle);

    if (!context) {
        hy_job_require(call);
        hy_fatal(call,
                 "context %p was destroyed or never created; pass SHMEM_CTX_DEFAULT or one from "
                 "shmem_ctx_create",
                 (void *)handle);
    }
    return context;
}

void hy_context_destroy(const char *call, shmem_ctx_t handle)
{
    if (handle == SHMEM_CTX_DEFAULT)
        hy_fatal(call, "SHMEM_CTX_DEFAULT cannot be destroyed; leave it to shmem_finalize");
    hy_quiet(call, handle);
    if (handle == SHMEM_CTX_INVALID)
        return;

    hy_context_t *context = hy_context_of(call, handle);
    hy_lock(call, &lists_lock);
    LIST_REMOVE(context, in_team);
    hy_unlock(call, &lists_lock);
    free(hy_handle_remove(call, &hy_contexts, (uintptr_t)handle));
}

void hy_contexts_destroy_all_of(const char *call, hy_team_t *team)
{
    while (!LIST_EMPTY(&team->contexts))
        hy_context_destroy(call, LIST_FIRST(&team->contexts)->handle);
}

HY_INLINE void check(const char *call, shmem_ctx_t handle)
{
    if (HY_LIKELY(handle == SHMEM_CTX_DEFAULT))
        hy_job_require(call);
    else if (handle != SHMEM_CTX_INVALID)
        hy_context_of(call, handle);
}

HY_INLINE bool may_have_requests(shmem_ctx_t handle)
{
    return HY_UNLIKELY(hy_job.spans_nodes) && handle != SHMEM_CTX_INVALID;
}

void hy_fence(const char *call, shmem_ctx_t handle)
{
    check(call, handle);
    hy_local_flush(call);
    atomic_thread_fence(memory_order_release);
    if (may_have_requests(handle))
        hy_net_fence(call, &hy_context_of(call, handle)->completion);
}

void hy_context_complete(const char *call, shmem_ctx_t handle, int pe)
{
    hy_local_flush(call);
    if (may_have_requests(handle))
        hy_net_complete(call, &hy_context_of(call, handle)->completion,
                        hy_context_job_pe(handle, pe));
}

static void complete_for_kernels(const char *call)
{
    if (hy_complete_for_kernels)
        hy_complete_for_kernels(call);
}

void hy_quiet(const char *call, shmem_ctx_t handle)
{
    check(call, handle);
    hy_local_flush(call);
    if (may_have_requests(handle)) {
        hy_net_complete(call, &hy_context_of(call, handle)->completion, HY_ANY_PE);
        complete_for_kernels(call);
    }
    atomic_thread_fence(memory_order_seq_cst);
}

void hy_quiet_all_but_private(const char *call)
{
    if (hy_job.spans_nodes)
        hy_net_complete_shared(call);
    hy_quiet(call, SHMEM_CTX_DEFAULT);
}

void hy_pe_quiet(const char *call, shmem_ctx_t handle, const int *pes, size_t count)
{
    check(call, handle);
    if (handle != SHMEM_CTX_INVALID && count > 0) {
        const hy_team_t *team = hy_context_of(call, handle)->team;

        hy_check_local(call, "target_pes", pes);
        for (size_t i = 0; i < count; i++) {
            hy_check_pe(call, pes[i], team->size);
            hy_context_complete(call, handle, pes[i]);
        }
        complete_for_kernels(call);
    }
    atomic_thread_fence(memory_order_seq_cst);
}
