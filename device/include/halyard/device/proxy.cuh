/*
 * A kernel posts what it cannot do itself to the device queue. The proxy thread of its PE does it.
 *
 * An operation on the caller's own node returns only once the proxy has done it, so it is ordered
 * like a store. A fence or a quiet therefore has work to do here only in a job of several nodes.
 *
 * A kernel is given the registers of every function that it may call, however seldom, so this code
 * keeps few values live.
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
 * Waits until a queue index reaches `wanted`. Each poll crosses PCIe, so a thread that is further
 * back in the queue polls less often. The proxy knows what this waits for, and reports that itself.
 */
HALYARD_DEVICE uint64_t await_index(const halyard_queue_index_t *index, uint64_t wanted)
{
    enum { NS_FOR_EACH_POSITION = 16, MAX_SLEEP_NS = 200000, POLLS_BETWEEN_CHECKS = 256 };
    uint64_t seen;

#pragma unroll 1
    for (unsigned polls = 1; (seen = poll_load((uint64_t)index, sizeof seen)) < wanted; polls++) {
        if (polls % POLLS_BETWEEN_CHECKS == 0)
            exit_if_aborted();
        __nanosleep(min((unsigned)(wanted - seen) * NS_FOR_EACH_POSITION, (unsigned)MAX_SLEEP_NS));
    }
    acquire_polled();
    return seen;
}

/* The same, but it first tries a cached copy in GPU memory, which often saves crossing PCIe. */
HALYARD_DEVICE void await_index_cached(const halyard_queue_index_t *index, uint64_t *cached,
                                       uint64_t wanted)
{
    if (poll_load((uint64_t)cached, sizeof wanted) < wanted)
        asm volatile("red.release.gpu.global.max.u64 [%0], %1;" ::"l"(cached),
                     "l"(await_index(index, wanted))
                     : "memory");
    acquire_polled();
}

HALYARD_DEVICE void await_completion(uint64_t position)
{
    await_index_cached(&halyard_state.queue->completed, &halyard_state.device_state->completed,
                       position);
}

/* Reserves `units` positions and returns the first. It waits while the queue is full. */
HALYARD_DEVICE uint64_t reserve(unsigned units)
{
    halyard_device_state_t *device_state = halyard_state.device_state;
    const uint64_t position = word_atomic(HALYARD_ATOMIC_ADD, (uint64_t)&device_state->reserved,
                                          uint64_t(units), uint64_t(0), true);

    if (position + units > HALYARD_QUEUE_ENTRIES)
        await_index_cached(&halyard_state.queue->tail, &device_state->tail,
                           position + units - HALYARD_QUEUE_ENTRIES);
    return position;
}

/*
 * The release of `sequence` publishes the descriptor, its data, and all that the caller has
 * written. The proxy acquires `sequence` before it reads any of them.
 */
HALYARD_DEVICE void post(uint64_t position, halyard_descriptor_t descriptor)
{
    halyard_descriptor_t *entry = halyard_descriptor_at(halyard_state.queue, position);

    descriptor.sequence = 0;
    *entry = descriptor;
    store_released((uint64_t)&entry->sequence, position + 1);
}

/*
 * Follows the posting of a put or an update. Within the node it waits until the proxy has done the
 * operation. Otherwise it sets the dirty flag, so that a later quiet on a CPU waits for the queue.
 */
HALYARD_DEVICE void finish_post(uint64_t position, int pe)
{
    if (node_rank(pe) >= 0)
        await_index(&halyard_state.queue->issued, position + 1);
    else
        store_relaxed((uint64_t)&halyard_state.queue->dirty, 1, sizeof(uint64_t));
}

/* Lets the proxy reuse an entry. The caller must have read the response. */
HALYARD_DEVICE void release_entry(uint64_t position)
{
    store_released((uint64_t)&halyard_descriptor_at(halyard_state.queue, position)->sequence, 0);
}

HALYARD_DEVICE halyard_descriptor_t make_descriptor(halyard_descriptor_kind_t kind,
                                                    uint64_t address, size_t bytes, int pe)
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

/* Has the proxy operate on one word. A get or a fetch returns what it read. */
HALYARD_COLD uint64_t word_by_proxy(halyard_descriptor_kind_t kind, halyard_atomic_t op,
                                    uint64_t address, size_t size, uint64_t value, uint64_t compare,
                                    int pe)
{
    const uint64_t position = reserve(1);
    halyard_descriptor_t descriptor = make_descriptor(kind, address, size, pe);

    descriptor.atomic = (uint8_t)op;
    descriptor.value = value;
    descriptor.compare = compare;
    post(position, descriptor);
    if (kind != HALYARD_DESCRIPTOR_GET && kind != HALYARD_DESCRIPTOR_FETCH) {
        finish_post(position, pe);
        return 0;
    }
    await_completion(position + 1);
    value = load_relaxed((uint64_t)halyard_data_at(halyard_state.queue, position), size);
    release_entry(position);
    return value;
}

HALYARD_DEVICE uint64_t read_by_proxy(uint64_t address, size_t size, int pe)
{
    return word_by_proxy(HALYARD_DESCRIPTOR_GET, HALYARD_ATOMIC_FETCH, address, size, 0, 0, pe);
}

/* ---- Ordering ----
 * A descriptor does not name its thread or context, so a fence or a quiet covers all earlier ones.
 */

HALYARD_COLD void post_fence()
{
    const halyard_device_state_t *device_state = halyard_state.device_state;

    if (load_relaxed((uint64_t)&device_state->completed, sizeof(uint64_t)) <
        load_relaxed((uint64_t)&device_state->reserved, sizeof(uint64_t)))
        post(reserve(1), make_descriptor(HALYARD_DESCRIPTOR_FENCE, 0, 0, 0));
}

HALYARD_COLD void await_all_descriptors()
{
    await_completion(
        load_relaxed((uint64_t)&halyard_state.device_state->reserved, sizeof(uint64_t)));
}

HALYARD_DEVICE void fence()
{
    if (HALYARD_UNLIKELY(halyard_state.spans_nodes))
        post_fence();
    memory_fence();
}

HALYARD_DEVICE void quiet()
{
    if (HALYARD_UNLIKELY(halyard_state.spans_nodes))
        await_all_descriptors();
    completion_fence();
}

/* ---- Arrays ----
 * Arrays are copied through the queue in pieces. A subgroup, which is a lone thread or one warp of
 * a larger group, moves one piece at a time. The proxy thus never touches the local operand, which
 * may be on a thread's stack.
 */

struct transfer {
    bool is_put;
    int pe;
    uint64_t symmetric;
    char *local;
    halyard_strides_t strides;

    /* Unless `signal` is 0, the put has a single piece, whose descriptor carries the signal. */
    uint64_t signal, value;
    halyard_atomic_t op;
};

/* `count` blocks of `bytes`. */
struct piece_layout {
    uint64_t symmetric;
    char *local;
    size_t symmetric_step, local_step;
    unsigned count, bytes;
};

HALYARD_DEVICE uint64_t broadcast_from_first(thread, uint64_t value)
{
    return value;
}

HALYARD_DEVICE uint64_t broadcast_from_first(warp, uint64_t value)
{
    return __shfl_sync(~0U >> (warp::LANES - warp::size()), value, 0);
}

/* `to` and `from` have the same offset from a multiple of WIDEST_UNIT. */
template <class Subgroup>
HALYARD_DEVICE void copy_coaligned(char *to, const char *from, unsigned bytes)
{
    const unsigned head = min(bytes, (0 - (unsigned)(uint64_t)to) % WIDEST_UNIT);
    const unsigned body = (bytes - head) / WIDEST_UNIT * WIDEST_UNIT;

#pragma unroll 2
    for (unsigned i = head + Subgroup::rank() * WIDEST_UNIT; i < head + body;
         i += Subgroup::size() * WIDEST_UNIT)
        *reinterpret_cast<uint4 *>(to + i) = *reinterpret_cast<const uint4 *>(from + i);
#pragma unroll 1
    for (unsigned i = Subgroup::rank(); i < bytes - body; i += Subgroup::size())
        to[i < head ? i : i + body] = from[i < head ? i : i + body];
}

/* The functions below reload their arguments from the stack at each use, to save registers. */
typedef const volatile transfer &stacked_transfer;
typedef const volatile piece_layout &stacked_piece;

HALYARD_DEVICE unsigned skew_of(stacked_piece piece)
{
    return (uint64_t)piece.local % WIDEST_UNIT;
}

HALYARD_DEVICE unsigned units_of(stacked_piece piece)
{
    return (skew_of(piece) + piece.count * piece.bytes - 1) / HALYARD_UNIT_BYTES + 1;
}

HALYARD_DEVICE halyard_descriptor_t descriptor_for(stacked_transfer request, stacked_piece piece)
{
    halyard_descriptor_t descriptor =
        make_descriptor(request.is_put ? HALYARD_DESCRIPTOR_PUT : HALYARD_DESCRIPTOR_GET,
                        piece.symmetric, piece.bytes, request.pe);

    descriptor.count = piece.count;
    descriptor.step = (uint32_t)piece.symmetric_step;
    descriptor.skew = (uint8_t)skew_of(piece);
    descriptor.units = (uint8_t)units_of(piece);
    descriptor.atomic = (uint8_t)request.op;
    descriptor.value = request.value;
    descriptor.signal = request.signal;
    return descriptor;
}

template <class Subgroup>
HALYARD_DEVICE void copy_piece(bool is_put, stacked_piece piece, uint64_t position)
{
    char *data = halyard_data_at(halyard_state.queue, position) + skew_of(piece);
    char *to = is_put ? data : piece.local, *from = is_put ? piece.local : data;
    const unsigned bytes = piece.bytes;

    compiler_fence();
    if (piece.count == 1)
        copy_coaligned<Subgroup>(to, from, bytes);
    else
        copy_short_blocks<Subgroup>(to, from,
                                    {piece.count, bytes, is_put ? bytes : piece.local_step,
                                     is_put ? piece.local_step : bytes});
    compiler_fence();
}

template <class Subgroup>
HALYARD_DEVICE void move_piece(stacked_transfer request, stacked_piece piece)
{
    const uint64_t position =
        broadcast_from_first(Subgroup(), Subgroup::rank() == 0 ? reserve(units_of(piece)) : 0);

    if (Subgroup::rank() == 0 && !request.is_put) {
        post(position, descriptor_for(request, piece));
        await_completion(position + 1);
    }
    Subgroup::sync();
    copy_piece<Subgroup>(request.is_put, piece, position);
    Subgroup::sync();
    if (Subgroup::rank() == 0 && request.is_put) {
        post(position, descriptor_for(request, piece));
        finish_post(position, request.pe);
    } else if (Subgroup::rank() == 0) {
        release_entry(position);
    }
}

/* Between the GPU heaps of two nodes, UCX may send a large array without a copy. */
HALYARD_DEVICE bool is_zero_copy(const transfer &request)
{
    const size_t bytes = request.strides.block;

    return halyard_state.direct_bytes > 0 && request.strides.count == 1 &&
           bytes >= halyard_state.direct_bytes && node_rank(request.pe) < 0 &&
           passes_fast_check(HALYARD_BAD_RANGE, request.symmetric, bytes, true) &&
           passes_fast_check(HALYARD_BAD_RANGE, (uint64_t)request.local, bytes, true);
}

HALYARD_DEVICE void move_zero_copy(stacked_transfer request)
{
    const uint64_t position = reserve(1);
    halyard_descriptor_t descriptor =
        make_descriptor(request.is_put ? HALYARD_DESCRIPTOR_PUT : HALYARD_DESCRIPTOR_GET,
                        request.symmetric, request.strides.block, request.pe);

    descriptor.local = (uint64_t)request.local;
    post(position, descriptor);
    await_completion(position + 1);
}

/* Selects the piece that starts `offset` into block `first`. A descriptor's step has 32 bits. */
HALYARD_DEVICE void select_piece(volatile piece_layout &piece, stacked_transfer request,
                                 size_t first, size_t offset)
{
    const size_t blocks_left = request.strides.count - first,
                 bytes_left = request.strides.block - offset;
    const size_t step = request.is_put ? request.strides.dest_step : request.strides.source_step;
    const size_t local_step =
        request.is_put ? request.strides.source_step : request.strides.dest_step;
    const unsigned bytes = (unsigned)min(bytes_left, (size_t)HALYARD_PIECE_BYTES);

    piece.symmetric = request.symmetric + first * step + offset;
    piece.local = request.local + first * local_step + offset;
    piece.symmetric_step = step;
    piece.local_step = local_step;
    piece.bytes = bytes;
    piece.count = offset > 0 || step > ~0U
                      ? 1
                      : (unsigned)min(blocks_left, (size_t)(HALYARD_PIECE_BYTES / bytes));
}

template <class Subgroup>
HALYARD_COLD void move_pieces(transfer &whole, unsigned subgroup, unsigned subgroups)
{
    stacked_transfer request = whole;
    volatile struct {
        size_t first, offset;
        unsigned pieces_to_skip, subgroups;
    } next = {0, 0, subgroup, subgroups};
    volatile piece_layout piece;

    if (halyard_has_no_gaps(&whole.strides))
        whole.strides = halyard_contiguous(whole.strides.count * whole.strides.block);
    if (is_zero_copy(whole)) {
        if (subgroup == 0 && Subgroup::rank() == 0)
            move_zero_copy(request);
        return;
    }
#pragma unroll 1
    while (next.first < request.strides.count) {
        select_piece(piece, request, next.first, next.offset);
        if (next.pieces_to_skip == 0)
            move_piece<Subgroup>(request, piece);
        next.pieces_to_skip = (next.pieces_to_skip > 0 ? next.pieces_to_skip : next.subgroups) - 1;
        next.offset = next.offset + piece.bytes;
        if (next.offset == request.strides.block) {
            next.first = next.first + piece.count;
            next.offset = 0;
        }
    }
}

/* The array is not empty. The group synchronizes before and after. */
HALYARD_DEVICE void move_by_proxy(thread, transfer &request)
{
    move_pieces<thread>(request, 0, 1);
}

template <class Group>
HALYARD_DEVICE void move_by_proxy(Group, transfer &request)
{
    move_pieces<warp>(request, Group::rank() / warp::LANES,
                      (Group::size() + warp::LANES - 1) / warp::LANES);
}

/* ---- Collectives ---- */

/*
 * One thread calls this. The proxy only passes the collective to a fallback worker, so that it does
 * not hold up the queue.
 */
HALYARD_COLD void request_host_fallback(const char *call, halyard_fallback_t what, bool waits)
{
    const uint64_t done = (uint64_t)&halyard_state.queue->done[what.gpu_index][what.channel];

    if (what.is_barrier)
        await_all_descriptors();

    const uint64_t position = reserve(1);
    auto *data = (halyard_fallback_request_t *)halyard_data_at(halyard_state.queue, position);
    data->what = what;
    fill_caller(&data->caller, call);
    post(position, make_descriptor(HALYARD_DESCRIPTOR_COLLECTIVE, 0, 0, 0));
    if (!waits)
        return;
    poll_until(call, done, SHMEM_CMP_NE, 0, sizeof(uint32_t));
    store_relaxed(done, 0, sizeof(uint32_t));
}

} // namespace halyard

#endif
