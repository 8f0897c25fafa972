"""NumPy arrays on the symmetric heap."""
import math
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _blocks, _core
from ._constants import SPACES, choose
from ._types import Array, Integer, Shape

HostSpace = Literal["host", "pinned"]


def layout(call: str, shape: Shape, dtype: DTypeLike) -> tuple[tuple[int, ...], np.dtype[Any]]:
    """Return the extents and the type of an array, or raise."""
    try:
        extents, element = np.broadcast_shapes(shape), np.dtype(dtype)
    except (TypeError, ValueError) as error:
        _core.fail(call, type(error), f"{error}; pass a shape and a dtype that numpy.empty takes")
    if element.hasobject or element.itemsize == 0:
        _core.fail(call, TypeError, f"dtype {element} is not plain data of a fixed size; use one "
                   "such as float64 or S8")
    return extents, element


def allocate(call: str, shape: Shape, dtype: DTypeLike, space: HostSpace,
             is_zeroed: bool) -> NDArray[Any]:
    """Collective. Bad arguments raise before any other PE is involved."""
    extents, element = layout(call, shape, dtype)
    number = choose(call, "space", space, SPACES)
    if number == _core.SPACE_DEVICE:
        _core.fail(call, ValueError, "NumPy cannot use GPU memory; allocate with halyard.torch or "
                   "halyard.cupy")
    memory = _blocks.allocate(call, number, math.prod(extents) * element.itemsize, is_zeroed)
    return np.ndarray(extents, element, np.asarray(memory))


def _filled(call: str, shape: Shape | None, values: ArrayLike, dtype: DTypeLike | None,
            space: HostSpace) -> NDArray[Any]:
    try:
        converted = np.asarray(values, dtype)
        if shape is not None:
            converted = np.broadcast_to(converted, np.broadcast_shapes(shape))
    except (TypeError, ValueError, OverflowError) as error:
        _core.fail(call, TypeError if isinstance(error, TypeError) else ValueError,
                   f"{error}; pass values that fit the shape and the dtype")
    result = allocate(call, converted.shape, converted.dtype, space, False)
    result[...] = converted
    # Otherwise this PE's values could overwrite a quicker PE's put.
    _core.sync(call, None)
    return result


def empty(shape: Shape, dtype: DTypeLike = float, space: HostSpace = "host") -> NDArray[Any]:
    """Return a new symmetric array with undefined values.

    Collective, with the same size on all PEs. All raise MemoryError if one lacks the memory.
    """
    return allocate("empty", shape, dtype, space, False)


def zeros(shape: Shape, dtype: DTypeLike = float, space: HostSpace = "host") -> NDArray[Any]:
    """Return a new symmetric array of zeros. Collective, as `empty` is."""
    return allocate("zeros", shape, dtype, space, True)


def ones(shape: Shape, dtype: DTypeLike = float, space: HostSpace = "host") -> NDArray[Any]:
    """Return a new symmetric array of ones. Collective, as `empty` is."""
    return _filled("ones", shape, 1, dtype, space)


def full(shape: Shape, fill_value: ArrayLike, dtype: DTypeLike | None = None,
         space: HostSpace = "host") -> NDArray[Any]:
    """Return a new symmetric array of this PE's `fill_value`. Collective, as `empty` is."""
    return _filled("full", shape, fill_value, dtype, space)


def array(obj: ArrayLike, dtype: DTypeLike | None = None,
          space: HostSpace = "host") -> NDArray[Any]:
    """Return a symmetric copy of this PE's `obj`. Collective, as `empty` is."""
    return _filled("array", None, obj, dtype, space)


def free(a: Array) -> None:
    """Free a symmetric array. Collective, and a barrier.

    Calls then refuse it and its views. Its memory is reused once no PE has any of them.
    """
    block, nbytes = _blocks.find("free", a)
    if block is None and nbytes == 0 and not isinstance(a, np.ndarray):
        # An empty tensor has no address. Its block is freed when no PE refers to it.
        _core.barrier("free", None)
        return
    if block is None:
        _core.fail("free", ValueError,
                   "this is not a symmetric array; pass one from zeros, empty or full")
    if block.is_invalid:
        _core.fail("free", ValueError, "the array was already freed, by free or by finalize; "
                   "free it only once")
    if nbytes != block.nbytes:
        _core.fail("free", ValueError, "this is only a part of an array; pass all of it")
    _blocks.free("free", block)


def ptr(target: NDArray[Any], pe: Integer) -> NDArray[Any] | None:
    """Return `target` of `pe` as an array for loads and stores, or None on another node."""
    address = _core.ptr("ptr", target, pe)
    if not isinstance(target, np.ndarray):
        _core.fail("ptr", TypeError, f"target is a {type(target)}; pass a NumPy array")
    if not address:
        return None
    memory = np.asarray(_blocks.Memory(address, target.nbytes, target))
    return np.ndarray(target.shape, target.dtype, memory)


def pe_accessible(pe: int) -> bool:
    """Return True if `pe` is a PE of the job."""
    return 0 <= pe < _core.n_pes("pe_accessible", None)


def addr_accessible(addr: Array, pe: int) -> bool:
    """Return True if `addr` is symmetric, and `pe` is a PE of the job."""
    return _core.is_symmetric("addr_accessible", addr) and pe_accessible(pe)
