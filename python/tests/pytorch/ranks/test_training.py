"""A small transformer learns the same on several ranks as in one process, and the same again."""
import functools
import hashlib

import pytest
import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import fully_shard
from torch.distributed.pipelining import PipelineStage, Schedule1F1B
from torch.distributed.tensor.parallel import ColwiseParallel, RowwiseParallel, parallelize_module

STEPS, BATCH, LENGTH, WIDTH, HEAD, WORDS = 20, 12, 8, 48, 4, 16


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        self.q, self.k, self.v, self.out, self.up, self.down = (
            nn.Linear(WIDTH, WIDTH) for _ in range(6))

    def forward(self, x):
        y = self.norm1(x)
        q, k, v = (f(y).unflatten(2, (-1, HEAD)).transpose(1, 2) for f in (self.q, self.k, self.v))
        x = x + self.out(((q @ k.mT / HEAD ** 0.5).softmax(-1) @ v).transpose(1, 2).flatten(2))
        return x + self.down(self.up(self.norm2(x)).tanh())


def with_ddp(model, device):
    return nn.parallel.DistributedDataParallel(model, bucket_cap_mb=0.03)


def with_fsdp2(model, device):
    mesh = init_device_mesh(device, (dist.get_world_size(),))
    for module in model[1], model[2], model:
        fully_shard(module, mesh=mesh)
    return model


def with_tensor_parallelism(model, device):
    mesh = init_device_mesh(device, (dist.get_world_size(),))
    for block in model[1:3]:
        parallelize_module(block, mesh, {
            **{name: ColwiseParallel() for name in ("q", "k", "v", "up")},
            "out": RowwiseParallel(), "down": RowwiseParallel()})
    return model


def train(device, parallelize=None):
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(WORDS, WIDTH), Block(), Block(), nn.Linear(WIDTH, WORDS))
    words = torch.randint(WORDS, (STEPS, BATCH, LENGTH)).to(device)
    model = parallelize(model.to(device), device) if parallelize else model.to(device)
    splits_batch = parallelize in (with_ddp, with_fsdp2)
    if splits_batch:
        words = words.chunk(dist.get_world_size(), 1)[dist.get_rank()]
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.5, foreach=False)
    losses = []
    for batch in nn.functional.one_hot(words, WORDS).float():
        loss = -(model(batch).log_softmax(-1) * batch.roll(1, -1)).sum(-1).mean()
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        losses.append(loss.detach())
    losses = torch.stack(losses)
    if splits_batch:
        dist.all_reduce(losses, dist.ReduceOp.AVG)
    return losses.cpu()


train_alone = functools.cache(train)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("parallelize", [with_ddp, with_fsdp2, with_tensor_parallelism])
def test_losses(job, parallelize):
    losses = train(job.device, parallelize)
    assert losses[-1] < losses[0] / 2
    torch.testing.assert_close(losses, train_alone(job.device), rtol=1e-4, atol=1e-5)
    # The test that starts the job compares this between jobs.
    if job.me == 0:
        print(f"\n{parallelize.__name__}: {hashlib.sha256(losses.numpy()).hexdigest()}")


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_pipeline(job):
    if job.n == 1:
        pytest.skip("a pipeline needs two ranks")
    torch.manual_seed(0)
    blocks = nn.Sequential(*(Block() for _ in range(job.n))).to(job.device)
    x = torch.randn(BATCH, LENGTH, WIDTH).to(job.device)
    own = blocks[job.me]
    wanted, = torch.autograd.grad(nn.functional.mse_loss(blocks(x), x), own.up.weight)
    schedule = Schedule1F1B(PipelineStage(own, job.me, job.n, x.device), 4, nn.functional.mse_loss)
    schedule.step(*[x] * (job.me == 0), target=x)
    torch.testing.assert_close(own.up.weight.grad, wanted)
