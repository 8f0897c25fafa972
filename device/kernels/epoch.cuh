/*
 * The epochs of a team's streams. A kernel that uses the LL buffers is one epoch, and in it hears
 * from every other member. Epochs alternate between two buffers, so nobody can write to a buffer
 * again before its owner's next kernel has begun. tests/models/ll.pml is a model of this.
 */
#ifndef HY_DEVICE_KERNELS_EPOCH_CUH
#define HY_DEVICE_KERNELS_EPOCH_CUH

#include "kernels/arguments.h"
#include "kernels/common.cuh"

namespace stream_collective
{

/* The CPU has worked out the channel's address. */
struct stream_group : located_group {
    const halyard_team_t &argument; /* The kernel's own copy of the team, which has an address. */

    template <class Task>
    HALYARD_METHOD explicit stream_group(const Task &task)
        : located_group({task.call, task.team, HALYARD_STREAM_CHANNEL}, task.channel),
          argument(task.team)
    {
    }
};

/* A collective seldom finds its code in the instruction cache, so all that is rare lies apart. */
HALYARD_COLD void report_stream_wait(const char *call, const halyard_team_t &team, int member,
                                     uint64_t address, uint64_t wanted, uint64_t seen)
{
    halyard::report_wait_for({call, team, HALYARD_STREAM_CHANNEL}, member, address, wanted, seen);
}

HALYARD_DEVICE void report_wait_for(const stream_group &peers, int member, uint64_t address,
                                    uint64_t wanted, uint64_t seen)
{
    report_stream_wait(peers.call, peers.argument, member, address, wanted, seen);
}

/*
 * Every block of the grid calls this once, and synchronizes. The blocks' increments add up to one
 * epoch only when all have made theirs, so all get the same number. `meanwhile` is called while the
 * increment is in flight.
 */
template <class Work = no_work>
HALYARD_DEVICE unsigned begin_epoch(const stream_group &peers, Work meanwhile = Work())
{
    __shared__ uint32_t shared_count;
    uint32_t count = 0;

    if (threadIdx.x == 0)
        asm volatile("atom.relaxed.gpu.global.add.u32 %0, [%1], %2;"
                     : "=r"(count)
                     : "l"(&peers.channel()->epoch),
                       "r"(blockIdx.x == 0 ? HY_MOST_COLLECTIVE_BLOCKS + 1 - gridDim.x : 1)
                     : "memory");
    meanwhile();
    if (threadIdx.x == 0)
        shared_count = count;
    block::sync();
    return shared_count / HY_MOST_COLLECTIVE_BLOCKS % LAST_EPOCH + 1;
}

HALYARD_DEVICE uint64_t buffer_of(const hy_ll_buffers_t &buffers, unsigned epoch)
{
    return buffers.first + epoch % 2 * buffers.bytes;
}

/* Each buffer is cleared once before the epochs start again, so that no old flag passes for new. */
HALYARD_DEVICE bool must_clear(unsigned epoch)
{
    return HALYARD_UNLIKELY(epoch >= LAST_EPOCH - 1);
}

/* The grid's last block does this. With no `blocks_done`, the caller is that block. */
HALYARD_COLD void clear_buffer(uint32_t *blocks_done, uint64_t buffer, unsigned bytes)
{
    if (blocks_done && !is_last_block(blocks_done, gridDim.x))
        return;
#pragma unroll 1
    for (unsigned i = threadIdx.x; i < bytes / sizeof(vector_t); i += blockDim.x)
        reinterpret_cast<vector_t *>(buffer)[i] = {0, 0, 0, 0};
    memory_fence();
}

} // namespace stream_collective

#endif
