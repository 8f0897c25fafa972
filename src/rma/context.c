#include "rma/context.h"

#include "boot/job.h"
#include "rma/check.h"
#include "util/thread.h"

#include <stdlib.h>

#define KNOWN_OPTIONS (SHMEM_CTX_SERIALIZED | SHMEM_CTX_PRIVATE | SHMEM_CTX_NOSTORE)

hy_handle_table_t hy_contexts = {.lock = PTHREAD_MUTEX_INITIALIZER};

hy_kernel_contexts_t hy_kernel_contexts;

static pthread_mutex_t lists_lock = PTHREAD_MUTEX_INITIALIZER;

/* Barriers wait for the default context's requests by name, which spares the network some work. */
static void share(hy_endpoint_t *endpoint, bool is_default)
{
    for (hy_via_t via = 0; via < HY_TRANSPORTS; via++)
        endpoint->completions[via].is_shared = !is_default || via != HY_VIA_NETWORK;
    endpoint->staged.is_shared = true;
}

static void tell_kernels(const char *call, shmem_ctx_t handle, bool is_live)
{
    if (hy_kernel_contexts.set_live)
        hy_kernel_contexts.set_live(call, handle, is_live);
}

static shmem_ctx_t add(const char *call, hy_team_t *team, bool predefined, long options)
{
    const uint32_t flags = team->gpu_index << HALYARD_GPU_INDEX_SHIFT;
    hy_context_t *context = calloc(1, sizeof *context);

    if (!context)
        return SHMEM_CTX_INVALID;
    context->team = team;
    if (!(options & SHMEM_CTX_PRIVATE))
        share(&context->endpoint, predefined);
    context->handle = (shmem_ctx_t)hy_handle_add(call, &hy_contexts, context, predefined, flags);
    if (context->handle == SHMEM_CTX_INVALID) {
        free(context);
        return SHMEM_CTX_INVALID;
    }
    hy_lock(call, &lists_lock);
    LIST_INSERT_HEAD(&team->contexts, context, in_team);
    hy_unlock(call, &lists_lock);
    tell_kernels(call, context->handle, true);
    return context->handle;
}

void hy_contexts_start(const char *call)
{
    hy_check_system(call, "record the default context", add(call, &hy_world, true, 0) ? 0 : -1);
}

void hy_contexts_stop(void)
{
    hy_handle_clear(&hy_contexts, free);
}

shmem_ctx_t hy_context_create(const char *call, hy_team_t *team, long options)
{
    hy_check_flags(call, "options", options, KNOWN_OPTIONS, "an OR of SHMEM_CTX_ options");
    return add(call, team, false, options);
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
    tell_kernels(call, handle, false);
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
    return HY_UNLIKELY(hy_what_lingers()) && handle != SHMEM_CTX_INVALID;
}

void hy_fence(const char *call, shmem_ctx_t handle)
{
    check(call, handle);
    if (may_have_requests(handle))
        hy_endpoint_fence(call, &hy_context_of(call, handle)->endpoint);
    atomic_thread_fence(memory_order_release);
}

void hy_context_complete(const char *call, shmem_ctx_t handle, int pe)
{
    if (may_have_requests(handle))
        hy_endpoint_wait(call, &hy_context_of(call, handle)->endpoint,
                         hy_context_job_pe(handle, pe));
}

static void complete_for_kernels(const char *call, shmem_ctx_t handle)
{
    if (hy_kernel_contexts.complete)
        hy_kernel_contexts.complete(call, handle);
}

void hy_quiet(const char *call, shmem_ctx_t handle)
{
    check(call, handle);
    if (may_have_requests(handle)) {
        hy_endpoint_wait(call, &hy_context_of(call, handle)->endpoint, HY_ANY_PE);
        complete_for_kernels(call, handle);
    }
    atomic_thread_fence(memory_order_seq_cst);
}

void hy_quiet_all_but_private(const char *call)
{
    hy_endpoint_wait(call, NULL, HY_ANY_PE);
    hy_endpoint_wait(call, &hy_context_of(call, SHMEM_CTX_DEFAULT)->endpoint, HY_ANY_PE);
    complete_for_kernels(call, SHMEM_CTX_INVALID);
    atomic_thread_fence(memory_order_seq_cst);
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
        complete_for_kernels(call, handle);
    }
    atomic_thread_fence(memory_order_seq_cst);
}
