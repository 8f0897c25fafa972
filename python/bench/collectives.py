"""Time collectives of bfloat16 on a GPU, with Halyard and its peers in turn, and check the results.

    oshrun -n N python python/bench/collectives.py >> collectives.csv

Each row has the PEs, the operation, the bytes of its larger buffer, the library, and the
microseconds of a plain call and of one in a CUDA graph. The libraries are:

    halyard   the module, on the GPU heap
    backend   torch.distributed's backend "halyard", on ordinary tensors
    nccl      the same with "nccl", which needs NCCL 2.30 if PEs share a GPU
    symm      the quicker all-reduce of PyTorch's symmetric memory
"""
import argparse
import os
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch
import torch.distributed as dist
import torch.distributed._symmetric_memory as symm

import halyard
import halyard.torch

LIBRARIES = ("halyard", "backend", "nccl", "symm")
OPERATIONS = ("all_reduce", "reduce_scatter", "all_gather", "all_to_all")
SIZES = [1 << power for power in (10, 12, 14, 16, 18, 20, 22, 24, 27)]
DTYPE, ROUNDS = torch.bfloat16, 7

# A call, and the tensor in which it leaves its result.
Call = tuple[Callable[[], object], torch.Tensor]


class Library:
    def __init__(self, name: str, shares_gpu: bool) -> None:
        count = max(SIZES) // DTYPE.itemsize
        self.name, self.shares_gpu = name, shares_gpu
        self.group: Any = dist.new_group(backend={"backend": "halyard", "nccl": "nccl"}.get(name))
        self.dest, self.source = self.allocate(count), self.allocate(count)

    def allocate(self, count: int) -> torch.Tensor:
        if self.name == "halyard":
            return halyard.torch.empty(count, DTYPE)
        if self.name != "symm":
            return torch.empty(count, dtype=DTYPE, device="cuda")
        tensor = symm.empty(count, dtype=DTYPE, device=torch.device("cuda"))
        symm.rendezvous(tensor, self.group.group_name)
        return tensor

    def calls(self, operation: str, dest: torch.Tensor, source: torch.Tensor) -> Iterator[Call]:
        which = OPERATIONS.index(operation)
        if self.name == "halyard":
            routines: list[Callable[..., None]] = [halyard.sum_reduce, halyard.reducescatter,
                                                   halyard.fcollect, halyard.alltoall]
            yield partial(routines[which], dest, source, stream=torch.cuda.current_stream()), dest
        elif self.name == "symm":
            # Its large grids starve each other where more than two PEs share a GPU.
            starves = self.shares_gpu and self.group.size() > 2 and source.nbytes > 1 << 20
            if operation == "all_reduce" and not starves:
                arguments = source, "sum", self.group.group_name
                yield partial(torch.ops.symm_mem.one_shot_all_reduce_out, *arguments, dest), dest
                yield partial(torch.ops.symm_mem.two_shot_all_reduce_, *arguments), source
        elif operation == "all_reduce":
            yield partial(dist.all_reduce, source, group=self.group), source
        else:
            routines = [dist.reduce_scatter_tensor, dist.all_gather_into_tensor,
                        dist.all_to_all_single]
            yield partial(routines[which - 1], dest, source, group=self.group), dest


def terms_of(pe: int, count: int) -> torch.Tensor:
    """Sums of these are exact for up to 36 PEs, in any order."""
    return ((torch.arange(count, device="cuda", dtype=torch.int32) + 3 * pe) % 8).to(DTYPE)


def result_of(operation: str, share: int) -> torch.Tensor:
    me, npes = dist.get_rank(), dist.get_world_size()
    own = slice(me * share, (me + 1) * share)
    if operation == "all_gather":
        return torch.cat([terms_of(pe, share) for pe in range(npes)])
    if operation == "all_to_all":
        return torch.cat([terms_of(pe, share * npes)[own] for pe in range(npes)])
    total = terms_of(0, share * npes)
    for pe in range(1, npes):
        total += terms_of(pe, share * npes)
    return total if operation == "all_reduce" else total[own]


def synchronize() -> None:
    torch.cuda.synchronize()
    halyard.sync_all()


def microseconds(call: Callable[[], object], count: int) -> tuple[float, float]:
    """Return the time of a plain call, and that of one in a graph."""
    def call_all() -> None:
        for _ in range(count):
            call()

    def median_of(run: Callable[[], object]) -> float:
        times = []
        for _ in range(ROUNDS):
            # A collective lines the PEs up more closely than a barrier of CPUs can.
            synchronize()
            call()
            torch.cuda.synchronize()
            start = time.perf_counter()
            run()
            torch.cuda.synchronize()
            times.append((time.perf_counter() - start) * 1e6 / count)
        return statistics.median(times)

    graph = torch.cuda.CUDAGraph()
    graph.capture_begin(capture_error_mode="thread_local")
    call_all()
    graph.capture_end()
    return median_of(call_all), median_of(graph.replay)


def measure(libraries: list[Library], operation: str, size: int) -> None:
    me, npes = dist.get_rank(), dist.get_world_size()
    # Shares are whole vectors, also for a number of PEs that is not a power of two.
    share = size // npes // 16 * 16 // DTYPE.itemsize
    expected = result_of(operation, share)
    for library in libraries:
        dest = library.dest[:expected.numel()]
        source = library.source[:share if operation == "all_gather" else share * npes]
        times = []
        for call, result in library.calls(operation, dest, source):
            source.copy_(terms_of(me, source.numel()))
            dest.fill_(-1)
            synchronize()
            call()
            if not torch.equal(result, expected):
                raise SystemExit(f"PE {me}: {library.name}'s {operation} of {size} bytes is wrong")
            # Sums in place would otherwise overflow.
            synchronize()
            source.zero_()
            times.append(microseconds(call, 100 if size <= 1 << 20 else 8))
        if times and me == 0:
            print(npes, operation, size, library.name,
                  *(f"{min(column):.2f}" for column in zip(*times)), sep=",", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--libraries", nargs="+", choices=LIBRARIES, default=LIBRARIES)
    arguments = parser.parse_args()

    gpus = torch.cuda.device_count()
    shares_gpu = int(os.environ["LOCAL_WORLD_SIZE"]) > gpus
    if shares_gpu:
        os.environ.update(NCCL_MULTI_RANK_GPU_ENABLE="1", NCCL_NVLS_ENABLE="0",
                          TORCH_SYMM_MEM_ALLOW_OVERLAPPING_DEVICES="1")
    torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % gpus)
    torch.cuda.set_stream(torch.cuda.Stream())
    halyard.init()
    dist.init_process_group("gloo")
    libraries = [Library(name, shares_gpu) for name in arguments.libraries]
    for operation in OPERATIONS:
        for size in SIZES:
            measure(libraries, operation, size)
    synchronize()
    dist.destroy_process_group()
    halyard.finalize()


if __name__ == "__main__":
    main()
