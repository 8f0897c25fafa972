/*
 * The untyped cores of collectives in kernels. A small one uses the LL protocol. In a larger one
 * the members work on each other's arrays, between two barriers. If their GPUs cannot address those
 * arrays, the collective falls back to the host.
 */
#ifndef HALYARD_DEVICE_COLLECTIVES_CUH
#define HALYARD_DEVICE_COLLECTIVES_CUH

#include <halyard/device/copy.cuh>
#include <halyard/device/ll.cuh>

namespace halyard
{

/* Both return whether the GPU can address what they check. */
HALYARD_DEVICE bool check_dest(const wait_group &peers, const halyard_collective_t &task,
                               size_t span, size_t own_offset)
{
    const bool is_addressable = check_local(peers.call, HALYARD_BAD_RANGE, task.dest, span);

    if (halyard_overwrites_source(&task, peers.team.size, span, own_offset))
        fail(peers.call, HALYARD_BAD_OVERLAP, (uint64_t)task.dest, (uint64_t)task.source, 0);
    return is_addressable;
}

HALYARD_DEVICE bool check_arrays(const wait_group &peers, const halyard_collective_t &task)
{
    const int members = peers.team.size;
    const bool has_source = check_local(peers.call, HALYARD_BAD_RANGE, task.source,
                                        halyard_source_span(&task, members), false);

    if ((uint32_t)task.root >= (uint32_t)members)
        fail(peers.call, HALYARD_BAD_ROOT, 0, (uint64_t)members, task.root);

    const bool has_dest = task.pattern == HALYARD_COLLECT
                              ? check_local(peers.call, HALYARD_BAD_RANGE, task.dest, 0)
                              : check_dest(peers, task, halyard_dest_span(&task, members),
                                           halyard_dest_offset(&task, peers.team.me));
    return has_source && has_dest;
}

/* The members' copies of a symmetric array. */
struct member_arrays {
    const halyard_team_t &team;
    uint64_t first, step;

    HALYARD_METHOD member_arrays(const halyard_team_t &members, const void *own) : team(members)
    {
        step = (uint64_t)team.rank_stride *
               (is_pinned((uint64_t)own) ? halyard_state.pinned : halyard_state.gpu).stride;
        first = (uint64_t)own - steps_to(team.me) * step;
    }

    HALYARD_METHOD uint32_t steps_to(int member) const
    {
        if (HALYARD_UNLIKELY(team.stride == 0))
            return *(const uint32_t *)psync_word(team, HALYARD_PSYNC_RANKS, member);
        return (uint32_t)member;
    }

    HALYARD_METHOD char *of(int member) const
    {
        return (char *)(first + steps_to(member) * step);
    }
};

/* The members of a collect exchange their chunk sizes. This precedes the first barrier. */
template <class Group>
HALYARD_DEVICE void publish_chunk_size(const wait_group &peers, const halyard_collective_t &task)
{
    if (task.pattern == HALYARD_COLLECT)
        store_to_members<Group>(peers, HALYARD_PSYNC_SIZES, halyard_chunk_bytes(&task));
}

/* Returns the offset of this PE's chunk in a collect. This follows the first barrier. */
HALYARD_DEVICE size_t collect_offset(const wait_group &peers, const halyard_collective_t &task)
{
    size_t own_offset = 0, total = 0;

#pragma unroll 1
    for (int member = 0; member < peers.team.size; member++) {
        if (member == peers.team.me)
            own_offset = total;
        total +=
            load_relaxed(psync_word(peers.team, HALYARD_PSYNC_SIZES + peers.channel_id, member),
                         sizeof(uint64_t));
    }
    check_dest(peers, task, total, own_offset);
    return own_offset;
}

/*
 * In a broadcast each member pulls, which spreads the work. Otherwise each pushes, starting with
 * itself so that they do not all write to one member at once.
 */
template <class Group>
HALYARD_DEVICE void process_chunk(const wait_group &peers, const halyard_collective_t &task,
                                  no_combiner)
{
    const member_arrays dests(peers.team, task.dest), sources(peers.team, task.source);
    const int me = peers.team.me, members = peers.team.size;
    const bool pulls = task.pattern == HALYARD_BROADCAST;
    const size_t own_offset = task.pattern == HALYARD_COLLECT ? collect_offset(peers, task)
                                                              : halyard_dest_offset(&task, me);

#pragma unroll 1
    for (int step = 0; step < (pulls ? 1 : members); step++) {
        const int member = me + step - (me + step < members ? 0 : members);
        char *to = dests.of(member) + own_offset;
        const char *from =
            pulls ? sources.of(task.root) : task.source + halyard_source_offset(&task, member);

        if (to != from || task.pattern == HALYARD_ALLTOALL)
            copy_strided<Group>(to, from, task.chunk);
    }
}

/*
 * Each member reduces one reduce-scatter block in team order, and writes the results to all. Nobody
 * else touches that block, and a member's terms are read before its results are written, so dest
 * may be source.
 */
template <class Group, class Combine>
HALYARD_DEVICE void process_chunk(const wait_group &peers, const halyard_collective_t &task,
                                  Combine combine)
{
    const member_arrays dests(peers.team, task.dest), sources(peers.team, task.source);
    const int members = peers.team.size;
    const size_t bytes = halyard_chunk_bytes(&task),
                 block_bytes = halyard_reduce_block_bytes(bytes, members);
    const size_t begin = block_bytes * (unsigned)peers.team.me;
    const size_t end = begin + block_bytes < bytes ? begin + block_bytes : bytes;

    compiler_fence();
#pragma unroll 1
    for (size_t offset = begin + Group::rank() * sizeof(vector_t); offset < end;
         offset += Group::size() * sizeof(vector_t)) {
        const unsigned size = vector_bytes(end - offset);
        const vector_t first = load_vector(sources.of(0) + offset, size);
        partials so_far = start_partials(combine, first);

        if (combine.reduction > HALYARD_SUM)
            store_vector(dests.of(0) + offset,
                         combine.reduction == HALYARD_SUM_INSCAN ? first : vector_t{0, 0, 0, 0},
                         size);
#pragma unroll 1
        for (int member = 1; member < members; member++) {
            const partials next =
                add_terms(combine, so_far, load_vector(sources.of(member) + offset, size));

            if (combine.reduction > HALYARD_SUM)
                store_vector(
                    dests.of(member) + offset,
                    results_of(combine, combine.reduction == HALYARD_SUM_INSCAN ? next : so_far),
                    size);
            so_far = next;
        }

        const vector_t results = results_of(combine, so_far);
#pragma unroll 1
        for (int member = 0; member < members && combine.reduction <= HALYARD_SUM; member++)
            store_vector(dests.of(member) + offset, results, size);
    }
    compiler_fence();
}

HALYARD_DEVICE halyard_fallback_t fallback_of(const wait_group &peers,
                                              const halyard_collective_t &task, no_combiner)
{
    return {peers.team.gpu_index, peers.channel_id, false, {}, 0, task};
}

template <class Combine>
HALYARD_DEVICE halyard_fallback_t fallback_of(const wait_group &peers,
                                              const halyard_collective_t &task, Combine)
{
    return {peers.team.gpu_index, peers.channel_id, false,
            Combine::reduction,   Combine::element, task};
}

template <class Group, class Combine>
HALYARD_DEVICE void run(const char *call, const halyard_team_t &team,
                        const halyard_collective_t &task, Combine combine)
{
    const wait_group peers = {call, team, HALYARD_KERNEL_CHANNEL};
    const bool is_addressable = check_arrays(peers, task);

    Group::sync();
    if (HALYARD_UNLIKELY(!is_addressable || !team.is_mapped)) {
        if (Group::rank() == 0)
            request_host_fallback(call, fallback_of(peers, task, combine), true);
        Group::sync();
        return;
    }
    if (__builtin_expect(halyard_fits_ll(&task, team.size), 1)) {
        compiler_fence();
        run_ll<Group>(peers, task, combine);
        compiler_fence();
        return;
    }
    publish_chunk_size<Group>(peers, task);
    barrier_of<Group>(peers);
    process_chunk<Group>(peers, task, combine);
    fence_pinned_writes(is_pinned((uint64_t)task.dest));
    barrier_of<Group>(peers);
}

template <class Group>
HALYARD_DEVICE void exchange(const char *call, const halyard_team_t &team,
                             halyard_pattern_t pattern, void *dest, const void *source,
                             size_t bytes, int root = 0)
{
    run<Group>(call, team,
               halyard_collective(pattern, dest, source, halyard_contiguous(bytes), root),
               no_combiner());
}

template <class Group>
HALYARD_DEVICE void broadcast(const char *call, const halyard_team_t &team, void *dest,
                              const void *source, size_t bytes, int root)
{
    exchange<Group>(call, team, HALYARD_BROADCAST, dest, source, bytes, root);
}

template <class Group>
HALYARD_DEVICE void collect(const char *call, const halyard_team_t &team, void *dest,
                            const void *source, size_t bytes)
{
    exchange<Group>(call, team, HALYARD_COLLECT, dest, source, bytes);
}

template <class Group>
HALYARD_DEVICE void fcollect(const char *call, const halyard_team_t &team, void *dest,
                             const void *source, size_t bytes)
{
    exchange<Group>(call, team, HALYARD_FCOLLECT, dest, source, bytes);
}

template <class Group>
HALYARD_DEVICE void alltoall(const char *call, const halyard_team_t &team, void *dest,
                             const void *source, ptrdiff_t dst, ptrdiff_t sst, size_t count,
                             size_t size)
{
    halyard_strides_t chunk =
        strides<Group>(call, dst, sst, 1, halyard_bytes(count, (size_t)team.size), size);

    chunk.count = count;
    run<Group>(call, team, halyard_collective(HALYARD_ALLTOALL, dest, source, chunk, 0),
               no_combiner());
}

template <class Group, class Combine>
HALYARD_DEVICE void reduce(const char *call, const halyard_team_t &team, void *dest,
                           const void *source, size_t count, Combine combine)
{
    const size_t bytes = halyard_bytes(count, halyard_element_size(Combine::element));

    run<Group>(call, team,
               halyard_collective(HALYARD_REDUCE, dest, source, halyard_contiguous(bytes), 0),
               combine);
}

} // namespace halyard

#endif
