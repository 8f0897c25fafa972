/*
 * A stream's large collective in which some member's arrays are not symmetric. Each thread block
 * copies pieces of its PE's source into a bounce buffer, from which the other members' blocks of
 * the same number read them. So any size fits, and only its owner touches an array.
 *
 * The blocks work in steps, with a barrier after each. In one step a block stages a piece, reads
 * the piece before it, and in an all-reduce gathers the results of the one before that. Pieces
 * alternate between the halves of the bounce buffer, which have a slot for each receiver.
 */
#ifndef HY_DEVICE_KERNELS_BOUNCE_CUH
#define HY_DEVICE_KERNELS_BOUNCE_CUH

#include "kernels/epoch.cuh"
#include "kernels/transfers.cuh"

namespace stream_collective
{

/* What this PE has for one member, and where that member's share goes. */
struct share {
    const char *from;
    char *to;
    size_t sent, received;
};

struct tables_t {
    share shares[HY_MOST_GPU_MEMBERS];
    transfer reads[HY_MOST_GPU_MEMBERS], stages[HY_MOST_GPU_MEMBERS], gathers[HY_MOST_GPU_MEMBERS];
    char *bounce_buffers[HY_MOST_GPU_MEMBERS]; /* Those of each member's block. */
    unsigned locked;                           /* The number of this block's. */
};

HALYARD_DEVICE bool has_member(const hy_collective_task_t &task)
{
    return (int)threadIdx.x < task.team.size;
}

/*
 * Synchronizes the block. Returns false if a member's thread has exited because the job is ending:
 * its rows would lead the others astray.
 */
HALYARD_DEVICE bool are_rows_filled(const hy_collective_task_t &task)
{
    return __syncthreads_count(has_member(task)) == task.team.size;
}

/* There are as many buffers as blocks can wait at once, in two halves for the two grids. */
HALYARD_DEVICE unsigned lock_bounce_buffer(const hy_collective_task_t &task)
{
    const hy_bounce_buffers_t &buffers = task.bounce.buffers;
    poll_counter wait;

#pragma unroll 1
    for (;;) {
        const unsigned index =
            (blockIdx.x + wait.polls % 2 * (buffers.count / 2) + wait.polls / 2) % buffers.count;
        const uint64_t lock = buffers.locks + index * sizeof(uint32_t);

        if (fetch_set(lock, uint32_t(1)) == 0)
            return index;
        wait.count_poll(task.call, lock, SHMEM_CMP_EQ, 0, 1, sizeof(uint32_t));
    }
}

struct staged_block {
    enum : unsigned { LINE_BYTES = 128, LEAST_PIECE_BYTES = 2048 };
    enum : unsigned { STEP_BITS = 22, STEP_MASK = (1U << STEP_BITS) - 1 };

    const hy_collective_task_t &task;
    const hy_bounce_plan_t &bounce;
    tables_t &tables;
    const size_t most_bytes;
    const unsigned blocks, piece_bytes;

    /* All members pass the same `most` bytes of a share, and the same `most_blocks`. */
    HALYARD_METHOD staged_block(const hy_collective_task_t &collective, tables_t &shared,
                                size_t most, unsigned most_blocks)
        : task(collective), bounce(task.bounce), tables(shared), most_bytes(most),
          blocks(min(most_blocks, bounce.most_blocks)), piece_bytes(even_piece_bytes())
    {
    }

    /* A short share is still divided among all blocks. */
    HALYARD_METHOD unsigned even_piece_bytes() const
    {
        const unsigned in_a_step = (unsigned)min(most_bytes, (size_t)blocks * bounce.slot_bytes);
        const unsigned even = ((in_a_step - 1) / blocks | (LINE_BYTES - 1)) + 1;

        return min(max(even, (unsigned)LEAST_PIECE_BYTES), bounce.slot_bytes);
    }

    /* The number of a piece before the first has wrapped round, so that piece is past the end. */
    HALYARD_METHOD size_t offset_of(unsigned piece) const
    {
        return ((size_t)piece * blocks + blockIdx.x) * piece_bytes;
    }

    HALYARD_METHOD bool has(unsigned piece) const
    {
        return offset_of(piece) < most_bytes;
    }

    HALYARD_METHOD size_t bytes_of(unsigned piece, size_t share_bytes) const
    {
        return min(share_bytes - min(share_bytes, offset_of(piece)), (size_t)piece_bytes);
    }

    HALYARD_METHOD char *slot(int owner, unsigned piece, int receiver) const
    {
        return tables.bounce_buffers[owner] +
               (piece % 2 * (bounce.buffers.bytes / 2) + receiver * bounce.slot_step);
    }

    /* Returns where a piece begins in an array whose elements are `step` apart. */
    HALYARD_METHOD size_t offset_in(unsigned piece, size_t step) const
    {
        const unsigned element_shift = (unsigned)__ffs((int)task.collective.chunk.block) - 1;

        return task.has_gaps ? (offset_of(piece) >> element_shift) * step : offset_of(piece);
    }

    /*
     * This PE reads its own share in its source, unless that has gaps. In an all-reduce its own
     * slot takes its results.
     */
    HALYARD_METHOD void fill_rows(unsigned step) const
    {
        const halyard_strides_t &chunk = task.collective.chunk;
        const int member = (int)threadIdx.x, me = task.team.me;
        const share row = tables.shares[member];
        const bool is_local = member == me && !task.has_gaps;
        const unsigned read = step - 1, gathered = step - 2;
        transfer reads = {is_local ? row.from + offset_of(read) : slot(member, read, me),
                          row.to + offset_in(read, chunk.dest_step), bytes_of(read, row.received)};

        if (bounce.gathers)
            reads.to = member == 0 ? tables.shares[me].to + offset_of(read) : slot(me, read, me);
        else if (task.reduction > HALYARD_SUM && member != me)
            reads.to = nullptr;
        tables.reads[member] = reads;
        tables.stages[member] = {row.from + offset_in(step, chunk.source_step),
                                 slot(me, step, member),
                                 is_local && bounce.slot_step > 0 ? 0 : bytes_of(step, row.sent)};
        if (bounce.gathers)
            tables.gathers[member] = {slot(member, gathered, member), row.to + offset_of(gathered),
                                      member == me ? 0 : bytes_of(gathered, row.sent)};
    }

    HALYARD_METHOD void copy(const transfer *rows, unsigned count, size_t dest_step,
                             size_t source_step, last_uses last) const
    {
        if (HALYARD_UNLIKELY(task.has_gaps))
            copy_strided_rows<block>(rows, count, task.collective.chunk.block, dest_step,
                                     source_step);
        else
            copy_rows(rows, count, piece_bytes, warp_set::of_block(), last);
    }

    /* The arrays pass through L2 once, and so do slots that one member reads. */
    HALYARD_METHOD void work(unsigned step) const
    {
        const halyard_collective_t &collective = task.collective;
        const halyard_strides_t &chunk = collective.chunk;
        const unsigned members = (unsigned)task.team.size;
        const bool has_root = collective.pattern == HALYARD_BROADCAST, is_pair = members == 2;

        if (has(step))
            copy(tables.stages, bounce.slot_step > 0 ? members : 1, chunk.block, chunk.source_step,
                 {true, false});
        if (has(step - 1) && halyard_combines(&collective))
            combine_rows(task, tables.reads, bounce.gathers ? min(members, 2U) : 1,
                         warp_set::of_block(), {bounce.slot_step > 0, !bounce.gathers});
        else if (has(step - 1))
            copy(tables.reads + collective.root, has_root ? 1 : members, chunk.dest_step,
                 chunk.block, {bounce.slot_step > 0 || is_pair, true});
        if (has(step - 2) && bounce.gathers)
            copy_rows(tables.gathers, members, piece_bytes, warp_set::of_block(), {is_pair, true});
    }

    HALYARD_METHOD void note_bounce_buffer(unsigned number) const
    {
        tables.bounce_buffers[threadIdx.x] =
            member_arrays(task.team, (char *)bounce.buffers.first).of((int)threadIdx.x) +
            number * bounce.buffers.bytes;
    }

    /*
     * A member's flag is an LL word, whose data is its bounce buffer and its step. It may be one
     * step ahead. After the last step the flag only says that the loads are done, so needs no
     * fence.
     */
    HALYARD_METHOD void barrier(const stream_group &peers, uint64_t distance, unsigned epoch,
                                unsigned step, bool releases) const
    {
        const uint64_t words = buffer_of(task.buffers, epoch) +
                               blockIdx.x * (unsigned)task.team.size * (unsigned)sizeof(uint64_t);
        const uint64_t word = words + threadIdx.x * (unsigned)sizeof(uint64_t);
        const uint32_t flag = ll_flag(epoch, task.hash);
        unsigned polls = 0;
        uint64_t seen;

        if (releases)
            memory_fence();
        store_relaxed(words + (unsigned)task.team.me * sizeof(uint64_t) + distance,
                      (uint64_t)flag << 32 | tables.locked << STEP_BITS | (step & STEP_MASK),
                      sizeof seen);
#pragma unroll 1
        do {
            seen = poll_load(word, sizeof seen);
            if (HALYARD_UNLIKELY(++polls % poll_counter::POLLS_BETWEEN_REPORTS == 0))
                report_wait_for(peers, (int)threadIdx.x, word, flag, seen >> 32);
        } while ((seen >> 32 != flag) | ((((uint32_t)seen - step) & STEP_MASK) > 1));
        acquire_polled();
        if (step == 0)
            note_bounce_buffer((uint32_t)seen >> STEP_BITS);
    }
};

/*
 * The whole grid calls this, after filling the shares. `distance` leads to the team block of the
 * thread's member. It returns the epoch.
 */
HALYARD_DEVICE unsigned run_staged(const hy_collective_task_t &task, const stream_group &peers,
                                   uint64_t distance, tables_t &tables, size_t most_bytes,
                                   unsigned most_blocks)
{
    const staged_block own(task, tables, most_bytes, most_blocks);
    const bool is_own_row = (int)threadIdx.x == task.team.me;
    const bool takes_part = blockIdx.x < own.blocks && own.has(0);
    const unsigned epoch = begin_epoch(peers, [&] {
        if (takes_part && is_own_row)
            own.note_bounce_buffer(tables.locked = lock_bounce_buffer(task));
    });
    bool goes_on = takes_part;

#pragma unroll 1
    for (unsigned step = 0; goes_on; step++) {
        goes_on = own.has(step) || (task.bounce.gathers && own.has(step - 1));
        if (has_member(task))
            own.fill_rows(step);
        if (!are_rows_filled(task))
            return epoch;
        own.work(step);
        block::sync();
        if (has_member(task) && !is_own_row)
            own.barrier(peers, distance, epoch, step, goes_on);
    }
    block::sync();
    if (takes_part && is_own_row)
        store_relaxed(task.bounce.buffers.locks + tables.locked * sizeof(uint32_t), 0,
                      sizeof(uint32_t));
    return epoch;
}

} // namespace stream_collective

#endif
