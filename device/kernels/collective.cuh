/*
 * A stream's collective among GPUs that map each other. Thread i of each block works out what moves
 * between this PE and member i. The block then moves its part of that, by LL or directly.
 */
#ifndef HY_DEVICE_KERNELS_COLLECTIVE_CUH
#define HY_DEVICE_KERNELS_COLLECTIVE_CUH

#include "kernels/direct.cuh"
#include "kernels/ll_exchange.cuh"

namespace stream_collective
{

struct tables_t : ll_tables {
    /* Of each member: the most that it has for any one, and the size of its grid. */
    size_t most_bytes[HY_MOST_GPU_MEMBERS];
    unsigned blocks[HY_MOST_GPU_MEMBERS];
};

/* What all members agree on. */
struct plan_t {
    hy_algorithm_t algorithm;
    size_t most_bytes;
    unsigned blocks;
};

HALYARD_DEVICE bool has_member(const hy_collective_task_t &task)
{
    return (int)threadIdx.x < task.team.size;
}

/* The share of a collective whose sizes all members know, between this PE's own arrays. */
HALYARD_DEVICE share regular_share(const hy_collective_task_t &task, int member)
{
    const halyard_collective_t &collective = task.collective;
    const auto bytes_from = [&](int sender) {
        return halyard_sends(&collective, sender) ? halyard_chunk_bytes(&collective) : 0;
    };

    return {collective.source + halyard_source_offset(&collective, member),
            collective.dest + halyard_dest_offset(&collective, member), bytes_from(task.team.me),
            bytes_from(member)};
}

HALYARD_DEVICE void fill_two_shots(const hy_collective_task_t &task, tables_t &tables)
{
    const halyard_collective_t &collective = task.collective;
    const size_t bytes = halyard_chunk_bytes(&collective);
    const reduce_block_t own(bytes, task.block_bytes, (unsigned)task.team.me),
        its(bytes, task.block_bytes, threadIdx.x);

    tables.shares[0][threadIdx.x] = {collective.source + its.begin, collective.dest + own.begin,
                                     its.bytes, own.bytes};
    tables.shares[1][threadIdx.x] = {collective.dest + own.begin, collective.dest + its.begin,
                                     own.bytes, its.bytes};
}

/* ---- What the members of a direct collective tell each other ---- */

/* Turns the counts of an alltoallv into where each share ends, and returns the largest share. */
HALYARD_DEVICE size_t publish_ends(const hy_collective_task_t &task, size_t *sizes)
{
    constexpr size_t BEYOND_ANY_MEMORY = size_t(1) << 48;
    size_t total = 0, most = 0, end = 0;

    if (has_member(task))
        sizes[threadIdx.x] =
            min(halyard_bytes(task.counts.counts[threadIdx.x], task.collective.chunk.block),
                BEYOND_ANY_MEMORY);
    block::sync();
#pragma unroll 1
    for (unsigned member = 0; member < (unsigned)task.team.size; member++) {
        total += sizes[member];
        most = sizes[member] > most ? sizes[member] : most;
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

/* Every block writes the same, so that none depends on another's running. */
HALYARD_DEVICE void publish_operands(const hy_collective_task_t &task, const wait_group &peers,
                                     tables_t &tables)
{
    halyard_operands_t own = task.operands;
    halyard_operands_t *to = &peers.channel()->operands;

    if (task.collective.pattern == HALYARD_ALLTOALLV)
        own.most_bytes = publish_ends(task, tables.most_bytes);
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
HALYARD_DEVICE halyard_operands_t operands_at(const wait_group &peers, uint64_t distance)
{
    const halyard_operands_t *own = &peers.channel()->operands;
    const auto load = [distance](const uint64_t *word) {
        return load_relaxed((uint64_t)word + distance, sizeof *word);
    };

    return {load(&own->signature), load(&own->source), load(&own->dest), load(&own->most_bytes),
            load(&own->blocks)};
}

/* Where the share of an alltoallv for `receiver` ends, in the source of the member at `distance`.
 */
HALYARD_DEVICE size_t end_at(const hy_collective_task_t &task, uint64_t distance, int receiver)
{
    return receiver < 0
               ? 0
               : load_relaxed(psync_word(task.team, HALYARD_PSYNC_ENDS, receiver) + distance,
                              sizeof(uint64_t));
}

HALYARD_DEVICE char *array_of(const hy_collective_task_t &task, int member, uint64_t location)
{
    const halyard_heap_t &heap =
        location & HY_IN_PINNED_HEAP ? halyard_state.pinned : halyard_state.gpu;

    return member_arrays(task.team, (char *)heap.base).of(member) + (location >> HY_HEAP_BITS);
}

/* The shares of a collect or an alltoallv lie packed in dest. Returns where the thread's begins. */
HALYARD_DEVICE size_t pack_shares(const hy_collective_task_t &task, const share *shares)
{
    const halyard_collective_t &collective = task.collective;
    const bool is_collect = collective.pattern == HALYARD_COLLECT;
    size_t total = 0, offset = 0, own_offset = 0;
    int largest = 0;

#pragma unroll 1
    for (int member = 0; member < task.team.size; member++) {
        offset = member == (int)threadIdx.x ? total : offset;
        own_offset = member == task.team.me ? total : own_offset;
        total += shares[member].stored;
        largest = shares[member].stored > shares[largest].stored ? member : largest;
    }
    if (!is_collect && total > halyard_bytes(task.counts.dest_nelems, collective.chunk.block))
        fail_having_seen(task.call, HALYARD_BAD_ROOM, total / collective.chunk.block,
                         task.counts.dest_nelems, job_pe(task.team, largest),
                         shares[largest].stored / collective.chunk.block);
    if (is_collect && task.operands.dest != 0)
        check_local(task.call, HALYARD_BAD_RANGE, collective.dest, total);
    if (is_collect ? halyard_overwrites_source(&collective, &task.team, total, own_offset)
                   : halyard_overlap(collective.dest, total, collective.source,
                                     end_at(task, 0, task.team.size - 1)))
        fail(task.call, HALYARD_BAD_OVERLAP, (uint64_t)collective.dest, (uint64_t)collective.source,
             0);
    return offset;
}

/*
 * Reads what the members have published, and completes the tables. Returns false if a thread has
 * exited meanwhile because the job is ending: its row would lead the others astray.
 */
HALYARD_DEVICE bool agree(const hy_collective_task_t &task, const wait_group &peers,
                          tables_t &tables, plan_t &plan, bool &writes_pinned)
{
    const halyard_collective_t &collective = task.collective;
    const int member = (int)threadIdx.x, me = task.team.me;
    share &row = tables.shares[0][has_member(task) ? member : 0];
    halyard_operands_t its = {};
    size_t source_offset = halyard_source_offset(&collective, me);

    if (has_member(task)) {
        const uint64_t distance = tables.distances[member];

        its = operands_at(peers, distance);
        if (collective.pattern == HALYARD_ALLTOALLV) {
            const size_t begin = end_at(task, 0, member - 1);

            source_offset = end_at(task, distance, me - 1);
            row = {collective.source + begin, nullptr, end_at(task, 0, member) - begin,
                   end_at(task, distance, me) - source_offset};
        } else if (collective.pattern == HALYARD_COLLECT) {
            row.stored = its.most_bytes;
        }
        if (its.signature != task.operands.signature)
            fail(task.call, HALYARD_MISMATCH, task.operands.signature, its.signature,
                 job_pe(task.team, member));
        tables.most_bytes[member] = its.most_bytes;
        tables.blocks[member] = (unsigned)its.blocks;
    }
    if (__syncthreads_count(has_member(task)) != task.team.size)
        return false;

    const bool writes_dests = collective.pattern == HALYARD_REDUCE;
    const bool is_staged = __syncthreads_or(its.most_bytes > 0 &&
                                            (its.source == 0 || (writes_dests && its.dest == 0)));
    writes_pinned =
        __syncthreads_or((writes_dests || member == me) && its.dest & HY_IN_PINNED_HEAP);
    plan = {is_staged ? task.staged : HY_DIRECT, 0, task.pool.blocks};
#pragma unroll 1
    for (int i = 0; i < task.team.size; i++) {
        plan.most_bytes =
            tables.most_bytes[i] > plan.most_bytes ? tables.most_bytes[i] : plan.most_bytes;
        plan.blocks = min(plan.blocks, tables.blocks[i]);
    }
    if (collective.pattern == HALYARD_COLLECT || collective.pattern == HALYARD_ALLTOALLV) {
        char *to = collective.dest + pack_shares(task, tables.shares[0]);

        if (has_member(task))
            row.to = to;
    }
    if (has_member(task) && plan.algorithm == HY_TWO_SHOT) {
        fill_two_shots(task, tables);
    } else if (has_member(task) && plan.algorithm == HY_DIRECT && halyard_combines(&collective)) {
        row = share_to_combine(task, array_of(task, member, its.source),
                               array_of(task, member, its.dest));
    } else if (has_member(task) && plan.algorithm == HY_DIRECT) {
        row.from = array_of(task, member, its.source) + source_offset;
        row.loaded = row.stored;
    }
    block::sync();
    return true;
}

/* ---- The whole collective ---- */

/* The last block to finish does the second barrier, after which the arrays are their owners' again.
 */
HALYARD_DEVICE void finish_direct(const hy_collective_task_t &task, const wait_group &peers,
                                  const tables_t &tables, uint64_t first_flag)
{
    const uint64_t flag = first_flag + ONE_BARRIER;

    if (!is_last_block(&peers.channel()->blocks_done, gridDim.x))
        return;
    if (task.collective.pattern == HALYARD_ALLTOALLV && has_member(task))
        task.counts.received[threadIdx.x] =
            tables.shares[0][threadIdx.x].stored / task.collective.chunk.block;
    if (!(task.parts & HY_WAITS))
        return;
    arrive<block>(peers, flag);
    store_barrier_flag<block>(peers, flag);
    await_members<block>(peers, flag);
    block::sync();
    leave<block>(peers);
}

HALYARD_DEVICE void run(const hy_collective_task_t &task)
{
    __shared__ terms_t terms;
    __shared__ tables_t tables;
    const wait_group peers = {task.call, task.team, HALYARD_STREAM_CHANNEL};
    const bool is_direct = task.algorithm == HY_DIRECT;
    plan_t plan = {task.algorithm, halyard_chunk_bytes(&task.collective), gridDim.x};
    bool writes_pinned = false;
    uint64_t flag = 0;

    /* None of this depends on earlier kernels. */
    if (has_member(task)) {
        tables.distances[threadIdx.x] = in_block_of(task.team, (int)threadIdx.x, 0);
        tables.shares[0][threadIdx.x] = regular_share(task, (int)threadIdx.x);
        if (task.algorithm == HY_TWO_SHOT)
            fill_two_shots(task, tables);
    }
    block::sync();
    await_predecessor();

    /* The last warp has the least to do in a small collective, so it waits for the count. */
    if (task.parts & HY_WAITS && blockIdx.x == 0 && threadIdx.x == THREADS - 1)
        announce<thread>(peers, enter<thread>(peers), task.operands.signature);
    if (is_direct) {
        if (task.parts & HY_WAITS)
            flag = next_barrier_flag(peers, task.hash);
        if (task.parts & HY_PUBLISHES)
            publish_operands(task, peers, tables);
        if (task.parts & HY_WAITS) {
            arrive<block>(peers, flag);
            await_members<block>(peers, flag);
        }
        if (!(task.parts & HY_WORKS) || !agree(task, peers, tables, plan, writes_pinned))
            return;
    }

    if (plan.algorithm != HY_DIRECT)
        exchange_shares(task, peers, tables, terms,
                        plan.algorithm == HY_TWO_SHOT ? task.block_bytes : plan.most_bytes,
                        plan.blocks, plan.algorithm == HY_TWO_SHOT ? 2 : 1);
    else if (halyard_combines(&task.collective))
        combine_shares(task, tables.shares[0], terms);
    else
        copy_shares(task, tables.shares[0], plan.most_bytes);

    fence_pinned_writes(writes_pinned);
    if (is_direct)
        finish_direct(task, peers, tables, flag);
    else if (blockIdx.x == 0)
        leave<block>(peers);
}

} // namespace stream_collective

#endif
