#include "gpu/teams.h"

#include "cuda/driver_copy.h"
#include "gpu/gpu.h"
#include "gpu/state.h"
#include "gpu/team_layout.h"
#include "gpu/wait_markers.h"
#include "memory/heap.h"

#include <stdlib.h>

static uint64_t distance_to(const hy_team_t *team, int member)
{
    return hy_gpu_in_block_of(team, member, hy_gpu_block_of(team)) - hy_gpu_block_of(team);
}

static uint64_t node_rank_of(const hy_team_t *team, int member)
{
    return (uint64_t)hy_node_rank(team->pes[member]);
}

static void upload_psync(const char *call, const hy_team_t *team, halyard_psync_t psync,
                         uint64_t (*word_for)(const hy_team_t *team, int member))
{
    uint64_t *words = hy_allocate(call, (size_t)team->size, sizeof *words);

    for (int member = 0; member < team->size; member++)
        words[member] = word_for(team, member);
    hy_cuda_upload(call, halyard_psync_word(&hy_gpu.state, team->gpu_index, psync, 0), words,
                   (size_t)team->size * sizeof *words);
    free(words);
}

static void upload_list(const char *call, const hy_team_t *team)
{
    const size_t bytes = (size_t)team->size * sizeof *team->pes;
    const hy_sym_offset_t location = hy_heap_take_internal(call, SHMEMX_SPACE_DEVICE, bytes);
    const uint64_t list = (uintptr_t)hy_local_address(location);

    hy_gpu.team_lists[team->gpu_index] = location.offset;
    hy_cuda_upload(call, list, team->pes, bytes);
    hy_cuda_upload(call, hy_gpu_block_of(team) + offsetof(halyard_team_block_t, pes), &list,
                   sizeof list);
}

/* This does not clear the block, because other members may already be writing to the rest of it. */
void hy_gpu_add_team(const char *call, const hy_team_t *team)
{
    if (!hy_cuda_context_lives() || team->gpu_index == HALYARD_NO_GPU_INDEX)
        return;

    const halyard_team_t description = hy_gpu_describe_team(team);
    const hy_gpu_node_team_t *node = hy_gpu_record_node_team(call, team);

    hy_gpu.wait_groups[team->gpu_index] = team->wait_group;
    if (node)
        upload_psync(call, &node->team, HALYARD_PSYNC_DISTANCES, distance_to);
    if (description.is_mapped)
        upload_psync(call, team, HALYARD_PSYNC_DISTANCES, distance_to);
    if (description.is_mapped && team->pes)
        upload_psync(call, team, HALYARD_PSYNC_RANKS, node_rank_of);
    if (team->pes)
        upload_list(call, team);
    hy_cuda_upload(call, hy_gpu_block_of(team), &description, sizeof description);
}

void hy_gpu_add_existing_teams(const char *call)
{
    (void)hy_gpu_record_node_team(call, &hy_world);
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
    hy_gpu_forget_node_team(team->gpu_index);
    hy_cuda_zero(call, (void *)hy_gpu_block_of(team),
                 halyard_team_block(&hy_gpu.state, team->gpu_index + 1) - hy_gpu_block_of(team));
    if (hy_gpu.team_lists[team->gpu_index] != 0)
        hy_heap_release_internal(call, SHMEMX_SPACE_DEVICE, hy_gpu.team_lists[team->gpu_index]);
    hy_gpu.team_lists[team->gpu_index] = 0;
    hy_gpu.pair_barriers[team->gpu_index] = (hy_pair_barrier_t){0};
}
