/* Teams. */
#ifndef HY_CORE_TEAM_H
#define HY_CORE_TEAM_H

#include "util/error.h"

#include <halyard/device/layout.h>
#include <sys/queue.h>

typedef struct hy_sync_block hy_sync_block_t;

typedef struct {
    int *list;
    int count;
} hy_members_t;

typedef struct {
    int me, size;
    int start, stride; /* Member i is PE start + i * stride of the job. The stride is not 0. */

    uint32_t syncs;              /* How many this PE has entered. */
    bool leads;                  /* Others learn from this PE that its mates have entered. */
    hy_members_t mates, leaders; /* Those that this PE waits for, in a sync's two steps. */
    hy_sync_block_t **blocks;    /* Each member's. */
    size_t block_offset;         /* This PE's, in its host heap. */

    uint32_t slot;   /* This PE's, or HALYARD_NO_SLOT if kernels and streams cannot use the team. */
    uint16_t *slots; /* Each member's. NULL for a predefined team. */

    shmem_team_t handle; /* SHMEM_TEAM_INVALID for an active set. */
    shmem_team_config_t config;
    LIST_HEAD(, hy_context) contexts;
} hy_team_t;

extern HY_HIDDEN hy_team_t hy_world;

/* Local, but every PE must have taken the same blocks of its internal host region before. */
void hy_teams_start(const char *call);
void hy_teams_stop(void);

/*
 * Makes this PE's part of a team, or returns NULL if there is no room. The members then exchange
 * their `block_offset`s, and link to each other.
 */
hy_team_t *hy_team_new(const char *call, int start, int stride, int size, hy_reason_t *why);
void hy_team_link(hy_team_t *team, int member, size_t block_offset);

/* Takes a slot for the team if one is free, and gives it back. */
void hy_team_take_slot(const char *call, hy_team_t *team);
void hy_team_release_slot(hy_team_t *team);

/* The published team that has a slot beyond the predefined ones, or NULL. */
hy_team_t *hy_team_in_slot(uint32_t slot);

/* Gives the team a handle. */
void hy_team_publish(const char *call, hy_team_t *team);

/* Local. No other PE may be using the team. */
void hy_team_delete(const char *call, hy_team_t *team);

/* For the end of the job. It leaves the team's sync block alone, which others may still read. */
void hy_team_abandon(void *object);

/* Fatal unless `handle` is a live team. */
hy_team_t *hy_team_of(const char *call, shmem_team_t handle);

HY_INLINE bool hy_team_is_predefined(const hy_team_t *team)
{
    return team->handle == SHMEM_TEAM_WORLD || team->handle == SHMEM_TEAM_SHARED;
}

/* The job's number for a member, or -1 if there is no such member. */
HY_INLINE int hy_team_job_pe(const hy_team_t *team, int member)
{
    return (unsigned)member < (unsigned)team->size ? team->start + member * team->stride : -1;
}

#endif
