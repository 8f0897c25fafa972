/*
 * A kernel's end of the device queue: it posts descriptors, and orders and completes them.
 *
 * On a node whose GPUs all have P2P atomics, a descriptor for that node returns only once the proxy
 * has done it, so it is ordered like a store. In a job of one such node, fences and quiets
 * therefore have nothing to do here.
 */
#ifndef HALYARD_DEVICE_QUEUE_CUH
#define HALYARD_DEVICE_QUEUE_CUH

#include <halyard/device/check.cuh>
#include <halyard/device/poll.cuh>
#include <halyard/device/queue.h>

namespace halyard
{

/* The proxy takes at least this long over a descriptor. */
enum { NS_FOR_EACH_POSITION = 16 };

/*
 * Waits until a word reaches `wanted`, and returns it. Polls may cross PCIe, where those of
 * thousands of threads would delay the very copies that they wait for. So they thin out, and more
 * so for a thread that is `ns_for_each` further from its turn. The proxy knows what this waits for,
 * and reports that itself.
 */
template <class Word>
HALYARD_DEVICE Word await_proxy(const Word *word, Word wanted, unsigned ns_for_each = 0)
{
    enum { NS_FOR_POLLS_SQUARED = 8, MOST_COUNTED_POLLS = 256, POLLS_BETWEEN_CHECKS = 16 };
    Word seen;

#pragma unroll 1
    for (unsigned polls = 1; (seen = (Word)poll_load((uint64_t)word, sizeof seen)) < wanted;
         polls++) {
        const unsigned counted = min(polls, (unsigned)MOST_COUNTED_POLLS);

        __nanosleep((unsigned)(wanted - seen) * ns_for_each +
                    counted * counted * NS_FOR_POLLS_SQUARED);
        if (polls % POLLS_BETWEEN_CHECKS == 0)
            exit_if_aborted();
    }
    acquire_polled();
    return seen;
}

HALYARD_DEVICE uint64_t load_position(const uint64_t *position)
{
    return poll_load((uint64_t)position, sizeof *position);
}

HALYARD_DEVICE void raise_relaxed(uint64_t *position, uint64_t to)
{
    asm volatile("red.relaxed.gpu.global.max.u64 [%0], %1;" ::"l"(position), "l"(to) : "memory");
}

HALYARD_DEVICE void raise_released(uint64_t *position, uint64_t to)
{
    asm volatile("red.release.gpu.global.max.u64 [%0], %1;" ::"l"(position), "l"(to) : "memory");
}

/*
 * Reserves `units` positions and returns the first. It waits while the queue is full. The copy of
 * the tail in GPU memory often saves crossing PCIe.
 */
HALYARD_DEVICE uint64_t reserve(unsigned units)
{
    halyard_device_state_t *device_state = halyard_state.device_state;
    const uint64_t tail = load_position(&device_state->tail);
    const uint64_t position = fetch_add((uint64_t)&device_state->reserved, uint64_t(units));

    if (position + units > tail + HALYARD_QUEUE_ENTRIES)
        raise_released(&device_state->tail,
                       await_proxy(&halyard_state.queue->tail,
                                   position + units - HALYARD_QUEUE_ENTRIES, NS_FOR_EACH_POSITION));
    acquire_polled();
    return position;
}

HALYARD_DEVICE halyard_descriptor_t *entry_at(uint64_t position)
{
    return halyard_descriptor_at(halyard_state.queue, position);
}

/* Whether a descriptor for `pe` may be outstanding when its call returns. */
HALYARD_DEVICE bool may_linger(int pe)
{
    return halyard_state.has_limited_p2p || node_rank(pe) < 0;
}

/* The release also publishes the data, and all else that the caller has written or seen. */
HALYARD_DEVICE void set_state(uint64_t position, uint32_t state)
{
    asm volatile("st.release.sys.global.u32 [%0], %1;" ::"l"(&entry_at(position)->state), "r"(state)
                 : "memory");
}

/* What the caller of a descriptor waits for. */
enum awaited { NOTHING, COMPLETION, RESPONSE };

/*
 * Whether the caller polls its own entry, and so has to free it. Where nothing can hold the queue
 * up, it is cheaper for all to poll the tail.
 */
HALYARD_DEVICE bool holds_entry(awaited what)
{
    return what == RESPONSE || (what == COMPLETION && halyard_state.has_unmapped_peers);
}

/* Posts the descriptor that the caller has written. After a RESPONSE it must call release_entry. */
HALYARD_DEVICE void post(uint64_t position, awaited what)
{
    uint32_t *state = &entry_at(position)->state;

    set_state(position, HALYARD_ENTRY_POSTED);
    if (holds_entry(what))
        await_proxy(state, (uint32_t)HALYARD_ENTRY_DONE);
    else if (what == COMPLETION)
        await_proxy(&halyard_state.queue->tail, position + 1, NS_FOR_EACH_POSITION);
    if (what == COMPLETION && holds_entry(what))
        store_relaxed((uint64_t)state, HALYARD_ENTRY_FREE, sizeof *state);
}

/* The release keeps the proxy from reusing the entry before the caller has read its response. */
HALYARD_DEVICE void release_entry(uint64_t position)
{
    set_state(position, HALYARD_ENTRY_FREE);
}

/* Makes later quiets, in kernels and on CPUs, wait for the descriptor. */
HALYARD_DEVICE void leave_outstanding(uint64_t position, unsigned context)
{
    halyard_context_slot_t *slots = halyard_state.device_state->contexts;

    raise_relaxed(&slots[context].posted, position + 1);
    raise_relaxed(&slots[HALYARD_ALL_CONTEXTS].posted, position + 1);
    store_relaxed((uint64_t)&halyard_state.queue->dirty[context], 1, 1);
}

HALYARD_DEVICE void write_part(uint64_t position, unsigned part, uint64_t low, uint64_t high)
{
    asm volatile("st.global.v2.u64 [%0], {%1, %2};" ::"l"((uint4 *)entry_at(position) + part),
                 "l"(low), "l"(high)
                 : "memory");
}

/* `fields` has a byte each for the kind, the atomic, the skew or size, and the units. */
enum { ONE_UNIT = 1 << 24 };
HALYARD_DEVICE void write_head(uint64_t position, uint32_t fields, int pe, uint64_t address)
{
    write_part(position, 0, fields | (uint64_t)pe << 32, address);
}

HALYARD_DEVICE void write_tail(uint64_t position, uint64_t value, unsigned context, awaited what)
{
    write_part(position, 3, value, context | (unsigned)holds_entry(what) << 16);
}

/* What a descriptor for one word does, in one register. */
struct word_operation {
    uint32_t kind : 8, atomic : 4, size : 4, context : 16;
};

/* Triton's LLVM aborts on a structure that is passed by value to a function that is not inlined. */
#ifdef __clang__
typedef const word_operation &word_argument;
#else
typedef word_operation word_argument;
#endif

HALYARD_DEVICE word_operation word_operation_of(halyard_descriptor_kind_t kind, halyard_atomic_t op,
                                                size_t size, shmem_ctx_t ctx = SHMEM_CTX_DEFAULT)
{
    return {(uint32_t)kind, (uint32_t)op, (uint32_t)size, halyard_context_slot(ctx)};
}

/*
 * Has the proxy operate on one word. A get or a fetch returns what it read, or else does not wait
 * and has that stored at `local`.
 */
HALYARD_COLD uint64_t word_by_proxy(word_argument operation, int pe, uint64_t address,
                                    uint64_t value, uint64_t compare = 0, uint64_t local = 0)
{
    const bool has_response = operation.kind <= HALYARD_DESCRIPTOR_FETCH
                                  ? local == 0
                                  : operation.kind == HALYARD_DESCRIPTOR_STORE;
    const awaited what = has_response ? RESPONSE : may_linger(pe) ? NOTHING : COMPLETION;
    const uint64_t position = reserve(1);

    write_head(position, operation.kind | operation.atomic << 8 | operation.size << 16 | ONE_UNIT,
               pe, address);
    if (operation.kind <= HALYARD_DESCRIPTOR_FETCH)
        write_part(position, 2, compare, local);
    write_tail(position, value, operation.context, what);
    post(position, what);
    if (what == NOTHING)
        leave_outstanding(position, operation.context);
    if (what != RESPONSE)
        return 0;
    value = load_relaxed((uint64_t)halyard_data_at(halyard_state.queue, position), operation.size);
    release_entry(position);
    return value;
}

HALYARD_DEVICE uint64_t read_by_proxy(uint64_t address, size_t size, int pe,
                                      shmem_ctx_t ctx = SHMEM_CTX_DEFAULT)
{
    return word_by_proxy(
        word_operation_of(HALYARD_DESCRIPTOR_GET_WORD, HALYARD_ATOMIC_FETCH, size, ctx), pe,
        address, 0);
}

/* ---- Ordering ---- */

HALYARD_DEVICE void post_plain(uint64_t position, halyard_descriptor_kind_t kind, unsigned context,
                               awaited what)
{
    write_head(position, kind | ONE_UNIT, 0, 0);
    write_tail(position, 0, context, what);
    post(position, what);
}

/*
 * Orders a slot's descriptors, or with `completes` waits for them. Of the threads that wait for the
 * same ones, the first posts a flush, and the others poll GPU memory.
 */
HALYARD_COLD void order_descriptors(unsigned context, bool completes)
{
    halyard_context_slot_t *slots = halyard_state.device_state->contexts, *slot = &slots[context];
    const uint64_t posted = load_position(&slot->posted);
    uint64_t flushed;

    if (max(load_position(&slot->completed),
            load_position(&slots[HALYARD_ALL_CONTEXTS].completed)) >= posted) {
        acquire_polled();
        return;
    }
    if (!completes) {
        post_plain(reserve(1), HALYARD_DESCRIPTOR_FENCE, context, NOTHING);
        return;
    }
    asm volatile("atom.relaxed.gpu.global.max.u64 %0, [%1], %2;"
                 : "=l"(flushed)
                 : "l"(&slot->flushed), "l"(posted)
                 : "memory");
    if (flushed >= posted) {
        await_proxy(&slot->completed, posted);
        return;
    }
    post_plain(reserve(1), HALYARD_DESCRIPTOR_FLUSH, context, COMPLETION);
    raise_released(&slot->completed, posted);
}

HALYARD_DEVICE void complete_descriptors(unsigned context)
{
    if (HALYARD_UNLIKELY(halyard_state.has_unmapped_peers))
        order_descriptors(context, true);
}

/* With limited P2P, a store that follows could overtake a descriptor for the same PE. */
HALYARD_DEVICE void fence(shmem_ctx_t ctx = SHMEM_CTX_DEFAULT)
{
    if (HALYARD_UNLIKELY(halyard_state.has_unmapped_peers))
        order_descriptors(halyard_context_slot(ctx), halyard_state.has_limited_p2p);
    memory_fence();
}

HALYARD_DEVICE void quiet(shmem_ctx_t ctx = SHMEM_CTX_DEFAULT)
{
    complete_descriptors(halyard_context_slot(ctx));
    completion_fence();
}

/* ---- Collectives ---- */

/* One thread calls these. The proxy only starts the collective, so it does not hold up the queue.
 */
HALYARD_DEVICE void request_host_fallback(const char *call, const halyard_fallback_t &what)
{
    const uint64_t position = reserve(1);
    auto *data = (halyard_fallback_request_t *)halyard_data_at(halyard_state.queue, position);

    static_assert(sizeof *data <= HALYARD_UNIT_BYTES, "the request takes one unit");

    /* An assignment would hold the whole structure in registers. */
    compiler_fence();
#pragma unroll 1
    for (unsigned i = 0; i < sizeof what / sizeof(uint64_t); i++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): a word may span two fields. */
        ((uint64_t *)&data->what)[i] = ((const volatile uint64_t *)&what)[i];
    }
    fill_caller(&data->caller, call);
    post_plain(position, HALYARD_DESCRIPTOR_COLLECTIVE, 0, NOTHING);
}

HALYARD_DEVICE void await_host_fallback(const char *call, uint32_t gpu_index,
                                        halyard_channel_id_t channel)
{
    const uint64_t done = (uint64_t)&halyard_state.queue->done[gpu_index][channel];

    poll_until(call, done, SHMEM_CMP_NE, 0, sizeof(uint32_t));
    store_relaxed(done, 0, sizeof(uint32_t));
}

} // namespace halyard

#endif
