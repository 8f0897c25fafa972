"""The module's calls with a stream."""
import weakref

import numpy as np
import pytest
import torch

import halyard
from halyard import CMP_EQ, CMP_GE, SIGNAL_ADD
from halyard.torch import full, zeros

pytestmark = pytest.mark.gpu


@pytest.fixture(name="s")
def stream():
    with torch.cuda.stream(torch.cuda.Stream()):
        yield torch.cuda.current_stream()
    torch.cuda.synchronize()


def test_puts_and_gets(job, s):
    a, signal = zeros((5, 6), torch.bfloat16), zeros(1, torch.uint64)
    x, theirs = job.data(job.me).bfloat16(), job.data(job.left).tolist()
    halyard.put(a[0], x, job.right, stream=s)
    halyard.put_nbi(a[1], x, job.right, stream=s.cuda_stream)
    halyard.iput(a[2], x, job.right, tst=2, size=3, stream=s)
    halyard.quiet(stream=s)
    halyard.put_signal(a[3], x, job.right, signal, 1, SIGNAL_ADD, stream=s)
    halyard.put_signal_nbi(a[4], x, job.right, signal, 2, SIGNAL_ADD, stream=s)
    halyard.signal_add(signal, 4, job.right, stream=s)
    assert halyard.signal_wait_until(signal, CMP_EQ, 7, s) is None
    assert a[[0, 1, 3, 4]].tolist() == [theirs] * 4 and a[2, ::2].tolist() == theirs[:3]
    halyard.barrier_all(s)
    y = torch.zeros_like(a[:3])
    halyard.get(y[0], a[0], job.right, stream=s)
    halyard.get_nbi(y[1], a[1], job.right, stream=s)
    halyard.iget(y[2], a[2], job.right, sst=2, size=3, stream=s)
    halyard.quiet(stream=s)
    assert y[:2].tolist() == [x.tolist()] * 2 and y[2, :3].tolist() == x[:3].tolist()


def test_atomics_and_waits(job, s):
    words, real, old = full(5, 6, torch.int32), zeros(1), torch.zeros(1, device="cuda").int()
    wanted = torch.tensor([7, 9, 2, 1, 4], dtype=torch.int32, device="cuda")
    ignored = (wanted != 9).int()
    halyard.atomic_add(real, 0.5, 0, stream=s)
    halyard.atomic_inc(words[0:1], job.right, stream=s)
    halyard.atomic_set(words[1:2], 9, job.right, stream=s)
    halyard.atomic_and(words[2:3], 3, job.right, stream=s)
    halyard.atomic_xor(words[3:4], 7, job.right, stream=s)
    halyard.atomic_compare_swap_nbi(old, words[4:5], 6, 4, job.right, stream=s)
    halyard.quiet(stream=s)
    halyard.wait_until(words[0:1], CMP_EQ, 7, s)
    halyard.wait_until_all(words, CMP_GE, 9, ignored, s)
    halyard.wait_until_all_vector(words, CMP_EQ, wanted, stream=s)
    assert words.tolist() == wanted.tolist() and old.item() == 6
    halyard.TEAM_WORLD.barrier(s)
    assert real.item() == (job.n / 2 if job.me == 0 else 0)


def test_collectives(job, s):
    me, n = job.me, job.n
    wholes = torch.stack([job.data(rank, 2 * n, torch.bfloat16) for rank in range(n)])
    x, y, z = wholes[me], torch.empty_like(wholes[0]), torch.empty_like(wholes)
    halyard.sum_reduce(y, x, stream=s)
    assert torch.equal(y, wholes.sum(0))
    halyard.sum_inscan(y, x, stream=s)
    assert torch.equal(y, wholes[:me + 1].sum(0))
    halyard.reducescatter(y[:2], x, "max", stream=s)
    assert torch.equal(y[:2], wholes.amax(0).view(n, 2)[me])
    halyard.broadcast(y, x, n - 1, stream=s)
    assert torch.equal(y, wholes[-1])
    halyard.alltoall(y, x, stream=s)
    assert torch.equal(y, wholes[:, 2 * me:2 * me + 2].flatten())
    halyard.alltoalls(y, x, 2, 2, 1, stream=s)
    assert torch.equal(y[::2], wholes[:, 2 * me])
    halyard.fcollect(z, x, stream=s)
    assert torch.equal(z, wholes)
    total = halyard.collect(z, x[:me + 1], stream=s)
    assert torch.equal(z.flatten()[:total], torch.cat([wholes[i, :i + 1] for i in range(n)]))
    counts, received = torch.full((n,), me % 2, device="cuda"), torch.zeros(n, device="cuda").long()
    halyard.alltoallv(y, x, counts, received=received, stream=s)
    assert received.tolist() == [rank % 2 for rank in range(n)]
    assert torch.equal(y[:n // 2], wholes[1::2, me])
    halyard.sync(stream=s)


def test_forest(job, s):
    with halyard.StarForest(2, [job.left, job.right], [1, 0], space="device") as halo:
        for stream in s, None:
            roots, leaves = job.data(job.me, 2), torch.zeros(2, device="cuda")
            halo.bcast_begin(roots, leaves, stream=stream)
            halo.end(stream)
            assert leaves.tolist() == [job.data(job.left, 2)[1], job.data(job.right, 2)[0]]
            halo.reduce_begin(leaves, roots, stream=stream)
            halo.end(stream)
            assert torch.equal(roots, 2 * job.data(job.me, 2))
        with pytest.raises(ValueError, match="the GPU cannot address"):
            halo.bcast_begin(np.zeros(2), np.zeros(2))
    with halyard.StarForest(1, [0], [0]) as on_host:
        with pytest.raises(ValueError, match="roots is a GPU array"):
            on_host.bcast_begin(roots, leaves)
        with pytest.raises(ValueError, match="the forest is for CPUs"):
            on_host.bcast_begin(np.zeros(2), np.zeros(2), stream=s)


def test_capture(job, s):
    inbox, arrived, x = zeros(4), zeros(1, torch.uint64), torch.zeros(4, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=s):
        x += job.me + 1
        halyard.put_signal(inbox, x, job.right, arrived, 1, SIGNAL_ADD, stream=s)
        halyard.signal_consume(arrived, 1, s)
        halyard.max_reduce(x, inbox, stream=s)
    for step in 1, 2, 3:
        graph.replay()
        assert x.tolist() == [step * job.n] * 4


def test_stream_keeps_its_arrays(job, s):
    a, pinned = zeros((2, 1000)), halyard.full(4, 2, "f", "pinned")
    on_host = np.full(1000, 3, "f")
    is_alive = weakref.ref(on_host)
    sources = [torch.ones(1000, device="cuda")]
    torch.zeros(1, device="cuda")
    other = torch.cuda.Stream()
    other.wait_stream(s)
    with torch.cuda.stream(other):
        torch.cuda._sleep(200_000_000)
    halyard.put(a[0], sources.pop(), job.right, stream=other)
    halyard.put(a[1], on_host, job.right, stream=other)
    del on_host
    sources = [torch.zeros(1000, device="cuda") for _ in range(8)]
    assert is_alive() is not None
    halyard.barrier_all(other)
    other.synchronize()
    assert a.tolist() == [[1] * 1000, [3] * 1000]
    halyard.sum_reduce(pinned, pinned, stream=s)
    s.synchronize()
    assert is_alive() is None and pinned.tolist() == [2 * job.n] * 4


@pytest.mark.parametrize("kind, statement, cause", [
    (TypeError, "put(a, x, 0, ctx=halyard.CTX_DEFAULT, stream=s)", "pass ctx or stream"),
    (ValueError, "put(x, a, 0, stream=s)", "not symmetric"),
    (ValueError, "sum_reduce(x, np.ones(len(x), 'f'), stream=s)", "the GPU cannot address"),
    (ValueError, "alltoall(x, x, stream=s)", "target and source overlap"),
    (TypeError, "alltoallv(a, x, x, received=x, stream=s)", "int64 or uint64"),
    (ValueError, "attach_gpu(99)", "is attached already"),
])
def test_bad_arguments(job, s, kind, statement, cause):
    names = {"a": zeros(job.n), "x": job.data(0, job.n), "s": s}
    with pytest.raises(kind, match=cause):
        eval("halyard." + statement, globals(), names)
