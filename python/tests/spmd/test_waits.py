import operator
import threading

import numpy as np
import pytest

import halyard
from halyard import CMP_EQ, CMP_GT


@pytest.mark.parametrize("dtype", "iIlL")
def test_comparisons(dtype):
    own = -3 if dtype.islower() else int(np.iinfo(dtype).max) - 1
    a = halyard.full(1, own, dtype)
    for cmp in halyard.CMP:
        for value in own - 1, own, own + 1, 1:
            assert halyard.test(a, cmp, value) is getattr(operator, cmp.name.lower())(own, value)


@pytest.mark.parametrize("dtype", "iIlL")
@pytest.mark.parametrize("verb", ["test", "wait_until"])
@pytest.mark.parametrize("suffix, value", [("", 4), ("_vector", [1, 4, 2, 8])])
def test_arrays(dtype, verb, suffix, value):
    a = halyard.array([1, 5, 2, 9], dtype)

    def call(form, status=None):
        return getattr(halyard, f"{verb}_{form}{suffix}")(a, CMP_GT, value, status)

    assert call("some") == [1, 3]
    assert call("some", np.array([False, True, False, False])) == [3]
    assert call("any", [0, 0, 0, 1]) == 1
    assert call("any", [1] * 4) is None and call("some", [1] * 4) == []
    assert call("all", [1, 0, 1, 0]) is (True if verb == "test" else None)
    if verb == "test":
        assert call("all") is False and call("any", [0, 1, 0, 1]) is None


def test_waits_for_other_pes(pes):
    flags = halyard.zeros(pes.n, "i")
    for pe in range(pes.n):
        halyard.atomic_set(flags[pes.me:pes.me + 1], pes.me + 1, pe)
    halyard.wait_until_all_vector(flags, CMP_EQ, np.arange(pes.n) + 1)
    assert flags.tolist() == list(range(1, pes.n + 1))


def test_a_wait_releases_the_gil(pes):
    flag = halyard.zeros(1, "l")
    setter = threading.Timer(0.05, halyard.atomic_set, (flag, 1, pes.me))
    setter.start()
    halyard.wait_until(flag, CMP_EQ, 1)
    assert flag[0] == 1
    setter.join()


def test_a_barrier_releases_the_gil(pes):
    """The others join PE 0's barrier only once its second thread has run."""
    flag = halyard.zeros(1, "l")
    if pes.me == 0:
        setter = threading.Timer(0.05, lambda: [halyard.atomic_set(flag, 1, pe)
                                                for pe in range(pes.n)])
        setter.start()
        halyard.barrier_all()
        setter.join()
    else:
        halyard.wait_until(flag, CMP_EQ, 1)
        halyard.barrier_all()
    assert flag[0] == 1
