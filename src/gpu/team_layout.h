/* A team as kernels and streams see it: its description, and the addresses of its GPU blocks. */
#ifndef HY_GPU_TEAM_LAYOUT_H
#define HY_GPU_TEAM_LAYOUT_H

#include "gpu/launch.h"
#include "gpu/state.h"

/* The address of this PE's block for the team. */
static inline uint64_t hy_gpu_block_of(const hy_team_t *team)
{
    return halyard_team_block(&hy_gpu.state, team->gpu_index);
}

/* Translates an `address` in this PE's block for the team into the block of `member`. */
uint64_t hy_gpu_in_block_of(const hy_team_t *team, int member, uint64_t address);

/* The GPU index of the team block that holds `address`, or HALYARD_GPU_TEAMS if none does. */
uint32_t hy_gpu_index_at(uint64_t address);

halyard_team_t hy_gpu_describe_team(const hy_team_t *team);

/* This PE's node run in a team that spans nodes, as a team that uses the same GPU block. */
typedef struct {
    hy_team_t team;
    halyard_team_t description;
} hy_gpu_node_team_t;

/*
 * The first records a team's node run, and the others look it up and drop it. It is NULL, on all
 * members, if the runs' GPUs cannot all do collectives of their own.
 */
const hy_gpu_node_team_t *hy_gpu_record_node_team(const char *call, const hy_team_t *team);
const hy_gpu_node_team_t *hy_gpu_node_team(uint32_t gpu_index);
void hy_gpu_forget_node_team(uint32_t gpu_index);

/* Later blocks have smaller LL buffers, so the member with this index limits the team. */
uint32_t hy_gpu_highest_index(const hy_team_t *team);

/* The PEs that take part in the collectives on one channel of the team at `gpu_index`. */
hy_wait_group_t hy_gpu_wait_group(uint32_t gpu_index, halyard_channel_id_t channel);

/* It is fatal if kernels and streams cannot use the team's collectives. */
void hy_gpu_check_team(const char *call, const hy_team_t *team);

#endif
