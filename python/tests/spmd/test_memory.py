import gc

import numpy as np
import pytest

import halyard


def test_constructors(pes):
    for a, expected in [(halyard.zeros((2, 3), "f"), np.zeros((2, 3), "f")),
                        (halyard.ones(()), np.ones(())),
                        (halyard.full((2, 2), [1, pes.me]), np.full((2, 2), [1, pes.me])),
                        (halyard.array([[1.5, 2]]), np.array([[1.5, 2]])),
                        (halyard.zeros(2, "3i"), np.zeros((2, 3), "i")),
                        (halyard.empty((0, 4), "b"), np.empty((0, 4), "b"))]:
        assert type(a) is np.ndarray and (a.shape, a.dtype) == (expected.shape, expected.dtype)
        assert (a == expected).all() and halyard.addr_accessible(a, pes.right)
        assert not halyard.addr_accessible(expected, 0) and not halyard.addr_accessible(a, pes.n)
        halyard.free(a)


def test_too_much_memory_raises_on_all():
    with pytest.raises(MemoryError, match="zeros: there is not enough memory"):
        halyard.zeros(2**50)
    assert halyard.ones(3).sum() == 3


def test_ptr(pes):
    a = halyard.full((2, 2), pes.me)
    assert halyard.ptr(a, pes.me).ctypes.data == a.ctypes.data
    rows = [halyard.ptr(a[1], pe) for pe in range(pes.n)]
    assert all(row is None or row.tolist() == [pe, pe] for pe, row in enumerate(rows))


@pytest.mark.parametrize("keep", [lambda a: a, lambda a: a[2:], memoryview,
                                  lambda a: halyard.ptr(a, 0), np.from_dlpack])
def test_a_view_on_one_pe_keeps_a_freed_block_from_reuse(pes, keep):
    a = halyard.full(64, 7.0)
    view = keep(a) if pes.me == 0 else None
    halyard.free(a)
    del a
    others = [halyard.zeros(64) for _ in range(20)]
    if pes.me == 0:
        assert (np.asarray(view) == 7).all()
        assert not any(np.shares_memory(view, other) for other in others)


def test_calls_refuse_a_freed_array(pes):
    before, a, after = halyard.zeros(8), halyard.zeros(8), halyard.zeros(8)
    halyard.free(a)
    with pytest.raises(ValueError, match="target was freed"):
        halyard.put(a[7:], np.ones(1), 0)
    with pytest.raises(ValueError, match="already freed"):
        halyard.free(a)
    assert halyard.addr_accessible(before[7:], 0) and halyard.addr_accessible(after, 0)


@pytest.mark.parametrize("frees", [True, False])
def test_memory_is_reused(pes, frees):
    """Under --check a freed range rests for a while."""
    addresses = set()
    for _ in range(60):
        a = halyard.empty(1 << 22)
        halyard.put(a[:1], np.ones(1), pes.right)
        addresses.add(a.ctypes.data)
        if frees:
            halyard.free(a)
    assert len(addresses) < 30


def test_the_garbage_collector_makes_no_collective_call(pes):
    cycle = [halyard.zeros(5), halyard.Lock(), halyard.TEAM_WORLD.split_strided(),
             halyard.Ctx.create(), halyard.StarForest(1, [pes.right], [0])]
    cycle.append(cycle)
    if pes.me == 0:
        del cycle
        gc.collect()
    total = halyard.ones(1)
    halyard.sum_reduce(total, total)
    assert total[0] == pes.n


def test_freeing_different_arrays_raises_on_all(pes):
    arrays = [halyard.zeros(1), halyard.zeros(1)]
    if pes.n > 1:
        with pytest.raises(ValueError, match="not all freeing the same array"):
            halyard.free(arrays[pes.me % 2])
    for a in arrays:
        halyard.free(a)
        assert not halyard.addr_accessible(a, 0)
