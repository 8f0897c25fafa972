"""Tensors on the symmetric heaps."""
import math

import numpy as np
import torch

from .. import _blocks, _core, _gpu
from .._constants import SPACES, choose
from .._memory import layout
from .._types import Shape, Space


def _allocate(call: str, shape: Shape, dtype: torch.dtype | None, space: Space,
              is_zeroed: bool) -> torch.Tensor:
    extents, _ = layout(call, shape, np.uint8)
    number = choose(call, "space", space, SPACES)
    element = torch.get_default_dtype() if dtype is None else dtype
    if not isinstance(element, torch.dtype):
        _core.fail(call, TypeError, f"dtype is {dtype!r}; pass one such as torch.float32")
    if space != "host":
        current = torch.cuda.current_device() if torch.cuda.is_available() else None
        gpu = _gpu.attach(call, current)
    memory = _blocks.allocate(call, number, math.prod(extents) * element.itemsize, is_zeroed)
    flat = (torch.as_tensor(memory, device=torch.device("cuda", gpu)) if space == "device"
            else torch.from_numpy(np.asarray(memory)))
    # Unlike a view, this tensor can be a leaf for autograd and be changed in place.
    result = torch.empty(0, dtype=element, device=flat.device)
    result.set_(flat.untyped_storage(), 0, extents)  # type: ignore[call-overload]
    return result


def empty(shape: Shape, dtype: torch.dtype | None = None, space: Space = "device") -> torch.Tensor:
    """Return a new symmetric tensor with undefined values, which `halyard.free` frees.

    Collective, with the same size on all PEs. `space` may also be "pinned" or "host", for a CPU
    tensor. The first call that needs a GPU attaches PyTorch's current one, unless the PE has one.
    """
    return _allocate("torch.empty", shape, dtype, space, False)


def zeros(shape: Shape, dtype: torch.dtype | None = None, space: Space = "device") -> torch.Tensor:
    """Return a new symmetric tensor of zeros. Collective, as `empty` is."""
    return _allocate("torch.zeros", shape, dtype, space, True)


def full(shape: Shape, fill_value: complex, dtype: torch.dtype | None = None,
         space: Space = "device") -> torch.Tensor:
    """Return a new symmetric tensor of this PE's `fill_value`. Collective, as `empty` is.

    On the GPU it waits for the current stream.
    """
    call = "torch.full"
    try:
        value = torch.full((), fill_value, dtype=dtype, device="cpu")
    except (TypeError, RuntimeError) as error:
        _core.fail(call, TypeError if isinstance(error, TypeError) else ValueError,
                   f"{error}; pass one number that fits a dtype of PyTorch's")
    result = _allocate(call, shape, value.dtype, space, False).fill_(value)
    # Otherwise this PE's values could overwrite a quicker PE's put.
    if result.is_cuda:
        torch.cuda.current_stream(result.device).synchronize()
    _core.sync(call, None)
    return result
