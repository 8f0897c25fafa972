/*
 * A stream's small collectives, by the LL protocol of halyard/device/ll.cuh. A thread block has a
 * row of threads for each other member, and a thread moves one vector each way at a time. So all
 * links carry data at once, and only its owner touches an array.
 *
 * The time of these kernels is that of fetching and issuing one thread's instructions. So the CPU
 * works out all it can, and the commonest sums have a kernel each.
 */
#ifndef HY_DEVICE_KERNELS_LL_COLLECTIVE_CUH
#define HY_DEVICE_KERNELS_LL_COLLECTIVE_CUH

#include "kernels/epoch.cuh"

namespace stream_collective
{

HALYARD_COLD vector_t load_odd_vector(const char *from, unsigned left)
{
    return load_vector(from, vector_bytes(left));
}

HALYARD_COLD void store_odd_vector(char *to, vector_t data, unsigned left)
{
    store_vector(to, data, vector_bytes(left));
}

HALYARD_DEVICE bool is_whole_vector(const char *array, unsigned bytes, unsigned offset)
{
    return ((uint64_t)array % sizeof(vector_t) == 0) & (offset + sizeof(vector_t) <= bytes);
}

/* These take the vector at `offset` of an array of `bytes`, which may end before it. */
HALYARD_DEVICE vector_t load_within(const char *array, unsigned bytes, unsigned offset)
{
    vector_t data = {0, 0, 0, 0};

    if (HALYARD_UNLIKELY(!is_whole_vector(array, bytes, offset) & (offset < bytes)))
        data = load_odd_vector(array + offset, bytes - offset);
    if (is_whole_vector(array, bytes, offset))
        data = *reinterpret_cast<const vector_t *>(array + offset);
    return data;
}

HALYARD_DEVICE void store_within(char *array, unsigned bytes, unsigned offset, vector_t data)
{
    if (is_whole_vector(array, bytes, offset))
        *reinterpret_cast<vector_t *>(array + offset) = data;
    else if (HALYARD_UNLIKELY(offset < bytes))
        store_odd_vector(array + offset, data, bytes - offset);
}

/*
 * One thread's exchange with the member of its row. A member's slot has the first halves of its
 * packets and then the second, so that a warp's stores coalesce.
 */
struct ll_thread {
    const hy_ll_task_t &task;
    const stream_group peers;
    const unsigned me, row, member, first_offset, step;
    const bool has_peer; /* A team of one has a row too. */
    uint64_t to_peer, from_peer;
    unsigned epoch = 0, flag = 0;
    uint32_t entry = 0;

    /* None of this depends on earlier kernels. */
    HALYARD_METHOD explicit ll_thread(const hy_ll_task_t &collective)
        : task(collective), peers(task), me((unsigned)task.team.me),
          row(threadIdx.x >> task.row_shift), member(row + (row >= me)),
          first_offset((blockIdx.x << task.row_shift | column()) * HALYARD_VECTOR_BYTES),
          step((gridDim.x << task.row_shift) * HALYARD_VECTOR_BYTES), has_peer(task.team.size > 1),
          to_peer(in_block_of(task.team, has_peer ? (int)member : 0, slot(me - (me > member)))),
          from_peer(slot(row))
    {
        /* Else the compiler would move the work behind the wait for the predecessor. */
        asm volatile("" : "+l"(to_peer), "+l"(from_peer));
    }

    HALYARD_METHOD unsigned column() const
    {
        return threadIdx.x & ((1U << task.row_shift) - 1);
    }

    HALYARD_METHOD uint64_t slot(unsigned number) const
    {
        return task.buffers.first + 2 * number * task.half_slot_bytes;
    }

    /* A two-shot reduction's shares are shorter at the end of the array. */
    HALYARD_METHOD unsigned bytes_for(unsigned receiver) const
    {
        return min(task.bytes,
                   task.source_bytes - min(task.source_bytes, receiver * task.source_step));
    }

    HALYARD_METHOD bool keeps_count() const
    {
        return (blockIdx.x | threadIdx.x) == 0;
    }

    template <class Work>
    HALYARD_METHOD void begin(Work first_loads)
    {
        await_predecessor();
        if (keeps_count())
            entry = enter<thread>(peers);
        epoch = begin_epoch(peers, first_loads);
        flag = ll_flag(epoch, task.hash);
        to_peer += epoch % 2 * task.buffers.bytes;
        from_peer += epoch % 2 * task.buffers.bytes;
    }

    HALYARD_METHOD void send(unsigned offset, vector_t data) const
    {
        ll_packet::store(to_peer + offset, to_peer + offset + task.half_slot_bytes, data, flag);
    }

    HALYARD_METHOD vector_t receive(unsigned offset) const
    {
        return await_packet(peers, (int)member, from_peer + offset,
                            from_peer + offset + task.half_slot_bytes, flag);
    }

    /* The first packet travels even if it is empty, so that each member hears from all. */
    HALYARD_METHOD bool has_packet(unsigned offset, unsigned bytes) const
    {
        return has_peer & (offset < max(bytes, 1U));
    }

    /* `data` is the thread's first vector of `share`. All of it is sent before anything is stored.
     */
    HALYARD_METHOD void send_share(const char *share, unsigned bytes, vector_t data) const
    {
#pragma unroll 1
        for (unsigned offset = first_offset; has_packet(offset, bytes); offset += step) {
            send(offset, data);
            data = load_within(share, bytes, offset + step);
        }
        if (keeps_count())
            announce<thread>(peers, entry, task.signature);
    }

    /* `start` is where the share begins in the slot. */
    HALYARD_METHOD void receive_share(char *share, unsigned bytes, unsigned start = 0) const
    {
#pragma unroll 1
        for (unsigned offset = first_offset; has_packet(offset, bytes); offset += step)
            store_within(share, bytes, offset, receive(start + offset));
    }

    HALYARD_METHOD void end() const
    {
        if (keeps_count())
            leave<thread>(peers);
        if (must_clear(epoch))
            clear_buffer(&peers.channel()->blocks_done, buffer_of(task.buffers, epoch),
                         task.buffers.bytes);
    }
};

/* A broadcast, an fcollect or an all-to-all. The first row also copies this PE's own share. */
HALYARD_DEVICE void exchange_by_ll(const hy_ll_task_t &task)
{
    ll_thread own(task);
    const auto bytes_from = [&](unsigned sender) {
        return task.root < 0 || sender == (unsigned)task.root ? task.bytes : 0;
    };
    const char *share = task.source + own.member * task.source_step;
    const char *own_share = task.source + own.me * task.source_step;
    char *own_dest = task.dest + own.me * task.dest_step;
    const unsigned sent = own.has_peer ? bytes_from(own.me) : 0;
    const unsigned copied = own.row == 0 && own_share != own_dest ? bytes_from(own.me) : 0;
    vector_t data, own_data;

    own.begin([&] {
        data = load_within(share, sent, own.first_offset);
        own_data = load_within(own_share, copied, own.first_offset);
    });
    own.send_share(share, sent, data);
#pragma unroll 1
    for (unsigned offset = own.first_offset; offset < copied; offset += own.step) {
        store_within(own_dest, copied, offset, own_data);
        own_data = load_within(own_share, copied, offset + own.step);
    }
    own.receive_share(task.dest + own.member * task.dest_step, bytes_from(own.member));
    own.end();
}

/* ---- Reductions ---- */

/* Combines the first `count` terms of a column in shared memory, in team order. */
template <class Combine>
HALYARD_DEVICE partials combine_column(Combine combine, const vector_t *column, unsigned row_shift,
                                       unsigned count)
{
    partials so_far = start_partials(combine, *column);

#pragma unroll 1
    for (unsigned member = 1; member < count; member++)
        so_far = add_terms(combine, so_far, column[member << row_shift]);
    return so_far;
}

/* Stands for a reduction that has no kernel of its own. */
struct any_reduction {
};

template <class Combine>
HALYARD_DEVICE vector_t reduce_column(Combine sum, const hy_ll_task_t &task, const vector_t *column,
                                      unsigned /* offset */)
{
    return results_of(sum, combine_column(sum, column, task.row_shift, task.terms));
}

/* If halves stay floats, this stores each vector's last four, and returns the first. */
HALYARD_DEVICE vector_t reduce_column(any_reduction, const hy_ll_task_t &task,
                                      const vector_t *column, unsigned offset)
{
    const runtime_combiner combine = {task.reduction, task.element};
    const partials all =
        task.terms > 0 ? combine_column(combine, column, task.row_shift, task.terms) : partials{};

    if (!task.keeps_floats)
        return results_of(combine, all);
    store_within(task.dest + task.bytes, task.bytes, offset, all.second);
    return all.first;
}

/*
 * The rows receive the terms of this PE's share, and the first row combines them. In a second shot,
 * each row sends the results to its member, and receives that member's.
 */
template <class Combine>
HALYARD_DEVICE void reduce_by_ll(const hy_ll_task_t &task)
{
    __shared__ vector_t terms[2 * HY_COLLECTIVE_THREADS];
    ll_thread own(task);
    const char *share = task.source + own.member * task.source_step;
    const char *own_share = task.source + own.me * task.source_step;
    char *own_dest = task.dest + own.me * task.dest_step;
    const unsigned sent = own.has_peer ? own.bytes_for(own.member) : 0,
                   bytes = own.bytes_for(own.me);
    const unsigned combined = own.row == 0 ? bytes : 0;
    const unsigned end = max(bytes, 1U) + own.column() * HALYARD_VECTOR_BYTES;
    vector_t *column = terms + own.column(), data, own_data;

    own.begin([&] {
        data = load_within(share, sent, own.first_offset);
        own_data = load_within(own_share, combined, own.first_offset);
    });
    own.send_share(share, sent, data);
#pragma unroll 1
    for (unsigned offset = own.first_offset; offset < end; offset += own.step) {
        if (own.row == 0)
            column[own.me << task.row_shift] = own_data;
        own_data = load_within(own_share, combined, offset + own.step);
        if (own.has_packet(offset, bytes))
            column[own.member << task.row_shift] = own.receive(offset);
        block::sync();
        if (offset < combined) {
            const vector_t results = reduce_column(Combine(), task, column, offset);

            store_within(own_dest, bytes, offset, results);
            *column = results;
        }
        if (task.second_shot > 0) {
            block::sync();
            if (own.has_packet(offset, bytes))
                own.send(task.second_shot + offset, *column);
        }
        if (offset + own.step < end)
            block::sync();
    }
    if (task.second_shot > 0)
        own.receive_share(task.dest + own.member * task.dest_step, sent, task.second_shot);
    own.end();
}

} // namespace stream_collective

#endif
