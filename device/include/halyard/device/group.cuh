/* The groups of threads that can make one call together. Every core is a template on these. */
#ifndef HALYARD_DEVICE_GROUP_CUH
#define HALYARD_DEVICE_GROUP_CUH

#include <halyard/device/state.cuh>

namespace halyard
{

struct thread {
    HALYARD_DEVICE unsigned rank()
    {
        return 0;
    }

    HALYARD_DEVICE unsigned size()
    {
        return 1;
    }

    HALYARD_DEVICE void sync()
    {
    }
};

struct block {
    HALYARD_DEVICE unsigned rank()
    {
        return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    }

    HALYARD_DEVICE unsigned size()
    {
        return blockDim.x * blockDim.y * blockDim.z;
    }

    HALYARD_DEVICE void sync()
    {
        __syncthreads();
    }
};

/* Consecutive threads of a block. Its last such group may be short. */
template <unsigned THREADS>
struct block_part {
    HALYARD_DEVICE unsigned rank()
    {
        return block::rank() % THREADS;
    }

    HALYARD_DEVICE unsigned size()
    {
        const unsigned rest = block::size() - block::rank() / THREADS * THREADS;

        return rest < THREADS ? rest : THREADS;
    }
};

struct warp : block_part<32> {
    enum { LANES = 32 };

    HALYARD_DEVICE void sync()
    {
        __syncwarp(~0u >> (LANES - size()));
    }
};

/* Each has a hardware barrier, which counts whole warps. Barrier 0 is the block's. */
struct warpgroup : block_part<4 * warp::LANES> {
    HALYARD_DEVICE void sync()
    {
        const unsigned barrier = 1 + block::rank() / (4 * warp::LANES);
        const unsigned threads = (size() + warp::LANES - 1) / warp::LANES * warp::LANES;

        asm volatile("barrier.sync %0, %1;" ::"r"(barrier), "r"(threads) : "memory");
    }
};

} // namespace halyard

#endif
