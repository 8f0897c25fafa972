"""The module's blocking calls on tensors, and tensors on its heaps."""
import gc

import numpy as np
import pytest
import torch
from torch.multiprocessing.reductions import StorageWeakRef

import halyard
import halyard.torch
from halyard import _blocks


class Guarded(torch.Tensor):
    def __dlpack__(self, **options):
        raise BufferError("guarded")


@pytest.fixture
def space(job):
    return "device" if job.device == "cuda" else "host"


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.int64, torch.complex64])
def test_calls(job, space, dtype):
    a, b = halyard.torch.zeros((2, 3), dtype, space), halyard.torch.full(6, job.me, dtype, space)
    assert (a.shape, a.dtype, a.device.type) == ((2, 3), dtype, job.device)
    assert not a.any() and b.tolist() == [job.me] * 6
    halyard.barrier_all()
    halyard.put(a[1], job.data(job.me, 3, dtype), job.right)
    halyard.barrier_all()
    assert a.tolist() == [[0] * 3, job.data(job.left, 3, dtype).tolist()]
    x = torch.empty(6, dtype=dtype, device=job.device)
    halyard.get(x, b, job.right)
    assert x.tolist() == [job.right] * 6
    halyard.sum_reduce(x, b)
    assert x.tolist() == [sum(range(job.n))] * 6
    halyard.free(a)
    halyard.free(b)


def test_atomics_and_waits(job, space):
    word = halyard.torch.full(1, 5, space=space)
    assert halyard.atomic_fetch_add(word, 2, job.right) == 5
    halyard.wait_until(word, halyard.CMP_EQ, 7)
    halyard.free(halyard.torch.empty((0, 3), space=space))


def test_views_keep_the_block(job, space):
    a = halyard.torch.full(1000, 1.0, space=space)
    block, view = _blocks.find("test", a)[0], a[10:]
    with pytest.raises(ValueError, match="only a part"):
        halyard.free(view)
    halyard.free(a)
    del a
    with pytest.raises(ValueError, match="was freed"):
        halyard.put(view, view, job.me)
    b = halyard.torch.zeros(1000, space=space)
    view += 1
    assert not b.any() and (view == 2).all()
    del view
    gc.collect()
    halyard.free(b)
    assert block.number not in _blocks._blocks


def test_a_tensor_is_kept_until_the_quiet(job, space):
    a, x = halyard.torch.zeros(6, space=space), job.data(job.me)
    storage = StorageWeakRef(x.untyped_storage())
    halyard.put(a, x, job.right)
    halyard.put_nbi(a, x, job.right)
    del x
    assert not storage.expired()
    halyard.quiet()
    assert storage.expired()


def test_bad_arguments(job, space):
    a, x = halyard.torch.zeros(3, space=space), job.data(0, 3)
    for bad, cause in ((job.data(0)[::2], "not C-contiguous"), (x.bfloat16(), "has bfloat16"),
                       (x.clone().requires_grad_(), "detach"), (x.cfloat().conj(), "conjugate"),
                       (x.cfloat().conj().imag[:1], "resolve_neg"), (x.to_sparse(), "layout"),
                       (x.to("meta"), "does not export"), (x.as_subclass(Guarded), "guarded")):
        with pytest.raises((TypeError, ValueError), match=cause):
            halyard.put(a, bad, 0)
    with pytest.raises(ValueError, match="not symmetric"):
        halyard.put(x, a, 0)
    with pytest.raises(ValueError, match="not a symmetric array"):
        halyard.free(x)
    with pytest.raises(TypeError, match="pass one such as torch.float32"):
        halyard.torch.zeros(3, np.float32, space)
    with pytest.raises(ValueError, match="pass one number that fits"):
        halyard.torch.full(3, 1000, torch.int8, space)


@pytest.mark.gpu
def test_blocking_call_waits_for_the_current_stream(job):
    a, x = halyard.zeros(4, "f"), torch.zeros(4, device="cuda")
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(100_000_000)
        x.fill_(7)
        halyard.put(a, x, job.right)
    halyard.barrier_all()
    assert a.tolist() == [7] * 4


@pytest.mark.gpu
def test_block_outlasts_the_kernels_that_use_it(job):
    a = halyard.torch.zeros(1000)
    block = _blocks.find("test", a)[0]
    with torch.cuda.stream(torch.cuda.Stream()):
        a.fill_(1)
        torch.cuda._sleep(200_000_000)
        a.fill_(1)
    del a
    b = halyard.torch.zeros(1000)
    torch.cuda.synchronize()
    assert block.number not in _blocks._blocks and not b.any()


@pytest.mark.gpu
def test_cupy(job):
    cupy = pytest.importorskip("cupy")
    from halyard.cupy import empty, full, zeros
    with cupy.cuda.Device(torch.cuda.current_device()), cupy.cuda.Stream() as stream:
        a, b, c = zeros((2, 2), "i"), full((2, 2), job.me + 1, "i"), empty((2, 2), "i")
        assert isinstance(a, cupy.ndarray) and a.tolist() == [[0, 0]] * 2
        halyard.barrier_all()
        halyard.put(a, b, job.right, stream=stream)
        halyard.barrier_all(stream)
        halyard.max_reduce(c, b.copy())
        assert a.tolist() == [[job.left + 1] * 2] * 2 and c.tolist() == [[job.n] * 2] * 2
        halyard.free(a)
        with pytest.raises(ValueError, match="was freed"):
            halyard.put(a[0], b[0], 0)
