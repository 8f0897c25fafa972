import weakref

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import halyard
from halyard import StarForest


@pytest.mark.parametrize("dtype, unit", [("i", ()), ("d", (2, 3)), ("g", ()), ("S3", (2,))])
def test_ghosts(pes, dtype, unit):
    def own(pe):
        return (np.arange(6 * np.prod(unit, dtype=int)) + 40 * pe).astype(dtype).reshape(6, *unit)

    x = own(pes.me)
    with StarForest(4, [pes.left, pes.right], [3, 0], [5, 4], max_unit_bytes=48) as forest:
        forest.bcast_begin(x, x)
        forest.end()
    assert_array_equal(x, [*own(pes.me)[:4], own(pes.right)[0], own(pes.left)[3]])


def test_reduce_and_fetch(pes, only_dlpack):
    roots, old = np.full(2 if pes.me == 0 else 0, 100), np.zeros(3, int)
    with StarForest(roots.size, [0, 0, 0], [1, 1, 0]) as forest:
        forest.reduce_begin(np.array([1, 2, pes.me]), only_dlpack(roots))
        forest.end()
        first, second = 100 + sum(range(pes.n)), 100 + 3 * pes.n
        assert roots.tolist() == ([first, second] if pes.me == 0 else [])
        forest.fetch_op_begin(roots, np.ones(3, int), old)
        forest.end()
        assert old.tolist() == [second + 2 * pes.me, second + 2 * pes.me + 1, first + pes.me]
        forest.reduce_begin(np.full(3, -pes.me), roots, halyard.OP_MIN)
        forest.end()
        forest.fetch_op_begin(roots, old, old, "fetch")
        forest.end()
        assert old.tolist() == [1 - pes.n] * 3


def test_an_open_exchange_keeps_its_arrays(pes):
    leaves = np.zeros(1)
    alive = weakref.ref(leaves)
    with StarForest(1, [pes.right], [0]) as forest:
        forest.bcast_begin(np.ones(1), leaves)
        del leaves
        assert alive() is not None
        for call in forest.destroy, lambda: forest.bcast_begin(np.ones(1), np.ones(1)):
            with pytest.raises(RuntimeError, match="still open"):
                call()
        forest.end()
        assert alive() is None
        with pytest.raises(RuntimeError, match="no exchange is open"):
            forest.end()
    with pytest.raises(ValueError, match="was destroyed"):
        forest.bcast_begin(np.ones(1), np.ones(1))


@pytest.mark.parametrize("pe, index, leaf", [(0, 1, 0), (2**32, 0, 0), (0, -1, 0), (0, 0, -1)])
def test_one_bad_link_raises_on_all(pes, pe, index, leaf):
    with pytest.raises(ValueError, match="StarForest: an argument is not valid"):
        StarForest(1, [pe], [index], [leaf]) if pes.me == 0 else StarForest(1, [], [])


def test_bad_arrays(pes):
    with StarForest(2, [pes.right], [1], [2]) as forest:
        for kind, message, roots, leaves, op in [
            (ValueError, "roots has 1 elements", np.ones(1), np.ones(3), "sum"),
            (ValueError, "leaves has 2 elements", np.ones(2), np.ones(2), "sum"),
            (TypeError, "has float32", np.ones(2), np.ones(3, "f"), "sum"),
            (TypeError, "integers or bool", np.ones(2), np.ones(3), "xor"),
            (ValueError, "op is 'fetch'", np.ones(2), np.ones(3), "fetch"),
            (ValueError, "same shape", np.ones((2, 2)), np.ones(6), "sum"),
            (ValueError, "raise max_unit_bytes", np.ones((2, 2)), np.ones((3, 2)), "sum"),
        ]:
            with pytest.raises(kind, match=message):
                forest.bcast_begin(roots, leaves, op)
