/* The library's own kernels. They are embedded as a fatbin, and loaded with the driver. */
#define HALYARD_DRIVER_MODULE
#define HALYARD_LIBRARY
#include <shmem.h>

#include "kernels/arguments.h"
#include "kernels/common.cuh"
#include "kernels/forest.cuh"
#include "kernels/service.cuh"

#define BOUNDED_KERNEL(threads, blocks, name, type)               \
    extern "C" __global__ void __launch_bounds__(threads, blocks) \
        halyard_##name(const __grid_constant__ type task)
#define KERNEL(name, type) BOUNDED_KERNEL(HY_KERNEL_MOST_THREADS, 1, name, type)
#define GRID_KERNEL(name, type) BOUNDED_KERNEL(HY_GRID_BLOCK_THREADS, 2, name, type)
#define SPARE_KERNEL(name, type)                      \
    extern "C" __global__ void __launch_bounds__(256) \
        halyard_##name(const __grid_constant__ type task)

/* ---- Puts, atomics and waits ---- */

KERNEL(copy, hy_copy_task_t)
{
    follow_predecessor();
    copy<block>(task.dest, task.source, task.strides.block);
    if (task.sig_addr == 0)
        finish_writing(task.is_pinned);
    else
        release_signal<block>(task.sig_addr, task.signal, task.sig_op, task.is_pinned);
}

GRID_KERNEL(copy_strided, hy_copy_task_t)
{
    follow_predecessor();
    copy_strided<grid>(task.dest, task.source, task.strides);
    finish_writing(task.is_pinned);
}

KERNEL(store, hy_word_task_t)
{
    follow_predecessor();
    store_relaxed(task.word, task.value, task.element);
    finish_writing(task.is_pinned);
}

HALYARD_DEVICE void do_atomic(const hy_word_task_t &task)
{
    memory_fence();

    const uint64_t old = sized_atomic(static_cast<halyard_atomic_t>(task.op), task.word,
                                      task.element, task.value, task.compare, true);
    if (task.fetched)
        store_relaxed((uint64_t)task.fetched, old, task.element);
}

/* These two may get a whole block, which must take no more than its share of the registers. */
SPARE_KERNEL(atomic, hy_word_task_t)
{
    follow_predecessor();
    if (block::rank() == 0)
        do_atomic(task);
}

SPARE_KERNEL(served_atomic, hy_served_task_t)
{
    uint64_t taken;

    follow_predecessor();
    if (block::rank() != 0 || task.ticket == 0)
        return;
    asm volatile("atom.relaxed.sys.global.max.u64 %0, [%1], %2;"
                 : "=l"(taken)
                 : "l"(task.claim), "l"(task.ticket)
                 : "memory");
    if (taken >= task.ticket)
        return;
    do_atomic(task.atomic);
    store_released((uint64_t)task.receipt, task.ticket);
}

/* Half the threads of a spare block, with twice the registers each. */
BOUNDED_KERNEL(128, 8, agent, hy_service_task_t)
{
    agent::serve_lane(task);
}

KERNEL(wait, hy_word_task_t)
{
    follow_predecessor();
    if (task.by_proxy)
        watch_by_proxy(task.call, task.word, task.op, task.value, task.element);
    else
        poll_until(task.call, task.word, task.op, task.value, task.element);
}

/* Another stream may be taking from the same signal. */
KERNEL(consume, hy_word_task_t)
{
    const auto *signal = reinterpret_cast<const uint64_t *>(task.word);
    uint64_t seen;

    follow_predecessor();
    do
        seen = wait_until<thread>(task.call, signal, SHMEM_CMP_GE, task.value, sizeof seen);
    while (atomic_word(task.call, HALYARD_ATOMIC_COMPARE_SWAP, signal, seen - task.value, seen,
                       halyard_state.my_pe) != seen);
}

KERNEL(fence, hy_word_task_t)
{
    (void)task;
    follow_predecessor();
    quiet();
}

KERNEL(wait_all, hy_array_wait_task_t)
{
    follow_predecessor();
    wait_array_all<block>(task.call, &task.array_wait);
}

/* ---- Orders for the proxy ---- */

GRID_KERNEL(proxy_transfer, hy_proxy_task_t)
{
    detour rest = {{task.kind == HALYARD_DESCRIPTOR_PUT, task.pe, task.symmetric,
                    static_cast<char *>(task.local), task.strides, 0, task.value, task.op},
                   {0, false, true},
                   task.sig_addr,
                   true};

    follow_predecessor();
    if (task.sig_addr != 0)
        signal_by_proxy<block>(rest);
    else
        move_by_proxy(block(), rest.put);
}

KERNEL(proxy_word, hy_proxy_task_t)
{
    follow_predecessor();

    const uint64_t old = order_word(task.kind, task.op, task.symmetric, task.strides.block,
                                    task.value, task.compare, task.pe);
    if (task.local)
        store_relaxed((uint64_t)task.local, old, task.strides.block);
}

KERNEL(host_fallback, hy_fallback_task_t)
{
    follow_predecessor();
    hand_over(task.call, task.what, task.waits);
}

/* ---- Collectives ---- */

HALYARD_DEVICE wait_group party_of(const hy_team_task_t &task)
{
    return {task.call, task.team, HALYARD_STREAM_CHANNEL};
}

/* On one GPU, what earlier kernels wrote needs no release. */
HALYARD_DEVICE bool has_to_release(const hy_team_task_t &task)
{
    return halyard_state.system_scope || task.collective.pattern == HALYARD_COLLECT;
}

HALYARD_DEVICE void do_own_share(const wait_group &us, const hy_team_task_t &task)
{
    if (task.collective.pattern == HALYARD_REDUCE)
        do_share<grid>(us, task.collective, chosen{task.reduction, task.element});
    else
        do_share<grid>(us, task.collective, moving());
    finish_writing(is_pinned((uint64_t)task.collective.dest));
}

KERNEL(barrier, hy_team_task_t)
{
    const wait_group us = party_of(task);

    follow_predecessor();
    announce_share<block>(us, task.collective);
    barrier_of<block>(us, has_to_release(task));
}

KERNEL(pair_barrier, hy_pair_task_t)
{
    follow_predecessor();

    const uint64_t count = task.by_memops + ++*task.by_kernels;
    if (halyard_state.system_scope)
        memory_fence();
    store_relaxed(task.to_other, count, sizeof count);
    poll_until(task.call, task.from_other, SHMEM_CMP_GE, count, sizeof count);
}

KERNEL(ll, hy_team_task_t)
{
    const wait_group us = party_of(task);

    follow_predecessor();
    if (task.collective.pattern == HALYARD_REDUCE)
        use_inboxes<block>(us, task.collective, chosen{task.reduction, task.element});
    else
        use_inboxes<block>(us, task.collective, moving());
}

/* Every block enters the first barrier for the PE, so that none depends on another's running. */
GRID_KERNEL(collective, hy_team_task_t)
{
    const wait_group us = party_of(task);

    follow_predecessor();

    const uint64_t count = barriers_entered(us) + 1;
    announce_share<block>(us, task.collective);
    arrive<block>(us, count, has_to_release(task));
    await_members<block>(us, count);
    block::sync();
    do_own_share(us, task);
    if (is_last_block(&us.channel()->blocks_done, gridDim.x)) {
        arrive<block>(us, count + 1);
        note_barriers<block>(us, count + 1);
        await_members<block>(us, count + 1);
    }
}

GRID_KERNEL(share, hy_team_task_t)
{
    follow_predecessor();
    do_own_share(party_of(task), task);
}

/* ---- Star forests ---- */

#define FOREST_KERNEL(name) BOUNDED_KERNEL(HY_FOREST_THREADS, 3, forest_##name, hy_forest_task_t)

FOREST_KERNEL(send)
{
    follow_predecessor();
    forest::send(task);
}

FOREST_KERNEL(receive)
{
    follow_predecessor();
    forest::receive(task);
}

FOREST_KERNEL(gather)
{
    follow_predecessor();
    forest::gather(task);
}
