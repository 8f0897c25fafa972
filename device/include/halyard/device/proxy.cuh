/*
 * What a kernel cannot do itself, it orders from the proxy: a thread of its PE.
 *
 * An order for the caller's own node returns once it is carried out, as a store would be. So only
 * in a job of several nodes is there anything for a fence or a quiet to do here.
 *
 * A kernel is given the registers of every function that it may call, however seldom, so all of
 * this keeps few values alive.
 */
#ifndef HALYARD_DEVICE_PROXY_CUH
#define HALYARD_DEVICE_PROXY_CUH

#include <halyard/device/check.cuh>
#include <halyard/device/copy.cuh>
#include <halyard/device/poll.cuh>
#include <halyard/device/queue.h>

namespace halyard
{

/*
 * Each look crosses PCIe, so a thread that is further from its turn looks less often. The proxy
 * knows what this waits for, and reports that itself.
 */
HALYARD_DEVICE uint64_t await_cursor(const halyard_queue_index_t *cursor, uint64_t wanted)
{
    enum { NS_FOR_EACH_POSITION = 16, LONGEST_NAP_NS = 200000, LOOKS_BETWEEN_CHECKS = 256 };
    uint64_t seen;

#pragma unroll 1
    for (unsigned looks = 1; (seen = look((uint64_t)cursor, sizeof seen)) < wanted; looks++) {
        if (looks % LOOKS_BETWEEN_CHECKS == 0)
            exit_if_aborted();
        __nanosleep(
            min((unsigned)(wanted - seen) * NS_FOR_EACH_POSITION, (unsigned)LONGEST_NAP_NS));
    }
    acquire_looks();
    return seen;
}

/* The same, with a copy in GPU memory that often makes a look needless. */
HALYARD_DEVICE void await_known(const halyard_queue_index_t *cursor, uint64_t *copy,
                                uint64_t wanted)
{
    if (look((uint64_t)copy, sizeof wanted) < wanted)
        asm volatile("red.release.gpu.global.max.u64 [%0], %1;" ::"l"(copy),
                     "l"(await_cursor(cursor, wanted))
                     : "memory");
    acquire_looks();
}

HALYARD_DEVICE void await_completion(uint64_t position)
{
    await_known(&halyard_state.queue->completed, &halyard_state.device_state->completed, position);
}

/* A full ring holds the caller back. */
HALYARD_DEVICE uint64_t reserve(unsigned units)
{
    halyard_device_state_t *device_state = halyard_state.device_state;
    const uint64_t position = word_atomic(HALYARD_ATOMIC_ADD, (uint64_t)&device_state->reserved,
                                          uint64_t(units), uint64_t(0), true);

    if (position + units > HALYARD_QUEUE_ENTRIES)
        await_known(&halyard_state.queue->tail, &device_state->tail,
                    position + units - HALYARD_QUEUE_ENTRIES);
    return position;
}

/* Releases the order, its data, and all that the caller has written. */
HALYARD_DEVICE void post(uint64_t position, halyard_descriptor_t descriptor)
{
    halyard_descriptor_t *record = halyard_descriptor_at(halyard_state.queue, position);

    descriptor.sequence = 0;
    *record = descriptor;
    store_released((uint64_t)&record->sequence, position + 1);
}

/* After posting a put or an update. */
HALYARD_DEVICE void see_off(uint64_t position, int pe)
{
    if (node_rank(pe) >= 0)
        await_cursor(&halyard_state.queue->issued, position + 1);
    else
        store_relaxed((uint64_t)&halyard_state.queue->dirty, 1, sizeof(uint64_t));
}

/* Once what came back has been read. */
HALYARD_DEVICE void give_up(uint64_t position)
{
    store_released((uint64_t)&halyard_descriptor_at(halyard_state.queue, position)->sequence, 0);
}

HALYARD_DEVICE halyard_descriptor_t new_order(halyard_descriptor_kind_t kind, uint64_t address,
                                              size_t bytes, int pe)
{
    halyard_descriptor_t descriptor = {};

    descriptor.kind = (uint8_t)kind;
    descriptor.units = 1;
    descriptor.pe = pe;
    descriptor.address = address;
    descriptor.block = bytes;
    descriptor.count = 1;
    return descriptor;
}

/* An order on one word. A get or a fetch returns what it read. */
HALYARD_COLD uint64_t order_word(halyard_descriptor_kind_t kind, halyard_atomic_t op,
                                 uint64_t address, size_t size, uint64_t value, uint64_t compare,
                                 int pe)
{
    const uint64_t position = reserve(1);
    halyard_descriptor_t descriptor = new_order(kind, address, size, pe);

    descriptor.atomic = (uint8_t)op;
    descriptor.value = value;
    descriptor.compare = compare;
    post(position, descriptor);
    if (kind != HALYARD_DESCRIPTOR_GET && kind != HALYARD_DESCRIPTOR_FETCH) {
        see_off(position, pe);
        return 0;
    }
    await_completion(position + 1);
    value = load_relaxed((uint64_t)halyard_data_at(halyard_state.queue, position), size);
    give_up(position);
    return value;
}

HALYARD_DEVICE uint64_t read_by_proxy(uint64_t address, size_t size, int pe)
{
    return order_word(HALYARD_DESCRIPTOR_GET, HALYARD_ATOMIC_FETCH, address, size, 0, 0, pe);
}

/* ---- Ordering. The ring does not tell whose orders are whose, so both cover all so far. ---- */

HALYARD_COLD void order_fence()
{
    const halyard_device_state_t *device_state = halyard_state.device_state;

    if (load_relaxed((uint64_t)&device_state->completed, sizeof(uint64_t)) <
        load_relaxed((uint64_t)&device_state->reserved, sizeof(uint64_t)))
        post(reserve(1), new_order(HALYARD_DESCRIPTOR_FENCE, 0, 0, 0));
}

HALYARD_COLD void await_all_orders()
{
    await_completion(
        load_relaxed((uint64_t)&halyard_state.device_state->reserved, sizeof(uint64_t)));
}

HALYARD_DEVICE void fence()
{
    if (HALYARD_UNLIKELY(halyard_state.spans_nodes))
        order_fence();
    memory_fence();
}

HALYARD_DEVICE void quiet()
{
    if (HALYARD_UNLIKELY(halyard_state.spans_nodes))
        await_all_orders();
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
};

/* `count` blocks of `bytes`. */
struct piece {
    uint64_t symmetric;
    char *local;
    size_t symmetric_step, local_step;
    unsigned count, bytes;
};

HALYARD_DEVICE uint64_t tell_crew(thread, uint64_t value)
{
    return value;
}

HALYARD_DEVICE uint64_t tell_crew(warp, uint64_t value)
{
    return __shfl_sync(~0U >> (warp::LANES - warp::size()), value, 0);
}

/* Both sides are aligned alike. */
template <class Crew>
HALYARD_DEVICE void copy_alike(char *to, const char *from, unsigned bytes)
{
    const unsigned head = min(bytes, (0 - (unsigned)(uint64_t)to) % WIDEST_UNIT);
    const unsigned body = (bytes - head) / WIDEST_UNIT * WIDEST_UNIT;

#pragma unroll 2
    for (unsigned i = head + Crew::rank() * WIDEST_UNIT; i < head + body;
         i += Crew::size() * WIDEST_UNIT)
        *reinterpret_cast<uint4 *>(to + i) = *reinterpret_cast<const uint4 *>(from + i);
#pragma unroll 1
    for (unsigned i = Crew::rank(); i < bytes - body; i += Crew::size())
        to[i < head ? i : i + body] = from[i < head ? i : i + body];
}

/* The rest takes its arguments from the stack, again and again, and not into registers. */
typedef const volatile transfer &stacked_transfer;
typedef const volatile piece &stacked_piece;

HALYARD_DEVICE unsigned skew_of(stacked_piece part)
{
    return (uint64_t)part.local % WIDEST_UNIT;
}

HALYARD_DEVICE unsigned units_of(stacked_piece part)
{
    return (skew_of(part) + part.count * part.bytes - 1) / HALYARD_UNIT_BYTES + 1;
}

HALYARD_DEVICE halyard_descriptor_t order_for(stacked_transfer all, stacked_piece part)
{
    halyard_descriptor_t descriptor =
        new_order(all.is_put ? HALYARD_DESCRIPTOR_PUT : HALYARD_DESCRIPTOR_GET, part.symmetric,
                  part.bytes, all.pe);

    descriptor.count = part.count;
    descriptor.step = (uint32_t)part.symmetric_step;
    descriptor.skew = (uint8_t)skew_of(part);
    descriptor.units = (uint8_t)units_of(part);
    descriptor.atomic = (uint8_t)all.op;
    descriptor.value = all.value;
    descriptor.signal = all.signal;
    return descriptor;
}

template <class Crew>
HALYARD_DEVICE void copy_piece(bool is_put, stacked_piece part, uint64_t position)
{
    char *data = halyard_data_at(halyard_state.queue, position) + skew_of(part);
    char *to = is_put ? data : part.local, *from = is_put ? part.local : data;
    const unsigned bytes = part.bytes;

    compiler_fence();
    if (part.count == 1)
        copy_alike<Crew>(to, from, bytes);
    else
        copy_short_blocks<Crew>(to, from,
                                {part.count, bytes, is_put ? bytes : part.local_step,
                                 is_put ? part.local_step : bytes});
    compiler_fence();
}

template <class Crew>
HALYARD_DEVICE void move_piece(stacked_transfer all, stacked_piece part)
{
    const uint64_t position = tell_crew(Crew(), Crew::rank() == 0 ? reserve(units_of(part)) : 0);

    if (Crew::rank() == 0 && !all.is_put) {
        post(position, order_for(all, part));
        await_completion(position + 1);
    }
    Crew::sync();
    copy_piece<Crew>(all.is_put, part, position);
    Crew::sync();
    if (Crew::rank() == 0 && all.is_put) {
        post(position, order_for(all, part));
        see_off(position, all.pe);
    } else if (Crew::rank() == 0) {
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

HALYARD_DEVICE void move_directly(stacked_transfer all)
{
    const uint64_t position = reserve(1);
    halyard_descriptor_t descriptor =
        new_order(all.is_put ? HALYARD_DESCRIPTOR_PUT : HALYARD_DESCRIPTOR_GET, all.symmetric,
                  all.strides.block, all.pe);

    descriptor.local = (uint64_t)all.local;
    post(position, descriptor);
    await_completion(position + 1);
}

/* The piece that starts `offset` into block `first`. An order's step has 32 bits. */
HALYARD_DEVICE void cut(volatile piece &part, stacked_transfer all, size_t first, size_t offset)
{
    const size_t blocks_left = all.strides.count - first, bytes_left = all.strides.block - offset;
    const size_t step = all.is_put ? all.strides.dest_step : all.strides.source_step;
    const size_t local_step = all.is_put ? all.strides.source_step : all.strides.dest_step;
    const unsigned bytes = (unsigned)min(bytes_left, (size_t)HALYARD_PIECE_BYTES);

    part.symmetric = all.symmetric + first * step + offset;
    part.local = all.local + first * local_step + offset;
    part.symmetric_step = step;
    part.local_step = local_step;
    part.bytes = bytes;
    part.count = offset > 0 || step > ~0U
                     ? 1
                     : (unsigned)min(blocks_left, (size_t)(HALYARD_PIECE_BYTES / bytes));
}

template <class Crew>
HALYARD_COLD void move_pieces(transfer &whole, unsigned crew, unsigned crews)
{
    stacked_transfer all = whole;
    volatile struct {
        size_t first, offset;
        unsigned turns_to_wait, crews;
    } next = {0, 0, crew, crews};
    volatile piece part;

    if (halyard_has_no_gaps(&whole.strides))
        whole.strides = halyard_contiguous(whole.strides.count * whole.strides.block);
    if (goes_directly(whole)) {
        if (crew == 0 && Crew::rank() == 0)
            move_directly(all);
        return;
    }
#pragma unroll 1
    while (next.first < all.strides.count) {
        cut(part, all, next.first, next.offset);
        if (next.turns_to_wait == 0)
            move_piece<Crew>(all, part);
        next.turns_to_wait = (next.turns_to_wait > 0 ? next.turns_to_wait : next.crews) - 1;
        next.offset = next.offset + part.bytes;
        if (next.offset == all.strides.block) {
            next.first = next.first + part.count;
            next.offset = 0;
        }
    }
}

/* The array is not empty. The group synchronizes before and after. */
HALYARD_DEVICE void move_by_proxy(thread, transfer &all)
{
    move_pieces<thread>(all, 0, 1);
}

template <class Group>
HALYARD_DEVICE void move_by_proxy(Group, transfer &all)
{
    move_pieces<warp>(all, Group::rank() / warp::LANES,
                      (Group::size() + warp::LANES - 1) / warp::LANES);
}

/* ---- Collectives ---- */

/* For one thread. The order only hands the work on, so that it does not hold up the ring. */
HALYARD_COLD void hand_over(const char *call, halyard_fallback_t what, bool waits)
{
    const uint64_t done = (uint64_t)&halyard_state.queue->done[what.gpu_index][what.channel];

    if (what.is_barrier)
        await_all_orders();

    const uint64_t position = reserve(1);
    auto *data = (halyard_fallback_request_t *)halyard_data_at(halyard_state.queue, position);
    data->what = what;
    name_caller(&data->caller, call);
    post(position, new_order(HALYARD_DESCRIPTOR_COLLECTIVE, 0, 0, 0));
    if (!waits)
        return;
    poll_until(call, done, SHMEM_CMP_NE, 0, sizeof(uint32_t));
    store_relaxed(done, 0, sizeof(uint32_t));
}

} // namespace halyard

#endif
