import array
import ctypes
import weakref

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import halyard

DTYPES = [*"?bBhHiIlLqQefdgFDG", ">i4", "S3", "U2", "i2,f8"]


def values(pe, count, dtype):
    return ((np.arange(count) * 7 + pe) % 101).astype(dtype)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("count", [0, 1, 20000])
def test_put_and_get(pes, dtype, count):
    a = halyard.zeros(count, dtype)
    halyard.put(a, values(pes.me, count, dtype), pes.right)
    halyard.barrier_all()
    assert_array_equal(a, values(pes.left, count, dtype))
    back = np.zeros(count, dtype)
    halyard.get(back, a, pes.right)
    assert_array_equal(back, values(pes.me, count, dtype))
    halyard.free(a)


def test_slices_and_size(pes):
    a = halyard.zeros((3, 4), "i")
    halyard.put(a[1], np.full(4, pes.me + 1, "i"), np.int64(pes.right))
    halyard.put(a[2], np.full(9, 7, "i"), pes.right, size=2)
    halyard.put(a[0, 3:], np.int32(5), pes.right)
    halyard.barrier_all()
    assert a.tolist() == [[0, 0, 0, 5], [pes.left + 1] * 4, [7, 7, 0, 0]]


def test_structures_at_any_alignment(pes):
    a = halyard.zeros(8, "i4,i4")
    source = np.frombuffer(bytearray(65), a.dtype, offset=1)
    source[:] = [(i, pes.me) for i in range(8)]
    halyard.put(a, source, pes.right)
    halyard.barrier_all()
    assert a.tolist() == [(i, pes.left) for i in range(8)]
    with pytest.raises(TypeError, match="but source has"):
        halyard.put(a, np.zeros(8, "i4,f4"), pes.right)


@pytest.mark.parametrize("dtype, make", [
    ("B", bytes), ("B", bytearray), ("i", lambda x: array.array("i", x)),
    ("l", lambda x: (ctypes.c_int64 * 3)(*x)), ("d", lambda x: memoryview(array.array("d", x)))])
def test_buffers(pes, dtype, make):
    a = halyard.zeros(3, dtype)
    halyard.put(memoryview(a), make([1, 2, pes.me]), pes.right)
    halyard.barrier_all()
    assert a.tolist() == [1, 2, pes.left]


@pytest.mark.parametrize("dtype", "bBhHiIlLefdFD")
def test_dlpack(pes, only_dlpack, dtype):
    a, source = halyard.zeros((2, 3), dtype), values(pes.me, 9, dtype)
    halyard.put(only_dlpack(a), source[3:], pes.right)
    halyard.barrier_all()
    back = np.zeros(7, dtype)
    halyard.get(only_dlpack(back[1:]), a, pes.right)
    assert_array_equal(back[1:], source[3:])
    alive = weakref.ref(back)
    del back
    assert alive() is None


def test_dlpack_of_version_0(pes):
    source = np.arange(4.0)

    class Old:
        def __dlpack__(self, stream=None):
            return source.__dlpack__()

        def __dlpack_device__(self):
            return 1, 0

    a = halyard.zeros(4)
    halyard.put(a, Old(), pes.right)
    halyard.barrier_all()
    assert_array_equal(a, source)


@pytest.mark.parametrize("finish", [halyard.quiet, halyard.barrier_all])
def test_nbi_keeps_its_local_array_until_quiet(pes, finish):
    a, source = halyard.zeros(100000), np.full(100000, pes.me + 1.0)
    alive = weakref.ref(source)
    halyard.put_nbi(a, source, pes.right)
    del source
    assert alive() is not None
    finish()
    assert alive() is None
    halyard.sync_all()
    back = np.zeros(100000)
    halyard.get_nbi(back, a, pes.right)
    halyard.pe_quiet([pes.right])
    assert (a == pes.left + 1).all() and (back == pes.me + 1).all()


def test_nbi_without_quiet_does_not_keep_arrays_for_ever(pes):
    a, first = halyard.zeros(1 << 20), np.ones(1 << 20)
    alive = weakref.ref(first)
    halyard.put_nbi(a, first, pes.me)
    del first
    other = np.ones(1 << 20)
    for _ in range(33):
        halyard.put_nbi(a, other, pes.me)
    assert alive() is None


@pytest.mark.parametrize("dtype", ["b", "d", "S3"])
def test_strided(pes, dtype):
    a, expected = halyard.zeros(10, dtype), np.zeros(10, dtype)
    halyard.iput(a, values(pes.me, 8, dtype), pes.right, tst=3, sst=2)
    halyard.barrier_all()
    expected[::3] = values(pes.left, 8, dtype)[::2]
    assert_array_equal(a, expected)
    back = np.zeros(4, dtype)
    halyard.iget(back, a, pes.right, sst=3, size=3)
    assert_array_equal(back[:3], values(pes.me, 6, dtype)[::2])
    assert back[3] == np.zeros((), dtype)


def test_block_strided(pes):
    a = halyard.zeros((3, 5))
    halyard.ibput(a, values(pes.me, 6, "d"), pes.right, tst=5, sst=2, bsize=2)
    halyard.barrier_all()
    assert_array_equal(a[:, :2].ravel(), values(pes.left, 6, "d"))
    assert not a[:, 2:].any()
    back = np.zeros(6)
    halyard.ibget(back, a, pes.right, tst=2, sst=5, bsize=2)
    assert_array_equal(back, values(pes.me, 6, "d"))


@pytest.mark.parametrize("put", [halyard.put_signal, halyard.put_signal_nbi])
@pytest.mark.parametrize("count", [0, 3, 50000])
def test_put_signal(pes, put, count):
    a, signal = halyard.zeros(count), halyard.new_signal()
    put(a, values(pes.me, count, "d"), pes.right, signal, 2**63 + 1, halyard.SIGNAL_SET)
    assert halyard.signal_wait_until(signal, halyard.CMP_NE, 0) == 2**63 + 1
    assert_array_equal(a, values(pes.left, count, "d"))
    halyard.barrier_all()
    put(a, a, pes.right, signal, 2, halyard.SIGNAL_ADD, size=0)
    halyard.barrier_all()
    assert halyard.signal_fetch(signal) == 2**63 + 3


def test_signal_updates_and_fence(pes):
    signal = halyard.new_signal()
    halyard.signal_set(signal, 10, pes.right)
    halyard.fence()
    halyard.signal_add(signal, pes.me, pes.right)
    halyard.barrier_all()
    assert halyard.signal_fetch(signal) == 10 + pes.left
