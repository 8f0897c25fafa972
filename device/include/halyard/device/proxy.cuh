/*
 * Arrays that the proxy transfers. If the proxy can reach the local operand and the array is not
 * small, one descriptor says where it is. Otherwise the caller copies it through the device queue
 * in pieces. A subgroup, which is a lone thread or one warp of a larger group, moves one at a time.
 *
 * A kernel is given the registers of every function that it may call, however seldom. So these keep
 * their state on the stack, and reload it at each use.
 */
#ifndef HALYARD_DEVICE_PROXY_CUH
#define HALYARD_DEVICE_PROXY_CUH

#include <halyard/device/copy.cuh>
#include <halyard/device/queue.cuh>

namespace halyard
{

typedef const volatile halyard_transfer_t &stacked_transfer;

/* `count` blocks of `bytes`, from `offset` into block `first`. */
struct piece_layout {
    size_t first, offset;
    unsigned count, bytes;
    unsigned pieces_to_skip; /* They are other subgroups'. */
    uint64_t position;
};
typedef volatile piece_layout &stacked_piece;

HALYARD_DEVICE bool is_put(stacked_transfer transfer)
{
    return transfer.kind == HALYARD_DESCRIPTOR_PUT;
}

HALYARD_DEVICE size_t symmetric_step(stacked_transfer transfer)
{
    return is_put(transfer) ? transfer.strides.dest_step : transfer.strides.source_step;
}

HALYARD_DEVICE size_t local_step(stacked_transfer transfer)
{
    return is_put(transfer) ? transfer.strides.source_step : transfer.strides.dest_step;
}

/* The proxy reaches GPU regions from its second context, which only these jobs are sure to have. */
HALYARD_DEVICE bool proxy_reaches(const void *local)
{
    return halyard_state.has_unmapped_peers &&
           (uint64_t)local - halyard_state.gpu.base < halyard_state.gpu.stride;
}

HALYARD_DEVICE bool is_moved_by_proxy(stacked_transfer transfer)
{
    const halyard_device_state_t *device_state = halyard_state.device_state;
    const unsigned most_copied = !transfer.is_nonblocking ? device_state->most_copied_blocking
                                 : is_put(transfer)       ? device_state->most_copied_nbi
                                                          : 0;

    return transfer.is_pageable || (proxy_reaches(transfer.local) && transfer.strides.count == 1 &&
                                    transfer.strides.block > most_copied);
}

/* `local` is 0 if the data is in the queue. The caller has reserved the piece's position. */
HALYARD_COLD void post_piece(stacked_transfer transfer, stacked_piece piece, uint64_t bytes,
                             uint64_t count, unsigned skew, unsigned units, bool is_whole,
                             bool is_in_queue)
{
    const uint64_t position = piece.position;
    const bool lingers = may_linger(transfer.pe);
    const awaited what = is_in_queue && !is_put(transfer)                      ? RESPONSE
                         : lingers && (is_in_queue || transfer.is_nonblocking) ? NOTHING
                                                                               : COMPLETION;

    write_part(position, 1, bytes, count);
    write_part(position, 2,
               count > 1  ? local_step(transfer)
               : is_whole ? transfer.signal
                          : 0,
               is_in_queue ? 0 : (uint64_t)transfer.local);
    write_head(position, transfer.kind | transfer.atomic << 8 | skew << 16 | units << 24,
               transfer.pe,
               transfer.symmetric + piece.first * symmetric_step(transfer) + piece.offset);
    write_tail(position, count > 1 ? symmetric_step(transfer) : transfer.value, transfer.context,
               what);
    post(position, what);
    if (lingers && (is_put(transfer) || what == NOTHING))
        leave_outstanding(position, transfer.context);
}

HALYARD_DEVICE char *local_of(stacked_transfer transfer, stacked_piece piece)
{
    return transfer.local + piece.first * local_step(transfer) + piece.offset;
}

/* The data has the same offset from a multiple of WIDEST_UNIT in the queue as it has locally. */
HALYARD_DEVICE unsigned skew_of(stacked_transfer transfer, stacked_piece piece)
{
    return (uint64_t)local_of(transfer, piece) % WIDEST_UNIT;
}

HALYARD_DEVICE unsigned units_of(stacked_transfer transfer, stacked_piece piece)
{
    return (skew_of(transfer, piece) + piece.count * piece.bytes - 1) / HALYARD_UNIT_BYTES + 1;
}

HALYARD_DEVICE bool is_one_piece(stacked_transfer transfer)
{
    return transfer.strides.block <= HALYARD_PIECE_BYTES;
}

HALYARD_DEVICE uint64_t broadcast_from_first(thread, uint64_t value)
{
    return value;
}

HALYARD_DEVICE uint64_t broadcast_from_first(warp, uint64_t value)
{
    return __shfl_sync(~0U >> (warp::LANES - warp::size()), value, 0);
}

/* Copies in the widest unit that all blocks allow. The last bytes of a lone block may be narrower.
 */
template <class Subgroup>
HALYARD_COLD void copy_piece(stacked_transfer transfer, stacked_piece piece)
{
    char *data = halyard_data_at(halyard_state.queue, piece.position) + skew_of(transfer, piece);
    char *local = local_of(transfer, piece);
    const unsigned bytes = piece.bytes;

    compiler_fence();
    if (piece.count == 1) {
        char *to = is_put(transfer) ? data : local, *from = is_put(transfer) ? local : data;
        const unsigned head = min(bytes, (0 - (unsigned)(uint64_t)to) % WIDEST_UNIT);
        const unsigned body = (bytes - head) / WIDEST_UNIT * WIDEST_UNIT;

#pragma unroll 2
        for (unsigned i = head + Subgroup::rank() * WIDEST_UNIT; i < head + body;
             i += Subgroup::size() * WIDEST_UNIT)
            *reinterpret_cast<uint4 *>(to + i) = *reinterpret_cast<const uint4 *>(from + i);
#pragma unroll 1
        for (unsigned i = Subgroup::rank(); i < bytes - body; i += Subgroup::size())
            to[i < head ? i : i + body] = from[i < head ? i : i + body];
    } else {
        const unsigned unit = unit_dividing((uint64_t)local | bytes | local_step(transfer));

#pragma unroll 1
        for (unsigned i = Subgroup::rank() * unit; i < piece.count * bytes;
             i += Subgroup::size() * unit) {
            char *own = local + i / bytes * local_step(transfer) + i % bytes;

            with_unit(unit,
                      is_put(transfer) ? unit_copier{data + i, own} : unit_copier{own, data + i});
        }
    }
    compiler_fence();
}

template <class Subgroup>
HALYARD_DEVICE void move_piece(stacked_transfer transfer, stacked_piece piece)
{
    piece.position = broadcast_from_first(
        Subgroup(), Subgroup::rank() == 0 ? reserve(units_of(transfer, piece)) : 0);

    /* A put copies and then posts, and a get does the reverse. */
#pragma unroll 1
    for (int step = 0; step < 2; step++) {
        Subgroup::sync();
        if (is_put(transfer) == (step == 0))
            copy_piece<Subgroup>(transfer, piece);
        else if (Subgroup::rank() == 0)
            post_piece(transfer, piece, piece.bytes, piece.count, skew_of(transfer, piece),
                       units_of(transfer, piece), is_one_piece(transfer), true);
    }
    Subgroup::sync();
    if (Subgroup::rank() == 0 && !is_put(transfer))
        release_entry(piece.position);
}

template <class Group>
struct subgroup_of {
    typedef warp type;
};

template <>
struct subgroup_of<thread> {
    typedef thread type;
};

template <class Group>
HALYARD_DEVICE void move_pieces(stacked_transfer transfer, stacked_piece piece)
{
    piece.pieces_to_skip = Group::rank() / warp::LANES;
#pragma unroll 1
    while (piece.first < transfer.strides.count) {
        piece.bytes =
            (unsigned)min(transfer.strides.block - piece.offset, (size_t)HALYARD_PIECE_BYTES);
        piece.count = piece.offset > 0 ? 1
                                       : (unsigned)min(transfer.strides.count - piece.first,
                                                       (size_t)(HALYARD_PIECE_BYTES / piece.bytes));
        if (piece.pieces_to_skip == 0)
            move_piece<typename subgroup_of<Group>::type>(transfer, piece);
        piece.pieces_to_skip =
            piece.pieces_to_skip > 0 ? piece.pieces_to_skip - 1 : (Group::size() - 1) / warp::LANES;
        piece.offset = piece.offset + piece.bytes;
        if (piece.offset == transfer.strides.block) {
            piece.first = piece.first + piece.count;
            piece.offset = 0;
        }
    }
}

/*
 * The group synchronizes before and after. The array may be empty if there is a signal, and blocks
 * with no gaps between them count as one.
 */
template <class Group>
HALYARD_COLD void transfer_by_proxy(stacked_transfer transfer)
{
    volatile piece_layout piece;

    piece.first = piece.offset = 0;
    if (transfer.strides.block > 0 && is_moved_by_proxy(transfer)) {
        if (Group::rank() == 0) {
            piece.position = reserve(1);
            post_piece(transfer, piece, transfer.strides.block, transfer.strides.count, 0, 1, true,
                       false);
        }
        return;
    }
    if (transfer.strides.block > 0) {
        move_pieces<Group>(transfer, piece);
        if (transfer.signal == 0 || is_one_piece(transfer))
            return;
        Group::sync();
        if (Group::rank() == 0)
            post_plain(reserve(1), HALYARD_DESCRIPTOR_FENCE, transfer.context, NOTHING);
    }
    if (Group::rank() == 0)
        word_by_proxy(
            {HALYARD_DESCRIPTOR_UPDATE, transfer.atomic, sizeof(uint64_t), transfer.context},
            transfer.pe, transfer.signal, transfer.value);
}

template <class Group>
HALYARD_DEVICE void move_by_proxy(halyard_transfer_t transfer)
{
    transfer_by_proxy<Group>(transfer);
}

HALYARD_DEVICE halyard_transfer_t transfer_of(halyard_descriptor_kind_t kind, shmem_ctx_t ctx,
                                              bool is_nonblocking, const void *symmetric,
                                              const void *local, halyard_strides_t strides, int pe)
{
    if (halyard_has_no_gaps(&strides))
        strides = halyard_contiguous(strides.count * strides.block);
    return {(uint8_t)kind,
            0,
            (uint16_t)halyard_context_slot(ctx),
            is_nonblocking,
            false,
            pe,
            (uint64_t)symmetric,
            (char *)local,
            strides,
            0,
            0};
}

} // namespace halyard

#endif
