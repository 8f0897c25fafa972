/* Contexts. Each belongs to a team, and tracks its own outstanding requests. */
#ifndef HY_RMA_CONTEXT_H
#define HY_RMA_CONTEXT_H

#include "rma/request.h"
#include "team/team.h"
#include "util/handle.h"

typedef struct hy_context {
    hy_team_t *team;
    shmem_ctx_t handle;
    LIST_ENTRY(hy_context) in_team;
    hy_endpoint_t endpoint;
} hy_context_t;

extern HY_HIDDEN hy_handle_table_t hy_contexts;

/* What the GPU layer does for contexts, because kernels use them too. Each may be NULL. */
typedef struct {
    void (*set_live)(const char *call, shmem_ctx_t handle, bool is_live);

    /* Completes what finished kernels have left on a context, or on all with SHMEM_CTX_INVALID. */
    void (*complete)(const char *call, shmem_ctx_t handle);
} hy_kernel_contexts_t;
extern HY_HIDDEN hy_kernel_contexts_t hy_kernel_contexts;

void hy_contexts_start(const char *call);
void hy_contexts_stop(void);

/* Returns SHMEM_CTX_INVALID if memory or handles have run out. */
shmem_ctx_t hy_context_create(const char *call, hy_team_t *team, long options);
void hy_context_destroy(const char *call, shmem_ctx_t handle);
void hy_contexts_destroy_all_of(const char *call, hy_team_t *team);

/* Fatal unless `handle` is a live context. */
hy_context_t *hy_context_of(const char *call, shmem_ctx_t handle);

/* The job's number for `pe` of the context's team. Out of range if either argument is bad. */
HY_INLINE int hy_context_job_pe(shmem_ctx_t handle, int pe)
{
    if (handle == SHMEM_CTX_DEFAULT)
        return pe;

    const hy_context_t *context = hy_handle_find(&hy_contexts, (uintptr_t)handle);
    return context ? hy_team_job_pe(context->team, pe) : -1;
}

/* Orders earlier operations before later ones, and completes them. */
void hy_fence(const char *call, shmem_ctx_t handle);
void hy_quiet(const char *call, shmem_ctx_t handle);
void hy_pe_quiet(const char *call, shmem_ctx_t handle, const int *pes, size_t count);

/* A quiet of every context that is not private. Other threads may use or destroy them meanwhile. */
void hy_quiet_all_but_private(const char *call);

/* Completes the context's own requests to `pe` of its team. */
void hy_context_complete(const char *call, shmem_ctx_t handle, int pe);

#endif
