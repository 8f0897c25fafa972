"""The backend's sends and receives."""
import datetime
import time

import pytest
import torch
import torch.distributed as dist


@pytest.mark.parametrize("count", [0, 5, 5_000_001])
def test_rings(job, count):
    for receives_first in False, True:
        inbox = torch.zeros(count, device=job.device)
        ops = [dist.P2POp(dist.isend, job.data(job.me, count), job.right),
               dist.P2POp(dist.irecv, inbox, job.left)]
        for work in dist.batch_isend_irecv(ops[::-1] if receives_first else ops):
            work.wait()
        assert torch.equal(inbox, job.data(job.left, count))


def test_tags_groups_and_order(job):
    other = dist.new_group()
    labels = [(None, 1), (None, 2), (other, 1), (None, 1)]
    sends = [dist.isend(job.data(job.me + i, 600_000), job.right, group, tag)
             for i, (group, tag) in enumerate(labels)]
    for i in 2, 1, 0, 3:
        inbox = job.data(0, 600_000)
        dist.irecv(inbox, job.left, *labels[i]).wait()
        assert torch.equal(inbox, job.data(job.left + i, 600_000))
    assert all(send.wait() and send.is_completed() for send in sends)
    dist.destroy_process_group(other)


def test_any_source_and_strides(job):
    if job.me > 0:
        dist.send(job.data(job.me, 12)[::2], 0)
        return
    senders = set()
    for _ in range(1, job.n):
        inbox = torch.zeros(6, 2, device=job.device)
        sender = dist.recv(inbox[:, 1])
        senders.add(sender)
        assert torch.equal(inbox[:, 1], job.data(sender, 12)[::2]) and not inbox[:, 0].any()
    assert senders == set(range(1, job.n))


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("late", [dist.isend, dist.irecv])
def test_message_passes_a_collective(job, late, is_async):
    """Rank 0 waits for its side of a message only after a collective that rank 1 enters later."""
    if job.n == 1:
        pytest.skip("it needs two ranks")
    x, total = job.data(job.me, 5_000_000), torch.ones(1, device=job.device)
    if job.me == 0:
        message = late(x, 1)
    elif job.me == 1:
        time.sleep(0.1)
        (dist.recv if late is dist.isend else dist.send)(x, 0)
    work = dist.all_reduce(total, async_op=is_async)
    assert (work is None or work.wait()) and total.tolist() == [job.n]
    if job.me < 2:
        assert job.me == 1 or message.wait()
        assert torch.equal(x, job.data(late is dist.irecv, 5_000_000))


def test_wrong_size_and_time_out(job):
    receive = dist.irecv(job.data(0, 5), job.left)
    with pytest.raises(RuntimeError, match="has not completed within"):
        receive.wait(datetime.timedelta(milliseconds=10))
    dist.barrier()
    send = dist.isend(job.data(0, 6), job.right)
    with pytest.raises(ValueError, match="has sent 24 bytes, but the tensor has 20"):
        receive.wait()
    assert send.wait()
