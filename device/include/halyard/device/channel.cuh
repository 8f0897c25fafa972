/*
 * A member's state in the collectives of a team's kernels, or of its streams, and the checks that
 * the members make the same calls, one at a time.
 */
#ifndef HALYARD_DEVICE_CHANNEL_CUH
#define HALYARD_DEVICE_CHANNEL_CUH

#include <halyard/device/group.cuh>
#include <halyard/device/poll.cuh>
#include <halyard/device/signature.h>
#include <halyard/device/team.cuh>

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

/* This spends two registers to save the instructions that find the channel. */
struct located_group : wait_group {
    halyard_channel_t *address;

    HALYARD_METHOD located_group(const wait_group &peers, halyard_channel_t *own)
        : wait_group(peers), address(own)
    {
    }

    HALYARD_METHOD halyard_channel_t *channel() const
    {
        return address;
    }
};

/*
 * The group's first thread counts its entry to a collective and its exit, so the count is odd while
 * one runs. This returns the count before. Nothing waits for it until `announce`, as it would for
 * an `add`, which the compiler combines over the warp.
 */
template <class Group, class Peers>
HALYARD_DEVICE uint32_t enter(const Peers &peers)
{
    uint32_t before = 0;

    if (Group::rank() == 0)
        asm volatile("atom.relaxed.gpu.global.inc.u32 %0, [%1], 0x7fffffff;"
                     : "=r"(before)
                     : "l"(&peers.channel()->entries_and_exits)
                     : "memory");
    return before;
}

/* Call this before waiting for any member. Only a member that has waited long reads the word. */
template <class Group, class Peers>
HALYARD_DEVICE void announce(const Peers &peers, uint32_t entry, uint64_t signature)
{
    if (Group::rank() != 0)
        return;
    if (HALYARD_UNLIKELY(entry % 2 != 0))
        fail(peers.call, HALYARD_BAD_ENTRY, 0, 0, peers.channel_id);
    store_relaxed((uint64_t)&peers.channel()->signature,
                  signature | (uint64_t)(entry / 2 + 1) << HALYARD_CALL_SHIFT, sizeof signature);
}

/* The first thread knows that all members have entered. Afterwards any thread may enter again. */
template <class Group, class Peers>
HALYARD_DEVICE void leave(Peers peers)
{
    /* Else the channel's address would take two registers throughout the collective. */
    asm volatile("" : "+r"(peers.team.gpu_index));
    if (Group::rank() == 0)
        asm volatile("red.relaxed.gpu.global.inc.u32 [%0], 0x7fffffff;" ::"l"(
                         &peers.channel()->entries_and_exits)
                     : "memory");
    Group::sync();
}

/* The stream barrier of two members has only its counts, and announces nothing. */
HALYARD_DEVICE bool is_ahead_in_pair_barriers(const wait_group &peers, int member)
{
    const halyard_team_t &team = peers.team;

    if (peers.channel_id != HALYARD_STREAM_CHANNEL || team.size != 2)
        return false;

    const uint64_t its = poll_load(psync_word(team, HALYARD_PSYNC_FLAGS, member), sizeof its);
    acquire_polled();
    return its >
           load_relaxed(in_block_of(team, member, psync_word(team, HALYARD_PSYNC_FLAGS, team.me)),
                        sizeof its);
}

/* Ends the job if `member` has announced something else for the call that this PE is in. */
HALYARD_DEVICE void compare_signatures(const wait_group &peers, int member)
{
    const uint64_t word = (uint64_t)&peers.channel()->signature;
    const bool is_in_barrier = is_ahead_in_pair_barriers(peers, member);
    uint64_t its = load_relaxed(in_block_of(peers.team, member, word), sizeof its);
    const uint64_t own = load_relaxed(word, sizeof own);

    if (is_in_barrier)
        its = ((its >> HALYARD_CALL_SHIFT) + 1) << HALYARD_CALL_SHIFT | HALYARD_BARRIER;
    if (its != own && (its ^ own) >> HALYARD_CALL_SHIFT == 0)
        fail(peers.call, HALYARD_MISMATCH, own, its, job_pe(peers.team, member));
}

enum { FLAG_COMPARISON = SHMEM_CMP_EQ | sizeof(uint64_t) << HALYARD_ELEMENT_SHIFT };

/*
 * A function's registers lie above those that any of its callers keeps, so collectives have this
 * one for themselves. It looks the team up again. The low halves of the flags show any progress.
 */
HALYARD_COLD void report_kernels_wait(const char *call, uint32_t gpu_index, int member,
                                      uint64_t address, uint32_t wanted, uint32_t seen)
{
    respond_to_host(call, address, FLAG_COMPARISON, wanted, seen);
    compare_signatures({call, team_at(gpu_index), HALYARD_KERNEL_CHANNEL}, member);
}

/*
 * Follows each POLLS_BETWEEN_REPORTS polls of a flag that `member` is to write. A stream's team may
 * be only a node's part, so it cannot be looked up.
 */
HALYARD_DEVICE void report_wait_for(const wait_group &peers, int member, uint64_t address,
                                    uint64_t wanted, uint64_t seen)
{
    if (peers.channel_id == HALYARD_KERNEL_CHANNEL) {
        report_kernels_wait(peers.call, peers.team.gpu_index, member, address, (uint32_t)wanted,
                            (uint32_t)seen);
        return;
    }
    report_wait(peers.call, address, FLAG_COMPARISON, wanted, seen);
    compare_signatures(peers, member);
}

} // namespace halyard

#endif
