"""Waits and tests, on this PE's own symmetric integers of 32 or 64 bits."""
from typing import Any, overload

import numpy as np

from . import _core
from ._constants import CMP
from ._core import ALL, ANY, ONE, SOME, TEST, VECTOR
from ._types import Array, Integer, Integers, Stream


def _flags(status: Integers | Array | None) -> Any:
    """NumPy's bools are not integers, but Python's are."""
    return status.tolist() if isinstance(status, np.ndarray) and status.dtype == bool else status


def wait_until(ivar: Array, cmp: CMP, value: Integer, stream: Stream | None = None) -> None:
    """Wait until `ivar`, an array of one element, compares with `value` as `cmp` says."""
    _core.wait("wait_until", ONE, ivar, cmp, value, None, stream)


def test(ivar: Array, cmp: CMP, value: Integer) -> bool:
    """Return True if `wait_until` would return at once."""
    result: bool = _core.wait("test", ONE | TEST, ivar, cmp, value, None)
    return result


def wait_until_all(ivars: Array, cmp: CMP, value: Integer, status: Integers | Array | None = None,
                   stream: Stream | None = None) -> None:
    """Wait until every element whose `status` is 0 has matched.

    With a `stream`, `status` is a GPU array or a pinned one, of int32.
    """
    _core.wait("wait_until_all", ALL, ivars, cmp, value, _flags(status), stream)


def wait_until_all_vector(ivars: Array, cmp: CMP, values: Integers | Array,
                          status: Integers | Array | None = None,
                          stream: Stream | None = None) -> None:
    """`wait_until_all` with a value for each element, for a stream in an array like `status`."""
    _core.wait("wait_until_all_vector", ALL | VECTOR, ivars, cmp, values, _flags(status), stream)


def wait_until_any(ivars: Array, cmp: CMP, value: Integer,
                   status: Integers | None = None) -> int | None:
    """Wait for a match among the elements whose `status` is 0. Return its index, or None."""
    result: int | None = _core.wait("wait_until_any", ANY, ivars, cmp, value, _flags(status))
    return result


def wait_until_any_vector(ivars: Array, cmp: CMP, values: Integers,
                          status: Integers | None = None) -> int | None:
    """`wait_until_any` with a value for each element."""
    result: int | None = _core.wait("wait_until_any_vector", ANY | VECTOR, ivars, cmp, values,
                                    _flags(status))
    return result


def wait_until_some(ivars: Array, cmp: CMP, value: Integer,
                    status: Integers | None = None) -> list[int]:
    """Wait for a match among the elements whose `status` is 0. Return the indices of all."""
    result: list[int] = _core.wait("wait_until_some", SOME, ivars, cmp, value, _flags(status))
    return result


def wait_until_some_vector(ivars: Array, cmp: CMP, values: Integers,
                           status: Integers | None = None) -> list[int]:
    """`wait_until_some` with a value for each element."""
    result: list[int] = _core.wait("wait_until_some_vector", SOME | VECTOR, ivars, cmp, values,
                                   _flags(status))
    return result


def test_all(ivars: Array, cmp: CMP, value: Integer, status: Integers | None = None) -> bool:
    """Return True if every element whose `status` is 0 matches."""
    result: bool = _core.wait("test_all", ALL | TEST, ivars, cmp, value, _flags(status))
    return result


def test_all_vector(ivars: Array, cmp: CMP, values: Integers,
                    status: Integers | None = None) -> bool:
    """`test_all` with a value for each element."""
    result: bool = _core.wait("test_all_vector", ALL | TEST | VECTOR, ivars, cmp, values,
                              _flags(status))
    return result


def test_any(ivars: Array, cmp: CMP, value: Integer, status: Integers | None = None) -> int | None:
    """Return the index of a match among the elements whose `status` is 0, or None."""
    result: int | None = _core.wait("test_any", ANY | TEST, ivars, cmp, value, _flags(status))
    return result


def test_any_vector(ivars: Array, cmp: CMP, values: Integers,
                    status: Integers | None = None) -> int | None:
    """`test_any` with a value for each element."""
    result: int | None = _core.wait("test_any_vector", ANY | TEST | VECTOR, ivars, cmp, values,
                                    _flags(status))
    return result


def test_some(ivars: Array, cmp: CMP, value: Integer, status: Integers | None = None) -> list[int]:
    """Return the indices of the matches among the elements whose `status` is 0."""
    result: list[int] = _core.wait("test_some", SOME | TEST, ivars, cmp, value, _flags(status))
    return result


def test_some_vector(ivars: Array, cmp: CMP, values: Integers,
                     status: Integers | None = None) -> list[int]:
    """`test_some` with a value for each element."""
    result: list[int] = _core.wait("test_some_vector", SOME | TEST | VECTOR, ivars, cmp, values,
                                   _flags(status))
    return result


def signal_fetch(signal: Array) -> int:
    """Return the value of this PE's `signal`."""
    return _core.signal_fetch("signal_fetch", signal)


@overload
def signal_wait_until(signal: Array, cmp: CMP, value: Integer, stream: None = None) -> int: ...


@overload
def signal_wait_until(signal: Array, cmp: CMP, value: Integer, stream: Stream) -> None: ...


def signal_wait_until(signal: Array, cmp: CMP, value: Integer,
                      stream: Stream | None = None) -> int | None:
    """Wait for this PE's `signal` as `wait_until` does. A CPU gets the value that matched."""
    return _core.signal_wait_until("signal_wait_until", signal, cmp, value, stream)


def signal_consume(signal: Array, count: Integer, stream: Stream) -> None:
    """Let `stream` wait until this PE's `signal` is at least `count`, and subtract that.

    With senders that add, this is a wait that a CUDA graph can replay.
    """
    _core.signal_consume("signal_consume", signal, count, stream)
