"""What only CUDA tensors have in the backend: streams, and capture in graphs."""
import pytest
import torch
import torch.distributed as dist

pytestmark = pytest.mark.gpu


def test_collectives_on_several_streams(job):
    streams = [torch.cuda.Stream() for _ in range(3)]
    xs = [torch.ones(count, device="cuda") for count in (1 << 20, 3, 1000) * 3]
    torch.cuda.synchronize()
    for i, x in enumerate(xs):
        with torch.cuda.stream(streams[i % 3]):
            torch.cuda._sleep(1_000_000 * ((i + job.me) % 3))
            dist.all_reduce(x)
    torch.cuda.synchronize()
    assert all((x == job.n).all() for x in xs)


def test_async_call_keeps_its_input(job):
    whole = torch.empty(job.n * 1000, device="cuda")
    if job.me == 0:
        torch.cuda._sleep(100_000_000)
    first = dist.all_reduce(torch.ones(1, device="cuda"), async_op=True)
    second = dist.all_gather_into_tensor(whole, torch.ones(1000, device="cuda"), async_op=True)
    others = [torch.zeros(1000, device="cuda") for _ in range(4)]
    assert first.wait() and second.wait() and whole.all() and not any(map(torch.any, others))


def test_send_follows_the_stream(job):
    x, inbox = torch.zeros(9, device="cuda"), torch.zeros(9, device="cuda")
    torch.cuda._sleep(50_000_000)
    x += 1
    inbox += 5
    for work in dist.isend(x, job.right), dist.irecv(inbox, job.left):
        work.wait()
    assert inbox.tolist() == [1] * 9


@pytest.mark.parametrize("count", [8, 2_500_000])
def test_capture(job, count):
    x = job.data(job.me, count)
    mean, inbox, own = (torch.empty_like(x) for _ in range(3))
    whole = torch.empty(job.n, count, device="cuda")

    def body():
        mean.copy_(x)
        work = dist.all_reduce(mean, dist.ReduceOp.AVG, async_op=True)
        dist.all_gather_into_tensor(whole, x)
        dist.scatter(own, list(whole + 1) if job.me == 0 else None, 0)
        work.wait()
        for work in dist.batch_isend_irecv([dist.P2POp(dist.irecv, inbox, job.left),
                                            dist.P2POp(dist.isend, x, job.right)]):
            work.wait()

    body()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        body()
    for step in range(1, 5):
        x += 1
        graph.replay() if step != 3 else body()
        parts = torch.stack([job.data(rank, count) + step for rank in range(job.n)])
        assert torch.equal(whole, parts) and torch.equal(own, x + 1)
        assert torch.equal(inbox, parts[job.left])
        torch.testing.assert_close(mean, parts.mean(0))
