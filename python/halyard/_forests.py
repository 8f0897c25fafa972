"""Star forests."""
from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _blocks, _core
from ._constants import REDUCTIONS, SPACES, choose
from ._teams import TEAM_WORLD, Team
from ._types import Array, Integer, Integers, Space, Stream

_UPDATES = {"replace": _core.OP_REPLACE, **REDUCTIONS}
_FETCHES = {**_UPDATES, "fetch": _core.OP_FETCH}


def _indices(name: str, values: Integers, count: int | None = None) -> NDArray[Any]:
    array = np.asarray(values)
    if array.ndim != 1 or (array.size > 0 and array.dtype.kind not in "iu"):
        _core.fail("StarForest", TypeError, f"{name} has dtype {array.dtype} and shape "
                   f"{array.shape}; pass a flat sequence of integers")
    if count is not None and array.size != count:
        _core.fail("StarForest", ValueError, f"{name} has {array.size} entries, but root_pes has "
                   f"{count}; pass one for each leaf")
    return array.astype(np.int64)


class StarForest:
    """Links from leaves to roots, which are entries of ordinary arrays on the PEs of a team.

    This PE has `nroots` roots. Its leaf i is entry `leaf_indices[i]`, by default i, and its root
    is entry `root_indices[i]` of `root_pes[i]`. An array's first axis numbers its entries, each of
    which has at most `max_unit_bytes`. GPU arrays need the `space` "device", and a stream needs
    that or "pinned".

    Making one is collective, and a bad link raises ValueError on all members. They make the same
    exchanges, one at a time. Only `end` touches an array that an exchange writes, and no entry may
    be both a root and a leaf. A `with` block destroys the forest, unless an exception ends it.
    """

    def __init__(self, nroots: Integer, root_pes: Integers, root_indices: Integers,
                 leaf_indices: Integers | None = None, max_unit_bytes: Integer = 8,
                 team: Team | None = None, space: Space = "host") -> None:
        pes = _indices("root_pes", root_pes)
        roots = _indices("root_indices", root_indices, pes.size)
        leaves = _indices("leaf_indices",
                          np.arange(pes.size) if leaf_indices is None else leaf_indices, pes.size)
        self._space = choose("StarForest", "space", space, SPACES)
        if team is None or team is TEAM_WORLD:
            _blocks.prepare("StarForest", self._space)
        self._handle = _core.sf_create("StarForest", team, nroots, pes, roots, leaves,
                                       max_unit_bytes, self._space)
        self._sizes = nroots, int(leaves.max(initial=-1)) + 1, max_unit_bytes
        self._open_arrays: tuple[Array, ...] = ()
        self._owners: object = None
        _forests.add(self)

    def __enter__(self) -> StarForest:
        return self

    def __exit__(self, kind: object, *rest: object) -> None:
        if kind is None:
            self.destroy()

    def _check_idle(self, call: str) -> None:
        if self._open_arrays:
            _core.fail(call, RuntimeError, "an exchange is still open; call end first")

    def _begin(self, call: str, kind: int, op: str, roots: Array, leaves: Array,
               old: Array | None, stream: Stream | None) -> None:
        self._check_idle(call)
        number = choose(call, "op", op, _FETCHES if kind == _core.SF_FETCH_OP else _UPDATES)
        self._owners = _core.sf_begin(call, self._handle, *self._sizes, kind, number, roots, leaves,
                                      old, self._space, stream)
        self._open_arrays = (roots, leaves) if old is None else (roots, leaves, old)

    def bcast_begin(self, roots: Array, leaves: Array, op: str = "replace",
                    stream: Stream | None = None) -> None:
        """Begin leaf = leaf op root. `roots` must not change until the end."""
        self._begin("StarForest.bcast_begin", _core.SF_BCAST, op, roots, leaves, None, stream)

    def reduce_begin(self, leaves: Array, roots: Array, op: str = "sum",
                     stream: Stream | None = None) -> None:
        """Begin root = root op leaf, by PE and then as listed. `leaves` must not change."""
        self._begin("StarForest.reduce_begin", _core.SF_REDUCE, op, roots, leaves, None, stream)

    def fetch_op_begin(self, roots: Array, leaves: Array, old: Array, op: str = "sum",
                       stream: Stream | None = None) -> None:
        """Begin a reduce in which each leaf's entry of `old` gets what its root held before."""
        self._begin("StarForest.fetch_op_begin", _core.SF_FETCH_OP, op, roots, leaves, old, stream)

    def end(self, stream: Stream | None = None) -> None:
        """Wait for the neighbours, and write this PE's results. Pass a stream if the begin did."""
        if not self._open_arrays:
            _core.fail("StarForest.end", RuntimeError, "no exchange is open; begin one first")
        _core.sf_end("StarForest.end", self._handle, self._open_arrays, stream)
        self._open_arrays, self._owners = (), None

    def destroy(self) -> None:
        """Destroy the forest. Collective, between exchanges. This does nothing the second time."""
        if self._handle:
            self._check_idle("StarForest.destroy")
            _core.sf_destroy("StarForest.destroy", self._handle)
            self._handle = 0
            _forests.remove(self)


def invalidate_all() -> None:
    """After a barrier: leave the forests to the library's finalize."""
    while _forests:
        forest = _forests.pop()
        forest._handle, forest._open_arrays, forest._owners = 0, (), None


# This keeps the arrays of an open exchange alive, even if the program drops the forest.
_forests: set[StarForest] = set()
