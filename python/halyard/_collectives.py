"""Collectives. Their arrays need not be symmetric, and the default team is the world.

With a `stream` they are GPU arrays or pinned ones, and all members pass a stream.
"""
from typing import overload

from . import _core
from ._constants import REDUCTIONS, choose
from ._core import REDUCE, REDUCE_SCATTER
from ._teams import Team
from ._types import Array, Integer, Integers, Stream


def barrier_all(stream: Stream | None = None) -> None:
    """Quiet, and then wait for all PEs."""
    _core.barrier("barrier_all", None, stream)


def sync_all(stream: Stream | None = None) -> None:
    """Wait for all PEs, with no quiet."""
    _core.sync("sync_all", None, stream)


def sync(team: Team | None = None, stream: Stream | None = None) -> None:
    """Wait for the members of `team`, with no quiet."""
    _core.sync("sync", team, stream)


def broadcast(target: Array, source: Array, root: Integer, size: Integer | None = None,
              team: Team | None = None, stream: Stream | None = None) -> None:
    """Copy `source` of the member `root` to `target` of all members. They may be one array."""
    _core.broadcast("broadcast", team, target, source, size, root, stream)


def fcollect(target: Array, source: Array, size: Integer | None = None, team: Team | None = None,
             stream: Stream | None = None) -> None:
    """Join the members' `source`, all of one size, in `target`, in team order."""
    _core.fcollect("fcollect", team, target, source, size, stream)


def collect(target: Array, source: Array, size: Integer | None = None, team: Team | None = None,
            stream: Stream | None = None) -> int:
    """Join the members' `source`, of any sizes, at the start of `target`. Return the total.

    If any member's `target` is too small, all raise ValueError.
    """
    return _core.collect("collect", team, target, source, size, stream)


def alltoall(target: Array, source: Array, size: Integer | None = None, team: Team | None = None,
             stream: Stream | None = None) -> None:
    """Copy block j of `source` on member i to block i of `target` on member j.

    A block has `size` elements, by default an equal share of `source`.
    """
    _core.alltoall("alltoall", team, target, source, size, stream)


def alltoalls(target: Array, source: Array, tst: Integer = 1, sst: Integer = 1,
              size: Integer | None = None, team: Team | None = None,
              stream: Stream | None = None) -> None:
    """An `alltoall` of elements that lie `sst` apart in `source`, and `tst` apart in `target`."""
    _core.alltoalls("alltoalls", team, target, source, tst, sst, size, stream)


@overload
def alltoallv(target: Array, source: Array, counts: Integers,
              team: Team | None = None) -> list[int]: ...


@overload
def alltoallv(target: Array, source: Array, counts: Array, team: Team | None = None, *,
              received: Array, stream: Stream) -> None: ...


def alltoallv(target: Array, source: Array, counts: Integers | Array, team: Team | None = None, *,
              received: Array | None = None, stream: Stream | None = None) -> list[int] | None:
    """Send `counts[i]` elements to member i, and return how many came from each member.

    The shares lie packed in team order in both arrays. If any member's `target` is too small, all
    raise ValueError.

    A stream reads `counts` and writes `received`, which are GPU arrays of int64, when it reaches
    the call. There a `target` that is too small ends the job.
    """
    return _core.alltoallv("alltoallv", team, target, source, counts, received, stream)


def reduce(target: Array, source: Array, op: str = "sum", size: Integer | None = None,
           team: Team | None = None, stream: Stream | None = None) -> None:
    """Set each element of `target` to that of the members' `source`, combined by `op`.

    They may be one array. Every member gets the same bits, and so does every run with the same
    placement of PEs.
    """
    _core.reduce("reduce", team, target, source, size, REDUCE,
                 choose("reduce", "op", op, REDUCTIONS), stream)


def sum_reduce(target: Array, source: Array, size: Integer | None = None, team: Team | None = None,
               stream: Stream | None = None) -> None:
    """`reduce` with the sum."""
    _core.reduce("sum_reduce", team, target, source, size, REDUCE, _core.OP_SUM, stream)


def prod_reduce(target: Array, source: Array, size: Integer | None = None, team: Team | None = None,
                stream: Stream | None = None) -> None:
    """`reduce` with the product."""
    _core.reduce("prod_reduce", team, target, source, size, REDUCE, _core.OP_PROD, stream)


def min_reduce(target: Array, source: Array, size: Integer | None = None, team: Team | None = None,
               stream: Stream | None = None) -> None:
    """`reduce` with the minimum."""
    _core.reduce("min_reduce", team, target, source, size, REDUCE, _core.OP_MIN, stream)


def max_reduce(target: Array, source: Array, size: Integer | None = None, team: Team | None = None,
               stream: Stream | None = None) -> None:
    """`reduce` with the maximum."""
    _core.reduce("max_reduce", team, target, source, size, REDUCE, _core.OP_MAX, stream)


def and_reduce(target: Array, source: Array, size: Integer | None = None, team: Team | None = None,
               stream: Stream | None = None) -> None:
    """`reduce` with bitwise AND."""
    _core.reduce("and_reduce", team, target, source, size, REDUCE, _core.OP_AND, stream)


def or_reduce(target: Array, source: Array, size: Integer | None = None, team: Team | None = None,
              stream: Stream | None = None) -> None:
    """`reduce` with bitwise OR."""
    _core.reduce("or_reduce", team, target, source, size, REDUCE, _core.OP_OR, stream)


def xor_reduce(target: Array, source: Array, size: Integer | None = None, team: Team | None = None,
               stream: Stream | None = None) -> None:
    """`reduce` with bitwise XOR."""
    _core.reduce("xor_reduce", team, target, source, size, REDUCE, _core.OP_XOR, stream)


def reducescatter(target: Array, source: Array, op: str = "sum", size: Integer | None = None,
                  team: Team | None = None, stream: Stream | None = None) -> None:
    """Set `target` of member i to block i of the members' `source`, combined by `op`.

    A block has `size` elements, by default an equal share of `source`.
    """
    _core.reduce("reducescatter", team, target, source, size, REDUCE_SCATTER,
                 choose("reducescatter", "op", op, REDUCTIONS), stream)


def sum_inscan(target: Array, source: Array, size: Integer | None = None, team: Team | None = None,
               stream: Stream | None = None) -> None:
    """Set `target` to the sum of `source` over the members up to and including the caller."""
    _core.reduce("sum_inscan", team, target, source, size, _core.INSCAN, _core.OP_SUM, stream)


def sum_exscan(target: Array, source: Array, size: Integer | None = None, team: Team | None = None,
               stream: Stream | None = None) -> None:
    """Set `target` to the sum of `source` over the members before the caller; the first gets 0."""
    _core.reduce("sum_exscan", team, target, source, size, _core.EXSCAN, _core.OP_SUM, stream)
