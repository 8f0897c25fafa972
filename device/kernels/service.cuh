/*
 * The agent: it does the CPU's small copies and atomics while a burst of them lasts. It uses no
 * shared memory and few registers, so that it fits wherever a running grid has left a gap.
 */
#ifndef HY_DEVICE_KERNELS_SERVICE_CUH
#define HY_DEVICE_KERNELS_SERVICE_CUH

#include "cuda/service_queue.h"

#include <halyard/device/copy.cuh>

namespace agent
{
using namespace halyard;

/* Whatever waits for the whole GPU waits for the agent, so even a busy one has to be replaced. */
enum { LIFE_NS = 120000, FADING_NS = 20000 };

/* Another lane may seem to have worked a little after now. */
enum { CLOCK_SLACK_NS = 2048 };

/* In GPU memory, for each shift. */
struct notes {
    unsigned long long began; /* See time_of_first_block. */
    uint32_t worked_at;
    hy_service_command_t current[HY_COPY_LANES];
};
static __device__ notes all_notes[HY_SERVICE_INSTANCES];

HALYARD_DEVICE notes &notes_of(const hy_service_task_t &task)
{
    return all_notes[task.launch % HY_SERVICE_INSTANCES];
}

HALYARD_DEVICE uint32_t nanoseconds()
{
    uint32_t now;

    asm volatile("mov.u32 %0, %%globaltimer_lo;" : "=r"(now));
    return now;
}

/* On a crowded GPU the blocks run in turn, and must not each have a life of their own. */
HALYARD_DEVICE uint32_t time_of_first_block(const hy_service_task_t &task)
{
    constexpr unsigned TIME_BITS = 24, TIME_MASK = (1U << TIME_BITS) - 1;
    const uint32_t now = nanoseconds();
    const uint64_t own = task.launch << TIME_BITS | (~now & TIME_MASK);
    uint64_t first;

    asm volatile("atom.relaxed.gpu.global.max.u64 %0, [%1], %2;"
                 : "=l"(first)
                 : "l"(&notes_of(task).began), "l"(own)
                 : "memory");
    return first > own ? now - (uint32_t)(first - own) : now;
}

/* The block's last thread keeps the lane's status and watches the clock, while others look. */
HALYARD_DEVICE bool is_keeper()
{
    return threadIdx.x == blockDim.x - 1;
}

struct lane {
    uint32_t served; /* By this launch. */
    uint32_t began;
    hy_lane_state_t state;

    HALYARD_METHOD uint32_t position(const hy_service_task_t &task) const
    {
        return (uint32_t)task.positions[blockIdx.x] + served;
    }

    HALYARD_METHOD void publish(const hy_service_task_t &task) const
    {
        store_relaxed((uint64_t)&task.mailbox->status[blockIdx.x].word,
                      (task.positions[blockIdx.x] + served) * HY_LANE_STATES + state,
                      sizeof(uint64_t));
    }

    /* The lanes retire together, so the work of each counts for all. */
    HALYARD_METHOD void note_work(const hy_service_task_t &task) const
    {
        publish(task);
        store_relaxed((uint64_t)&notes_of(task).worked_at, nanoseconds(), sizeof(uint32_t));
    }

    HALYARD_METHOD void check_clock(const hy_service_task_t &task)
    {
        const uint32_t worked_at = load_relaxed((uint64_t)&notes_of(task).worked_at, sizeof began);
        const uint32_t now = nanoseconds();
        const uint32_t age = now - began, idle = min(age, now - worked_at + CLOCK_SLACK_NS);
        const hy_lane_state_t due = age >= LIFE_NS || idle >= task.idle_ns ? HY_LANE_CLOSING
                                    : age >= LIFE_NS - FADING_NS           ? HY_LANE_FADING
                                                                           : HY_LANE_OPEN;

        if (due <= state)
            return;
        state = due;
        publish(task);
        if (state == HY_LANE_CLOSING)
            asm volatile("fence.sc.sys;" ::: "memory");
    }
};

/* The buffers are used again and again, so no cache may keep them. */
HALYARD_DEVICE uint4 load_unit(uint64_t address)
{
    uint4 unit;

    asm volatile("ld.relaxed.sys.global.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(unit.x), "=r"(unit.y), "=r"(unit.z), "=r"(unit.w)
                 : "l"(address)
                 : "memory");
    return unit;
}

/* Each element is stored once and whole, for a kernel may be waiting on it. */
HALYARD_DEVICE void copy_aligned_alike(uint64_t dest, uint64_t source, unsigned bytes)
{
    constexpr unsigned LOADS = 8;
    const unsigned head = min((unsigned)(0 - dest) % HY_SERVICE_UNIT, bytes);
    const unsigned tail = bytes - (bytes - head) % HY_SERVICE_UNIT;
    const unsigned element = unit_dividing(dest | bytes | sizeof(uint64_t));
    constexpr unsigned step = warp::LANES * HY_SERVICE_UNIT;

#pragma unroll 1
    for (unsigned at = head + threadIdx.x / warp::LANES * LOADS * step +
                       threadIdx.x % warp::LANES * HY_SERVICE_UNIT;
         at < tail; at += LOADS * blockDim.x * HY_SERVICE_UNIT) {
        uint4 units[LOADS];

#pragma unroll
        for (unsigned k = 0; k < LOADS; k++)
            if (at + k * step < tail)
                units[k] = load_unit(source + at + k * step);
#pragma unroll
        for (unsigned k = 0; k < LOADS; k++)
            if (at + k * step < tail)
                *reinterpret_cast<uint4 *>(dest + at + k * step) = units[k];
    }

    /* The last threads have the least of the body to do. */
    const unsigned edge = (blockDim.x - 1 - threadIdx.x) * element;
    const unsigned at = edge < head ? edge : tail + edge - head;
    if (at < bytes)
        store_relaxed(dest + at, load_relaxed(source + at, element), element);
}

/*
 * The two kinds of lane. The whole block calls `take`, which returns the number of orders found,
 * and then `finish`, which returns whether the CPU has to see what they wrote.
 */

struct copies {
    HALYARD_METHOD unsigned take(const hy_service_task_t &task, uint32_t position) const
    {
        bool is_posted = true;

        if (threadIdx.x < HY_ORDER_WORDS) {
            const uint64_t word =
                look((uint64_t)&task.mailbox->copies[blockIdx.x][position % HY_COPY_ORDERS]
                         .words[threadIdx.x],
                     sizeof word);

            is_posted = (word & HY_ORDER_LAP_BIT) == HY_ORDER_LAP(position, HY_COPY_ORDERS);
            if (is_posted) {
                acquire_looks();
                notes_of(task).current[blockIdx.x].words[threadIdx.x] = word & ~HY_ORDER_LAP_BIT;
            }
        }
        return __syncthreads_and(is_posted) != 0;
    }

    HALYARD_METHOD bool finish(const hy_service_task_t &task) const
    {
        const uint64_t *order = notes_of(task).current[blockIdx.x].words;
        const unsigned details = (unsigned)order[HY_ORDER_DETAILS];

        copy_aligned_alike(order[HY_ORDER_ADDRESS], order[HY_ORDER_VALUE],
                           details & HY_ORDER_BYTES);
        __syncthreads();
        return details & HY_ORDER_FOR_CPU;
    }
};

HALYARD_DEVICE uint64_t with_top_bit(uint64_t word, bool is_set)
{
    return is_set ? word | HY_ORDER_LAP_BIT : word & ~HY_ORDER_LAP_BIT;
}

HALYARD_DEVICE void do_word(const hy_service_task_t &task, const hy_service_command_t &order)
{
    const unsigned details = (unsigned)order.words[HY_ORDER_DETAILS];
    const unsigned size = details & HY_ORDER_BYTES;
    const bool answers = details & HY_ORDER_FOR_CPU;
    const auto op =
        static_cast<halyard_atomic_t>(details >> HY_ORDER_ATOMIC_SHIFT & HY_ORDER_ATOMIC_MASK);
    const uint64_t address = with_top_bit(order.words[HY_ORDER_ADDRESS], false);
    const uint64_t value = with_top_bit(order.words[HY_ORDER_VALUE], details & HY_ORDER_VALUE_TOP);
    uint64_t old = 0;

    if (op == HALYARD_ATOMIC_FETCH)
        old = look(address, size);
    else if (op == HALYARD_ATOMIC_SET && !answers)
        store_relaxed(address, value, size);
    else
        old = sized_atomic(
            op, address, size, value,
            with_top_bit(order.words[HY_ORDER_COMPARE], details & HY_ORDER_COMPARE_TOP), answers);
    if (answers)
        asm volatile("st.relaxed.sys.global.v2.u64 [%0], {%1, %2};" ::"l"(task.mailbox->answer),
                     "l"((uint32_t)old | HY_ORDER_LAP_BIT), "l"(old >> 32 | HY_ORDER_LAP_BIT)
                     : "memory");
}

/*
 * Each thread of a warp gets one of `window` orders. Two loads from one order would cross PCIe one
 * after the other, so neighbours load its halves.
 */
HALYARD_DEVICE bool read_word_order(const hy_service_task_t &task, uint32_t position,
                                    unsigned window, hy_service_command_t &order)
{
    constexpr unsigned AT_ONCE = warp::LANES / 2;
    uint64_t halves[2][2] = {}, stale = 0;

#pragma unroll
    for (unsigned k = 0; k < 2; k++) {
        const unsigned index = k * AT_ONCE + threadIdx.x / 2;

        if (index < window)
            asm volatile(
                "ld" HALYARD_LOOK ".v2.u64 {%0, %1}, [%2];"
                : "=l"(halves[k][0]), "=l"(halves[k][1])
                : "l"(&task.mailbox->words[(position + index) % HY_WORD_ORDERS].words[threadIdx.x %
                                                                                      2 * 2])
                : "memory");
    }
#pragma unroll
    for (unsigned i = 0; i < HY_ORDER_WORDS; i++) {
        const int holder = (int)(threadIdx.x % AT_ONCE * 2 + i / 2);
        const uint64_t early = __shfl_sync(~0U, halves[0][i % 2], holder);
        const uint64_t late = __shfl_sync(~0U, halves[1][i % 2], holder);

        order.words[i] = threadIdx.x < AT_ONCE ? early : late;
        stale |= order.words[i] ^ HY_ORDER_LAP(position + threadIdx.x, HY_WORD_ORDERS);
    }
    return threadIdx.x < window && !(stale & HY_ORDER_LAP_BIT);
}

/* Orders for the same word go one after another. Returns whether this thread had one. */
HALYARD_DEVICE bool do_words(const hy_service_task_t &task, uint32_t position, unsigned window)
{
    hy_service_command_t order;
    const unsigned posted = __ballot_sync(~0U, read_word_order(task, position, window, order));
    const unsigned unbroken = posted & ~(posted + 1);

    if (!(unbroken >> threadIdx.x & 1))
        return false;

    const unsigned alike = __match_any_sync(
        unbroken, with_top_bit(order.words[HY_ORDER_ADDRESS], false) / sizeof(uint64_t));
    acquire_looks();
#pragma unroll 1
    for (int turn = __popc(alike & ((1U << threadIdx.x) - 1)); __any_sync(unbroken, turn >= 0);
         turn--) {
        if (turn == 0)
            do_word(task, order);
        __syncwarp(unbroken);
    }
    return true;
}

/* A short look is quicker, and is enough unless orders are piling up. */
struct words {
    enum { SHORT_LOOK = 2 };

    unsigned window = SHORT_LOOK;

    HALYARD_METHOD unsigned take(const hy_service_task_t &task, uint32_t position)
    {
        const unsigned count =
            __syncthreads_count(threadIdx.x < warp::LANES && do_words(task, position, window));

        window = count < SHORT_LOOK ? (unsigned)SHORT_LOOK : (unsigned)warp::LANES;
        return count;
    }

    HALYARD_METHOD bool finish(const hy_service_task_t &) const
    {
        return false;
    }
};

template <class Orders>
HALYARD_DEVICE void serve(const hy_service_task_t &task, Orders orders)
{
    lane own = {0, is_keeper() ? time_of_first_block(task) : 0, HY_LANE_COMING};

    /* The last look must begin after the keeper has said that the lane is closing. */
    for (bool is_last_look = false;;) {
        if (is_keeper())
            own.check_clock(task);

        const unsigned count = orders.take(task, own.position(task));
        if (count == 0 && is_last_look)
            break;
        is_last_look = __syncthreads_or(own.state == HY_LANE_CLOSING);
        if (count == 0)
            continue;

        const bool is_for_cpu = orders.finish(task);
        own.served += count;
        if (is_keeper()) {
            memory_fence(is_for_cpu);
            own.note_work(task);
        }
    }
    own.state = HY_LANE_OUT;
    if (is_keeper())
        own.publish(task);
}

HALYARD_DEVICE void serve_lane(const hy_service_task_t &task)
{
    if (blockIdx.x == HY_WORD_LANE)
        serve(task, words());
    else
        serve(task, copies());
}

} // namespace agent

#endif
