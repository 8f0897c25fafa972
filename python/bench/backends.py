"""Times all-reduces and a DDP step on a backend of torch.distributed, under oshrun or torchrun.

A figure is the median of several rounds, each of which lasts until the slowest rank is done.
"""
import argparse
import os
import statistics
import time
from collections.abc import Callable

import torch
import torch.distributed as dist
from torch import nn

import halyard.torch  # noqa: F401

ROUNDS = 7


def seconds_of(call: Callable[[], object], count: int, device: str) -> float:
    times = []
    for _ in range(ROUNDS + 1):
        dist.barrier()
        start = time.perf_counter()
        for _ in range(count):
            call()
        if device == "cuda":
            torch.cuda.synchronize()
        dist.barrier()
        times.append((time.perf_counter() - start) / count)
    return statistics.median(times[1:])


def ddp_step(device: str, width: int, layers: int, tokens: int) -> Callable[[], None]:
    torch.manual_seed(0)
    model = nn.parallel.DistributedDataParallel(nn.Sequential(*(
        nn.TransformerEncoderLayer(width, 8, 4 * width, dropout=0.0, batch_first=True)
        for _ in range(layers))).to(device))
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)
    batch = torch.randn(4, tokens // 4, width, device=device)

    def step() -> None:
        optimizer.zero_grad()
        model(batch).square().mean().backward()
        optimizer.step()
    return step


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("backend")
    parser.add_argument("device", choices=["cpu", "cuda"])
    parser.add_argument("--width", type=int, default=512)
    parser.add_argument("--layers", type=int, default=4)
    parser.add_argument("--tokens", type=int, default=256, help="of each rank, in a step")
    options = parser.parse_args()
    device = options.device
    torch.set_num_threads(1)
    if device == "cuda":
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count())
    dist.init_process_group(options.backend)

    def report(title: str, call: Callable[[], object], count: int) -> None:
        seconds = seconds_of(call, count, device)
        if dist.get_rank() == 0:
            print(f"{options.backend} {device} {dist.get_world_size()} ranks, {title}: "
                  f"{seconds * 1e6:.1f} us", flush=True)

    for nbytes, count in (1 << 10, 200), (64 << 10, 100), (16 << 20, 4):
        ranks, pattern = dist.get_world_size(), torch.arange(nbytes // 4, device=device) % 251
        tensor = (pattern + dist.get_rank()).float()
        dist.all_reduce(tensor)
        torch.testing.assert_close(tensor, (ranks * pattern + sum(range(ranks))).float())
        # Repeated sums of anything else would overflow.
        tensor.zero_()
        report(f"all_reduce of {nbytes >> 10} KiB", lambda: dist.all_reduce(tensor), count)
    report("DDP step", ddp_step(device, options.width, options.layers, options.tokens),
           10 if device == "cuda" else 2)
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
