"""CuPy arrays on the GPU's symmetric heap, and kernels in CUDA C++ that call the library.

Allocating is collective, with the same size on all PEs, and `halyard.free` frees. The first
allocation attaches CuPy's current GPU, unless the PE has one.
"""
import functools
import hashlib
import math
from collections.abc import Sequence
from typing import Any

import cupy
import numpy as np
from numpy.typing import DTypeLike

from . import _blocks, _core, _gpu
from ._memory import layout
from ._types import Shape

__all__ = ["RawKernel", "RawModule", "empty", "full", "zeros"]


def _allocate(call: str, shape: Shape, dtype: DTypeLike, is_zeroed: bool) -> Any:
    extents, element = layout(call, shape, dtype)
    if element.kind not in "biufc" or element.char in "gG" or not element.isnative:
        _core.fail(call, TypeError, f"CuPy has no dtype {element}; use one such as float32")
    device = _gpu.attach(call, cupy.cuda.runtime.getDevice())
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


@functools.cache
def _header_options() -> tuple[str, str]:
    """CuPy's cache notices a change of the options, but not one of the headers."""
    folder = _gpu.PREFIX / "include"
    headers = sorted([*folder.glob("shmem*.h"), *folder.glob("halyard/**/*.*h")])
    revision = hashlib.sha256(b"".join(header.read_bytes() for header in headers)).hexdigest()
    return f"-I{folder}", f"-DHALYARD_REVISION=0x{revision[:16]}"


def _connect(name: str, module: Any) -> None:
    _gpu.add_module(name, module.ptr, cupy.cuda.runtime.getDevice(), module)


class RawKernel(cupy.RawKernel):
    """A `cupy.RawKernel` whose code includes <shmem.h> or <shmemx.h>."""

    def __init__(self, code: str, name: str, options: Sequence[str] = (), **keywords: Any) -> None:
        super().__init__(code, name, (*options, *_header_options()), **keywords)

    @property
    def kernel(self) -> Any:
        """The loaded function. Every launch asks for it."""
        function = super().kernel
        _connect(self.name, function.module)
        return function


class RawModule(cupy.RawModule):
    """A `cupy.RawModule` whose code includes <shmem.h> or <shmemx.h>."""

    def __init__(self, *, options: Sequence[str] = (), **keywords: Any) -> None:
        super().__init__(options=(*options, *_header_options()), **keywords)

    def get_function(self, name: str) -> Any:
        """Return a kernel. The PE must have attached its GPU."""
        kernel = super().get_function(name)
        _connect(name, self.module)
        return kernel
