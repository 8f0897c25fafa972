/* Barriers in kernels. The library's stream kernels use them with their own lane. */
#ifndef HALYARD_DEVICE_BARRIER_CUH
#define HALYARD_DEVICE_BARRIER_CUH

#include <halyard/device/group.cuh>
#include <halyard/device/team.cuh>
#include <halyard/device/wait.cuh>

namespace halyard
{

/* Those who meet: a team's kernels, or its streams. `call` is for reports. */
struct wait_group {
    const char *call;
    halyard_team_t team;
    halyard_channel_id_t number;

    HALYARD_METHOD halyard_channel_t *channel() const
    {
        return &((halyard_team_block_t *)halyard_team_block(&halyard_state, team.gpu_index))
                    ->channels[number];
    }
};

/* Writes this PE's word of a row on every member. */
template <class Group>
HALYARD_DEVICE void tell_members(const wait_group &us, halyard_psync_t row, uint64_t value)
{
    const uint64_t word = row_word(us.team, row + us.number, us.team.me);

#pragma unroll 1
    for (int member = (int)Group::rank(); member < us.team.size; member += (int)Group::size())
        store_relaxed(in_block_of(us.team, member, word), value, sizeof value);
}

HALYARD_DEVICE uint64_t barriers_entered(const wait_group &us)
{
    return load_relaxed((uint64_t)&us.channel()->barriers, sizeof(uint64_t));
}

/*
 * Word i of a row counts the barriers that member i has entered. Counts only grow and live on the
 * GPU, so a CUDA graph can replay this, and a member that is one barrier ahead disturbs nobody.
 * `releases` may be false if the caller's kernel has written nothing.
 */
template <class Group>
HALYARD_DEVICE void arrive(const wait_group &us, uint64_t count, bool releases = true)
{
    if (releases && (int)Group::rank() < us.team.size)
        memory_fence();
    tell_members<Group>(us, HALYARD_PSYNC_BARRIERS, count);
}

template <class Group>
HALYARD_DEVICE void await_members(const wait_group &us, uint64_t count)
{
#pragma unroll 1
    for (int member = (int)Group::rank(); member < us.team.size; member += (int)Group::size())
        if (member != us.team.me)
            poll_until(us.call, row_word(us.team, HALYARD_PSYNC_BARRIERS + us.number, member),
                       SHMEM_CMP_GE, count, sizeof count);
}

template <class Group>
HALYARD_DEVICE void note_barriers(const wait_group &us, uint64_t count)
{
    if (Group::rank() == 0)
        store_relaxed((uint64_t)&us.channel()->barriers, count, sizeof count);
}

/* Until the first sync, part of the group may be in an earlier collective. */
template <class Group>
HALYARD_DEVICE void barrier_of(const wait_group &us, bool releases = true)
{
    Group::sync();

    const uint64_t count = barriers_entered(us) + 1;
    arrive<Group>(us, count, releases);
    Group::sync();
    note_barriers<Group>(us, count);
    await_members<Group>(us, count);
    Group::sync();
}

template <class Group>
HALYARD_DEVICE void barrier(const char *call, shmem_team_t team)
{
    const wait_group us = {call, team_of<Group>(call, team), HALYARD_KERNEL_CHANNEL};

    if (HALYARD_UNLIKELY(halyard_state.spans_nodes | !us.team.is_mapped)) {
        Group::sync();
        if (Group::rank() == 0 && us.team.is_mapped)
            await_all_orders();
        else if (Group::rank() == 0)
            hand_over(call, {us.team.gpu_index, us.number, true, {}, 0, {}}, true);
        Group::sync();
        if (!us.team.is_mapped)
            return;
    }
    barrier_of<Group>(us);
}

} // namespace halyard

#endif
