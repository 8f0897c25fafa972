/*
 * The work of a direct collective, in which a member loads from the others' arrays. The caller
 * synchronizes the members before and after.
 */
#ifndef HY_DEVICE_KERNELS_DIRECT_CUH
#define HY_DEVICE_KERNELS_DIRECT_CUH

#include "kernels/tiles.cuh"

namespace stream_collective
{

/* Tiles are narrower than `widest` if the grid would otherwise have blocks with none. */
HALYARD_DEVICE unsigned shift_for(size_t items, unsigned widest)
{
    enum : unsigned { NARROWEST = 5 };
    const unsigned of_a_block = (unsigned)min(items, (size_t)gridDim.x << widest) / gridDim.x;

    return min(max(ceiling_log2(of_a_block), (unsigned)NARROWEST), widest);
}

/*
 * Each tile is of one member, so shares of different sizes keep all blocks busy. Neighbouring
 * blocks serve different members, which spreads the loads over the links.
 */
HALYARD_DEVICE void copy_shares(const hy_collective_task_t &task, const share *shares,
                                size_t most_bytes)
{
    const item_layout layout = layout_of(task.collective.chunk);
    const unsigned members = (unsigned)task.team.size;
    const size_t items = layout.count_in(most_bytes);
    const unsigned senders = task.collective.pattern == HALYARD_BROADCAST ? 1 : members;
    const tiling shape(1);
    const unsigned shift = shift_for(items * senders, shape.width_shift());
    const unsigned rounds = (unsigned)((items + (1U << shift) - 1) >> shift);

#pragma unroll 1
    for (unsigned turn = blockIdx.x; turn < rounds * senders; turn += gridDim.x) {
        const unsigned round = turn / senders;
        const share row = shares[senders == 1 ? (unsigned)task.collective.root
                                              : (turn + round + (unsigned)task.team.me) % members];
        const tile part((size_t)round << shift, items, shift);
        vector_t data[ITEMS_OF_A_THREAD] = {};

        if (row.from == row.to)
            continue;
        items_to_load(shape, part, row, layout).load(data);
        items_to_store(shape, part, row, layout).store([&](unsigned k) { return data[k]; });
    }
}

/*
 * Combines this PE's block of every source, and stores the results in every dest, or for a
 * reduce-scatter in its own. The next tile's loads are in flight while a tile is combined.
 */
HALYARD_DEVICE void combine_shares(const hy_collective_task_t &task, const share *shares,
                                   terms_t terms)
{
    const tiling shape((unsigned)task.team.size);
    const bool has_row = shape.row() < shape.rows;
    const bool stores = task.collective.pattern == HALYARD_REDUCE_SCATTER
                            ? shape.row() == (unsigned)task.team.me
                            : has_row;
    const size_t items = vectors().count_in(shares[0].loaded);
    const unsigned shift = shift_for(items, shape.width_shift());
    const size_t step = (size_t)gridDim.x << shift, start = (size_t)blockIdx.x << shift;

#pragma unroll 1
    for (size_t next = start; next < items + step && start < items; next += step) {
        vector_t data[ITEMS_OF_A_THREAD] = {};
        unsigned count = 0;

        if (next < items && has_row) {
            const thread_items own =
                items_to_load(shape, tile(next, items, shift), shares[shape.row()], vectors());

            own.load(data);
            count = own.count;
        }
        if (next > start)
            combine_tile(task, shape, tile(next - step, items, shift), terms, shares, stores);
        store_terms(shape, terms, count, [&](unsigned k) { return data[k]; });
    }
}

/* `source` and `dest` are the arrays of one member. */
HALYARD_DEVICE share share_to_combine(const hy_collective_task_t &task, const char *source,
                                      char *dest)
{
    const halyard_collective_t &collective = task.collective;
    const size_t bytes = halyard_chunk_bytes(&collective);

    if (collective.pattern == HALYARD_REDUCE_SCATTER)
        return {source + halyard_source_offset(&collective, task.team.me), collective.dest, bytes,
                bytes};

    const reduce_block_t own(bytes, task.block_bytes, (unsigned)task.team.me);
    return {source + own.begin, dest + own.begin, own.bytes, own.bytes};
}

/* The CPUs have made sure that all members pass the same arrays of the GPU heap. */
HALYARD_DEVICE void reduce_block(const hy_collective_task_t &task)
{
    __shared__ terms_t terms;
    __shared__ share shares[HY_MOST_GPU_MEMBERS];
    const int member = (int)threadIdx.x;

    await_predecessor();
    if (member < task.team.size)
        shares[member] =
            share_to_combine(task, member_arrays(task.team, task.collective.source).of(member),
                             member_arrays(task.team, task.collective.dest).of(member));
    block::sync();
    combine_shares(task, shares, terms);
}

} // namespace stream_collective

#endif
