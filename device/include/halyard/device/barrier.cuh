/* Barriers in kernels. The library's stream kernels use them on their own channel. */
#ifndef HALYARD_DEVICE_BARRIER_CUH
#define HALYARD_DEVICE_BARRIER_CUH

#include <halyard/device/channel.cuh>
#include <halyard/device/wait.cuh>

namespace halyard
{

struct no_work {
    HALYARD_METHOD void operator()() const
    {
    }
};

/* Writes this PE's word of a pSync array on every member. */
template <class Group>
HALYARD_DEVICE void store_to_members(const wait_group &peers, unsigned psync, uint64_t value)
{
    const uint64_t word = psync_word(peers.team, psync, peers.team.me);

#pragma unroll 1
    for (int member = (int)Group::rank(); member < peers.team.size; member += (int)Group::size())
        store_relaxed(in_block_of(peers.team, member, word), value, sizeof value);
}

enum : uint64_t { ONE_BARRIER = 1 << HALYARD_HASH_BITS };

template <class Peers>
HALYARD_DEVICE uint64_t latest_barrier_flag(const Peers &peers)
{
    return load_relaxed((uint64_t)&peers.channel()->barrier_flag, sizeof(uint64_t));
}

/* A barrier's flag has the count of the barriers entered, above the hash of the signature. */
HALYARD_DEVICE uint64_t barrier_flag_after(uint64_t latest, uint32_t hash)
{
    return (latest | (ONE_BARRIER - 1)) + 1 + hash;
}

/*
 * Word i of the pSync array has the flag of member i. Counts only grow and live on the GPU, so a
 * CUDA graph can replay this. It returns the flag, which it needs only after the fence, so the load
 * of `latest` can still be in flight.
 *
 * The fence here releases, and await_members acquires. `releases` may be false if the caller's
 * kernel has written nothing.
 */
template <class Group>
HALYARD_DEVICE uint64_t arrive(const wait_group &peers, uint64_t latest, uint32_t hash,
                               bool releases = true)
{
    if (releases && (int)Group::rank() < peers.team.size)
        memory_fence();
    asm volatile("" : "+l"(latest));

    const uint64_t flag = barrier_flag_after(latest, hash);
    store_to_members<Group>(peers, HALYARD_PSYNC_BARRIERS + peers.channel_id, flag);
    return flag;
}

/*
 * Waits until `word` has the flag of `member`. That may be one barrier ahead, but only if it has
 * found this PE's flag equal to its own.
 */
template <class Peers>
HALYARD_DEVICE void await_member(const Peers &peers, int member, uint64_t word, uint64_t flag)
{
    unsigned polls = 0;
    uint64_t seen;

#pragma unroll 1
    do {
        seen = poll_load(word, sizeof seen);
        if (HALYARD_UNLIKELY(++polls % poll_counter::POLLS_BETWEEN_REPORTS == 0))
            report_wait_for(peers, member, word, flag, seen);
    } while ((seen != flag) & (seen <= (flag | (ONE_BARRIER - 1))));
    acquire_polled();
}

template <class Group>
HALYARD_DEVICE void await_members(const wait_group &peers, uint64_t flag)
{
#pragma unroll 1
    for (int member = (int)Group::rank(); member < peers.team.size; member += (int)Group::size())
        if (member != peers.team.me)
            await_member(peers, member,
                         psync_word(peers.team, HALYARD_PSYNC_BARRIERS + peers.channel_id, member),
                         flag);
}

template <class Group, class Peers>
HALYARD_DEVICE void store_barrier_flag(const Peers &peers, uint64_t flag)
{
    if (Group::rank() == 0)
        store_relaxed((uint64_t)&peers.channel()->barrier_flag, flag, sizeof flag);
}

/*
 * One barrier within a collective. The group has just synchronized, and does so again at the end.
 * `meanwhile` is called while the flags travel.
 */
template <class Group, class Work = no_work>
HALYARD_DEVICE void barrier_of(const wait_group &peers, uint32_t hash, bool releases = true,
                               Work meanwhile = Work())
{
    const uint64_t flag = arrive<Group>(peers, latest_barrier_flag(peers), hash, releases);

    meanwhile();
    Group::sync();
    store_barrier_flag<Group>(peers, flag);
    await_members<Group>(peers, flag);
    Group::sync();
}

/* A barrier that is a whole call. */
template <class Group>
HALYARD_DEVICE void run_barrier(const wait_group &peers, bool releases = true)
{
    Group::sync();

    const uint32_t entry = enter<Group>(peers);
    barrier_of<Group>(peers, halyard_signature_hash(HALYARD_BARRIER), releases,
                      [&] { announce<Group>(peers, entry, HALYARD_BARRIER); });
    leave<Group>(peers);
}

/* One thread calls this. The CPUs compare the signatures of members that all fall back. */
HALYARD_COLD void fall_back_to_host(const char *call, const halyard_fallback_t &what, bool waits)
{
    const wait_group peers = {call, team_at(what.gpu_index), what.channel};

    announce<thread>(peers, enter<thread>(peers),
                     halyard_signature(&what.task, what.reduction, what.element) | HALYARD_ON_HOST);
    request_host_fallback(call, what);
    if (waits)
        await_host_fallback(call, what.gpu_index, what.channel);
    leave<thread>(peers);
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
            fall_back_to_host(call,
                              {peers.team.gpu_index,
                               peers.channel_id,
                               {},
                               0,
                               {HALYARD_BARRIER, 0, nullptr, nullptr, {}},
                               {},
                               {}},
                              true);
        Group::sync();
        if (!peers.team.is_mapped)
            return;
    }
    run_barrier<Group>(peers);
}

} // namespace halyard

#endif
