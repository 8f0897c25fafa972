/* Teams' blocks in GPU memory. */
#include "gpu/attachment.h"
#include "gpu/gpu.h"

#include "boot/job.h"

#include <stdlib.h>

static uint64_t block_of(const hy_team_t *team)
{
    return halyard_team_block(&hy_gpu.state, team->slot);
}

uint64_t hy_gpu_in_block_of(const hy_team_t *team, int member, uint64_t address)
{
    const uint32_t slot = team->slots ? team->slots[member] : team->slot;

    return halyard_peer_address(
        &hy_gpu.state.gpu, halyard_team_block(&hy_gpu.state, slot) + (address - block_of(team)),
        hy_node.start + hy_node_rank(hy_team_job_pe(team, member)));
}

/* All members get the same answer. */
static bool is_mapped(const hy_team_t *team)
{
    return !team->part && (team->size == 1 || hy_gpu.weakest_link >= HALYARD_LINK_MAPPED);
}

halyard_team_t hy_gpu_describe_team(const hy_team_t *team)
{
    return (halyard_team_t){.me = team->me,
                            .size = team->size,
                            .start = team->start,
                            .stride = team->stride,
                            .slot = team->slot,
                            .is_mapped = is_mapped(team),
                            .rank_stride = team->stride / hy_node.stride,
                            .num_contexts = team->config.num_contexts,
                            .handle = team->handle};
}

hy_party_t hy_gpu_party(uint32_t slot, halyard_lane_number_t lane)
{
    hy_party_t party =
        slot < HALYARD_PREDEFINED_TEAMS ? hy_team_in_slot(slot)->party : hy_gpu.parties[slot];

    party.tag = hy_team_lane_tag(party.tag, lane);
    return party;
}

void hy_gpu_check_team(const char *call, const hy_team_t *team)
{
    if (team->slot == HALYARD_NO_SLOT)
        hy_fatal(call,
                 "kernels and streams cannot use this team, because a member was in %d others from "
                 "splits when it was made; destroy some first",
                 HALYARD_TEAM_SLOTS - HALYARD_PREDEFINED_TEAMS);
}

static void note_distances(const char *call, const hy_team_t *team)
{
    uint64_t *distances = hy_allocate(call, (size_t)team->size, sizeof *distances);

    for (int member = 0; member < team->size; member++)
        distances[member] = hy_gpu_in_block_of(team, member, block_of(team)) - block_of(team);
    hy_cuda_upload(call, halyard_row_word(&hy_gpu.state, team->slot, HALYARD_DISTANCES_ROW, 0),
                   distances, (size_t)team->size * sizeof *distances);
    free(distances);
}

/* Other members may be writing to the rest of the block already. */
void hy_gpu_add_team(const char *call, const hy_team_t *team)
{
    if (!hy_cuda_context_lives() || team->slot == HALYARD_NO_SLOT)
        return;

    const halyard_team_t description = hy_gpu_describe_team(team);
    hy_gpu.parties[team->slot] = team->party;
    if (description.is_mapped)
        note_distances(call, team);
    hy_cuda_upload(call, block_of(team), &description, sizeof description);
}

void hy_gpu_add_existing_teams(const char *call)
{
    for (uint32_t slot = HALYARD_PREDEFINED_TEAMS; slot < HALYARD_TEAM_SLOTS; slot++) {
        const hy_team_t *team = hy_team_in_slot(slot);

        if (team)
            hy_gpu_add_team(call, team);
    }
}

void hy_gpu_remove_team(const char *call, const hy_team_t *team)
{
    if (!hy_cuda_context_lives() || team->slot == HALYARD_NO_SLOT)
        return;
    hy_marks_forget_team(call, team);
    hy_cuda_zero(call, (void *)block_of(team), hy_gpu.state.team_bytes);
    hy_gpu.pairs[team->slot] = (hy_pair_t){0};
}
