/*
 * The service kernel, which does the CPU's small copies and AMOs while a burst of them lasts. It
 * uses no shared memory and few registers, so that it fits wherever a running grid has left a gap.
 * cuda/service_queue.h describes its protocol.
 */
#ifndef HY_DEVICE_KERNELS_SERVICE_CUH
#define HY_DEVICE_KERNELS_SERVICE_CUH

#include "cuda/service_queue.h"

#include <halyard/device/copy.cuh>

namespace service
{
using namespace halyard;

/*
 * Whatever waits for the whole GPU waits for this kernel, so even a busy instance has a limited
 * lifetime. It asks for a successor EXPIRING_NS before the end.
 */
enum { LIFETIME_NS = 120000, EXPIRING_NS = 20000 };

/* Another block's time of latest work may be slightly later than this block's clock reading. */
enum { CLOCK_SLACK_NS = 2048 };

/* What the blocks of one instance share, in GPU memory. */
struct instance_state {
    unsigned long long began; /* See time_of_first_block. */
    uint32_t worked_at;
    hy_service_command_t current[HY_COPY_QUEUES];
};
static __device__ instance_state instance_states[HY_SERVICE_INSTANCES];

HALYARD_DEVICE instance_state &state_of(const hy_service_task_t &task)
{
    return instance_states[task.launch % HY_SERVICE_INSTANCES];
}

HALYARD_DEVICE uint32_t nanoseconds()
{
    uint32_t now;

    asm volatile("mov.u32 %0, %%globaltimer_lo;" : "=r"(now));
    return now;
}

/*
 * On a full GPU the blocks run one after another. They all count their lifetime from the start of
 * the first, so that their lifetimes do not add up.
 */
HALYARD_DEVICE uint32_t time_of_first_block(const hy_service_task_t &task)
{
    constexpr unsigned TIME_BITS = 24, TIME_MASK = (1U << TIME_BITS) - 1;
    const uint32_t now = nanoseconds();
    const uint64_t own = task.launch << TIME_BITS | (~now & TIME_MASK);
    uint64_t first;

    asm volatile("atom.relaxed.gpu.global.max.u64 %0, [%1], %2;"
                 : "=l"(first)
                 : "l"(&state_of(task).began), "l"(own)
                 : "memory");
    return first > own ? now - (uint32_t)(first - own) : now;
}

/* The block's last thread publishes the queue's status and checks the clock, while others poll. */
HALYARD_DEVICE bool is_status_thread()
{
    return threadIdx.x == blockDim.x - 1;
}

struct queue_state {
    uint32_t served; /* The commands that this instance has completed. */
    uint32_t began;
    hy_service_state_t state;

    HALYARD_METHOD uint32_t position(const hy_service_task_t &task) const
    {
        return (uint32_t)task.positions[blockIdx.x] + served;
    }

    HALYARD_METHOD void publish(const hy_service_task_t &task) const
    {
        store_relaxed((uint64_t)&task.queues->status[blockIdx.x].word,
                      (task.positions[blockIdx.x] + served) * HY_SERVICE_STATES + state,
                      sizeof(uint64_t));
    }

    /* The blocks exit together, so work by any of them resets the idle time of all. */
    HALYARD_METHOD void note_work(const hy_service_task_t &task) const
    {
        publish(task);
        store_relaxed((uint64_t)&state_of(task).worked_at, nanoseconds(), sizeof(uint32_t));
    }

    HALYARD_METHOD void check_clock(const hy_service_task_t &task)
    {
        const uint32_t worked_at = load_relaxed((uint64_t)&state_of(task).worked_at, sizeof began);
        const uint32_t now = nanoseconds();
        const uint32_t age = now - began, idle = min(age, now - worked_at + CLOCK_SLACK_NS);
        const hy_service_state_t due = age >= LIFETIME_NS || idle >= task.idle_ns
                                           ? HY_SERVICE_CLOSING
                                       : age >= LIFETIME_NS - EXPIRING_NS ? HY_SERVICE_EXPIRING
                                                                          : HY_SERVICE_OPEN;

        if (due <= state)
            return;
        state = due;
        publish(task);
        if (state == HY_SERVICE_CLOSING)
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
 * The two kinds of queue. The whole block calls `poll`, which returns the number of commands found,
 * and then `finish`, which returns whether the CPU has to see what they wrote.
 */

struct copies {
    HALYARD_METHOD unsigned poll(const hy_service_task_t &task, uint32_t position) const
    {
        bool is_posted = true;

        if (threadIdx.x < HY_COMMAND_WORDS) {
            const uint64_t word =
                poll_load((uint64_t)&task.queues->copies[blockIdx.x][position % HY_COPY_QUEUE_DEPTH]
                              .words[threadIdx.x],
                          sizeof word);

            is_posted =
                (word & HY_COMMAND_PHASE_BIT) == HY_COMMAND_PHASE(position, HY_COPY_QUEUE_DEPTH);
            if (is_posted) {
                acquire_polled();
                state_of(task).current[blockIdx.x].words[threadIdx.x] =
                    word & ~HY_COMMAND_PHASE_BIT;
            }
        }
        return __syncthreads_and(is_posted) != 0;
    }

    HALYARD_METHOD bool finish(const hy_service_task_t &task) const
    {
        const uint64_t *command = state_of(task).current[blockIdx.x].words;
        const unsigned details = (unsigned)command[HY_COMMAND_DETAILS];

        copy_aligned_alike(command[HY_COMMAND_ADDRESS], command[HY_COMMAND_VALUE],
                           details & HY_COMMAND_BYTES);
        __syncthreads();
        return details & HY_COMMAND_FOR_CPU;
    }
};

HALYARD_DEVICE uint64_t with_top_bit(uint64_t word, bool is_set)
{
    return is_set ? word | HY_COMMAND_PHASE_BIT : word & ~HY_COMMAND_PHASE_BIT;
}

HALYARD_DEVICE void do_word(const hy_service_task_t &task, const hy_service_command_t &command)
{
    const unsigned details = (unsigned)command.words[HY_COMMAND_DETAILS];
    const unsigned size = details & HY_COMMAND_BYTES;
    const bool responds = details & HY_COMMAND_FOR_CPU;
    const auto op =
        static_cast<halyard_atomic_t>(details >> HY_COMMAND_ATOMIC_SHIFT & HY_COMMAND_ATOMIC_MASK);
    const uint64_t address = with_top_bit(command.words[HY_COMMAND_ADDRESS], false);
    const uint64_t value =
        with_top_bit(command.words[HY_COMMAND_VALUE], details & HY_COMMAND_VALUE_TOP);
    uint64_t old = 0;

    if (op == HALYARD_ATOMIC_FETCH)
        old = poll_load(address, size);
    else if (op == HALYARD_ATOMIC_SET && !responds)
        store_relaxed(address, value, size);
    else
        old = sized_atomic(
            op, address, size, value,
            with_top_bit(command.words[HY_COMMAND_COMPARE], details & HY_COMMAND_COMPARE_TOP),
            responds);
    if (responds)
        asm volatile("st.relaxed.sys.global.v2.u64 [%0], {%1, %2};" ::"l"(task.queues->response),
                     "l"((uint32_t)old | HY_COMMAND_PHASE_BIT),
                     "l"(old >> 32 | HY_COMMAND_PHASE_BIT)
                     : "memory");
}

/*
 * Each thread of a warp gets one of `window` commands. Two loads by one thread would cross PCIe one
 * after the other, so neighbouring threads load the two halves of a command.
 */
HALYARD_DEVICE bool read_word_command(const hy_service_task_t &task, uint32_t position,
                                      unsigned window, hy_service_command_t &command)
{
    constexpr unsigned AT_ONCE = warp::LANES / 2;
    uint64_t halves[2][2] = {}, stale = 0;

#pragma unroll
    for (unsigned k = 0; k < 2; k++) {
        const unsigned index = k * AT_ONCE + threadIdx.x / 2;

        if (index < window)
            asm volatile("ld" HALYARD_POLL ".v2.u64 {%0, %1}, [%2];"
                         : "=l"(halves[k][0]), "=l"(halves[k][1])
                         : "l"(&task.queues->words[(position + index) % HY_WORD_QUEUE_DEPTH]
                                    .words[threadIdx.x % 2 * 2])
                         : "memory");
    }
#pragma unroll
    for (unsigned i = 0; i < HY_COMMAND_WORDS; i++) {
        const int holder = (int)(threadIdx.x % AT_ONCE * 2 + i / 2);
        const uint64_t early = __shfl_sync(~0U, halves[0][i % 2], holder);
        const uint64_t late = __shfl_sync(~0U, halves[1][i % 2], holder);

        command.words[i] = threadIdx.x < AT_ONCE ? early : late;
        stale |= command.words[i] ^ HY_COMMAND_PHASE(position + threadIdx.x, HY_WORD_QUEUE_DEPTH);
    }
    return threadIdx.x < window && !(stale & HY_COMMAND_PHASE_BIT);
}

/* Commands for the same word are done in order. Returns whether this thread had a command. */
HALYARD_DEVICE bool do_words(const hy_service_task_t &task, uint32_t position, unsigned window)
{
    hy_service_command_t command;
    const unsigned posted = __ballot_sync(~0U, read_word_command(task, position, window, command));
    const unsigned contiguous = posted & ~(posted + 1);

    if (!(contiguous >> threadIdx.x & 1))
        return false;

    const unsigned same_word = __match_any_sync(
        contiguous, with_top_bit(command.words[HY_COMMAND_ADDRESS], false) / sizeof(uint64_t));
    acquire_polled();
#pragma unroll 1
    for (int predecessors = __popc(same_word & ((1U << threadIdx.x) - 1));
         __any_sync(contiguous, predecessors >= 0); predecessors--) {
        if (predecessors == 0)
            do_word(task, command);
        __syncwarp(contiguous);
    }
    return true;
}

/* A short window is quicker to poll, and is enough unless commands are piling up. */
struct words {
    enum { SHORT_WINDOW = 2 };

    unsigned window = SHORT_WINDOW;

    HALYARD_METHOD unsigned poll(const hy_service_task_t &task, uint32_t position)
    {
        const unsigned count =
            __syncthreads_count(threadIdx.x < warp::LANES && do_words(task, position, window));

        window = count < SHORT_WINDOW ? (unsigned)SHORT_WINDOW : (unsigned)warp::LANES;
        return count;
    }

    HALYARD_METHOD bool finish(const hy_service_task_t &) const
    {
        return false;
    }
};

template <class Queue>
HALYARD_DEVICE void serve(const hy_service_task_t &task, Queue queue)
{
    queue_state own = {0, is_status_thread() ? time_of_first_block(task) : 0, HY_SERVICE_STARTING};

    /*
     * The last poll must begin after the status thread has published CLOSING and fenced. It then
     * sees every command whose CPU thread read an open status after its own fence.
     */
    for (bool is_last_poll = false;;) {
        if (is_status_thread())
            own.check_clock(task);

        const unsigned count = queue.poll(task, own.position(task));
        if (count == 0 && is_last_poll)
            break;
        is_last_poll = __syncthreads_or(own.state == HY_SERVICE_CLOSING);
        if (count == 0)
            continue;

        const bool is_for_cpu = queue.finish(task);
        own.served += count;
        if (is_status_thread()) {
            memory_fence(is_for_cpu);
            own.note_work(task);
        }
    }
    own.state = HY_SERVICE_STOPPED;
    if (is_status_thread())
        own.publish(task);
}

HALYARD_DEVICE void serve_queue(const hy_service_task_t &task)
{
    if (blockIdx.x == HY_WORD_QUEUE)
        serve(task, words());
    else
        serve(task, copies());
}

} // namespace service

#endif
