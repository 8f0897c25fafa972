/* The wrappers of forests, whose traffic follows from the edges that they were made with. */
#include "call.h"
#include "coll/elements.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

typedef struct {
    shmemx_sf_t handle; /* It is first, so that a handle alone serves as a key. */
    size_t nleaves;
    uint64_t leaves_by_group[HY_MOST_GROUPS]; /* Each leaf counts in its root's group. */
} forest_t;

/* Locking and unlocking a default mutex cannot fail. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *forests; /* A tree of tsearch. */

static int compare(const void *left, const void *right)
{
    const uintptr_t a = (uintptr_t) * (const shmemx_sf_t *)left,
                    b = (uintptr_t) * (const shmemx_sf_t *)right;

    return (a > b) - (a < b);
}

static forest_t *find(shmemx_sf_t handle)
{
    forest_t **found = tfind(&handle, &forests, compare);

    return found ? *found : NULL;
}

/* No thread may destroy a forest that another is using. */
static const forest_t *look_up(shmemx_sf_t handle)
{
    (void)pthread_mutex_lock(&lock);

    const forest_t *forest = find(handle);
    (void)pthread_mutex_unlock(&lock);
    return forest;
}

static void remove_forest(shmemx_sf_t handle)
{
    (void)pthread_mutex_lock(&lock);

    forest_t *forest = find(handle);
    if (forest)
        (void)tdelete(&handle, &forests, compare);
    free(forest);
    (void)pthread_mutex_unlock(&lock);
}

/* Without memory, the forest's calls count as moving nothing. */
static void add_forest(shmemx_sf_t handle, shmem_team_t team, size_t nleaves,
                       const shmemx_sf_root_t *roots)
{
    const int group_size = hy_group_size(HY_LIBRARY(shmem_n_pes)());
    forest_t *forest = calloc(1, sizeof *forest);

    remove_forest(handle); /* shmem_finalize may have destroyed one with this handle. */
    if (!forest)
        return;
    forest->handle = handle;
    forest->nleaves = nleaves;
    for (size_t i = 0; i < nleaves; i++)
        forest->leaves_by_group[HY_LIBRARY(shmem_team_translate_pe)(team, roots[i].pe,
                                                                    SHMEM_TEAM_WORLD) /
                                group_size]++;
    (void)pthread_mutex_lock(&lock);
    if (!tsearch(forest, &forests, compare))
        free(forest);
    (void)pthread_mutex_unlock(&lock);
}

int shmemx_sf_create(shmem_team_t team, size_t nroots, size_t nleaves, const size_t *leaf_index,
                     const shmemx_sf_root_t *root_of_leaf, size_t max_unit_bytes,
                     shmemx_space_t space, shmemx_sf_t *sf)
{
    HY_BEGIN_CALL(shmemx_sf_create, HY_WAITS);
    const int error = HY_PROFILING_NAME(shmemx_sf_create)(team, nroots, nleaves, leaf_index,
                                                          root_of_leaf, max_unit_bytes, space, sf);

    hy_call_end(&call);
    if (!error)
        add_forest(*sf, team, nleaves, root_of_leaf);
    return error;
}

void shmemx_sf_destroy(shmemx_sf_t sf)
{
    remove_forest(sf);

    HY_BEGIN_CALL(shmemx_sf_destroy, HY_WAITS);
    HY_PROFILING_NAME(shmemx_sf_destroy)(sf);
    hy_call_end(&call);
}

enum { TO_LEAVES = 1 << HY_FETCHED, TO_ROOTS = 1 << HY_SENT };

/* Each edge counts on the PE of its leaf. */
static int end_exchange(const hy_call_t *call, int error, const forest_t *forest,
                        shmemx_type_t type, size_t width, unsigned flows)
{
#define SIZE(name, c_type, families) [SHMEMX_TYPE_##name] = sizeof(c_type),
    static const size_t sizes[] = {HY_VALUE_TYPES(SIZE)};

    const size_t unit = forest && !error ? sizes[type] * width : 0;

    hy_call_end_sized(call, forest ? forest->nleaves * unit : 0);
    for (int flow = 0; unit > 0 && call->start && flow < HY_FLOWS; flow++)
        if (flows & 1U << flow)
            hy_recorder_add_traffic(flow, forest->leaves_by_group, unit);
    return error;
}

/* clang-format off */
#define WRAP(name, activity, flows, parameters, ...)                                          \
    int name(shmemx_sf_t sf, shmemx_type_t type, size_t width, HALYARD_UNWRAP parameters)     \
    {                                                                                         \
        const forest_t *forest = hy_recorder_is_on() ? look_up(sf) : NULL;                    \
        HY_BEGIN_CALL(name, activity);                                                        \
        return end_exchange(&call, HY_PROFILING_NAME(name)(sf, type, width, __VA_ARGS__),     \
                            forest, type, width, flows);                                      \
    }
#define WRAP_BOTH(name, flows, parameters, ...)                                               \
    WRAP(name, HY_MOVES, flows, parameters, __VA_ARGS__)                                      \
    WRAP(name##_on_stream, HY_ENQUEUES, flows,                                                \
         (HALYARD_UNWRAP parameters, struct CUstream_st *stream), __VA_ARGS__, stream)

WRAP_BOTH(shmemx_sf_bcast_begin, TO_LEAVES, (const void *roots, void *leaves, shmemx_op_t op),
          roots, leaves, op)
WRAP_BOTH(shmemx_sf_reduce_begin, TO_ROOTS, (const void *leaves, void *roots, shmemx_op_t op),
          leaves, roots, op)
WRAP_BOTH(shmemx_sf_fetch_op_begin, TO_ROOTS | TO_LEAVES,
          (void *roots, const void *leaves, void *old, shmemx_op_t op), roots, leaves, old, op)
