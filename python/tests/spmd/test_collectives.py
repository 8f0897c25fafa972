import functools

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import halyard

OPERATORS = {"sum": (np.add, "bBhHiIlLefdgFD"), "prod": (np.multiply, "bBhHiIlLefdgFD"),
             "min": (np.minimum, "bBhHiIlLefdg"), "max": (np.maximum, "bBhHiIlLefdg"),
             "and": (np.bitwise_and, "?bBhHiIlL"), "or": (np.bitwise_or, "?bBhHiIlL"),
             "xor": (np.bitwise_xor, "?bBhHiIlL")}


def terms(pe, count, dtype):
    """Small integers, so that no order of combining rounds. They wrap in unsigned types."""
    real, imaginary = np.random.default_rng(pe).integers(-3, 4, (2, count))
    return (real + 1j * imaginary if dtype in "FD" else real).astype(dtype)


@pytest.mark.parametrize("op, dtype", [(op, d) for op in OPERATORS for d in OPERATORS[op][1]])
def test_reductions(pes, op, dtype):
    count = 11 * pes.n
    expected = functools.reduce(OPERATORS[op][0], [terms(pe, count, dtype) for pe in range(pes.n)])
    source, target = terms(pes.me, count, dtype), np.zeros(count, dtype)
    getattr(halyard, f"{op}_reduce")(target, source)
    assert_array_equal(target, expected)
    block = np.zeros(11, dtype)
    halyard.reducescatter(block, source, op)
    assert_array_equal(block, expected.reshape(-1, 11)[pes.me])
    halyard.reduce(source, source, halyard.OP(op))
    assert_array_equal(source, expected)


@pytest.mark.parametrize("dtype", OPERATORS["sum"][1])
def test_scans(pes, dtype):
    source, target = terms(pes.me, 5, dtype), np.ones(5, dtype)
    before = sum((terms(pe, 5, dtype) for pe in range(pes.me)), np.zeros(5, dtype))
    halyard.sum_exscan(target, source)
    assert_array_equal(target, before)
    halyard.sum_inscan(target, source)
    assert_array_equal(target, before + source)


@pytest.mark.parametrize("make", [np.array, halyard.array])
def test_large_reduction(pes, make, only_dlpack):
    a = make(terms(pes.me, 300000, "f"))
    halyard.sum_reduce(only_dlpack(a), a, size=299999)
    assert_array_equal(a[:-1], sum(terms(pe, 300000, "f") for pe in range(pes.n))[:-1])
    assert a[-1] == terms(pes.me, 300000, "f")[-1]


@pytest.mark.parametrize("dtype", ["b", "h", "f", "d", "D", "S3"])
@pytest.mark.parametrize("count", [0, 7])
def test_exchanges(pes, dtype, count):
    sources = [terms(pe, count * pes.n, dtype) for pe in range(pes.n)]
    target = np.zeros(count * pes.n, dtype)
    halyard.broadcast(target, sources[pes.me], pes.n - 1)
    assert_array_equal(target, sources[-1])
    halyard.fcollect(target, sources[pes.me], size=count)
    assert_array_equal(target, np.concatenate([source[:count] for source in sources]))
    halyard.alltoall(target, sources[pes.me])
    assert_array_equal(target, np.concatenate([s.reshape(pes.n, count)[pes.me] for s in sources]))


@pytest.mark.parametrize("dtype", "bhfdD")
def test_alltoalls(pes, dtype):
    sources = [terms(pe, 6 * pes.n, dtype) for pe in range(pes.n)]
    target, expected = np.zeros((2, 4 * pes.n), dtype)
    halyard.alltoalls(target, sources[pes.me], tst=2, sst=3)
    expected[::2] = np.concatenate([s[::3].reshape(pes.n, 2)[pes.me] for s in sources])
    assert_array_equal(target, expected)


def test_collect(pes):
    expected = [pe for pe in range(pes.n) for _ in range(pe)]
    target = np.full(len(expected) + 1, -1)
    assert halyard.collect(target, np.full(pes.me, pes.me)) == len(expected)
    assert target.tolist() == expected + [-1]


def test_alltoallv(pes):
    def share(sender, receiver):
        return [100 * sender + receiver] * ((sender + 2 * receiver) % 3)

    sent = [share(pes.me, pe) for pe in range(pes.n)]
    arriving = [share(pe, pes.me) for pe in range(pes.n)]
    target = np.full(sum(map(len, arriving)) + 1, -1)
    received = halyard.alltoallv(target, np.array(sum(sent, []), int), list(map(len, sent)))
    assert received == list(map(len, arriving))
    assert target.tolist() == sum(arriving, []) + [-1]


@pytest.mark.parametrize("call", [
    lambda target, n: halyard.collect(target, np.ones(1)),
    lambda target, n: halyard.alltoallv(target, np.ones(n), np.ones(n, int))])
def test_one_small_target_raises_on_all(pes, call):
    target = np.zeros(pes.n)
    with pytest.raises(ValueError, match="the call needs" if pes.me == 0 else "another PE's"):
        call(target[1:] if pes.me == 0 else target, pes.n)
    assert not target.any()
    call(target, pes.n)
    assert target.all()
