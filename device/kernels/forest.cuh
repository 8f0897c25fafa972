/* The exchanges of star forests. forest_tables.h has the protocol. */
#ifndef HY_DEVICE_KERNELS_FOREST_CUH
#define HY_DEVICE_KERNELS_FOREST_CUH

#include "kernels/common.cuh"
#include "kernels/forest_tables.h"

namespace forest
{

typedef const hy_forest_task_t &task_t;

/* ---- Moving one tile ---- */

/* An array, and the indices that a neighbour's edges have in it. */
struct view {
    char *base;
    hy_index_set_t indices;
};

HALYARD_DEVICE view packed(const void *data)
{
    return {(char *)data, {nullptr, 0}};
}

/*
 * A tile's range of a neighbour's pieces. A piece is as much of a unit as a thread moves at once.
 */
struct pieces {
    view to, from;
    size_t unit, per_unit, begin, end;
    unsigned bytes;

    /* An edge, and how far into its unit. */
    struct coordinate {
        size_t edge, offset;
    };

    HALYARD_METHOD coordinate find(size_t piece) const
    {
        return per_unit == 1 ? coordinate{piece, 0}
                             : coordinate{piece / per_unit, piece % per_unit * bytes};
    }

    HALYARD_METHOD char *at(const view &array, coordinate where) const
    {
        return array.base + hy_index_at(array.indices, where.edge) * unit + where.offset;
    }

    /* A branch would hold up the loads behind it, so a thread past the end reads the last piece. */
    template <class Piece>
    HALYARD_METHOD void operator()(Piece) const
    {
        enum { AT_ONCE = sizeof(Piece) < WIDEST_UNIT ? LOADS_IN_FLIGHT : LOADS_IN_FLIGHT / 2 };

#pragma unroll 1
        for (size_t first = begin + block::rank(); first < end;
             first += AT_ONCE * HY_FOREST_THREADS) {
            coordinate coordinates[AT_ONCE];
            Piece data[AT_ONCE], *dest[AT_ONCE];

#pragma unroll
            for (unsigned k = 0; k < AT_ONCE; k++)
                coordinates[k] = find(min(first + k * HY_FOREST_THREADS, end - 1));
#pragma unroll
            for (unsigned k = 0; k < AT_ONCE; k++) {
                dest[k] = (Piece *)at(to, coordinates[k]);
                data[k] = *(const Piece *)at(from, coordinates[k]);
            }
#pragma unroll
            for (unsigned k = 0; k < AT_ONCE; k++)
                if (first + k * HY_FOREST_THREADS < end)
                    *dest[k] = data[k];
        }
    }
};

/*
 * Pieces are aligned, unless they would then have fewer than `min_bytes`. If both sides are
 * contiguous, a piece may span units.
 */
HALYARD_DEVICE pieces pieces_of_tile(size_t unit, unsigned min_bytes,
                                     const hy_gpu_neighbour_t &neighbour, unsigned tile_index,
                                     view to, view from)
{
    const bool is_one_run = !to.indices.list && !from.indices.list;
    const size_t all = neighbour.edges * unit;
    const view dest = {to.base + to.indices.start * unit, {to.indices.list, 0}};
    const view source = {from.base + from.indices.start * unit, {from.indices.list, 0}};
    const unsigned bytes =
        max(unit_dividing((uint64_t)dest.base | (uint64_t)source.base | (is_one_run ? all : unit)),
            min_bytes);
    const unsigned shift = 31 - __clz((int)bytes);
    const size_t step = is_one_run ? bytes : unit, count = all >> shift;
    const size_t per_tile =
        neighbour.tiles == 1 ? count : (count + neighbour.tiles - 1) / neighbour.tiles;

    return {dest,
            source,
            step,
            step >> shift,
            tile_index * per_tile,
            min(count, (tile_index + 1) * per_tile),
            bytes};
}

HALYARD_DEVICE void copy_tile(const pieces &tile)
{
    const size_t skipped = tile.begin * tile.bytes;

    compiler_fence();
    if (tile.to.indices.list || tile.from.indices.list)
        with_unit(tile.bytes, tile);
    else if (tile.begin < tile.end)
        copy_runs<block>(tile.to.base + skipped, tile.from.base + skipped,
                         (tile.end - tile.begin) * tile.bytes);
    compiler_fence();
}

HALYARD_DEVICE void combine_tile(task_t task, const pieces &tile)
{
    const runtime_combiner combine = {task.reduction, task.element};

#pragma unroll 1
    for (size_t piece = tile.begin + block::rank(); piece < tile.end; piece += HY_FOREST_THREADS) {
        const pieces::coordinate where = tile.find(piece);
        char *dest = tile.at(tile.to, where);
        const vector_t term = load_vector(tile.at(tile.from, where), tile.bytes);

        store_vector(dest, combine(load_vector(dest, tile.bytes), term), tile.bytes);
    }
}

/* ---- Messages ---- */

HALYARD_DEVICE hy_recv_buffer_t *buffer_for(task_t task, uint64_t buffer, uint64_t sequence)
{
    return (hy_recv_buffer_t *)(buffer + hy_half_for(sequence, task.half_bytes));
}

/* One thread calls await_credit and await_message. */
HALYARD_DEVICE void await_credit(task_t task, const hy_gpu_neighbour_t &neighbour)
{
    const uint64_t sequence = neighbour.sent + 1;

    poll_until(task.call, (uint64_t)&buffer_for(task, neighbour.buffer, sequence)->credit,
               SHMEM_CMP_GE, hy_credit_needed(sequence), sizeof sequence);
}

HALYARD_DEVICE void await_message(task_t task, const hy_gpu_neighbour_t &neighbour)
{
    const uint64_t sequence = neighbour.received + 1;
    const uint64_t arrived =
        poll_until(task.call, (uint64_t)&buffer_for(task, neighbour.buffer, sequence)->arrived,
                   SHMEM_CMP_GE, hy_sequence_word(sequence, 0), sizeof sequence);

    if (arrived != hy_sequence_word(sequence, task.unit))
        fail(task.call, HALYARD_BAD_UNIT, arrived & HY_SEQUENCE_UNIT_MASK, task.unit, neighbour.pe);
}

/* These return the data of the next message to receive, and the space for the next to send. */
HALYARD_DEVICE char *inbound(task_t task, const hy_gpu_neighbour_t &neighbour)
{
    return (char *)(buffer_for(task, neighbour.buffer, neighbour.received + 1) + 1);
}

HALYARD_DEVICE char *outbound(task_t task, const hy_gpu_neighbour_t &neighbour)
{
    return neighbour.send_buffer
               ? neighbour.send_buffer
               : (char *)(buffer_for(task, neighbour.peer_buffer, neighbour.sent + 1) + 1);
}

/* One thread calls this, after it has synchronized with all that wrote the message. */
HALYARD_DEVICE void signal_directly(task_t task, hy_gpu_neighbour_t *neighbour, uint64_t sequence)
{
    release_signal<thread>((uint64_t)&buffer_for(task, neighbour->peer_buffer, sequence)->arrived,
                           hy_sequence_word(sequence, task.unit), SHMEM_SIGNAL_SET, false);
    neighbour->sent = sequence;
}

/* The whole block calls this. */
HALYARD_COLD void send_by_proxy(task_t task, hy_gpu_neighbour_t *neighbour, uint64_t sequence,
                                const char *data)
{
    hy_recv_buffer_t *buffer = buffer_for(task, neighbour->peer_buffer, sequence);
    halyard_transfer_t message =
        transfer_of(HALYARD_DESCRIPTOR_PUT, SHMEM_CTX_DEFAULT, false, buffer + 1, data,
                    halyard_contiguous(neighbour->edges * task.unit), neighbour->pe);

    message.atomic = HALYARD_ATOMIC_SET;
    message.signal = (uint64_t)&buffer->arrived;
    message.value = hy_sequence_word(sequence, task.unit);
    transfer_by_proxy<block>(message);
    block::sync();
    if (block::rank() == 0)
        neighbour->sent = sequence;
}

/* One thread calls this, after it has synchronized with all that read the message. */
HALYARD_DEVICE void give_credit(task_t task, hy_gpu_neighbour_t *neighbour, uint64_t sequence)
{
    const uint64_t credit = (uint64_t)&buffer_for(task, neighbour->peer_buffer, sequence)->credit;

    if (neighbour->send_buffer)
        word_by_proxy(
            word_operation_of(HALYARD_DESCRIPTOR_UPDATE, HALYARD_ATOMIC_SET, sizeof sequence),
            neighbour->pe, credit, sequence);
    else
        release_signal<thread>(credit, sequence, SHMEM_SIGNAL_SET, false);
    neighbour->received = sequence;
}

HALYARD_DEVICE bool is_last_of(uint32_t *done, unsigned blocks)
{
    if (blocks > 1)
        return is_last_block(done, blocks);
    block::sync();
    return true;
}

/* ---- Neighbour by neighbour ---- */

/*
 * Data for a mapped receive buffer is packed straight into it. Data for the proxy is packed only if
 * it is not contiguous.
 */
HALYARD_DEVICE void send(task_t task)
{
#pragma unroll 1
    for (unsigned i = blockIdx.x; i < task.side.peer_tiles; i += gridDim.x) {
        const hy_tile_t tile = task.side.tiles[i];
        hy_gpu_neighbour_t *shared = &task.side.neighbours[tile.neighbour];
        const hy_gpu_neighbour_t neighbour = *shared;
        const bool must_pack = !neighbour.send_buffer || neighbour.indices.list;

        if (block::rank() == 0)
            await_credit(task, neighbour);
        block::sync();
        if (must_pack)
            copy_tile(pieces_of_tile(task.unit, 1, neighbour, tile.index,
                                     packed(outbound(task, neighbour)),
                                     {(char *)task.source, neighbour.indices}));
        if (!is_last_of(&shared->tiles_done, neighbour.tiles))
            continue;
        if (neighbour.send_buffer)
            send_by_proxy(task, shared, neighbour.sent + 1,
                          must_pack ? neighbour.send_buffer
                                    : task.source + neighbour.indices.start * task.unit);
        else if (block::rank() == 0)
            signal_directly(task, shared, neighbour.sent + 1);
    }
}

/* No two edges of these tiles may have the same index in `dest`. */
HALYARD_DEVICE void receive_tiles(task_t task, unsigned ntiles, char *dest, bool combines)
{
#pragma unroll 1
    for (unsigned i = blockIdx.x; i < ntiles; i += gridDim.x) {
        const hy_tile_t tile = task.side.tiles[i];
        hy_gpu_neighbour_t *shared = &task.side.neighbours[tile.neighbour];
        const hy_gpu_neighbour_t neighbour = *shared;
        const bool is_own = i >= task.side.peer_tiles;
        const pieces range =
            pieces_of_tile(task.unit, combines ? (unsigned)halyard_element_size(task.element) : 1,
                           neighbour, tile.index, {dest, neighbour.indices},
                           is_own ? view{(char *)task.source, neighbour.other_indices}
                                  : packed(inbound(task, neighbour)));

        if (block::rank() == 0 && !is_own)
            await_message(task, neighbour);
        block::sync();
        if (combines)
            combine_tile(task, range);
        else
            copy_tile(range);
        if (!is_own && is_last_of(&shared->tiles_done, neighbour.tiles) && block::rank() == 0)
            give_credit(task, shared, neighbour.received + 1);
    }
}

HALYARD_DEVICE void receive(task_t task)
{
    receive_tiles(task, task.side.ntiles, task.dest, task.combines);
}

/* ---- Root by root ----
 * One thread combines one vector of a root with all the root's leaves, in their order.
 */

HALYARD_DEVICE bool is_own(const hy_gpu_neighbour_t &neighbour)
{
    return neighbour.buffer == 0;
}

HALYARD_DEVICE void gather_vector(task_t task, const hy_root_t *root, size_t offset)
{
    const runtime_combiner combine = {task.reduction, task.element};
    const unsigned bytes = vector_bytes(task.unit - offset);
    const size_t end = root[1].first_edge;
    char *root_data = task.dest + root->index * task.unit + offset;
    partials value = start_partials(combine, load_vector(root_data, bytes));

#pragma unroll 1
    for (size_t i = root->first_edge; i < end; i++) {
        const hy_edge_t edge = task.by_root.edges[i];
        const hy_gpu_neighbour_t &neighbour = task.root_side.neighbours[edge.neighbour];
        const size_t at =
            (is_own(neighbour) ? hy_index_at(neighbour.other_indices, edge.index) : edge.index) *
                task.unit +
            offset;
        const vector_t term =
            load_vector((is_own(neighbour) ? task.source : inbound(task, neighbour)) + at, bytes);

        /*
         * A fetch acts as a series of atomics, each of which sees the root as it would be stored.
         */
        if (task.fetches) {
            const vector_t old = results_of(combine, value);

            store_vector((is_own(neighbour) ? task.old : outbound(task, neighbour)) + at, old,
                         bytes);
            value = start_partials(combine, old);
        }
        if (task.combines)
            value = add_terms(combine, value, term);
        else if (!task.keeps_roots)
            value.first = term;
    }
    if (!task.keeps_roots)
        store_vector(root_data, results_of(combine, value), bytes);
}

/* The last block to finish calls this. */
HALYARD_DEVICE void respond_to_leaves(task_t task)
{
#pragma unroll 1
    for (unsigned i = block::rank(); i < task.root_side.neighbour_count; i += HY_FOREST_THREADS) {
        hy_gpu_neighbour_t *neighbour = &task.root_side.neighbours[i];

        if (is_own(*neighbour))
            continue;
        if (task.fetches && !neighbour->send_buffer)
            signal_directly(task, neighbour, neighbour->sent + 1);
        give_credit(task, neighbour, neighbour->received + 1);
    }
#pragma unroll 1
    for (unsigned i = 0; task.fetches && i < task.root_side.neighbour_count; i++) {
        hy_gpu_neighbour_t *neighbour = &task.root_side.neighbours[i];

        if (neighbour->send_buffer)
            send_by_proxy(task, neighbour, neighbour->sent + 1, neighbour->send_buffer);
    }
}

HALYARD_DEVICE void gather(task_t task)
{
    const size_t vectors = (task.unit - 1) / HALYARD_VECTOR_BYTES + 1;

#pragma unroll 1
    for (unsigned i = block::rank(); i < task.root_side.neighbour_count; i += HY_FOREST_THREADS) {
        const hy_gpu_neighbour_t &neighbour = task.root_side.neighbours[i];

        if (is_own(neighbour))
            continue;
        await_message(task, neighbour);
        if (task.fetches)
            await_credit(task, neighbour);
    }
    block::sync();
#pragma unroll 1
    for (size_t item = grid::rank(); item < task.by_root.nroots * vectors; item += grid::size())
        gather_vector(task, &task.by_root.roots[item / vectors],
                      item % vectors * HALYARD_VECTOR_BYTES);
    if (is_last_of(task.by_root.blocks_done, gridDim.x))
        respond_to_leaves(task);
    if (task.fetches)
        receive_tiles(task, task.side.peer_tiles, task.old, false);
}

} // namespace forest

#endif
