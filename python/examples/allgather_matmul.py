"""Gathers the rows of A while it multiplies them by B, in one Triton kernel.

This is a layer of tensor parallelism: each PE has some rows of A and its own B. Some programs send
the PE's rows to the others, and then join the rest. Those multiply, first the PE's own rows and
then the others' as they arrive. The result is checked against PyTorch, and timed against the two
steps apart.

    oshrun -n 8 python allgather_matmul.py
"""
import argparse
import statistics
from collections.abc import Callable

import numpy as np
import torch
import triton
import triton.language as tl

import halyard
import halyard.torch
import halyard.triton as shmem

TILE_ROWS, TILE_COLUMNS, DEPTH = tl.constexpr(128), tl.constexpr(256), tl.constexpr(64)


@triton.jit
def multiply_tile(a: tl.tensor, b: tl.tensor, c: tl.tensor, N: tl.constexpr,
                  K: tl.constexpr) -> None:
    down, across, inner = tl.arange(0, TILE_ROWS), tl.arange(0, TILE_COLUMNS), tl.arange(0, DEPTH)
    sums = tl.zeros((TILE_ROWS, TILE_COLUMNS), tl.float32)
    for k in range(0, K, DEPTH):
        sums = tl.dot(tl.load(a + down[:, None] * K + (k + inner)[None, :]),
                      tl.load(b + (k + inner)[:, None] * N + across[None, :]), sums)
    tl.store(c + down[:, None] * N + across[None, :], sums.to(c.dtype.element_ty))


@triton.jit(do_not_specialize=["turn"])
def gather_and_multiply(own: tl.tensor, gathered: tl.tensor, arrived: tl.tensor, turn: tl.tensor,
                        taken: tl.tensor, b: tl.tensor, c: tl.tensor, ROWS: tl.constexpr,
                        N: tl.constexpr, K: tl.constexpr, SENDERS: tl.constexpr) -> None:
    """`arrived[pe]` counts the pieces that have come from `pe`, in all turns up to this one.

    `taken` counts the tiles that programs have asked for, and is 0 between launches.
    """
    me, npes, program = shmem.my_pe(), shmem.n_pes(), tl.program_id(0)
    if program < SENDERS:
        piece: tl.constexpr = ROWS * K // SENDERS
        target = gathered + (me * SENDERS + program).to(tl.int64) * piece
        for distance in range(1, npes):
            shmem.put_signal(target, own + program * piece, (me + npes - distance) % npes,
                             arrived + me, 1, halyard.SIGNAL_ADD, piece)

    height: tl.constexpr = ROWS // TILE_ROWS
    tiles: tl.constexpr = height * (N // TILE_COLUMNS)
    tile = tl.atomic_add(taken, 1, sem="relaxed", scope="gpu")
    while tile < npes * tiles:
        pe = (me + tile // tiles) % npes
        first = pe.to(tl.int64) * ROWS
        row, column = tile % height * TILE_ROWS, tile % tiles // height * TILE_COLUMNS
        rows = own
        if pe != me:
            shmem.wait_until(arrived + pe, halyard.CMP_GE, turn * SENDERS)
            rows = gathered + first * K
        multiply_tile(rows + row * K, b + column, c + (first + row) * N + column, N, K)
        tile = tl.atomic_add(taken, 1, sem="relaxed", scope="gpu")
    if tile == npes * tiles + tl.num_programs(0) - 1:
        tl.store(taken, 0)


class Layer:
    """Uses two buffers in turn. No PE gets two calls ahead, so none needs a barrier."""

    def __init__(self, rows: int, inner: int) -> None:
        self.gathered = halyard.torch.empty((2, halyard.n_pes() * rows, inner), torch.bfloat16)
        self.arrived = halyard.torch.zeros((2, halyard.n_pes()), torch.uint64)
        self.taken = torch.zeros(1, dtype=torch.int32, device="cuda")
        self.calls = 0
        # A program that waits keeps its SM, so the grids of all PEs on a GPU must fit at once.
        sharing = -(-halyard.TEAM_SHARED.n_pes() // torch.cuda.device_count())
        own = np.array([torch.cuda.get_device_properties().multi_processor_count // sharing])
        halyard.min_reduce(own, own)
        self.programs = max(int(own[0]), 2)
        self.senders = triton.next_power_of_2(self.programs // 8 + 1)

    def fused(self, a: torch.Tensor, b: torch.Tensor, c: torch.Tensor) -> None:
        turn, half = divmod(self.calls, 2)
        self.calls += 1
        gather_and_multiply[(self.programs,)](
            a, self.gathered[half], self.arrived[half], turn + 1, self.taken, b, c, len(a),
            b.shape[1], len(b), self.senders, num_warps=8, num_stages=3)

    def apart(self, a: torch.Tensor, b: torch.Tensor, c: torch.Tensor) -> None:
        halyard.fcollect(self.gathered[0], a, stream=torch.cuda.current_stream())
        torch.matmul(self.gathered[0], b, out=c)


def finish() -> None:
    torch.cuda.synchronize()
    halyard.barrier_all()


def microseconds_of(call: Callable[[], None], count: int = 20) -> float:
    """Return the median of seven rounds, each of which lasts until the slowest PE is done."""
    times = np.empty(7)
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    for i in range(len(times)):
        start.record()
        for _ in range(count):
            call()
        end.record()
        finish()
        times[i] = start.elapsed_time(end) * 1000 / count
    halyard.max_reduce(times, times)
    return statistics.median(times.tolist())


def random_matrix(seed: int, rows: int, columns: int) -> torch.Tensor:
    generator = torch.Generator("cuda").manual_seed(seed)
    return torch.randn(rows, columns, generator=generator, device="cuda").bfloat16()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=1024, help="of A, on each PE")
    parser.add_argument("--inner", type=int, default=4096, help="the columns of A")
    parser.add_argument("--columns", type=int, default=1024, help="of each PE's B")
    options = parser.parse_args()
    rows, inner, columns = options.rows, options.inner, options.columns
    if any(size <= 0 or size % TILE_COLUMNS.value for size in (rows, inner, columns)):
        parser.error(f"each size must be a positive multiple of {TILE_COLUMNS.value}")

    halyard.init()
    me, npes = halyard.my_pe(), halyard.n_pes()
    torch.cuda.set_device(halyard.TEAM_SHARED.my_pe() % torch.cuda.device_count())
    layer, b = Layer(rows, inner), random_matrix(me, inner, columns)
    c = torch.empty(npes * rows, columns, dtype=torch.bfloat16, device="cuda")

    for way in layer.fused, layer.apart:
        for trial in range(1, 4):
            shards = [random_matrix(trial * npes + pe, rows, inner) for pe in range(npes)]
            way(shards[me], b, c.fill_(torch.nan))
            torch.testing.assert_close(c.float(), torch.cat(shards).float() @ b.float(), rtol=0.01,
                                       atol=0.02 * inner ** 0.5)
        finish()
        time = microseconds_of(lambda: way(shards[me], b, c))
        if me == 0:
            print(f"{way.__name__}: right, {time:.1f} us")
    halyard.finalize()


if __name__ == "__main__":
    main()
