"""Passes an array around a ring of PEs from a Numba kernel: oshrun -n 4 python ring_numba.py"""
from typing import Any

import cupy
from numba import cuda

import halyard
import halyard.cupy
import halyard.numba as shmem

SIZE = 256


@cuda.jit
def ring(inboxes: Any, arrived: Any, total: Any) -> None:
    """Each PE sends on what it got in the step before, and adds up all that it sees."""
    right, i = (shmem.my_pe() + 1) % shmem.n_pes(), cuda.threadIdx.x
    total[i] = inboxes[0, i]
    for step in range(1, shmem.n_pes()):
        signal = arrived[step:step + 1]
        shmem.put_signal(inboxes[step], inboxes[step - 1], right, signal, 1, halyard.SIGNAL_SET,
                         group=shmem.BLOCK)
        shmem.signal_wait_until(signal, halyard.CMP_EQ, 1)
        total[i] += inboxes[step, i]


def main() -> None:
    halyard.init()
    me, npes = halyard.my_pe(), halyard.n_pes()
    cupy.cuda.Device(halyard.TEAM_SHARED.my_pe() % cupy.cuda.runtime.getDeviceCount()).use()
    inboxes = halyard.cupy.zeros((npes, SIZE), cupy.float32)
    arrived = halyard.cupy.zeros(npes, cupy.uint64)
    inboxes[0] = me + 1
    total = cupy.empty(SIZE, cupy.float32)

    ring[1, SIZE](inboxes, arrived, total)

    print(f"PE {me} has the sum {sorted(set(total.tolist()))}")
    halyard.finalize()


if __name__ == "__main__":
    main()
