/*
 * A stream's direct collective, among GPUs that map each other. The members publish where their
 * arrays are, and between two barriers each loads from the others' sources. Thread i of each block
 * works out what moves between this PE and member i.
 */
#ifndef HY_DEVICE_KERNELS_COLLECTIVE_CUH
#define HY_DEVICE_KERNELS_COLLECTIVE_CUH

#include "kernels/bounce.cuh"

namespace stream_collective
{

/* ---- What the members tell each other ---- */

/* Turns the counts of an alltoallv into where each share ends, and returns the largest share. */
HALYARD_DEVICE size_t publish_ends(const hy_collective_task_t &task, share *shares)
{
    constexpr size_t BEYOND_ANY_MEMORY = size_t(1) << 48;
    size_t total = 0, most = 0, end = 0;

    if (has_member(task))
        shares[threadIdx.x].sent =
            min(halyard_bytes(task.counts.counts[threadIdx.x], task.collective.chunk.block),
                BEYOND_ANY_MEMORY);
    block::sync();
#pragma unroll 1
    for (unsigned member = 0; member < (unsigned)task.team.size; member++) {
        total += shares[member].sent;
        most = max(shares[member].sent, most);
        end = member == threadIdx.x ? total : end;
    }
    if (total >= BEYOND_ANY_MEMORY)
        fail(task.call, HALYARD_BAD_COUNTS, 0, (uint64_t)task.team.size, 0);
    if (task.operands.source != 0)
        check_local(task.call, HALYARD_BAD_RANGE, task.collective.source, total, false);
    if (has_member(task))
        store_relaxed(psync_word(task.team, HALYARD_PSYNC_ENDS, (int)threadIdx.x), end, sizeof end);
    return most;
}

template <bool IS_PACKED>
HALYARD_DEVICE void publish_operands(const hy_collective_task_t &task, const stream_group &peers,
                                     share *shares)
{
    halyard_operands_t own = task.operands;
    halyard_operands_t *to = &peers.channel()->operands;

    if (IS_PACKED && task.collective.pattern == HALYARD_ALLTOALLV)
        own.most_bytes = publish_ends(task, shares);
    if (threadIdx.x == 0) {
        store_relaxed((uint64_t)&to->signature, own.signature, sizeof(uint64_t));
        store_relaxed((uint64_t)&to->source, own.source, sizeof(uint64_t));
        store_relaxed((uint64_t)&to->dest, own.dest, sizeof(uint64_t));
        store_relaxed((uint64_t)&to->most_bytes, own.most_bytes, sizeof(uint64_t));
        store_relaxed((uint64_t)&to->blocks, own.blocks, sizeof(uint64_t));
    }
    block::sync();
}

/* `distance` leads to a member's team block. */
HALYARD_DEVICE halyard_operands_t operands_at(const stream_group &peers, uint64_t distance)
{
    const halyard_operands_t *own = &peers.channel()->operands;
    const auto load = [distance](const uint64_t *word) {
        return load_relaxed((uint64_t)word + distance, sizeof *word);
    };

    return {load(&own->signature), load(&own->source), load(&own->dest), load(&own->most_bytes),
            load(&own->blocks)};
}

/* Returns where the share of an alltoallv for `receiver` ends, on the member at `distance`. */
HALYARD_DEVICE size_t end_at(const hy_collective_task_t &task, uint64_t distance, int receiver)
{
    return receiver < 0
               ? 0
               : load_relaxed(psync_word(task.team, HALYARD_PSYNC_ENDS, receiver) + distance,
                              sizeof(uint64_t));
}

HALYARD_COLD char *pinned_heap_of(const halyard_team_t &team, int member)
{
    return member_arrays(team, (char *)halyard_state.pinned.base).of(member);
}

/* `gpu_heap` is that of the member. */
HALYARD_DEVICE char *array_of(const hy_collective_task_t &task, int member, char *gpu_heap,
                              uint64_t location)
{
    return (HALYARD_UNLIKELY(location & HY_IN_PINNED_HEAP) ? pinned_heap_of(task.team, member)
                                                           : gpu_heap) +
           (location >> HY_HEAP_BITS);
}

/* ---- The shares ---- */

/* An all-reduce's shares are shorter at the end of the array. */
HALYARD_DEVICE size_t bytes_for(const hy_shares_t &shares, int receiver)
{
    const size_t before = min(shares.source_bytes, (unsigned)receiver * shares.source_step);

    return min(shares.bytes, shares.source_bytes - before);
}

HALYARD_DEVICE share share_of(const hy_collective_task_t &task, const hy_shares_t &shares,
                              int member)
{
    const halyard_collective_t &collective = task.collective;

    return {collective.source + (unsigned)member * shares.source_step,
            collective.dest + (unsigned)member * shares.dest_step,
            halyard_sends(&collective, task.team.me) ? bytes_for(shares, member) : 0,
            halyard_sends(&collective, member) ? bytes_for(shares, task.team.me) : 0};
}

/* What all members agree on. */
struct plan_t {
    size_t most_bytes;
    unsigned blocks;
};

/*
 * Completes the shares of a collect or an alltoallv, which lie packed in dest. The block has
 * synchronized since the barrier. `its` is what the thread's member has published.
 */
HALYARD_DEVICE plan_t pack_shares(const hy_collective_task_t &task, tables_t &tables,
                                  const halyard_operands_t &its, uint64_t distance)
{
    __shared__ plan_t plans[HY_MOST_GPU_MEMBERS];
    const halyard_collective_t &collective = task.collective;
    const bool is_collect = collective.pattern == HALYARD_COLLECT;
    const int own = (int)threadIdx.x, me = task.team.me;
    share *shares = tables.shares;
    plan_t plan = {0, gridDim.x};
    size_t total = 0, offset = 0, own_offset = 0;
    int largest = 0;

    if (has_member(task)) {
        shares[own] = {collective.source, nullptr, task.operands.most_bytes, its.most_bytes};
        plans[own] = {its.most_bytes, (unsigned)its.blocks};
    }
    if (has_member(task) && !is_collect) {
        const size_t begin = end_at(task, 0, own - 1),
                     source_offset = end_at(task, distance, me - 1);

        shares[own] = {collective.source + begin, nullptr, end_at(task, 0, own) - begin,
                       end_at(task, distance, me) - source_offset};
        tables.reads[own].from += source_offset;
    }
    block::sync();
#pragma unroll 1
    for (int member = 0; member < task.team.size; member++) {
        offset = member == own ? total : offset;
        own_offset = member == me ? total : own_offset;
        total += shares[member].received;
        largest = shares[member].received > shares[largest].received ? member : largest;
        plan = {max(plan.most_bytes, plans[member].most_bytes),
                min(plan.blocks, plans[member].blocks)};
    }
    if (!is_collect && total > halyard_bytes(task.counts.dest_nelems, collective.chunk.block))
        fail_having_seen(task.call, HALYARD_BAD_ROOM, total / collective.chunk.block,
                         task.counts.dest_nelems, job_pe(task.team, largest),
                         shares[largest].received / collective.chunk.block);
    if (is_collect && task.operands.dest != 0)
        check_local(task.call, HALYARD_BAD_RANGE, collective.dest, total);
    if (is_collect ? halyard_overwrites_source(&collective, &task.team, total, own_offset)
                   : halyard_overlap(collective.dest, total, collective.source,
                                     end_at(task, 0, task.team.size - 1)))
        fail(task.call, HALYARD_BAD_OVERLAP, (uint64_t)collective.dest, (uint64_t)collective.source,
             0);
    if (has_member(task)) {
        tables.reads[own].to = shares[own].to = collective.dest + offset;
        tables.reads[own].bytes = shares[own].received;
    }
    block::sync();
    return plan;
}

/* ---- The whole collective ---- */

HALYARD_DEVICE void work_directly(const hy_collective_task_t &task, const transfer *rows,
                                  size_t most_bytes)
{
    const halyard_collective_t &collective = task.collective;
    const halyard_strides_t &chunk = collective.chunk;
    const unsigned members = (unsigned)task.team.size;

    if (halyard_combines(&collective))
        combine_rows(task, rows, collective.pattern == HALYARD_REDUCE ? members : 1,
                     warp_set::of_grid());
    else if (HALYARD_UNLIKELY(task.has_gaps))
        copy_strided_rows<grid>(rows, members, chunk.block, chunk.dest_step, chunk.source_step);
    else
        copy_rows(rows + collective.root, collective.pattern == HALYARD_BROADCAST ? 1 : members,
                  most_bytes, warp_set::of_grid());
}

/* A thread's part in the barriers of halyard/device/barrier.cuh, with the member that it has. */
struct member_barrier {
    const hy_collective_task_t &task;
    const stream_group &peers;
    const uint64_t distance; /* From this PE's team block to that member's. */

    HALYARD_METHOD uint64_t word_of(int member) const
    {
        return task.barrier_words + (unsigned)member * (unsigned)sizeof(uint64_t);
    }

    HALYARD_METHOD void arrive(uint64_t flag) const
    {
        store_relaxed(word_of(task.team.me) + distance, flag, sizeof flag);
    }

    HALYARD_METHOD void await(uint64_t flag) const
    {
        await_member(peers, (int)threadIdx.x, word_of((int)threadIdx.x), flag);
    }
};

/*
 * The first block arrives for the PE. Each block waits for all members' flags, its own PE's too. It
 * returns the flag.
 */
template <bool IS_PACKED>
HALYARD_DEVICE uint64_t start(const hy_collective_task_t &task, const member_barrier &barrier,
                              share *shares)
{
    const bool waits = task.parts & HY_WAITS && has_member(task), leads = blockIdx.x == 0;
    const uint32_t entry = waits && leads ? enter<block>(barrier.peers) : 0;
    const uint64_t latest = waits ? latest_barrier_flag(barrier.peers) : 0;

    if (task.parts & HY_PUBLISHES && leads)
        publish_operands<IS_PACKED>(task, barrier.peers, shares);
    if (!waits)
        return 0;
    if (leads)
        memory_fence();

    const uint64_t flag = barrier_flag_after(latest, task.hash);
    if (leads) {
        barrier.arrive(flag);
        announce<block>(barrier.peers, entry, task.operands.signature);
    }
    barrier.await(flag);
    return flag;
}

/*
 * The last block to finish does the second barrier, after which the arrays are their owners' again.
 * Unless it `releases` stores to other members, it only says that the loads are done, as NCCL does.
 */
template <bool IS_PACKED>
HALYARD_DEVICE void finish(const hy_collective_task_t &task, const member_barrier &barrier,
                           const share *shares, uint64_t flag, unsigned epoch, bool releases)
{
    if (!is_last_block(&task.channel->blocks_done, gridDim.x, releases))
        return;
    if (must_clear(epoch))
        clear_buffer(nullptr, buffer_of(task.buffers, epoch), task.buffers.bytes);
    if (IS_PACKED && task.collective.pattern == HALYARD_ALLTOALLV && has_member(task))
        task.counts.received[threadIdx.x] =
            shares[threadIdx.x].received / task.collective.chunk.block;
    if (!(task.parts & HY_WAITS))
        return;
    if (has_member(task)) {
        if (releases)
            memory_fence();
        barrier.arrive(flag);
        store_barrier_flag<block>(barrier.peers, flag);
        barrier.await(flag);
    }
    block::sync();
    leave<block>(barrier.peers);
}

/* If the shares lie packed, their sizes are known only after the first barrier. */
template <bool IS_PACKED>
HALYARD_DEVICE void run(const hy_collective_task_t &task)
{
    __shared__ tables_t tables;
    const stream_group peers(task);
    const int member = has_member(task) ? (int)threadIdx.x : 0, me = task.team.me;
    const bool writes_dests = !IS_PACKED && task.collective.pattern == HALYARD_REDUCE;
    const member_barrier barrier = {task, peers, in_block_of(task.team, member, 0)};
    plan_t plan = {task.bounce.shares.bytes, gridDim.x};
    halyard_operands_t its = {};
    unsigned epoch = 0;

    /* None of this depends on earlier kernels. */
    if (has_member(task)) {
        const share own = share_of(task, task.shares, member);

        tables.reads[member] = {member_arrays(task.team, (char *)halyard_state.gpu.base).of(member),
                                own.to, own.received};
        tables.shares[member] = share_of(task, task.bounce.shares, member);
    }
    await_predecessor(false);

    const uint64_t flag = start<IS_PACKED>(task, barrier, tables.shares);
    if (!(task.parts & HY_WORKS))
        return;
    if (has_member(task)) {
        transfer &row = tables.reads[member];
        char *gpu_heap = const_cast<char *>(row.from);
        const size_t offset = (unsigned)me * task.shares.source_step;

        its = operands_at(peers, barrier.distance);
        row.from = array_of(task, member, gpu_heap, its.source) + offset;
        if (writes_dests)
            row.to = array_of(task, member, gpu_heap, its.dest) + offset;
        if (its.signature != task.operands.signature)
            fail(task.call, HALYARD_MISMATCH, task.operands.signature, its.signature,
                 job_pe(task.team, member));
    }
    if (!are_rows_filled(task))
        return;

    const bool is_staged = __syncthreads_or(its.most_bytes > 0 &&
                                            (its.source == 0 || (writes_dests && its.dest == 0)));
    const bool writes_pinned =
        __syncthreads_or((writes_dests || member == me) && its.dest & HY_IN_PINNED_HEAP);
    if (IS_PACKED)
        plan = pack_shares(task, tables, its, barrier.distance);
    if (HALYARD_UNLIKELY(is_staged))
        epoch = run_staged(task, peers, barrier.distance, tables, plan.most_bytes, plan.blocks);
    else
        work_directly(task, tables.reads, plan.most_bytes);

    /* A successor that came sooner would crowd onto some SMs, and then take longer. */
    allow_successor();
    fence_pinned_writes(writes_pinned);
    finish<IS_PACKED>(task, barrier, tables.shares, flag + ONE_BARRIER, epoch,
                      writes_dests && !is_staged);
}

/* The CPUs synchronize, and have made sure that all members pass the same arrays of the GPU heap.
 */
HALYARD_DEVICE void reduce_block(const hy_collective_task_t &task)
{
    __shared__ transfer rows[HY_MOST_GPU_MEMBERS];
    const share own = share_of(task, task.shares, task.team.me);
    const int member = (int)threadIdx.x;

    await_predecessor();
    if (has_member(task))
        rows[member] = {member_arrays(task.team, own.from).of(member),
                        member_arrays(task.team, own.to).of(member), own.received};
    block::sync();
    combine_rows(task, rows, (unsigned)task.team.size, warp_set::of_grid());
}

} // namespace stream_collective

#endif
