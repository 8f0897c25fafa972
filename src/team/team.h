/*
 * Teams. One that spans nodes is divided into node runs: consecutive members that share a node. The
 * caller's run is a team in its own right, its node team, and the first member of each run is its
 * leader.
 */
#ifndef HY_TEAM_TEAM_H
#define HY_TEAM_TEAM_H

#include "boot/placement.h"
#include "diag/status_table.h"
#include "util/error.h"

#include <halyard/device/layout.h>
#include <shmem.h>
#include <sys/queue.h>

typedef struct hy_sync_block hy_sync_block_t;

typedef struct {
    int *list;
    int count;
} hy_members_t;

typedef struct hy_team {
    int me, size;
    int start, stride; /* Member i is PE start + i * stride of the job, unless the stride is 0. */
    int *pes; /* Then the members have no one stride, and member i is PE pes[i]. Else NULL. */

    /* NULL within one node. Otherwise only the node team uses the sync state below. */
    struct hy_team *node_team;
    uint32_t sync_count;     /* How many this PE has entered. */
    uint64_t latest_arrival; /* In a mixed barrier that all members did on their CPUs. */
    bool is_group_leader;    /* Others learn from this PE that its group has entered. */
    hy_members_t group_members, leaders; /* Those that this PE waits for, in a sync's two steps. */
    hy_sync_block_t **blocks;            /* Each member's. */
    size_t block_offset;                 /* This PE's, in its host heap. */
    char *bounce;                        /* The bounce buffer that it keeps, or NULL. */

    /* Its collectives' puts and gets use this context of the whole job. A task sets its own. */
    shmem_ctx_t context;
    bool is_negotiated; /* Its members have compared each collective before they call it. */

    hy_runs_t node_runs; /* In the team's numbering. Empty within one node. */
    int own_run;
    size_t broadcast_bytes; /* Across nodes, since a broadcast last synced the team. */
    hy_wait_group_t
        wait_group; /* Its tag is unique among its members' teams, but shared with the node team. */
    uint64_t splits; /* How many it has been the parent of. */

    uint32_t gpu_index;    /* HALYARD_NO_GPU_INDEX if the GPU cannot use the team. */
    uint16_t *gpu_indices; /* Of each member of the node team. NULL if predefined. */
    struct hy_team *duplicates[HALYARD_CHANNELS], *rail;

    shmem_team_t handle; /* SHMEM_TEAM_INVALID for an active set. */
    shmem_team_config_t config;
    LIST_HEAD(, hy_context) contexts;
} hy_team_t;

extern HY_HIDDEN hy_team_t hy_world;

/* Local, but every PE must have taken the same blocks of its internal host part before. */
void hy_teams_start(const char *call);
void hy_teams_stop(void);

/* Some of a team's members: start, start + stride and so on. */
typedef struct {
    int start, stride, size;
} hy_subset_t;

/*
 * Makes this PE's object for a team, or returns NULL if it is in too many. The members of each node
 * team then exchange their `block_offset`s, and connect to each other.
 */
hy_team_t *hy_team_new(const char *call, const hy_team_t *parent, hy_subset_t members, uint64_t tag,
                       hy_reason_t *why);

/* The same for any distinct PEs of the job. The caller supplies the sync block, and later abandons
 * the team. */
hy_team_t *hy_team_new_from_list(const char *call, const int *pes, int npes, uint64_t tag,
                                 size_t block_offset);
void hy_team_connect(hy_team_t *node_team, int member, size_t block_offset);

/*
 * Local: makes a duplicate, which has the same members but a sync state of its own, for tasks
 * (rma/task.h). `block` is a zeroed sync block that all members have in their host team regions.
 * The caller later abandons the duplicate.
 */
hy_team_t *hy_team_duplicate(const char *call, const hy_team_t *team, const hy_sync_block_t *block);

/* The duplicate for the host fallbacks of one channel. It ends with the team. */
hy_team_t *hy_team_of_channel(const char *call, hy_team_t *team, halyard_channel_id_t channel);

/* Returns the size of the team's node runs if it has several and they are alike, or else 0. */
int hy_team_run_size(const hy_team_t *team);

/*
 * For such a team: the members that have this PE's rank in their runs, for its streams' host
 * fallbacks. It ends with the team.
 */
hy_team_t *hy_team_of_rail(const char *call, hy_team_t *team);

/* Takes a GPU index of at least `least` for the team if one is free, and gives it back. */
void hy_team_take_gpu_index(const char *call, hy_team_t *team, uint32_t least);
void hy_team_release_gpu_index(hy_team_t *team);

/* The published team that has the index, or NULL. */
hy_team_t *hy_team_at_gpu_index(uint32_t gpu_index);

/* Gives the team a handle. */
void hy_team_publish(const char *call, hy_team_t *team);

/* Local. No other PE may be using the team. */
void hy_team_delete(const char *call, hy_team_t *team);

/* Frees the team but not its sync block, which at the end of the job others may still read. */
void hy_team_abandon(void *object);

/* Unless `handle` is a live team, the first returns NULL and the second is fatal. */
hy_team_t *hy_team_find(shmem_team_t handle);
hy_team_t *hy_team_of(const char *call, shmem_team_t handle);

/* The node team, or the team itself if it has one node. */
HY_INLINE hy_team_t *hy_team_on_node(hy_team_t *team)
{
    return team->node_team ? team->node_team : team;
}

/* The team's number for the first member of its node team. */
HY_INLINE int hy_team_node_start(const hy_team_t *team)
{
    return team->node_team ? team->node_runs.firsts[team->own_run] : 0;
}

/* Whether the team's collectives run in a task, and so on a fiber. */
HY_INLINE bool hy_team_is_polled(const hy_team_t *team)
{
    return HY_UNLIKELY(team->context != SHMEM_CTX_DEFAULT);
}

HY_INLINE bool hy_team_is_predefined(const hy_team_t *team)
{
    return team->handle == SHMEM_TEAM_WORLD || team->handle == SHMEM_TEAM_SHARED;
}

/* The job's number for a member, or -1 if there is no such member. */
HY_INLINE int hy_team_job_pe(const hy_team_t *team, int member)
{
    if ((unsigned)member >= (unsigned)team->size)
        return -1;
    return HY_UNLIKELY(team->pes) ? team->pes[member] : team->start + member * team->stride;
}

/* Returns the GPU index that the team has on a member of its node team. */
HY_INLINE uint32_t hy_team_gpu_index_on(const hy_team_t *team, int member)
{
    return team->gpu_indices ? team->gpu_indices[member] : team->gpu_index;
}

/* The team's number for a PE of the job, or -1 if that is no member. */
int hy_team_member_of(const hy_team_t *team, int pe);

#endif
