/* Teams and contexts in kernels. The predefined ones cost no load. */
#ifndef HALYARD_DEVICE_TEAM_CUH
#define HALYARD_DEVICE_TEAM_CUH

#include <halyard/device/check.cuh>

namespace halyard
{

HALYARD_DEVICE uint32_t gpu_index_of(const void *handle)
{
    return (uint32_t)(uint64_t)handle >> HALYARD_GPU_INDEX_SHIFT;
}

/* The team's size is 0 if the GPU index is not in use. */
HALYARD_DEVICE halyard_team_t team_at(uint32_t gpu_index)
{
    const halyard_state_t &job = halyard_state;

    if (gpu_index == 0)
        return {job.my_pe, job.n_pes,           0, 1,
                gpu_index, job.world_is_mapped, 1, HALYARD_LL_PACKETS,
                0,         SHMEM_TEAM_WORLD};
    if (gpu_index == 1)
        return {job.node_rank,
                job.node_size,
                job.node_start,
                job.node_stride,
                gpu_index,
                job.node_is_mapped,
                1,
                HALYARD_LL_PACKETS,
                0,
                SHMEM_TEAM_SHARED};
    if (gpu_index >= HALYARD_GPU_TEAMS)
        return {};
    return *(const halyard_team_t *)halyard_team_block(&halyard_state, gpu_index);
}

HALYARD_DEVICE halyard_team_t find_team(const char *call, shmem_team_t handle)
{
    const uint64_t predefined = (uint64_t)handle - 1;
    const halyard_team_t team = team_at(
        predefined < HALYARD_PREDEFINED_TEAMS ? (uint32_t)predefined : gpu_index_of(handle));

    if (team.handle != handle || team.size == 0)
        fail(call, HALYARD_BAD_TEAM, (uint64_t)handle, 0, 0);
    return team;
}

/* The core by which a typed collective finds its team. */
template <class Group>
HALYARD_DEVICE halyard_team_t team_of(const char *call, shmem_team_t handle)
{
    return find_team(call, handle);
}

/* Asks the host whether a context is live, and if so remembers it in its slot. */
HALYARD_COLD void check_context_slow(const char *call, shmem_ctx_t ctx)
{
    const uint32_t index = (uint64_t)ctx % HALYARD_CONTEXT_INDICES,
                   generation = (uint64_t)ctx >> 32;
    halyard_control_t *control = halyard_state.control;

    if (generation == 0 || !control ||
        index >= load_relaxed((uint64_t)&control->ncontexts, sizeof index) ||
        load_relaxed((uint64_t)&control->contexts[index].generation, sizeof generation) !=
            generation)
        fail(call, HALYARD_BAD_CONTEXT, (uint64_t)ctx, 0, 0);
    store_relaxed((uint64_t)&control->contexts[index].is_cached, true, sizeof(uint32_t));
    store_relaxed((uint64_t)&halyard_state.device_state->contexts[halyard_context_slot(ctx)].handle,
                  (uint64_t)ctx, sizeof(uint64_t));
}

/* A live context keeps its team alive. Where SHMEM_CTX_INVALID is allowed, it passes. */
HALYARD_DEVICE shmem_ctx_t checked_context(const char *call, shmem_ctx_t ctx)
{
    if (ctx != SHMEM_CTX_DEFAULT && ctx != SHMEM_CTX_INVALID &&
        HALYARD_UNLIKELY(halyard_state.device_state->contexts[halyard_context_slot(ctx)].handle !=
                         (uint64_t)ctx))
        check_context_slow(call, ctx);
    return ctx;
}

HALYARD_DEVICE halyard_team_t team_of_context(const char *call, shmem_ctx_t ctx)
{
    const halyard_team_t team = team_at(gpu_index_of(checked_context(call, ctx)));

    if (ctx == SHMEM_CTX_INVALID || team.size == 0)
        fail(call, HALYARD_BAD_CONTEXT, (uint64_t)ctx, 0, 0);
    return team;
}

/* The job's number for a member, or -1 if there is no such member. */
HALYARD_DEVICE int job_pe(const halyard_team_t &team, int member)
{
    if ((uint32_t)member >= (uint32_t)team.size)
        return -1;
    if (HALYARD_UNLIKELY(team.stride == 0))
        return ((const halyard_team_block_t *)halyard_team_block(&halyard_state, team.gpu_index))
            ->pes[member];
    return team.start + member * team.stride;
}

/* The team's number for a PE of the job, or -1 if that is no member. */
HALYARD_DEVICE int member_of(const halyard_team_t &team, int pe)
{
    if (team.stride != 0)
        return halyard_position_in(team.start, team.stride, team.size, pe);
#pragma unroll 1
    for (int member = 0; member < team.size; member++)
        if (job_pe(team, member) == pe)
            return member;
    return -1;
}

/*
 * Returns the job's number for `pe` of the context's team. With the default context, the caller
 * must still check its range.
 */
HALYARD_DEVICE int job_pe(const char *call, shmem_ctx_t ctx, int pe)
{
    if (ctx == SHMEM_CTX_DEFAULT)
        return pe;

    const halyard_team_t team = team_of_context(call, ctx);
    if (job_pe(team, pe) < 0)
        fail(call, HALYARD_BAD_MEMBER, 0, (uint64_t)team.size, pe);
    return job_pe(team, pe);
}

HALYARD_DEVICE uint64_t psync_word(const halyard_team_t &team, unsigned psync, int member)
{
    return halyard_psync_word(&halyard_state, team.gpu_index, psync, member);
}

/* Translates `address`, in this PE's team block, to the same location in that of `member`. */
HALYARD_DEVICE uint64_t in_block_of(const halyard_team_t &team, int member, uint64_t address)
{
    if (team.gpu_index < HALYARD_PREDEFINED_TEAMS)
        return halyard_peer_address(&halyard_state.gpu, address, team.start + member);
    return address + *(const uint64_t *)psync_word(team, HALYARD_PSYNC_DISTANCES, member);
}

} // namespace halyard

#endif
