/* Teams' blocks in GPU memory. */
#include "gpu/attachment.h"
#include "gpu/gpu.h"

#include "boot/job.h"

#include <stdlib.h>

static uint64_t block_of(const hy_team_t *team)
{
    return halyard_team_block(&hy_gpu.state, team->gpu_index);
}

uint64_t hy_gpu_in_block_of(const hy_team_t *team, int member, uint64_t address)
{
    const uint32_t gpu_index = team->gpu_indices ? team->gpu_indices[member] : team->gpu_index;

    return halyard_peer_address(&hy_gpu.state.gpu,
                                halyard_team_block(&hy_gpu.state, gpu_index) +
                                    (address - block_of(team)),
                                hy_node.start + hy_node_rank(hy_team_job_pe(team, member)));
}

/* All members get the same answer. */
static bool is_mapped(const hy_team_t *team)
{
    return !team->node_team && (team->size == 1 || hy_gpu.weakest_link >= HALYARD_P2P_MAPPED);
}

halyard_team_t hy_gpu_describe_team(const hy_team_t *team)
{
    return (halyard_team_t){.me = team->me,
                            .size = team->size,
                            .start = team->start,
                            .stride = team->stride,
                            .gpu_index = team->gpu_index,
                            .is_mapped = is_mapped(team),
                            .rank_stride = team->stride / hy_node.stride,
                            .num_contexts = team->config.num_contexts,
                            .handle = team->handle};
}

hy_wait_group_t hy_gpu_wait_group(uint32_t gpu_index, halyard_channel_id_t channel)
{
    hy_wait_group_t wait_group = gpu_index < HALYARD_PREDEFINED_TEAMS
                                     ? hy_team_at_gpu_index(gpu_index)->wait_group
                                     : hy_gpu.parties[gpu_index];

    wait_group.tag = hy_team_channel_tag(wait_group.tag, channel);
    return wait_group;
}

void hy_gpu_check_team(const char *call, const hy_team_t *team)
{
    if (team->gpu_index == HALYARD_NO_GPU_INDEX)
        hy_fatal(call,
                 "kernels and streams cannot use this team, because a member was in %d others from "
                 "splits when it was made; destroy some first",
                 HALYARD_GPU_TEAMS - HALYARD_PREDEFINED_TEAMS);
}

static void note_distances(const char *call, const hy_team_t *team)
{
    uint64_t *distances = hy_allocate(call, (size_t)team->size, sizeof *distances);

    for (int member = 0; member < team->size; member++)
        distances[member] = hy_gpu_in_block_of(team, member, block_of(team)) - block_of(team);
    hy_cuda_upload(call,
                   halyard_psync_word(&hy_gpu.state, team->gpu_index, HALYARD_PSYNC_DISTANCES, 0),
                   distances, (size_t)team->size * sizeof *distances);
    free(distances);
}

/* Other members may be writing to the rest of the block already. */
void hy_gpu_add_team(const char *call, const hy_team_t *team)
{
    if (!hy_cuda_context_lives() || team->gpu_index == HALYARD_NO_GPU_INDEX)
        return;

    const halyard_team_t description = hy_gpu_describe_team(team);
    hy_gpu.parties[team->gpu_index] = team->wait_group;
    if (description.is_mapped)
        note_distances(call, team);
    hy_cuda_upload(call, block_of(team), &description, sizeof description);
}

void hy_gpu_add_existing_teams(const char *call)
{
    for (uint32_t gpu_index = HALYARD_PREDEFINED_TEAMS; gpu_index < HALYARD_GPU_TEAMS;
         gpu_index++) {
        const hy_team_t *team = hy_team_at_gpu_index(gpu_index);

        if (team)
            hy_gpu_add_team(call, team);
    }
}

void hy_gpu_remove_team(const char *call, const hy_team_t *team)
{
    if (!hy_cuda_context_lives() || team->gpu_index == HALYARD_NO_GPU_INDEX)
        return;
    hy_wait_markers_forget_team(call, team);
    hy_cuda_zero(call, (void *)block_of(team), hy_gpu.state.team_bytes);
    hy_gpu.pairs[team->gpu_index] = (hy_pair_t){0};
}
