/* The CPU's collective calls, and its locks. */
#ifndef HY_COLL_COLL_H
#define HY_COLL_COLL_H

#include "core/context.h"
#include "core/job.h"
#include "core/route.h"
#include "core/sync.h"

#include <halyard/device/orders.h>
#include <shmemx.h>

/*
 * Unless `nests`, a call on a library that is already running does nothing. `attr` may be NULL, and
 * then the result is 0. It is an error code if `attr` describes another group than the running one.
 */
int hy_init(const char *call, bool nests, const shmemx_init_attr_t *attr);
void hy_finalize(const char *call);
bool hy_is_initialized(void);

/* What a layer above does in each finalize. It is static, and may be handed over again. */
typedef struct hy_finalizer {
    void (*drain)(const char *call);  /* Unless NULL, completes its work. Also at exit. */
    void (*forget)(const char *call); /* Frees its objects, once no PE communicates. */
    struct hy_finalizer *next;
    atomic_bool is_listed;
} hy_finalizer_t;
void hy_at_finalize(hy_finalizer_t *finalizer);

/* Collective: attaches the GPU if need be, which only the world can. Else one PE says why not. */
bool hy_team_finds_gpu(const char *call, hy_team_t *team);

void *hy_symmetric_allocate(const char *call, shmemx_space_t space, size_t bytes, size_t alignment,
                            bool zeroed);
void *hy_symmetric_resize(const char *call, void *block, size_t bytes);
void hy_symmetric_free(const char *call, void *block);

/* What a split is told about one new team. */
typedef struct {
    const shmem_team_config_t *config;
    long mask;
    shmem_team_t *handle;
} hy_new_team_t;

bool hy_split_strided(const char *call, shmem_team_t parent, int start, int stride, int size,
                      hy_new_team_t team);
bool hy_split_2d(const char *call, shmem_team_t parent, int xrange, hy_new_team_t row,
                 hy_new_team_t column);
void hy_team_destroy(const char *call, shmem_team_t handle);
void hy_check_team_config(const char *call, const shmem_team_config_t *config, long mask);

/* An active set is a team from entering to leaving. Each is followed by a collective on it. */
hy_team_t *hy_active_set_enter(const char *call, int start, int log_stride, int size, long *psync);
void hy_active_set_leave(const char *call, hy_team_t *team);
void hy_active_sets_stop(void);

/* Within a node, operations on host memory need only a release to be complete. */
HY_INLINE void hy_quiet_before_release(const char *call)
{
    if (HY_UNLIKELY(hy_job.spans_nodes))
        hy_quiet_all_but_private(call);
    else
        hy_settle(call);
}

HY_INLINE void hy_meet(const char *call, hy_team_t *team)
{
    hy_job_require(call);
    hy_sync(call, team, hy_signature(HY_SYNC_BARRIER, 0, 0));
}

HY_INLINE void hy_barrier(const char *call, hy_team_t *team)
{
    hy_quiet_before_release(call);
    hy_meet(call, team);
}

void hy_broadcast(const char *call, hy_team_t *team, void *dest, const void *source, size_t bytes,
                  int root);
void hy_broadcast_to_others(const char *call, hy_team_t *team, void *dest, const void *source,
                            size_t bytes, int root);
void hy_collect(const char *call, hy_team_t *team, void *dest, const void *source, size_t bytes);
void hy_fcollect(const char *call, hy_team_t *team, void *dest, const void *source, size_t bytes);
void hy_alltoall(const char *call, hy_team_t *team, void *dest, const void *source, ptrdiff_t dst,
                 ptrdiff_t sst, size_t count, size_t size);

void hy_reduce(const char *call, hy_team_t *team, void *dest, const void *source, size_t count,
               halyard_reduction_t kind, halyard_element_t element);

/* Does on `team` what a kernel or a stream has handed over. */
void hy_collective_for_gpu(const char *call, hy_team_t *team, const halyard_handover_t *what);

void hy_set_lock(const char *call, long *variable);
bool hy_test_lock(const char *call, long *variable);
void hy_clear_lock(const char *call, long *variable);

#endif
