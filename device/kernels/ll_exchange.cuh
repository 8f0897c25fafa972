/*
 * The LL protocol of halyard/device/ll.cuh, for a grid. Block i exchanges packets only with the
 * other members' block i, and has its own buffers and epoch, so no block waits for another of its
 * grid. A block takes pieces of the shares in turn, one in each epoch. Any size therefore fits, and
 * only its owner touches an array.
 */
#ifndef HY_DEVICE_KERNELS_LL_EXCHANGE_CUH
#define HY_DEVICE_KERNELS_LL_EXCHANGE_CUH

#include "kernels/tiles.cuh"

namespace stream_collective
{

/* One epoch, in which the items from `begin` up to `end` of every share move. */
struct ll_exchange {
    const hy_collective_task_t &task;
    const wait_group &peers;
    const share *shares;
    const uint64_t *distances; /* From this PE's team block to each member's. */
    tiling shape;
    item_layout layout;
    bool combines;
    size_t begin, end;
    unsigned epoch;

    HALYARD_METHOD unsigned me() const
    {
        return (unsigned)task.team.me;
    }

    HALYARD_METHOD uint32_t flag() const
    {
        return ll_flag(epoch, task.hash);
    }

    HALYARD_METHOD uint64_t buffer() const
    {
        return task.pool.buffers + (2 * blockIdx.x + epoch % 2) * task.pool.buffer_bytes;
    }

    /* A slot has all the first halves of its packets and then all the second, so stores coalesce.
     */
    HALYARD_METHOD unsigned to_second_half() const
    {
        return task.pool.slot_packets * (unsigned)sizeof(vector_t);
    }

    HALYARD_METHOD uint64_t packet_address(unsigned sender, unsigned receiver, size_t index) const
    {
        return buffer() + ((sender - (sender > receiver)) * 2 * to_second_half() +
                           (unsigned)(index - begin) * (unsigned)sizeof(vector_t));
    }

    /* The first packet is sent even if it is empty, so each member hears from all in each epoch. */
    HALYARD_METHOD unsigned packets_for(const tile &part, unsigned items) const
    {
        return max(items, (unsigned)(part.first + shape.column() == begin));
    }

    HALYARD_METHOD unsigned packet_stride() const
    {
        return (unsigned)sizeof(vector_t) << shape.shift;
    }

    /* This PE's own share is copied at once, unless it holds terms or is in place. */
    HALYARD_METHOD void send(const tile &part) const
    {
        const unsigned member = shape.row();
        const share row = shares[member];
        const thread_items items = items_to_load(shape, part, row, layout);
        vector_t data[ITEMS_OF_A_THREAD] = {};

        if (member == me() && (combines || row.from == row.to))
            return;
        items.load(data);
        if (member == me()) {
            items_to_store(shape, part, row, layout).store([&](unsigned k) { return data[k]; });
            return;
        }

        const uint64_t first =
            packet_address(me(), member, part.first + shape.column()) + distances[member];
        for_each_item(packets_for(part, items.count), [&](unsigned k) {
            const uint64_t address = first + k * packet_stride();

            ll_packet::store(address, address + to_second_half(), data[k], flag());
        });
    }

    /* Polls for a late member with one thread, since whole tiles of polls would slow it down. */
    HALYARD_METHOD void await_first_packets() const
    {
        if (threadIdx.x >= (unsigned)task.team.size || threadIdx.x == me())
            return;

        const uint64_t address = packet_address(threadIdx.x, me(), begin);
        await_packet(peers, (int)threadIdx.x, address, address + to_second_half(), flag());
    }

    /* Each round polls for all of the thread's packets at once. */
    HALYARD_METHOD void await_packets(const tile &part, unsigned count,
                                      ll_packet (&packets)[ITEMS_OF_A_THREAD]) const
    {
        const uint64_t first = packet_address(shape.row(), me(), part.first + shape.column());

#pragma unroll 1
        for (unsigned polls = 1;; polls++) {
            bool have_arrived = true;

            /* This tells the compiler that the last round's registers are free during a report. */
            for_each_item(ITEMS_OF_A_THREAD, [&](unsigned k) { packets[k] = {}; });
            for_each_item(count, [&](unsigned k) {
                const uint64_t address = first + k * packet_stride();

                packets[k].load(address, address + to_second_half());
            });
            for_each_item(count, [&](unsigned k) { have_arrived &= packets[k].has(flag()); });
            if (have_arrived)
                return;
            if (HALYARD_UNLIKELY(polls % poll_counter::POLLS_BETWEEN_REPORTS == 0))
                report_wait_for(peers, (int)shape.row(), first, flag(), 0);
        }
    }

    HALYARD_METHOD void receive(const tile &part, terms_t terms) const
    {
        const share &row = shares[shape.row()];
        const unsigned count = items_to_store(shape, part, row, layout).count;
        ll_packet packets[ITEMS_OF_A_THREAD];
        const auto data = [&](unsigned k) { return packets[k].data(); };

        await_packets(part, packets_for(part, count), packets);
        if (combines)
            store_terms(shape, terms, count, data);
        else
            items_to_store(shape, part, row, layout).store(data);
    }

    /* The threads of this PE's own row do this while the others receive. */
    HALYARD_METHOD void load_own_terms(const tile &part, terms_t terms) const
    {
        const thread_items items = items_to_load(shape, part, shares[me()], layout);
        vector_t data[ITEMS_OF_A_THREAD] = {};

        items.load(data);
        store_terms(shape, terms, items.count, [&](unsigned k) { return data[k]; });
    }

    /*
     * Each buffer is cleared once before the epochs start again, so that an old flag cannot pass
     * for a new one. Nobody writes to it before having this block's next packets.
     */
    HALYARD_METHOD void clear_buffer() const
    {
#pragma unroll 1
        for (unsigned i = threadIdx.x; i < task.pool.buffer_bytes / sizeof(vector_t); i += THREADS)
            reinterpret_cast<vector_t *>(buffer())[i] = {0, 0, 0, 0};
        memory_fence();
        block::sync();
    }

    /* All of the piece is sent before any of it is stored, so dest may be source. */
    HALYARD_METHOD void run(terms_t terms)
    {
        const unsigned shift = shape.width_shift();
        const bool has_row = shape.row() < shape.rows;

#pragma unroll 1
        for (size_t first = begin; first < end && has_row; first += 1U << shift) {
            shape.conceal();
            send(tile(first, end, shift));
        }
        if (end - begin > 2U << shape.shift)
            await_first_packets();
        block::sync();
#pragma unroll 1
        for (size_t first = begin; first < end; first += 1U << shift) {
            const tile part(first, end, shift);

            shape.conceal();
            if (has_row && shape.row() != me())
                receive(part, terms);
            else if (has_row && combines)
                load_own_terms(part, terms);
            if (combines)
                combine_tile(task, shape, part, terms, shares, shape.row() == me());
        }
        block::sync();
        if (HALYARD_UNLIKELY(epoch >= LAST_EPOCH - 1))
            clear_buffer();
    }
};

/* The tables of a thread block. A two-shot reduction has a second table of shares. */
struct ll_tables {
    share shares[2][HY_MOST_GPU_MEMBERS];
    uint64_t distances[HY_MOST_GPU_MEMBERS];
};

/*
 * Moves shares of up to `most_bytes`, on the first `blocks` blocks of the grid. Those two numbers
 * and `shots` are the same on all members. The block has synchronized since filling the tables.
 */
HALYARD_DEVICE void exchange_shares(const hy_collective_task_t &task, const wait_group &peers,
                                    const ll_tables &tables, terms_t terms, size_t most_bytes,
                                    unsigned blocks, unsigned shots)
{
    enum { ITEMS_IN_A_LINE = 8 };
    const item_layout layout = layout_of(task.collective.chunk);
    const size_t items = layout.count_in(most_bytes) + (most_bytes == 0);
    const unsigned most = task.pool.slot_packets;
    const unsigned even = ((unsigned)min(items, (size_t)blocks * most) + blocks - 1) / blocks;
    const unsigned piece = min((even + ITEMS_IN_A_LINE - 1) & ~(ITEMS_IN_A_LINE - 1U), most);
    const uint64_t epoch_word = task.pool.epochs + blockIdx.x * sizeof(uint32_t);

    if (blockIdx.x >= blocks)
        return;

    unsigned epoch = (unsigned)load_relaxed(epoch_word, sizeof epoch);
#pragma unroll 1
    for (size_t begin = blockIdx.x * piece; begin < items; begin += blocks * piece) {
#pragma unroll 1
        for (unsigned shot = 0; shot < shots; shot++) {
            epoch = epoch % LAST_EPOCH + 1;
            ll_exchange{task,
                        peers,
                        tables.shares[shot],
                        tables.distances,
                        tiling((unsigned)task.team.size),
                        layout,
                        shot == 0 && halyard_combines(&task.collective),
                        begin,
                        min(begin + piece, items),
                        epoch}
                .run(terms);
        }
    }
    if (threadIdx.x == 0)
        store_relaxed(epoch_word, epoch, sizeof epoch);
}

} // namespace stream_collective

#endif
