"""Puts, gets, the updates of signals, and ordering."""
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._constants import SIGNAL
from ._core import GET, NBI, PUT
from ._memory import allocate
from ._teams import Ctx
from ._types import Array, Integer, Integers, Stream


def put(target: Array, source: Array, pe: Integer, size: Integer | None = None,
        ctx: Ctx | None = None, stream: Stream | None = None) -> None:
    """Copy local `source` to symmetric `target` on `pe`.

    They have one dtype and the same number of elements, unless `size` says how many to copy. On
    return `source` can be reused; delivery is certain after `quiet`.
    """
    _core.copy("put", PUT, target, source, pe, ctx, size, stream)


def get(target: Array, source: Array, pe: Integer, size: Integer | None = None,
        ctx: Ctx | None = None, stream: Stream | None = None) -> None:
    """Copy symmetric `source` on `pe` to local `target`. On return the data is there."""
    _core.copy("get", GET, target, source, pe, ctx, size, stream)


def put_nbi(target: Array, source: Array, pe: Integer, size: Integer | None = None,
            ctx: Ctx | None = None, stream: Stream | None = None) -> None:
    """Start a `put`. `source` must not change until `quiet`, and is kept alive until then."""
    _core.copy("put_nbi", PUT | NBI, target, source, pe, ctx, size, stream)


def get_nbi(target: Array, source: Array, pe: Integer, size: Integer | None = None,
            ctx: Ctx | None = None, stream: Stream | None = None) -> None:
    """Start a `get`. The data is there after `quiet`."""
    _core.copy("get_nbi", GET | NBI, target, source, pe, ctx, size, stream)


def iput(target: Array, source: Array, pe: Integer, tst: Integer = 1, sst: Integer = 1,
         size: Integer | None = None, ctx: Ctx | None = None, stream: Stream | None = None) -> None:
    """Put `size` elements that lie `sst` apart in `source`, and `tst` apart in `target`."""
    _core.copy_strided("iput", PUT, target, source, pe, ctx, 1, tst, sst, size, stream)


def iget(target: Array, source: Array, pe: Integer, tst: Integer = 1, sst: Integer = 1,
         size: Integer | None = None, ctx: Ctx | None = None, stream: Stream | None = None) -> None:
    """Get `size` elements that lie `sst` apart in `source`, and `tst` apart in `target`."""
    _core.copy_strided("iget", GET, target, source, pe, ctx, 1, tst, sst, size, stream)


def ibput(target: Array, source: Array, pe: Integer, tst: Integer, sst: Integer, bsize: Integer,
          size: Integer | None = None, ctx: Ctx | None = None,
          stream: Stream | None = None) -> None:
    """An `iput` of `size` blocks of `bsize` elements. The strides still count elements."""
    _core.copy_strided("ibput", PUT, target, source, pe, ctx, bsize, tst, sst, size, stream)


def ibget(target: Array, source: Array, pe: Integer, tst: Integer, sst: Integer, bsize: Integer,
          size: Integer | None = None, ctx: Ctx | None = None,
          stream: Stream | None = None) -> None:
    """An `iget` of `size` blocks of `bsize` elements. The strides still count elements."""
    _core.copy_strided("ibget", GET, target, source, pe, ctx, bsize, tst, sst, size, stream)


def new_signal() -> NDArray[Any]:
    """Return a new signal: a symmetric array of one uint64, which is 0. Collective."""
    return allocate("new_signal", 1, np.uint64, "host", True)


def put_signal(target: Array, source: Array, pe: Integer, signal: Array, value: Integer,
               sigop: SIGNAL, size: Integer | None = None, ctx: Ctx | None = None,
               stream: Stream | None = None) -> None:
    """A `put`, and then an update of `signal` on `pe` that never overtakes the data."""
    _core.put_signal("put_signal", PUT, target, source, pe, ctx, size, signal, value, sigop, stream)


def put_signal_nbi(target: Array, source: Array, pe: Integer, signal: Array, value: Integer,
                   sigop: SIGNAL, size: Integer | None = None, ctx: Ctx | None = None,
                   stream: Stream | None = None) -> None:
    """Start a `put_signal`. `source` must not change until `quiet`."""
    _core.put_signal("put_signal_nbi", PUT | NBI, target, source, pe, ctx, size, signal, value,
                     sigop, stream)


def signal_set(signal: Array, value: Integer, pe: Integer, ctx: Ctx | None = None,
               stream: Stream | None = None) -> None:
    """Set `signal` on `pe` to `value`."""
    _core.update_signal("signal_set", signal, value, SIGNAL.SET, pe, ctx, stream)


def signal_add(signal: Array, value: Integer, pe: Integer, ctx: Ctx | None = None,
               stream: Stream | None = None) -> None:
    """Add `value` to `signal` on `pe`."""
    _core.update_signal("signal_add", signal, value, SIGNAL.ADD, pe, ctx, stream)


def fence(ctx: Ctx | None = None) -> None:
    """Let earlier puts, atomics and signals reach each PE before later ones do."""
    _core.fence("fence", ctx)


def quiet(ctx: Ctx | None = None, stream: Stream | None = None) -> None:
    """Complete the context's earlier operations."""
    _core.quiet("quiet", ctx, stream)


def pe_quiet(pes: Integers, ctx: Ctx | None = None) -> None:
    """Complete the context's earlier operations that target these PEs."""
    for pe in pes:
        _core.pe_quiet("pe_quiet", pe, ctx)
