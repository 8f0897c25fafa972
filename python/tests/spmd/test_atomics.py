import operator

import numpy as np
import pytest

import halyard

UPDATES = {"set": lambda old, new: new, "add": operator.add, "and": operator.and_,
           "or": operator.or_, "xor": operator.xor}
CASES = [(name, dtype) for name in UPDATES for dtype in "iIlL"] + [
    (name, dtype) for name in ("set", "add") for dtype in "fd"]


@pytest.mark.parametrize("name, dtype", CASES)
def test_updates(pes, name, dtype):
    a, old = halyard.full(3, 12, dtype), np.zeros(1, dtype)
    value = {"i": -6, "l": -2**40, "L": 2**63 + 6, "I": 2**31 + 6}.get(dtype, 6.5)
    fetching = "atomic_swap" if name == "set" else f"atomic_fetch_{name}"
    assert getattr(halyard, f"atomic_{name}")(a[:1], value, pes.right) is None
    assert getattr(halyard, fetching)(a[1:2], value, pes.right) == 12
    getattr(halyard, fetching + "_nbi")(old, a[2:], value, pes.right)
    halyard.barrier_all()
    expected = UPDATES[name](12, value)
    assert old[0] == 12 and a.tolist() == [expected] * 3
    assert halyard.atomic_fetch(a[:1], pes.right) == expected
    halyard.atomic_fetch_nbi(old, a[:1], pes.right)
    halyard.quiet()
    assert old.item() == expected


@pytest.mark.parametrize("dtype", "iIlL")
def test_compare_swap(pes, dtype):
    a, old = halyard.full(1, 5, dtype), np.zeros(1, dtype)
    assert halyard.atomic_compare_swap(a, 4, 9, pes.right) == 5
    assert halyard.atomic_compare_swap(a, 5, 7, pes.right) == 5
    halyard.atomic_compare_swap_nbi(old, a, 7, 8, pes.right)
    halyard.barrier_all()
    assert (old[0], a[0]) == (7, 8)


def test_increments_give_each_number_once(pes):
    counter, mine = halyard.zeros(1, "l"), np.zeros(40, "l")
    mine[:20] = [halyard.atomic_fetch_inc(counter, 0) for _ in range(20)]
    for i in range(20, 40):
        halyard.atomic_fetch_inc_nbi(mine[i:i + 1], counter, 0)
    halyard.barrier_all()
    halyard.atomic_inc(counter, 0)
    halyard.barrier_all()
    drawn = np.zeros(40 * pes.n, "l")
    halyard.fcollect(drawn, mine)
    assert sorted(drawn) == list(range(40 * pes.n))
    assert halyard.atomic_fetch(counter, 0) == 41 * pes.n


def test_lock(pes):
    lock, counter, value = halyard.Lock(), halyard.zeros(1, "l"), np.zeros(1, "l")
    for _ in range(10):
        with lock:
            halyard.get(value, counter, 0)
            halyard.put(counter, value + 1, 0)
    halyard.barrier_all()
    assert halyard.atomic_fetch(counter, 0) == 10 * pes.n
    assert pes.me != 0 or lock.acquire(blocking=False)
    halyard.barrier_all()
    if pes.me != 0:
        assert not lock.acquire(blocking=False)
    halyard.barrier_all()
    if pes.me == 0:
        lock.release()
    with pytest.raises(RuntimeError, match="does not hold the lock"):
        lock.release()
    lock.destroy()
    with pytest.raises(ValueError, match="was freed"):
        lock.acquire()
