"""CuPy arrays on the GPU's symmetric heap, which `halyard.free` frees.

All three calls are collective, with the same size on all PEs. The first attaches CuPy's current
GPU, unless the PE has one.
"""
import math
from typing import Any

import cupy  # type: ignore[import-untyped, import-not-found, unused-ignore]
import numpy as np
from numpy.typing import DTypeLike

from . import _blocks, _core
from ._memory import layout
from ._types import Shape

__all__ = ["empty", "full", "zeros"]


def _allocate(call: str, shape: Shape, dtype: DTypeLike, is_zeroed: bool) -> Any:
    extents, element = layout(call, shape, dtype)
    if element.kind not in "biufc" or element.char in "gG" or not element.isnative:
        _core.fail(call, TypeError, f"CuPy has no dtype {element}; use one such as float32")
    device = _core.attach_gpu(call, cupy.cuda.runtime.getDevice())
    memory = _blocks.allocate(call, _core.SPACE_DEVICE, math.prod(extents) * element.itemsize,
                              is_zeroed)
    borrowed = cupy.cuda.UnownedMemory(memory.address, memory.nbytes, memory, device)
    return cupy.ndarray(extents, element, cupy.cuda.MemoryPointer(borrowed, 0))


def empty(shape: Shape, dtype: DTypeLike = float) -> Any:
    """Return a new symmetric array with undefined values."""
    return _allocate("cupy.empty", shape, dtype, False)


def zeros(shape: Shape, dtype: DTypeLike = float) -> Any:
    """Return a new symmetric array of zeros."""
    return _allocate("cupy.zeros", shape, dtype, True)


def full(shape: Shape, fill_value: complex, dtype: DTypeLike | None = None) -> Any:
    """Return a new symmetric array of this PE's `fill_value`. It waits for the current stream."""
    call = "cupy.full"
    try:
        value = np.asarray(fill_value, dtype).reshape(())
    except (TypeError, ValueError, OverflowError) as error:
        _core.fail(call, ValueError, f"{error}; pass one number that fits the dtype")
    result = _allocate(call, shape, value.dtype, False)
    with result.device:
        result.fill(value.item())
        # Otherwise this PE's values could overwrite a quicker PE's put.
        cupy.cuda.get_current_stream().synchronize()
    _core.sync(call, None)
    return result
