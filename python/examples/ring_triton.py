"""Passes an array around a ring of PEs from a Triton kernel: oshrun -n 4 python ring_triton.py"""
import torch
import triton
import triton.language as tl

import halyard
import halyard.torch
import halyard.triton as shmem

SIZE = 256


@triton.jit
def ring(inboxes: tl.tensor, arrived: tl.tensor, total: tl.tensor, SIZE: tl.constexpr) -> None:
    """Each PE sends on what it got in the step before, and adds up all that it sees."""
    right = (shmem.my_pe() + 1) % shmem.n_pes()
    offsets = tl.arange(0, SIZE)
    sums = tl.load(inboxes + offsets)
    for step in range(1, shmem.n_pes()):
        inbox = inboxes + step * SIZE
        shmem.put_signal(inbox, inbox - SIZE, right, arrived + step, 1, halyard.SIGNAL_SET, SIZE)
        shmem.signal_wait_until(arrived + step, halyard.CMP_EQ, 1)
        sums += tl.load(inbox + offsets)
    tl.store(total + offsets, sums)


def main() -> None:
    halyard.init()
    me, npes = halyard.my_pe(), halyard.n_pes()
    torch.cuda.set_device(halyard.TEAM_SHARED.my_pe() % torch.cuda.device_count())
    inboxes = halyard.torch.zeros((npes, SIZE), torch.float32)
    arrived = halyard.torch.zeros(npes, torch.uint64)
    inboxes[0] = me + 1
    total = torch.empty(SIZE, device="cuda")

    ring[(1,)](inboxes, arrived, total, SIZE)

    print(f"PE {me} has the sum {total.unique().tolist()}")
    halyard.finalize()


if __name__ == "__main__":
    main()
