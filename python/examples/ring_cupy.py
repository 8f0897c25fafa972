"""Passes an array around a ring of PEs from a kernel of CuPy's: oshrun -n 4 python ring_cupy.py"""
import cupy

import halyard
import halyard.cupy

SIZE = 256

ring = halyard.cupy.RawKernel("""
#include <shmemx.h>

// Each PE sends on what it got in the step before, and adds up all that it sees.
extern "C" __global__ void ring(float *inboxes, uint64_t *arrived, float *total)
{
    const int right = (shmem_my_pe() + 1) % shmem_n_pes(), size = blockDim.x;

    total[threadIdx.x] = inboxes[threadIdx.x];
    for (int step = 1; step < shmem_n_pes(); step++) {
        float *inbox = inboxes + step * size;

        shmemx_float_put_signal_block(inbox, inbox - size, size, arrived + step, 1,
                                      SHMEM_SIGNAL_SET, right);
        shmem_signal_wait_until(arrived + step, SHMEM_CMP_EQ, 1);
        total[threadIdx.x] += inbox[threadIdx.x];
    }
}
""", "ring")


def main() -> None:
    halyard.init()
    me, npes = halyard.my_pe(), halyard.n_pes()
    cupy.cuda.Device(halyard.TEAM_SHARED.my_pe() % cupy.cuda.runtime.getDeviceCount()).use()
    inboxes = halyard.cupy.zeros((npes, SIZE), cupy.float32)
    arrived = halyard.cupy.zeros(npes, cupy.uint64)
    inboxes[0] = me + 1
    total = cupy.empty(SIZE, cupy.float32)

    ring((1,), (SIZE,), (inboxes, arrived, total))

    print(f"PE {me} has the sum {sorted(set(total.tolist()))}")
    halyard.finalize()


if __name__ == "__main__":
    main()
