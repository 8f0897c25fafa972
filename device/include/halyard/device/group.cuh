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

struct warp {
    enum { LANES = 32 };

    HALYARD_DEVICE unsigned rank()
    {
        return block::rank() % LANES;
    }

    /* A block's last warp may be short. */
    HALYARD_DEVICE unsigned size()
    {
        const unsigned rest = block::size() - block::rank() / LANES * LANES;

        return rest < LANES ? rest : (unsigned)LANES;
    }

    HALYARD_DEVICE void sync()
    {
        __syncwarp(~0u >> (LANES - size()));
    }
};

/* Four warps. Each such group of a block has a hardware barrier, and barrier 0 is the block's. */
struct warpgroup {
    enum { THREADS = 4 * warp::LANES };

    HALYARD_DEVICE unsigned rank()
    {
        return block::rank() % THREADS;
    }

    HALYARD_DEVICE unsigned size()
    {
        const unsigned rest = block::size() - block::rank() / THREADS * THREADS;

        return rest < THREADS ? rest : (unsigned)THREADS;
    }

    /* The barrier counts whole warps. */
    HALYARD_DEVICE void sync()
    {
        const unsigned warps = (size() + warp::LANES - 1) / warp::LANES;

        asm volatile("barrier.sync %0, %1;" ::"r"(1 + block::rank() / THREADS),
                     "r"(warps * warp::LANES)
                     : "memory");
    }
};

} // namespace halyard

#endif
