#include "gpu/team_layout.h"

#include "boot/job.h"
#include "gpu/state.h"

#include <stdlib.h>

static hy_gpu_node_team_t *node_teams[HALYARD_GPU_TEAMS];

uint64_t hy_gpu_in_block_of(const hy_team_t *team, int member, uint64_t address)
{
    const uint32_t gpu_index = hy_team_gpu_index_on(team, member);

    return halyard_peer_address(&hy_gpu.state.gpu,
                                halyard_team_block(&hy_gpu.state, gpu_index) +
                                    (address - hy_gpu_block_of(team)),
                                hy_node.start + hy_node_rank(hy_team_job_pe(team, member)));
}

/* Whether the members' GPUs all map each other's memory. All members get the same answer. */
static bool is_mapped(const hy_team_t *team)
{
    if (team->node_team || hy_gpu.lowest_p2p_level >= HALYARD_P2P_MAPPED)
        return !team->node_team;
    for (int from = 0; from < team->size; from++)
        for (int to = 0; to < team->size; to++)
            if (hy_gpu.node_p2p_levels[hy_node_rank(hy_team_job_pe(team, from)) * hy_node.size +
                                       hy_node_rank(hy_team_job_pe(team, to))] == HALYARD_P2P_NONE)
                return false;
    return true;
}

/* The GPU has only the whole team's list, and the smallest LL buffers must do. */
const hy_gpu_node_team_t *hy_gpu_record_node_team(const char *call, const hy_team_t *team)
{
    const int size = hy_team_run_size(team);

    if (!hy_gpu.has_mapped_nodes || team->pes || size < 2 || size > HALYARD_FEW_LL_PACKETS)
        return NULL;

    hy_gpu_node_team_t *node = hy_allocate(call, 1, sizeof *node);
    node->team = (hy_team_t){.me = team->node_team->me,
                             .size = size,
                             .start = team->node_team->start,
                             .stride = team->node_team->stride,
                             .gpu_index = team->gpu_index,
                             .gpu_indices = team->gpu_indices};
    node->description = hy_gpu_describe_team(&node->team);
    return node_teams[team->gpu_index] = node;
}

const hy_gpu_node_team_t *hy_gpu_node_team(uint32_t gpu_index)
{
    return node_teams[gpu_index];
}

void hy_gpu_forget_node_team(uint32_t gpu_index)
{
    free(node_teams[gpu_index]);
    node_teams[gpu_index] = NULL;
}

uint32_t hy_gpu_highest_index(const hy_team_t *team)
{
    size_t highest = team->gpu_index;

    for (int member = 0; team->gpu_indices && !team->node_team && member < team->size; member++)
        highest = hy_max(highest, team->gpu_indices[member]);
    return (uint32_t)highest;
}

uint32_t hy_gpu_index_at(uint64_t address)
{
    uint32_t gpu_index = 0;

    if (address < hy_gpu.state.teams)
        return HALYARD_GPU_TEAMS;
    while (gpu_index < HALYARD_GPU_TEAMS &&
           address >= halyard_team_block(&hy_gpu.state, gpu_index + 1))
        gpu_index++;
    return gpu_index;
}

halyard_team_t hy_gpu_describe_team(const hy_team_t *team)
{
    return (halyard_team_t){.me = team->me,
                            .size = team->size,
                            .start = team->start,
                            .stride = team->stride,
                            .gpu_index = team->gpu_index,
                            .is_mapped = is_mapped(team),
                            .rank_stride = team->pes ? 1 : team->stride / hy_node.stride,
                            .ll_packets = hy_gpu_highest_index(team) < HALYARD_LARGE_TEAM_BLOCKS
                                              ? HALYARD_LL_PACKETS
                                              : HALYARD_FEW_LL_PACKETS,
                            .num_contexts = team->config.num_contexts,
                            .handle = team->handle};
}

hy_wait_group_t hy_gpu_wait_group(uint32_t gpu_index, halyard_channel_id_t channel)
{
    hy_wait_group_t wait_group = gpu_index < HALYARD_PREDEFINED_TEAMS
                                     ? hy_team_at_gpu_index(gpu_index)->wait_group
                                     : hy_gpu.wait_groups[gpu_index];

    wait_group.tag = hy_channel_tag(wait_group.tag, channel);
    return wait_group;
}

void hy_gpu_check_team(const char *call, const hy_team_t *team)
{
    if (team->gpu_index == HALYARD_NO_GPU_INDEX)
        hy_fatal(call,
                 "kernels and streams cannot use this team, because it was made before the GPU was "
                 "attached, "
                 "while a member was in %d others; destroy some first",
                 HALYARD_GPU_TEAMS - HALYARD_PREDEFINED_TEAMS);
}
