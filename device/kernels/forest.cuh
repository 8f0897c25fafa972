/* The exchanges of star forests. forest_tables.h has the protocol. */
#ifndef HY_DEVICE_KERNELS_FOREST_CUH
#define HY_DEVICE_KERNELS_FOREST_CUH

#include "kernels/common.cuh"
#include "kernels/forest_tables.h"

namespace forest
{

typedef const hy_forest_task_t &task_t;

/* ---- Moving one tile ---- */

/* An array, and the places in it that a link's edges have. */
struct view {
    char *base;
    hy_rows_t rows;
};

HALYARD_DEVICE view packed(const void *data)
{
    return {(char *)data, {nullptr, 0}};
}

/* A tile's range of a link's pieces. A piece is as much of a unit as a thread moves at once. */
struct pieces {
    view to, from;
    size_t unit, in_a_unit, begin, end;
    unsigned bytes;

    /* An edge, and how far into its unit. */
    struct spot {
        size_t edge, offset;
    };

    HALYARD_METHOD spot find(size_t piece) const
    {
        return in_a_unit == 1 ? spot{piece, 0} : spot{piece / in_a_unit, piece % in_a_unit * bytes};
    }

    HALYARD_METHOD char *at(const view &array, spot where) const
    {
        return array.base + hy_row(array.rows, where.edge) * unit + where.offset;
    }

    /* A branch would hold up the loads behind it, so a thread past the end reads the last piece. */
    template <class Piece>
    HALYARD_METHOD void operator()(Piece) const
    {
        enum { AT_ONCE = sizeof(Piece) < WIDEST_UNIT ? LOADS_IN_FLIGHT : LOADS_IN_FLIGHT / 2 };

#pragma unroll 1
        for (size_t first = begin + block::rank(); first < end;
             first += AT_ONCE * HY_FOREST_THREADS) {
            spot spots[AT_ONCE];
            Piece data[AT_ONCE], *dest[AT_ONCE];

#pragma unroll
            for (unsigned k = 0; k < AT_ONCE; k++)
                spots[k] = find(min(first + k * HY_FOREST_THREADS, end - 1));
#pragma unroll
            for (unsigned k = 0; k < AT_ONCE; k++) {
                dest[k] = (Piece *)at(to, spots[k]);
                data[k] = *(const Piece *)at(from, spots[k]);
            }
#pragma unroll
            for (unsigned k = 0; k < AT_ONCE; k++)
                if (first + k * HY_FOREST_THREADS < end)
                    *dest[k] = data[k];
        }
    }
};

/* Pieces are aligned, unless they would have fewer than `least` bytes. In one run they span units.
 */
HALYARD_DEVICE pieces cut_tile(size_t unit, unsigned least, const hy_gpu_link_t &link,
                               unsigned part, view to, view from)
{
    const bool is_one_run = !to.rows.index && !from.rows.index;
    const size_t all = link.edges * unit;
    const view dest = {to.base + to.rows.start * unit, {to.rows.index, 0}};
    const view source = {from.base + from.rows.start * unit, {from.rows.index, 0}};
    const unsigned bytes =
        max(unit_dividing((uint64_t)dest.base | (uint64_t)source.base | (is_one_run ? all : unit)),
            least);
    const unsigned shift = 31 - __clz((int)bytes);
    const size_t step = is_one_run ? bytes : unit, count = all >> shift;
    const size_t share = link.tiles == 1 ? count : (count + link.tiles - 1) / link.tiles;

    return {dest, source, step, step >> shift, part * share, min(count, (part + 1) * share), bytes};
}

HALYARD_DEVICE void copy_tile(const pieces &tile)
{
    const size_t skipped = tile.begin * tile.bytes;

    compiler_fence();
    if (tile.to.rows.index || tile.from.rows.index)
        with_unit(tile.bytes, tile);
    else if (tile.begin < tile.end)
        with_unit(tile.bytes, run_mover<block>{tile.to.base + skipped, tile.from.base + skipped,
                                               (tile.end - tile.begin) * tile.bytes});
    compiler_fence();
}

HALYARD_DEVICE void combine_tile(task_t task, const pieces &tile)
{
    const chosen combine = {task.reduction, task.element};

#pragma unroll 1
    for (size_t piece = tile.begin + block::rank(); piece < tile.end; piece += HY_FOREST_THREADS) {
        const pieces::spot where = tile.find(piece);
        char *dest = tile.at(tile.to, where);
        const pack term = load_pack(tile.at(tile.from, where), tile.bytes);

        store_pack(dest, combine(load_pack(dest, tile.bytes), term), tile.bytes);
    }
}

/* ---- Messages ---- */

HALYARD_DEVICE hy_port_t *port_for(task_t task, uint64_t port, uint64_t number)
{
    return (hy_port_t *)(port + hy_half_for(number, task.half_bytes));
}

/* The next two are for one thread. */
HALYARD_DEVICE void await_credit(task_t task, const hy_gpu_link_t &link)
{
    const uint64_t number = link.sent + 1;

    poll_until(task.call, (uint64_t)&port_for(task, link.port, number)->credit, SHMEM_CMP_GE,
               hy_credit_needed(number), sizeof number);
}

HALYARD_DEVICE void await_message(task_t task, const hy_gpu_link_t &link)
{
    const uint64_t number = link.received + 1;
    const uint64_t stamp =
        poll_until(task.call, (uint64_t)&port_for(task, link.port, number)->arrived, SHMEM_CMP_GE,
                   hy_stamp(number, 0), sizeof number);

    if (stamp != hy_stamp(number, task.unit))
        fail(task.call, HALYARD_BAD_UNIT, stamp & HY_STAMP_UNIT_MASK, task.unit, link.pe);
}

/* The data of the next message to come, and the place for that of the next to go. */
HALYARD_DEVICE char *inbound(task_t task, const hy_gpu_link_t &link)
{
    return (char *)(port_for(task, link.port, link.received + 1) + 1);
}

HALYARD_DEVICE char *outbound(task_t task, const hy_gpu_link_t &link)
{
    return link.outbox ? link.outbox : (char *)(port_for(task, link.far_port, link.sent + 1) + 1);
}

/* For one thread, which has seen all the message's data written. */
HALYARD_DEVICE void signal_directly(task_t task, hy_gpu_link_t *link, uint64_t number)
{
    release_signal<thread>((uint64_t)&port_for(task, link->far_port, number)->arrived,
                           hy_stamp(number, task.unit), SHMEM_SIGNAL_SET, false);
    link->sent = number;
}

/* For the block. */
HALYARD_COLD void send_by_proxy(task_t task, hy_gpu_link_t *link, uint64_t number, const char *data)
{
    hy_port_t *port = port_for(task, link->far_port, number);
    detour message = {{true, link->pe, (uint64_t)(port + 1), (char *)data,
                       halyard_contiguous(link->edges * task.unit), 0, hy_stamp(number, task.unit),
                       HALYARD_ATOMIC_SET},
                      {0, false, true},
                      (uint64_t)&port->arrived,
                      true};

    signal_by_proxy<block>(message);
    if (block::rank() == 0)
        link->sent = number;
}

/* For one thread, which has seen all the message's data read. */
HALYARD_DEVICE void give_credit(task_t task, hy_gpu_link_t *link, uint64_t number)
{
    const uint64_t credit = (uint64_t)&port_for(task, link->far_port, number)->credit;

    if (link->outbox)
        order_word(HALYARD_DESCRIPTOR_UPDATE, HALYARD_ATOMIC_SET, credit, sizeof number, number, 0,
                   link->pe);
    else
        release_signal<thread>(credit, number, SHMEM_SIGNAL_SET, false);
    link->received = number;
}

HALYARD_DEVICE bool is_last_of(uint32_t *done, unsigned blocks)
{
    if (blocks > 1)
        return is_last_block(done, blocks);
    block::sync();
    return true;
}

/* ---- Link by link ---- */

/* Data for a mapped port is packed straight into it. The proxy takes a contiguous run as it lies.
 */
HALYARD_DEVICE void send(task_t task)
{
#pragma unroll 1
    for (unsigned i = blockIdx.x; i < task.side.far_tiles; i += gridDim.x) {
        const hy_tile_t tile = task.side.tiles[i];
        hy_gpu_link_t *shared = &task.side.links[tile.link];
        const hy_gpu_link_t link = *shared;
        const bool packs = !link.outbox || link.rows.index;

        if (block::rank() == 0)
            await_credit(task, link);
        block::sync();
        if (packs)
            copy_tile(cut_tile(task.unit, 1, link, tile.part, packed(outbound(task, link)),
                               {(char *)task.source, link.rows}));
        if (!is_last_of(&shared->tiles_done, link.tiles))
            continue;
        if (link.outbox)
            send_by_proxy(task, shared, link.sent + 1,
                          packs ? link.outbox : task.source + link.rows.start * task.unit);
        else if (block::rank() == 0)
            signal_directly(task, shared, link.sent + 1);
    }
}

/* No two of these edges may end in one place. */
HALYARD_DEVICE void receive_tiles(task_t task, unsigned ntiles, char *dest, bool combines)
{
#pragma unroll 1
    for (unsigned i = blockIdx.x; i < ntiles; i += gridDim.x) {
        const hy_tile_t tile = task.side.tiles[i];
        hy_gpu_link_t *shared = &task.side.links[tile.link];
        const hy_gpu_link_t link = *shared;
        const bool is_own = i >= task.side.far_tiles;
        const pieces share = cut_tile(
            task.unit, combines ? (unsigned)halyard_element_size(task.element) : 1, link, tile.part,
            {dest, link.rows},
            is_own ? view{(char *)task.source, link.other_rows} : packed(inbound(task, link)));

        if (block::rank() == 0 && !is_own)
            await_message(task, link);
        block::sync();
        if (combines)
            combine_tile(task, share);
        else
            copy_tile(share);
        if (!is_own && is_last_of(&shared->tiles_done, link.tiles) && block::rank() == 0)
            give_credit(task, shared, link.received + 1);
    }
}

HALYARD_DEVICE void receive(task_t task)
{
    receive_tiles(task, task.side.ntiles, task.dest, task.combines);
}

/* ---- Root by root: one thread takes a pack of a root through all its leaves, in their order. ----
 */

HALYARD_DEVICE bool is_own(const hy_gpu_link_t &link)
{
    return link.port == 0;
}

HALYARD_DEVICE void gather_pack(task_t task, const hy_star_t *star, size_t offset)
{
    const chosen combine = {task.reduction, task.element};
    const unsigned bytes = pack_bytes(task.unit - offset);
    const size_t end = star[1].first_ray;
    char *root = task.dest + star->root * task.unit + offset;
    partials value = start_partials(combine, load_pack(root, bytes));

#pragma unroll 1
    for (size_t i = star->first_ray; i < end; i++) {
        const hy_ray_t ray = task.stars.rays[i];
        const hy_gpu_link_t &link = task.roots.links[ray.link];
        const size_t at =
            (is_own(link) ? hy_row(link.other_rows, ray.edge) : ray.edge) * task.unit + offset;
        const pack term = load_pack((is_own(link) ? task.source : inbound(task, link)) + at, bytes);

        /* A fetch acts as a row of atomics, each of which sees the root as it would be stored. */
        if (task.fetches) {
            const pack old = results_of(combine, value);

            store_pack((is_own(link) ? task.old : outbound(task, link)) + at, old, bytes);
            value = start_partials(combine, old);
        }
        if (task.combines)
            value = add_terms(combine, value, term);
        else if (!task.keeps_roots)
            value.first = term;
    }
    if (!task.keeps_roots)
        store_pack(root, results_of(combine, value), bytes);
}

/* For the last block. */
HALYARD_DEVICE void answer_leaves(task_t task)
{
#pragma unroll 1
    for (unsigned i = block::rank(); i < task.roots.nlinks; i += HY_FOREST_THREADS) {
        hy_gpu_link_t *link = &task.roots.links[i];

        if (is_own(*link))
            continue;
        if (task.fetches && !link->outbox)
            signal_directly(task, link, link->sent + 1);
        give_credit(task, link, link->received + 1);
    }
#pragma unroll 1
    for (unsigned i = 0; task.fetches && i < task.roots.nlinks; i++) {
        hy_gpu_link_t *link = &task.roots.links[i];

        if (link->outbox)
            send_by_proxy(task, link, link->sent + 1, link->outbox);
    }
}

HALYARD_DEVICE void gather(task_t task)
{
    const size_t packs = (task.unit - 1) / HALYARD_VECTOR_BYTES + 1;

#pragma unroll 1
    for (unsigned i = block::rank(); i < task.roots.nlinks; i += HY_FOREST_THREADS) {
        const hy_gpu_link_t &link = task.roots.links[i];

        if (is_own(link))
            continue;
        await_message(task, link);
        if (task.fetches)
            await_credit(task, link);
    }
    block::sync();
#pragma unroll 1
    for (size_t item = grid::rank(); item < task.stars.nstars * packs; item += grid::size())
        gather_pack(task, &task.stars.stars[item / packs], item % packs * HALYARD_VECTOR_BYTES);
    if (is_last_of(task.stars.blocks_done, gridDim.x))
        answer_leaves(task);
    if (task.fetches)
        receive_tiles(task, task.side.far_tiles, task.old, false);
}

} // namespace forest

#endif
