/* The library's own kernels. They are embedded as a fatbin, and loaded with the driver. */
#define HALYARD_DRIVER_MODULE
#define HALYARD_LIBRARY
#include <shmem.h>

#include "kernels/arguments.h"
#include "kernels/collective.cuh"
#include "kernels/common.cuh"
#include "kernels/forest.cuh"
#include "kernels/ll_collective.cuh"
#include "kernels/service.cuh"
#include "kernels/staging.cuh"

#define BOUNDED_KERNEL(threads, blocks, name, type)               \
    extern "C" __global__ void __launch_bounds__(threads, blocks) \
        halyard_##name(const __grid_constant__ type task)
#define KERNEL(name, type) BOUNDED_KERNEL(HY_KERNEL_MAX_THREADS, 1, name, type)
#define GRID_KERNEL(name, type) BOUNDED_KERNEL(HY_GRID_BLOCK_THREADS, 2, name, type)
#define SPARE_KERNEL(name, type)                      \
    extern "C" __global__ void __launch_bounds__(256) \
        halyard_##name(const __grid_constant__ type task)

/* ---- Puts, atomics and waits ---- */

KERNEL(copy, hy_copy_task_t)
{
    await_predecessor();
    copy<block>(task.dest, task.source, task.strides.block);
    if (task.sig_addr == 0)
        fence_pinned_writes(task.is_pinned);
    else
        release_signal<block>(task.sig_addr, task.signal, task.sig_op, task.is_pinned);
}

GRID_KERNEL(copy_strided, hy_copy_task_t)
{
    await_predecessor();
    copy_strided<grid>(task.dest, task.source, task.strides);
    fence_pinned_writes(task.is_pinned);
}

KERNEL(store, hy_word_task_t)
{
    await_predecessor();
    store_relaxed(task.word, task.value, task.element);
    fence_pinned_writes(task.is_pinned);
}

HALYARD_DEVICE uint64_t fetch_and_operate(const hy_word_task_t &task)
{
    memory_fence();
    return sized_atomic(static_cast<halyard_atomic_t>(task.op), task.word, task.element, task.value,
                        task.compare, true);
}

HALYARD_DEVICE void do_atomic(const hy_word_task_t &task)
{
    const uint64_t old = fetch_and_operate(task);

    if (task.fetched)
        store_relaxed((uint64_t)task.fetched, old, task.element);
}

/* These two may be launched with a spare block of 256 threads, so their registers are bounded. */
SPARE_KERNEL(atomic, hy_word_task_t)
{
    await_predecessor();
    if (block::rank() == 0)
        do_atomic(task);
}

SPARE_KERNEL(served_atomic, hy_served_task_t)
{
    uint64_t taken;

    await_predecessor();
    if (block::rank() != 0 || task.sequence == 0)
        return;
    asm volatile("atom.relaxed.sys.global.max.u64 %0, [%1], %2;"
                 : "=l"(taken)
                 : "l"(task.latest), "l"(task.sequence)
                 : "memory");
    if (taken >= task.sequence)
        return;
    do_atomic(task.atomic);
    store_released((uint64_t)task.ack, task.sequence);
}

/* Half the threads of a spare block, with twice the registers each. */
BOUNDED_KERNEL(128, 8, service, hy_service_task_t)
{
    service::serve_queue(task);
}

KERNEL(wait, hy_word_task_t)
{
    await_predecessor();
    if (task.by_proxy)
        poll_by_proxy(task.call, task.word, task.op, task.value, task.element);
    else
        poll_until(task.call, task.word, task.op, task.value, task.element);
}

/* Another stream may be taking from the same signal. */
KERNEL(consume, hy_word_task_t)
{
    const auto *signal = reinterpret_cast<const uint64_t *>(task.word);
    uint64_t seen;

    await_predecessor();
    do
        seen = wait_until<thread>(task.call, signal, SHMEM_CMP_GE, task.value, sizeof seen);
    while (atomic_word(task.call, HALYARD_ATOMIC_COMPARE_SWAP, signal, seen - task.value, seen,
                       halyard_state.my_pe) != seen);
}

KERNEL(fence, hy_word_task_t)
{
    (void)task;
    await_predecessor();
    complete_descriptors(HALYARD_ALL_CONTEXTS);
    completion_fence();
}

KERNEL(wait_all, hy_array_wait_task_t)
{
    await_predecessor();
    wait_array_all<block>(task.call, &task.array_wait);
}

/* ---- Operations through the proxy ---- */

GRID_KERNEL(proxy_transfer, halyard_transfer_t)
{
    await_predecessor();
    move_by_proxy<block>(task);
}

HALYARD_DEVICE void store_fetched(const hy_word_task_t &task, uint64_t old)
{
    if (task.is_fetched_pageable)
        word_by_proxy(word_operation_of(HALYARD_DESCRIPTOR_STORE, HALYARD_ATOMIC_SET, task.element),
                      halyard_state.my_pe, (uint64_t)task.fetched, old);
    else if (task.fetched)
        store_relaxed((uint64_t)task.fetched, old, task.element);
}

KERNEL(fetch_to_host, hy_word_task_t)
{
    await_predecessor();
    store_fetched(task, fetch_and_operate(task));
}

KERNEL(proxy_word, hy_proxy_word_task_t)
{
    const hy_word_task_t &word = task.word;

    await_predecessor();
    store_fetched(
        word, word_by_proxy(word_operation_of(task.kind, (halyard_atomic_t)word.op, word.element),
                            task.pe, word.word, word.value, word.compare));
}

KERNEL(host_fallback, hy_fallback_task_t)
{
    await_predecessor();
    if (task.what.task.pattern == HALYARD_BARRIER)
        complete_descriptors(HALYARD_ALL_CONTEXTS);
    fall_back_to_host(task.call, task.what, task.waits);
}

KERNEL(await_fallback, hy_fallback_task_t)
{
    await_predecessor();
    await_host_fallback(task.call, task.what.gpu_index, task.what.channel);
}

BOUNDED_KERNEL(HY_MAILBOX_THREADS, 4, fallback_and_copy, hy_fallback_task_t)
{
    await_predecessor();
    staging::fall_back_and_copy(task);
}

KERNEL(copy_by_proxy, hy_fallback_task_t)
{
    await_predecessor();
    staging::copy_by_proxy(task.what);
}

GRID_KERNEL(shared_step, hy_shared_step_t)
{
    await_predecessor();
    staging::take_shared_step(task);
}

/* ---- Collectives ---- */

/* On one GPU, what earlier kernels wrote needs no release. */
KERNEL(barrier, hy_team_task_t)
{
    await_predecessor();
    run_barrier<block>({task.call, task.team, HALYARD_STREAM_CHANNEL}, halyard_state.system_scope);
}

KERNEL(pair_barrier, hy_pair_task_t)
{
    await_predecessor();

    const uint64_t count = task.by_memops + ++*task.by_kernels;
    if (halyard_state.system_scope)
        memory_fence();
    store_relaxed(task.to_other, count, sizeof count);
    poll_until(task.call, task.from_other, SHMEM_CMP_GE, count, sizeof count);
}

/* Two blocks fit on an SM, so two collectives can wait at once. */
#define COLLECTIVE_KERNEL(name, type) BOUNDED_KERNEL(HY_COLLECTIVE_THREADS, 2, name, type)

COLLECTIVE_KERNEL(ll_exchange, hy_ll_task_t)
{
    stream_collective::exchange_by_ll(task);
}

COLLECTIVE_KERNEL(ll_reduce, hy_ll_task_t)
{
    stream_collective::reduce_by_ll<stream_collective::any_reduction>(task);
}

#define DEFINE_LL_SUM(context, ID, name, element)                                    \
    COLLECTIVE_KERNEL(ll_sum_##name, hy_ll_task_t)                                   \
    {                                                                                \
        stream_collective::reduce_by_ll<fixed_combiner<HALYARD_SUM, element>>(task); \
    }
HY_COMMON_SUMS(DEFINE_LL_SUM, )

COLLECTIVE_KERNEL(collective, hy_collective_task_t)
{
    stream_collective::run<false>(task);
}

COLLECTIVE_KERNEL(packed_collective, hy_collective_task_t)
{
    stream_collective::run<true>(task);
}

COLLECTIVE_KERNEL(reduce_block, hy_collective_task_t)
{
    stream_collective::reduce_block(task);
}

GRID_KERNEL(round, hy_round_task_t)
{
    const auto *floats = static_cast<const vector_t *>(task.floats);

    await_predecessor();
    for (size_t i = grid::rank(); i < task.vectors; i += grid::size())
        store_vector(task.dest + i * sizeof(vector_t),
                     results_of(runtime_combiner{HALYARD_SUM, task.element},
                                {floats[i], floats[task.vectors + i]}),
                     sizeof(vector_t));
}

/* ---- Star forests ---- */

#define FOREST_KERNEL(name) BOUNDED_KERNEL(HY_FOREST_THREADS, 3, forest_##name, hy_forest_task_t)

FOREST_KERNEL(send)
{
    await_predecessor();
    forest::send(task);
}

FOREST_KERNEL(receive)
{
    await_predecessor();
    forest::receive(task);
}

FOREST_KERNEL(gather)
{
    await_predecessor();
    forest::gather(task);
}

/* The library looks its kernels up by name, which would fail only on a machine with a GPU. */
namespace must_exist
{
#define MUST_EXIST(id, name) using ::halyard_##name; /* NOLINT(misc-unused-using-decls) */
HY_KERNELS(MUST_EXIST)
} // namespace must_exist
