/*
 * The untyped cores of collectives in kernels. A small one uses the inboxes. In a larger one the
 * members work on each other's arrays, between two barriers. If they cannot, the CPUs do it.
 */
#ifndef HALYARD_DEVICE_COLLECTIVES_CUH
#define HALYARD_DEVICE_COLLECTIVES_CUH

#include <halyard/device/copy.cuh>
#include <halyard/device/ll.cuh>

namespace halyard
{

/* Both return whether the GPU can address what they check. */
HALYARD_DEVICE bool check_dest(const wait_group &us, const halyard_collective_t &task, size_t span,
                               size_t own_offset)
{
    const bool is_addressable = check_own(us.call, HALYARD_BAD_RANGE, task.dest, span);

    if (halyard_clashes(&task, us.team.size, span, own_offset))
        fail(us.call, HALYARD_BAD_OVERLAP, (uint64_t)task.dest, (uint64_t)task.source, 0);
    return is_addressable;
}

HALYARD_DEVICE bool check_arrays(const wait_group &us, const halyard_collective_t &task)
{
    const int members = us.team.size;
    const bool has_source = check_own(us.call, HALYARD_BAD_RANGE, task.source,
                                      halyard_source_span(&task, members), false);

    if ((uint32_t)task.root >= (uint32_t)members)
        fail(us.call, HALYARD_BAD_ROOT, 0, (uint64_t)members, task.root);

    const bool has_dest = task.pattern == HALYARD_COLLECT
                              ? check_own(us.call, HALYARD_BAD_RANGE, task.dest, 0)
                              : check_dest(us, task, halyard_dest_span(&task, members),
                                           halyard_dest_offset(&task, us.team.me));
    return has_source && has_dest;
}

/* The members' copies of a symmetric array. */
struct copies {
    uint64_t first, step;

    HALYARD_METHOD copies(const halyard_team_t &team, const void *own)
    {
        step = (uint64_t)team.rank_stride *
               (is_pinned((uint64_t)own) ? halyard_state.pinned : halyard_state.gpu).stride;
        first = (uint64_t)own - (uint32_t)team.me * step;
    }

    HALYARD_METHOD char *of(int member) const
    {
        return (char *)(first + (uint32_t)member * step);
    }
};

/* Before the first barrier. */
template <class Group>
HALYARD_DEVICE void announce_share(const wait_group &us, const halyard_collective_t &task)
{
    if (task.pattern == HALYARD_COLLECT)
        tell_members<Group>(us, HALYARD_PSYNC_SIZES, halyard_share_bytes(&task));
}

/* After it: where this PE's share of a collect belongs. */
HALYARD_DEVICE size_t place_share(const wait_group &us, const halyard_collective_t &task)
{
    size_t own_offset = 0, total = 0;

#pragma unroll 1
    for (int member = 0; member < us.team.size; member++) {
        if (member == us.team.me)
            own_offset = total;
        total += load_relaxed(row_word(us.team, HALYARD_PSYNC_SIZES + us.number, member),
                              sizeof(uint64_t));
    }
    check_dest(us, task, total, own_offset);
    return own_offset;
}

/*
 * In a broadcast each member pulls, so that all share the work. Otherwise each pushes, starting
 * with itself so that they do not all write to one.
 */
template <class Group>
HALYARD_DEVICE void do_share(const wait_group &us, const halyard_collective_t &task, moving)
{
    const copies dests(us.team, task.dest), sources(us.team, task.source);
    const int me = us.team.me, members = us.team.size;
    const bool pulls = task.pattern == HALYARD_BROADCAST;
    const size_t own_offset =
        task.pattern == HALYARD_COLLECT ? place_share(us, task) : halyard_dest_offset(&task, me);

#pragma unroll 1
    for (int step = 0; step < (pulls ? 1 : members); step++) {
        const int member = me + step - (me + step < members ? 0 : members);
        char *to = dests.of(member) + own_offset;
        const char *from =
            pulls ? sources.of(task.root) : task.source + halyard_source_offset(&task, member);

        if (to != from || task.pattern == HALYARD_ALLTOALL)
            copy_strided<Group>(to, from, task.share);
    }
}

/*
 * Each member works out one slice for everyone, in team order. Nobody else touches that slice, and
 * a member's terms are read before its results are written, so dest may be source.
 */
template <class Group, class Combine>
HALYARD_DEVICE void do_share(const wait_group &us, const halyard_collective_t &task,
                             Combine combine)
{
    const copies dests(us.team, task.dest), sources(us.team, task.source);
    const int members = us.team.size;
    const size_t bytes = halyard_share_bytes(&task), slice = halyard_slice_bytes(bytes, members);
    const size_t begin = slice * (unsigned)us.team.me;
    const size_t end = begin + slice < bytes ? begin + slice : bytes;

    compiler_fence();
#pragma unroll 1
    for (size_t offset = begin + Group::rank() * sizeof(pack); offset < end;
         offset += Group::size() * sizeof(pack)) {
        const unsigned size = pack_bytes(end - offset);
        const pack first = load_pack(sources.of(0) + offset, size);
        partials so_far = start_partials(combine, first);

        if (combine.reduction > HALYARD_SUM)
            store_pack(dests.of(0) + offset,
                       combine.reduction == HALYARD_SUM_INSCAN ? first : pack{0, 0, 0, 0}, size);
#pragma unroll 1
        for (int member = 1; member < members; member++) {
            const partials next =
                add_terms(combine, so_far, load_pack(sources.of(member) + offset, size));

            if (combine.reduction > HALYARD_SUM)
                store_pack(
                    dests.of(member) + offset,
                    results_of(combine, combine.reduction == HALYARD_SUM_INSCAN ? next : so_far),
                    size);
            so_far = next;
        }

        const pack results = results_of(combine, so_far);
#pragma unroll 1
        for (int member = 0; member < members && combine.reduction <= HALYARD_SUM; member++)
            store_pack(dests.of(member) + offset, results, size);
    }
    compiler_fence();
}

HALYARD_DEVICE halyard_fallback_t handover_of(const wait_group &us,
                                              const halyard_collective_t &task, moving)
{
    return {us.team.gpu_index, us.number, false, {}, 0, task};
}

template <class Combine>
HALYARD_DEVICE halyard_fallback_t handover_of(const wait_group &us,
                                              const halyard_collective_t &task, Combine)
{
    return {us.team.gpu_index, us.number, false, Combine::reduction, Combine::element, task};
}

template <class Group, class Combine>
HALYARD_DEVICE void run(const char *call, const halyard_team_t &team,
                        const halyard_collective_t &task, Combine combine)
{
    const wait_group us = {call, team, HALYARD_KERNEL_CHANNEL};
    const bool is_addressable = check_arrays(us, task);

    Group::sync();
    if (HALYARD_UNLIKELY(!is_addressable || !team.is_mapped)) {
        if (Group::rank() == 0)
            hand_over(call, handover_of(us, task, combine), true);
        Group::sync();
        return;
    }
    if (__builtin_expect(halyard_fits_ll(&task, team.size), 1)) {
        compiler_fence();
        use_inboxes<Group>(us, task, combine);
        compiler_fence();
        return;
    }
    announce_share<Group>(us, task);
    barrier_of<Group>(us);
    do_share<Group>(us, task, combine);
    finish_writing(is_pinned((uint64_t)task.dest));
    barrier_of<Group>(us);
}

template <class Group>
HALYARD_DEVICE void exchange(const char *call, const halyard_team_t &team,
                             halyard_pattern_t pattern, void *dest, const void *source,
                             size_t bytes, int root = 0)
{
    run<Group>(call, team,
               halyard_collective(pattern, dest, source, halyard_contiguous(bytes), root),
               moving());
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
    halyard_strides_t share =
        strides<Group>(call, dst, sst, 1, halyard_bytes(count, (size_t)team.size), size);

    share.count = count;
    run<Group>(call, team, halyard_collective(HALYARD_ALLTOALL, dest, source, share, 0), moving());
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
