/* Barriers in kernels. The library's stream kernels use them on their own channel. */
#ifndef HALYARD_DEVICE_BARRIER_CUH
#define HALYARD_DEVICE_BARRIER_CUH

#include <halyard/device/group.cuh>
#include <halyard/device/team.cuh>
#include <halyard/device/wait.cuh>

namespace halyard
{

/* The participants of a collective: a team's kernels, or its streams. `call` is for reports. */
struct wait_group {
    const char *call;
    halyard_team_t team;
    halyard_channel_id_t channel_id;

    HALYARD_METHOD halyard_channel_t *channel() const
    {
        return &((halyard_team_block_t *)halyard_team_block(&halyard_state, team.gpu_index))
                    ->channels[channel_id];
    }
};

/* Writes this PE's word of a pSync array on every member. */
template <class Group>
HALYARD_DEVICE void store_to_members(const wait_group &peers, halyard_psync_t psync, uint64_t value)
{
    const uint64_t word = psync_word(peers.team, psync + peers.channel_id, peers.team.me);

#pragma unroll 1
    for (int member = (int)Group::rank(); member < peers.team.size; member += (int)Group::size())
        store_relaxed(in_block_of(peers.team, member, word), value, sizeof value);
}

HALYARD_DEVICE uint64_t barriers_entered(const wait_group &peers)
{
    return load_relaxed((uint64_t)&peers.channel()->barriers, sizeof(uint64_t));
}

/*
 * Word i of the pSync array counts the barriers that member i has entered. Counts only grow and
 * live on the GPU, so a CUDA graph can replay this, and a member may be one barrier ahead.
 *
 * The fence here releases, and poll_until in await_members acquires. `releases` may be false if the
 * caller's kernel has written nothing.
 */
template <class Group>
HALYARD_DEVICE void arrive(const wait_group &peers, uint64_t count, bool releases = true)
{
    if (releases && (int)Group::rank() < peers.team.size)
        memory_fence();
    store_to_members<Group>(peers, HALYARD_PSYNC_BARRIERS, count);
}

template <class Group>
HALYARD_DEVICE void await_members(const wait_group &peers, uint64_t count)
{
#pragma unroll 1
    for (int member = (int)Group::rank(); member < peers.team.size; member += (int)Group::size())
        if (member != peers.team.me)
            poll_until(peers.call,
                       psync_word(peers.team, HALYARD_PSYNC_BARRIERS + peers.channel_id, member),
                       SHMEM_CMP_GE, count, sizeof count);
}

template <class Group>
HALYARD_DEVICE void store_barrier_count(const wait_group &peers, uint64_t count)
{
    if (Group::rank() == 0)
        store_relaxed((uint64_t)&peers.channel()->barriers, count, sizeof count);
}

/* Until the first sync, some threads of the group may still be in an earlier collective. */
template <class Group>
HALYARD_DEVICE void barrier_of(const wait_group &peers, bool releases = true)
{
    Group::sync();

    const uint64_t count = barriers_entered(peers) + 1;
    arrive<Group>(peers, count, releases);
    Group::sync();
    store_barrier_count<Group>(peers, count);
    await_members<Group>(peers, count);
    Group::sync();
}

template <class Group>
HALYARD_DEVICE void barrier(const char *call, shmem_team_t team)
{
    const wait_group peers = {call, team_of<Group>(call, team), HALYARD_KERNEL_CHANNEL};

    if (HALYARD_UNLIKELY(halyard_state.has_unmapped_peers | !peers.team.is_mapped)) {
        Group::sync();
        if (Group::rank() == 0)
            complete_descriptors(HALYARD_ALL_CONTEXTS);
        if (Group::rank() == 0 && !peers.team.is_mapped)
            request_host_fallback(call, {peers.team.gpu_index, peers.channel_id, true, {}, 0, {}},
                                  true);
        Group::sync();
        if (!peers.team.is_mapped)
            return;
    }
    barrier_of<Group>(peers);
}

} // namespace halyard

#endif
