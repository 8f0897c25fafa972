"""The backend's collectives, against values that each rank computes alone."""
import functools

import pytest
import torch
import torch.distributed as dist
import torch.distributed._functional_collectives as functional
from torch.distributed import ReduceOp

INTEGERS = torch.int8, torch.uint8, torch.int16, torch.int32, torch.int64
FLOATS = (torch.float16, torch.bfloat16, torch.float32, torch.float64, torch.float8_e4m3fn,
          torch.float8_e5m2)


@pytest.fixture(params=[False, True], ids=["blocking", "async"])
def call(request):
    def run(function, *args, **keywords):
        work = function(*args, async_op=request.param, **keywords)
        assert (work is not None) == request.param
        assert work is None or work.wait()
    return run


def test_dtypes_and_operators(job):
    def check(dtype, op, combine, finish=lambda total: total):
        terms = [(torch.arange(7) * (rank + 1) % 3) for rank in range(job.n)]
        terms = [term.to(dtype).to(torch.bool if dtype is torch.bool else torch.int64)
                 for term in terms]
        x = terms[job.me].to(dtype).to(job.device, copy=True)
        dist.all_reduce(x, op)
        wanted = finish(functools.reduce(combine, terms).double()).to(dtype)
        assert x.cpu().tolist() == wanted.tolist(), (dtype, op)

    for dtype in *INTEGERS, *FLOATS, torch.bool, torch.uint16, torch.uint32, torch.uint64:
        check(dtype, ReduceOp.SUM, torch.add)
        check(dtype, ReduceOp.PRODUCT, torch.mul)
        check(dtype, ReduceOp.MIN, torch.minimum)
        check(dtype, ReduceOp.MAX, torch.maximum)
    for dtype in *INTEGERS, torch.bool:
        check(dtype, ReduceOp.BAND, torch.bitwise_and)
        check(dtype, ReduceOp.BOR, torch.bitwise_or)
        check(dtype, ReduceOp.BXOR, torch.bitwise_xor)
    for dtype in INTEGERS + FLOATS:
        check(dtype, ReduceOp.AVG, torch.add, lambda total: total / job.n)
    for dtype in FLOATS:
        for factor in 0.5, torch.tensor([0.5], device=job.device):
            check(dtype, dist._make_nccl_premul_sum(factor), torch.add, lambda total: total / 2)

    large = torch.full((3,), 60000, dtype=torch.float16, device=job.device)
    dist.all_reduce(large, ReduceOp.AVG)
    assert large.tolist() == [60000] * 3
    z = torch.full((2,), 1 + 2j, device=job.device)
    dist.all_reduce(z)
    assert z.tolist() == [job.n * (1 + 2j)] * 2


@pytest.mark.parametrize("count", [0, 1, 1000, 700_001])
def test_even_collectives(job, call, count):
    me, n, root = job.me, job.n, job.n - 1
    parts = [job.data(rank, count) for rank in range(n)]
    wholes = [job.data(rank, n * count) for rank in range(n)]
    mine = slice(me * count, (me + 1) * count)

    x = parts[me].clone()
    call(dist.all_reduce, x)
    assert torch.equal(x, sum(parts))
    x = parts[me].clone()
    call(dist.reduce, x, root)
    assert torch.equal(x, sum(parts) if me == root else parts[me])
    x = parts[me].clone()
    call(dist.broadcast, x, root)
    assert torch.equal(x, parts[root])
    call(dist.reduce_scatter_tensor, x, wholes[me])
    assert torch.equal(x, sum(wholes)[mine])
    call(dist.scatter, x, [part + 1 for part in parts] if me == root else None, root)
    assert torch.equal(x, parts[me] + 1)
    call(dist.reduce_scatter, x, [part * me for part in parts], ReduceOp.MAX)
    assert torch.equal(x, parts[me] * (n - 1))

    y = torch.zeros_like(wholes[me])
    call(dist.all_gather_into_tensor, y, parts[me])
    assert torch.equal(y, torch.cat(parts))
    call(dist.all_to_all_single, y, wholes[me])
    assert torch.equal(y, torch.cat([whole[mine] for whole in wholes]))
    rows = list(y.view(n, count))
    call(dist.all_gather, rows, parts[me])
    assert torch.equal(y, torch.cat(parts))
    call(dist.gather, parts[me] + 1, rows if me == root else None, root)
    assert torch.equal(y, torch.cat(parts) + (me == root))
    call(dist.barrier)


def test_uneven_collectives(job, call):
    me, ranks = job.me, range(job.n)
    outputs = [job.data(9, rank) for rank in ranks]
    call(dist.all_gather, outputs, job.data(me, me))
    assert all(torch.equal(outputs[rank], job.data(rank, rank)) for rank in ranks)
    x = job.data(9, me)
    call(dist.reduce_scatter, x, [job.data(me, rank) for rank in ranks])
    assert torch.equal(x, sum(job.data(rank, me) for rank in ranks))

    def share(sender, receiver):
        return job.data(sender + receiver, 6 * (2 * sender + receiver)).view(-1, 3)
    sent, wanted = [share(me, rank) for rank in ranks], [share(rank, me) for rank in ranks]
    outputs = [torch.zeros_like(part) for part in wanted]
    call(dist.all_to_all, outputs, sent)
    assert all(map(torch.equal, outputs, wanted))
    y = torch.zeros_like(torch.cat(wanted))
    call(dist.all_to_all_single, y, torch.cat(sent), list(map(len, wanted)), list(map(len, sent)))
    assert torch.equal(y, torch.cat(wanted))


def test_in_place(job, call):
    wholes = [job.data(rank, 4 * job.n).view(job.n, 4) for rank in range(job.n)]
    x = wholes[job.me].clone()
    call(dist.all_gather_into_tensor, x, x[job.me])
    assert all(torch.equal(x[rank], wholes[rank][rank]) for rank in range(job.n))
    x = wholes[job.me].clone()
    call(dist.reduce_scatter_tensor, x[job.me], x)
    assert torch.equal(x[job.me], sum(wholes)[job.me])
    x = wholes[job.me].clone()
    call(dist.all_to_all_single, x, x)
    assert torch.equal(x, torch.stack([whole[job.me] for whole in wholes]))


def test_unusual_tensors(job, call):
    total = sum(job.data(rank) for rank in range(job.n))
    x = job.data(job.me).view(2, 3).T
    call(dist.all_reduce, x)
    assert torch.equal(x, total.view(2, 3).T)
    x = job.data(job.me)
    call(dist.broadcast, x[::2], 0)
    assert torch.equal(x[::2], job.data(0)[::2]) and torch.equal(x[1::2], job.data(job.me)[1::2])
    weight = torch.nn.Parameter(torch.full((), 2.0 * job.me, device=job.device))
    call(dist.all_reduce, weight, ReduceOp.AVG)
    assert weight.item() == job.n - 1 and weight.is_leaf
    with torch.inference_mode():
        x = torch.full((4,), 2.0 * job.me, device=job.device)
    call(dist.all_reduce, x[::2], ReduceOp.AVG)
    call(dist.all_reduce, x[1:2], ReduceOp.AVG)
    assert x.tolist() == [job.n - 1] * 3 + [2 * job.me]
    pending = functional.all_reduce(job.data(job.me), "sum", dist.group.WORLD)
    call(dist.all_reduce, pending)
    assert torch.equal(pending, total * job.n)


def test_functional_collectives(job):
    world, wholes = dist.group.WORLD, [job.data(rank, job.n) for rank in range(job.n)]
    x = wholes[job.me]
    assert torch.equal(functional.all_gather_tensor(x, 0, world), torch.cat(wholes))
    assert functional.reduce_scatter_tensor(x, "sum", 0, world).item() == sum(wholes)[job.me]
    assert torch.equal(functional.all_to_all_single(x, None, None, world),
                       torch.stack(wholes)[:, job.me])
    assert torch.equal(functional.broadcast(x, 0, world), wholes[0])


def test_coalescing_and_futures(job):
    xs = [job.data(job.me, count) for count in (2, 3)]
    with dist._coalescing_manager(device=xs[0].device, async_ops=True) as manager:
        for x in xs:
            dist.all_reduce(x)
    manager.wait()
    assert all(torch.equal(x, sum(job.data(rank, len(x)) for rank in range(job.n))) for x in xs)
    ones = torch.ones(3, device=job.device)
    future = dist.all_reduce(ones, async_op=True).get_future().then(lambda f: f.value()[0] + 1)
    assert future.wait().tolist() == [job.n + 1] * 3


def test_collective_in_a_callback(job):
    def again(future):
        return dist.all_reduce(future.value()[0], async_op=True).get_future().wait()[0]
    futures = [dist.all_reduce(torch.ones(count, device=job.device), async_op=True).get_future()
               .then(again) for count in (300_000, 3, 4)]
    assert all((future.wait() == job.n ** 2).all() for future in futures)


def test_objects(job):
    everyone = [None] * job.n
    dist.all_gather_object(everyone, "x" * job.me)
    assert everyone == ["x" * rank for rank in range(job.n)]


def test_subgroups(job):
    for ranks in [job.n - 1], list(range(0, job.n, 2)), sorted({0, 1 % job.n, job.n - 1}):
        group = dist.new_group(ranks)
        if job.me in ranks:
            x = job.data(job.me)
            dist.all_reduce(x, group=group)
            assert torch.equal(x, sum(map(job.data, ranks)))
            x = job.data(job.me)
            dist.broadcast(x, ranks[-1], group)
            assert torch.equal(x, job.data(ranks[-1]))
            dist.barrier(group)
            dist.destroy_process_group(group)


def test_groups_in_any_order(job):
    groups = [dist.new_group(), dist.new_group()]
    xs = [torch.full((3,), value, device=job.device) for value in (1, 2)]
    order = (0, 1) if job.me % 2 or job.device == "cuda" else (1, 0)
    for work in [dist.all_reduce(xs[i], group=groups[i], async_op=True) for i in order]:
        work.wait()
    assert [x[0].item() for x in xs] == [job.n, 2 * job.n]
    for group in groups:
        dist.destroy_process_group(group)


def test_blocking_call_follows_async_ones(job):
    xs = [torch.ones(count, device=job.device) for count in (300_000, 5, 7)]
    works = [dist.all_reduce(x, async_op=True) for x in xs[:2]]
    dist.all_reduce(xs[2])
    assert all(work.wait() for work in works) and all((x == job.n).all() for x in xs)


@pytest.mark.parametrize("kind, statement, cause", [
    (TypeError, "dist.all_reduce(x, ReduceOp.BAND)", "no BAND of torch.float32"),
    (TypeError, "dist.all_reduce(x.bool(), ReduceOp.AVG)", "no AVG of torch.bool"),
    (TypeError, "dist.all_reduce(x.int(), dist._make_nccl_premul_sum(2.0))", "no PREMUL_SUM"),
    (TypeError, "dist.all_reduce(x.to_sparse())", "pass a dense one"),
    (TypeError, "dist.all_reduce(x.to('meta'))", "a tensor is on meta"),
    (TypeError, "dist.all_gather_into_tensor(x.repeat(n).double(), x)", "of one dtype"),
    (ValueError, "dist.all_gather_into_tensor(x.repeat(n + 1), x)", "the call needs"),
    (ValueError, "dist.reduce_scatter_tensor(x, x[1:])", "the call needs"),
    (ValueError, "dist.all_gather([x] * (n + 1), x)", "a list has"),
    (ValueError, "dist.all_to_all_single(x, x + 1, [7] * n, [7] * n)", "rows do not split"),
    (ValueError, "dist.broadcast(x, group_src=n)", "out of range"),
    (ValueError, "dist.isend(x, group_dst=n)", "there is no rank"),
])
def test_bad_arguments(job, kind, statement, cause):
    with pytest.raises(kind, match=rf"PE \d+: \w+: .*{cause}"):
        eval(statement, globals(), {"x": job.data(0), "n": job.n})
