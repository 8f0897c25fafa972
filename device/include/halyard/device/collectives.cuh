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

HALYARD_DEVICE void check_overlap(const wait_group &peers, const halyard_collective_t &task,
                                  size_t span, size_t own_offset)
{
    if (halyard_overwrites_source(&task, &peers.team, span, own_offset))
        fail(peers.call, HALYARD_BAD_OVERLAP, (uint64_t)task.dest, (uint64_t)task.source, 0);
}

/* A collect's dest is checked later, when its size is known. */
HALYARD_DEVICE void check_overlap(const wait_group &peers, const halyard_collective_t &task)
{
    if (task.pattern != HALYARD_COLLECT)
        check_overlap(peers, task, halyard_dest_span(&task, peers.team.size),
                      halyard_dest_offset(&task, peers.team.me));
}

/* Returns whether the GPU can address both arrays. */
HALYARD_DEVICE bool check_arrays(const wait_group &peers, const halyard_collective_t &task)
{
    const int members = peers.team.size;
    const bool has_source = check_local(peers.call, HALYARD_BAD_RANGE, task.source,
                                        halyard_source_span(&task, members), false);

    if ((uint32_t)task.root >= (uint32_t)members)
        fail(peers.call, HALYARD_BAD_ROOT, 0, (uint64_t)members, task.root);

    const bool has_dest =
        check_local(peers.call, HALYARD_BAD_RANGE, task.dest,
                    task.pattern == HALYARD_COLLECT ? 0 : halyard_dest_span(&task, members));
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
            load_relaxed(psync_word(peers.team, HALYARD_PSYNC_SIZES, member), sizeof(uint64_t));
    }
    check_local(peers.call, HALYARD_BAD_RANGE, task.dest, total);
    check_overlap(peers, task, total, own_offset);
    return own_offset;
}

/*
 * In a broadcast each member pulls, which spreads the work. Otherwise each pushes, starting with
 * itself so that they do not all write to one member at once. Only an all-to-all has gaps, and its
 * blocks are single elements.
 */
template <class Group>
HALYARD_DEVICE void process_chunk(const wait_group &peers, const halyard_collective_t &task,
                                  no_combiner)
{
    const size_t own_offset = task.pattern == HALYARD_COLLECT
                                  ? collect_offset(peers, task)
                                  : halyard_dest_offset(&task, peers.team.me);

#pragma unroll 1
    for (int step = 0; step < (task.pattern == HALYARD_BROADCAST ? 1 : peers.team.size); step++) {
        const int me = peers.team.me, members = peers.team.size;
        const int member = me + step - (me + step < members ? 0 : members);
        char *to = member_arrays(peers.team, task.dest).of(member) + own_offset;
        const char *from = task.pattern == HALYARD_BROADCAST
                               ? member_arrays(peers.team, task.source).of(task.root)
                               : task.source + halyard_source_offset(&task, member);

        /* The fences also make each round reload its operands, which spares registers. */
        compiler_fence();
        if (!halyard_has_no_gaps(&task.chunk))
            copy_short_blocks<Group>(to, from, task.chunk);
        else if (to != from)
            copy_runs<Group>(to, from, halyard_chunk_bytes(&task));
        compiler_fence();
    }
}

/*
 * Each member reduces one block in team order, and writes the results to all, or in a
 * reduce-scatter to itself. Nobody else touches that block, and a member's terms are read before
 * its results are written, so dest may be source.
 */
template <class Group, class Combine>
HALYARD_DEVICE void process_chunk(const wait_group &peers, const halyard_collective_t &task,
                                  Combine combine)
{
    const bool scatters = task.pattern == HALYARD_REDUCE_SCATTER;
    const member_arrays sources(peers.team,
                                task.source + halyard_source_offset(&task, peers.team.me));
    const auto dest_of = [&](int member) {
        /* The fence makes this reload its operands, which spares registers. */
        compiler_fence();
        return member_arrays(peers.team, task.dest).of(member);
    };
    const int members = peers.team.size;
    const size_t bytes = halyard_chunk_bytes(&task),
                 block_bytes = scatters ? bytes : halyard_reduce_block_bytes(bytes, members);
    const size_t begin = scatters ? 0 : block_bytes * (unsigned)peers.team.me;
    const size_t end = begin + block_bytes < bytes ? begin + block_bytes : bytes;

    compiler_fence();
#pragma unroll 1
    for (size_t offset = begin + Group::rank() * sizeof(vector_t); offset < end;
         offset += Group::size() * sizeof(vector_t)) {
        const unsigned size = vector_bytes(end - offset);
        partials so_far = start_partials(combine, load_vector(sources.of(0) + offset, size));

        if (combine.reduction > HALYARD_SUM)
            store_vector(dest_of(0) + offset,
                         combine.reduction == HALYARD_SUM_INSCAN ? results_of(combine, so_far)
                                                                 : vector_t{0, 0, 0, 0},
                         size);
#pragma unroll 1
        for (int member = 1; member < members; member++) {
            const vector_t terms = load_vector(sources.of(member) + offset, size);

            if (combine.reduction == HALYARD_SUM_EXSCAN)
                store_vector(dest_of(member) + offset, results_of(combine, so_far), size);
            so_far = add_terms(combine, so_far, terms);
            if (combine.reduction == HALYARD_SUM_INSCAN)
                store_vector(dest_of(member) + offset, results_of(combine, so_far), size);
        }

        const vector_t results = results_of(combine, so_far);
#pragma unroll 1
        for (int member = 0; member < members && combine.reduction <= HALYARD_SUM; member++)
            if (!scatters || member == peers.team.me)
                store_vector(dest_of(member) + offset, results, size);
    }
    compiler_fence();
}

/* What a collective that does not use LL needs. It stays on the stack, to spare registers. */
struct stacked_collective {
    wait_group peers;
    halyard_collective_t task;
    uint32_t hash;
};

template <class Group>
HALYARD_COLD void stacked_barrier(const stacked_collective &collective, bool leaves)
{
    Group::sync();
    __builtin_assume(collective.peers.channel_id == HALYARD_KERNEL_CHANNEL);
    barrier_of<Group>(collective.peers, collective.hash);
    if (leaves)
        leave<Group>(collective.peers);
}

template <class Group, class Combine>
HALYARD_COLD void stacked_chunk(const stacked_collective &collective)
{
    process_chunk<Group>(collective.peers, collective.task, Combine());
    fence_pinned_writes(is_pinned((uint64_t)collective.task.dest));
}

/*
 * Checks the arguments and synchronizes the group. It then does the collective and returns true,
 * unless LL can do it.
 */
template <class Group, class Combine>
HALYARD_DEVICE bool run_unless_ll(stacked_collective &collective, bool may_use_ll)
{
    const wait_group &peers = collective.peers;
    const halyard_collective_t &task = collective.task;

    /* From here on the compiler loads each field when it needs it. */
    asm volatile("" ::"l"(&collective) : "memory");

    const bool is_addressable = check_arrays(peers, task);
    __builtin_assume(peers.channel_id == HALYARD_KERNEL_CHANNEL);
    check_overlap(peers, task);
    Group::sync();
    if (HALYARD_UNLIKELY(!is_addressable || !peers.team.is_mapped)) {
        if (Group::rank() == 0)
            fall_back_to_host(peers.call,
                              {peers.team.gpu_index,
                               peers.channel_id,
                               Combine::reduction,
                               Combine::element,
                               task,
                               {},
                               {}},
                              true);
        Group::sync();
        return true;
    }
    if (may_use_ll && halyard_fits_ll(&task, &peers.team))
        return false;

    const uint64_t signature = halyard_signature(&task, Combine::reduction, Combine::element);
    collective.hash = halyard_signature_hash(signature);
    announce<Group>(peers, enter<Group>(peers), signature);
    publish_chunk_size<Group>(peers, task);
    stacked_barrier<Group>(collective, false);
    stacked_chunk<Group, Combine>(collective);
    stacked_barrier<Group>(collective, true);
    return true;
}

/* Whether it fits LL, on a mapped team, with arrays that pass the fast check. */
HALYARD_DEVICE bool is_usual(const halyard_collective_t &task, const halyard_team_t &team)
{
    return halyard_fits_ll(&task, &team) & (team.is_mapped != 0) &
           ((uint32_t)task.root < (uint32_t)team.size) &
           passes_fast_check(HALYARD_BAD_RANGE, (uint64_t)task.source,
                             halyard_source_span(&task, team.size), true) &
           passes_fast_check(HALYARD_BAD_RANGE, (uint64_t)task.dest,
                             halyard_dest_span(&task, team.size), true);
}

/*
 * The next two are not inlined. In a caller's loop the compiler would hoist their invariants into
 * so many registers that a block could not have 1024 threads. A small collective's time is that of
 * its instructions, so one test covers the usual case.
 */
template <class Group, halyard_pattern_t PATTERN, class Combine = no_combiner>
HALYARD_COLD void run_contiguous(const char *call, uint32_t gpu_index, void *dest,
                                 const void *source, size_t bytes, int root = 0)
{
    const auto task_now = [&] {
        return halyard_collective(PATTERN, dest, source, halyard_contiguous(bytes), root);
    };
    halyard_team_t team = team_at(gpu_index);

    if (HALYARD_UNLIKELY(!is_usual(task_now(), team))) {
        stacked_collective stacked = {{call, team, HALYARD_KERNEL_CHANNEL}, task_now(), 0};

        if (run_unless_ll<Group, Combine>(stacked, true))
            return;

        /* Nothing has had to stay in a register during that call. */
        compiler_fence();
        call = stacked.peers.call;
        team = stacked.peers.team;
        dest = stacked.task.dest;
        source = stacked.task.source;
        bytes = stacked.task.chunk.block;
        root = PATTERN == HALYARD_BROADCAST ? stacked.task.root : 0;
    }
    bytes = (uint16_t)bytes;

    const halyard_collective_t task = task_now();
    const wait_group group = {call, team, HALYARD_KERNEL_CHANNEL};
    const located_group peers(group, group.channel());
    const auto signature = [&] {
        return halyard_signature(&task, Combine::reduction, Combine::element);
    };
    Group::sync();

    const uint32_t entry = enter<Group>(peers);
    compiler_fence();
    run_ll<Group>(peers, task, halyard_signature_hash(signature()), Combine(), [&] {
        check_overlap(peers, task);
        announce<Group>(peers, entry, signature());
    });
    compiler_fence();
}

template <class Group>
HALYARD_COLD void run_strided_alltoall(const char *call, uint32_t gpu_index,
                                       const halyard_collective_t &task)
{
    stacked_collective stacked = {{call, team_at(gpu_index), HALYARD_KERNEL_CHANNEL}, task, 0};

    run_unless_ll<Group, no_combiner>(stacked, false);
}

template <class Group>
HALYARD_DEVICE void broadcast(const char *call, const halyard_team_t &team, void *dest,
                              const void *source, size_t bytes, int root)
{
    run_contiguous<Group, HALYARD_BROADCAST>(call, team.gpu_index, dest, source, bytes, root);
}

template <class Group>
HALYARD_DEVICE void collect(const char *call, const halyard_team_t &team, void *dest,
                            const void *source, size_t bytes)
{
    run_contiguous<Group, HALYARD_COLLECT>(call, team.gpu_index, dest, source, bytes);
}

template <class Group>
HALYARD_DEVICE void fcollect(const char *call, const halyard_team_t &team, void *dest,
                             const void *source, size_t bytes)
{
    run_contiguous<Group, HALYARD_FCOLLECT>(call, team.gpu_index, dest, source, bytes);
}

/* The routines without strides pass the int 1 for both, and so get this overload. */
template <class Group>
HALYARD_DEVICE void alltoall(const char *call, const halyard_team_t &team, void *dest,
                             const void *source, int, int, size_t count, size_t size)
{
    run_contiguous<Group, HALYARD_ALLTOALL>(call, team.gpu_index, dest, source,
                                            halyard_bytes(count, size));
}

template <class Group>
HALYARD_DEVICE void alltoall(const char *call, const halyard_team_t &team, void *dest,
                             const void *source, ptrdiff_t dst, ptrdiff_t sst, size_t count,
                             size_t size)
{
    halyard_strides_t chunk =
        strides<Group>(call, dst, sst, 1, halyard_bytes(count, (size_t)team.size), size);

    chunk.count = count;
    run_strided_alltoall<Group>(call, team.gpu_index,
                                halyard_collective(HALYARD_ALLTOALL, dest, source, chunk, 0));
}

template <class Group, class Combine>
HALYARD_DEVICE void reduce(const char *call, const halyard_team_t &team, void *dest,
                           const void *source, size_t count, Combine)
{
    run_contiguous<Group, HALYARD_REDUCE, Combine>(
        call, team.gpu_index, dest, source,
        halyard_bytes(count, halyard_element_size(Combine::element)));
}

template <class Group, class Combine>
HALYARD_DEVICE void reduce_scatter(const char *call, const halyard_team_t &team, void *dest,
                                   const void *source, size_t count, Combine)
{
    run_contiguous<Group, HALYARD_REDUCE_SCATTER, Combine>(
        call, team.gpu_index, dest, source,
        halyard_bytes(count, halyard_element_size(Combine::element)));
}

} // namespace halyard

#endif
