/*
 * What a kernel cannot do itself, it orders from the proxy: a thread of its PE.
 *
 * An order for the caller's own node returns once it is carried out, as a store would be. So only
 * in a job of several nodes is there anything for a fence or a quiet to do here.
 */
#ifndef HALYARD_DEVICE_PROXY_CUH
#define HALYARD_DEVICE_PROXY_CUH

#include <halyard/device/check.cuh>
#include <halyard/device/copy.cuh>
#include <halyard/device/orders.h>
#include <halyard/device/poll.cuh>

namespace halyard
{

/* Each look crosses PCIe, so a thread that is further from its turn looks less often. */
HALYARD_DEVICE uint64_t await_cursor(const char *call, const halyard_cursor_t *cursor,
                                     uint64_t wanted)
{
    enum { NS_FOR_EACH_POSITION = 16, LONGEST_NAP_NS = 200000 };
    uint64_t seen;

#pragma unroll 1
    for (patience wait; (seen = look((uint64_t)cursor, sizeof seen)) < wanted;) {
        wait.looked(call, (uint64_t)cursor, SHMEM_CMP_GE, wanted, seen);
        __nanosleep(wanted - seen < LONGEST_NAP_NS / NS_FOR_EACH_POSITION
                        ? (unsigned)(wanted - seen) * NS_FOR_EACH_POSITION
                        : (unsigned)LONGEST_NAP_NS);
    }
    acquire_looks();
    return seen;
}

/* The same, with a copy in GPU memory that often makes a look needless. */
HALYARD_DEVICE void await_known(const char *call, const halyard_cursor_t *cursor, uint64_t *copy,
                                uint64_t wanted)
{
    if (look((uint64_t)copy, sizeof wanted) < wanted)
        asm volatile("red.release.gpu.global.max.u64 [%0], %1;" ::"l"(copy),
                     "l"(await_cursor(call, cursor, wanted))
                     : "memory");
    acquire_looks();
}

HALYARD_DEVICE void await_completion(const char *call, uint64_t position)
{
    await_known(call, &halyard_state.ring->completed, &halyard_state.ledger->completed, position);
}

/* A full ring holds the caller back. */
HALYARD_DEVICE uint64_t reserve(const char *call, unsigned units)
{
    halyard_ledger_t *ledger = halyard_state.ledger;
    const uint64_t position = word_atomic(HALYARD_ATOMIC_ADD, (uint64_t)&ledger->reserved,
                                          uint64_t(units), uint64_t(0), true);

    if (position + units > HALYARD_RING_POSITIONS)
        await_known(call, &halyard_state.ring->freed, &ledger->freed,
                    position + units - HALYARD_RING_POSITIONS);
    return position;
}

/* Releases the order, its data, and all that the caller has written. */
HALYARD_DEVICE void post(uint64_t position, halyard_order_t order)
{
    halyard_order_t *record = halyard_order_at(halyard_state.ring, position);

    order.stamp = 0;
    *record = order;
    store_released((uint64_t)&record->stamp, position + 1);
}

/* After posting a put or an update. */
HALYARD_DEVICE void see_off(const char *call, uint64_t position, int pe)
{
    if (node_rank(pe) >= 0)
        await_cursor(call, &halyard_state.ring->begun, position + 1);
    else
        store_relaxed((uint64_t)&halyard_state.ring->news, 1, sizeof(uint64_t));
}

/* Once what came back has been read. */
HALYARD_DEVICE void give_up(uint64_t position)
{
    store_released((uint64_t)&halyard_order_at(halyard_state.ring, position)->stamp, 0);
}

HALYARD_DEVICE halyard_order_t new_order(halyard_order_kind_t kind, uint64_t address, size_t bytes,
                                         int pe)
{
    halyard_order_t order = {};

    order.kind = (uint8_t)kind;
    order.units = 1;
    order.pe = pe;
    order.address = address;
    order.block = bytes;
    order.count = 1;
    return order;
}

/* An order on one word. A get or a fetch returns what it read. */
HALYARD_COLD uint64_t order_word(const char *call, halyard_order_kind_t kind, halyard_atomic_t op,
                                 uint64_t address, size_t size, uint64_t value, uint64_t compare,
                                 int pe)
{
    const uint64_t position = reserve(call, 1);
    halyard_order_t order = new_order(kind, address, size, pe);

    order.atomic = (uint8_t)op;
    order.value = value;
    order.compare = compare;
    post(position, order);
    if (kind != HALYARD_ORDER_GET && kind != HALYARD_ORDER_FETCH) {
        see_off(call, position, pe);
        return 0;
    }
    await_completion(call, position + 1);
    value = load_relaxed((uint64_t)halyard_data_at(halyard_state.ring, position), size);
    give_up(position);
    return value;
}

HALYARD_DEVICE uint64_t read_by_proxy(const char *call, uint64_t address, size_t size, int pe)
{
    return order_word(call, HALYARD_ORDER_GET, HALYARD_ATOMIC_FETCH, address, size, 0, 0, pe);
}

/* ---- Ordering. The ring does not tell whose orders are whose, so both cover all so far. ---- */

HALYARD_COLD void order_fence(const char *call)
{
    const halyard_ledger_t *ledger = halyard_state.ledger;

    if (load_relaxed((uint64_t)&ledger->completed, sizeof(uint64_t)) <
        load_relaxed((uint64_t)&ledger->reserved, sizeof(uint64_t)))
        post(reserve(call, 1), new_order(HALYARD_ORDER_FENCE, 0, 0, 0));
}

HALYARD_COLD void await_all_orders(const char *call)
{
    await_completion(call,
                     load_relaxed((uint64_t)&halyard_state.ledger->reserved, sizeof(uint64_t)));
}

HALYARD_DEVICE void fence(const char *call)
{
    if (HALYARD_UNLIKELY(halyard_state.spans_nodes))
        order_fence(call);
    memory_fence();
}

HALYARD_DEVICE void quiet(const char *call)
{
    if (HALYARD_UNLIKELY(halyard_state.spans_nodes))
        await_all_orders(call);
    completion_fence();
}

/* ---- Arrays ----
 * They pass through the ring in pieces. A crew moves one at a time: a lone thread, or each warp of
 * a larger group. So the proxy needs nothing of the GPU, whose memory may be a thread's stack. */

struct transfer {
    bool is_put;
    int pe;
    uint64_t symmetric;
    char *local;
    halyard_strides_t strides;

    /* A put of a single piece takes its signal along, unless that is 0. */
    uint64_t signal, value;
    halyard_atomic_t op;

    /* An order's step has 32 bits. */
    HALYARD_METHOD size_t blocks_in_a_piece() const
    {
        const size_t step = is_put ? strides.dest_step : strides.source_step;

        return strides.block > HALYARD_PIECE_BYTES || step > ~0U
                   ? 1
                   : HALYARD_PIECE_BYTES / (unsigned)strides.block;
    }
};

HALYARD_DEVICE uint64_t tell_crew(thread, uint64_t value)
{
    return value;
}

HALYARD_DEVICE uint64_t tell_crew(warp, uint64_t value)
{
    return __shfl_sync(~0U >> (warp::LANES - warp::size()), value, 0);
}

/* `count` blocks of `bytes`, from block `first` on and `offset` into each. */
template <class Crew>
HALYARD_DEVICE void move_piece(const char *call, const transfer &all, size_t first, unsigned count,
                               size_t offset, unsigned bytes)
{
    const size_t far_step = all.is_put ? all.strides.dest_step : all.strides.source_step;
    const size_t own_step = all.is_put ? all.strides.source_step : all.strides.dest_step;
    char *local = all.local + first * own_step + offset;
    halyard_order_t order = new_order(all.is_put ? HALYARD_ORDER_PUT : HALYARD_ORDER_GET,
                                      all.symmetric + first * far_step + offset, bytes, all.pe);

    order.count = count;
    order.step = (uint32_t)far_step;
    order.skew = (uint8_t)((uint64_t)local % WIDEST_UNIT);
    order.units = (uint8_t)((order.skew + count * bytes - 1) / HALYARD_UNIT_BYTES + 1);
    order.atomic = (uint8_t)all.op;
    order.value = all.value;
    order.signal = all.signal;

    const bool leads = Crew::rank() == 0;
    const uint64_t position = tell_crew(Crew(), leads ? reserve(call, order.units) : 0);
    char *data = halyard_data_at(halyard_state.ring, position) + order.skew;

    if (leads && !all.is_put) {
        post(position, order);
        await_completion(call, position + 1);
    }
    Crew::sync();
    copy_strided<Crew>(
        all.is_put ? data : local, all.is_put ? local : data,
        {count, bytes, all.is_put ? bytes : own_step, all.is_put ? own_step : bytes});
    Crew::sync();
    if (leads && all.is_put) {
        post(position, order);
        see_off(call, position, all.pe);
    } else if (leads) {
        give_up(position);
    }
}

/* Between the GPU heaps of two nodes, UCX may take a large array where it lies. */
HALYARD_DEVICE bool goes_directly(const transfer &all)
{
    const size_t bytes = all.strides.block;

    return halyard_state.direct_bytes > 0 && all.strides.count == 1 &&
           bytes >= halyard_state.direct_bytes && node_rank(all.pe) < 0 &&
           is_known(HALYARD_BAD_RANGE, all.symmetric, bytes, true) &&
           is_known(HALYARD_BAD_RANGE, (uint64_t)all.local, bytes, true);
}

HALYARD_DEVICE void move_directly(const char *call, const transfer &all)
{
    const uint64_t position = reserve(call, 1);
    halyard_order_t order = new_order(all.is_put ? HALYARD_ORDER_PUT : HALYARD_ORDER_GET,
                                      all.symmetric, all.strides.block, all.pe);

    order.local = (uint64_t)all.local;
    post(position, order);
    await_completion(call, position + 1);
}

template <class Crew>
HALYARD_COLD void move_pieces(const char *call, transfer all, unsigned crew, unsigned crews)
{
    if (halyard_has_no_gaps(&all.strides))
        all.strides = halyard_contiguous(all.strides.count * all.strides.block);
    if (goes_directly(all)) {
        if (crew == 0 && Crew::rank() == 0)
            move_directly(call, all);
        return;
    }

    const size_t block = all.strides.block, most = all.blocks_in_a_piece();
    unsigned turn = 0;

#pragma unroll 1
    for (size_t first = 0; first < all.strides.count; first += most) {
#pragma unroll 1
        for (size_t offset = 0; offset < block; offset += HALYARD_PIECE_BYTES) {
            const size_t count = all.strides.count - first, bytes = block - offset;

            if (turn == crew)
                move_piece<Crew>(call, all, first, (unsigned)(count < most ? count : most), offset,
                                 bytes < HALYARD_PIECE_BYTES ? (unsigned)bytes
                                                             : (unsigned)HALYARD_PIECE_BYTES);
            turn = turn + 1 < crews ? turn + 1 : 0;
        }
    }
}

/* The array is not empty. The group synchronizes before and after. */
HALYARD_DEVICE void move_by_proxy(thread, const char *call, const transfer &all)
{
    move_pieces<thread>(call, all, 0, 1);
}

template <class Group>
HALYARD_DEVICE void move_by_proxy(Group, const char *call, const transfer &all)
{
    move_pieces<warp>(call, all, Group::rank() / warp::LANES,
                      (Group::size() + warp::LANES - 1) / warp::LANES);
}

/* ---- Collectives ---- */

/* For one thread. The order only hands the work on, so that it does not hold up the ring. */
HALYARD_COLD void hand_over(const char *call, halyard_handover_t what, bool waits)
{
    const uint64_t done = (uint64_t)&halyard_state.ring->done[what.slot][what.lane];

    if (what.is_barrier)
        await_all_orders(call);

    const uint64_t position = reserve(call, 1);
    auto *data = (halyard_signed_handover_t *)halyard_data_at(halyard_state.ring, position);
    data->what = what;
    name_caller(&data->caller, call);
    post(position, new_order(HALYARD_ORDER_COLLECTIVE, 0, 0, 0));
    if (!waits)
        return;
    poll_until(call, done, SHMEM_CMP_NE, 0, sizeof(uint32_t));
    store_relaxed(done, 0, sizeof(uint32_t));
}

} // namespace halyard

#endif
