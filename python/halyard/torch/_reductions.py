"""PyTorch's dtypes and reduce operators, in terms of the library's."""
from typing import Any, cast

import torch
from torch import Tensor
from torch.distributed import ReduceOp

from .. import _core

_INTEGERS = {torch.int8: _core.TYPE_INT8, torch.uint8: _core.TYPE_UINT8,
             torch.int16: _core.TYPE_INT16, torch.uint16: _core.TYPE_UINT16,
             torch.int32: _core.TYPE_INT32, torch.uint32: _core.TYPE_UINT32,
             torch.int64: _core.TYPE_INT64, torch.uint64: _core.TYPE_UINT64}
_FLOATS = {torch.float16: _core.TYPE_HALF, torch.bfloat16: _core.TYPE_BFLOAT16,
           torch.float32: _core.TYPE_FLOAT, torch.float64: _core.TYPE_DOUBLE}
_COMPLEX = {torch.complex64: _core.TYPE_COMPLEXF, torch.complex128: _core.TYPE_COMPLEXD}
_REALS = _INTEGERS | _FLOATS
_BOOL = {torch.bool: _core.TYPE_UINT8}
_FLOAT8 = torch.float8_e4m3fn, torch.float8_e5m2, torch.float8_e4m3fnuz, torch.float8_e5m2fnuz

# An operator's hash is its kind, and is the quickest way to learn that.
SUM = hash(ReduceOp(ReduceOp.SUM))

# The library's type and operator, where one call of it does the whole reduction.
DIRECT = {(dtype, hash(ReduceOp(kind))): (number, op) for kind, op, types in [
    (ReduceOp.SUM, _core.OP_SUM, _REALS | _COMPLEX), (ReduceOp.SUM, _core.OP_OR, _BOOL),
    (ReduceOp.PRODUCT, _core.OP_PROD, _REALS | _COMPLEX), (ReduceOp.PRODUCT, _core.OP_AND, _BOOL),
    (ReduceOp.MIN, _core.OP_MIN, _REALS | _BOOL), (ReduceOp.MAX, _core.OP_MAX, _REALS | _BOOL),
    (ReduceOp.BAND, _core.OP_AND, _INTEGERS | _BOOL),
    (ReduceOp.BOR, _core.OP_OR, _INTEGERS | _BOOL),
    (ReduceOp.BXOR, _core.OP_XOR, _INTEGERS | _BOOL),
] for dtype, number in types.items()}


class Reduction:
    """Any reduction: `source * factor` in `dtype`, the library's call, and perhaps a division."""

    def __init__(self, call: str, dtype: torch.dtype, op: ReduceOp) -> None:
        kind, state = cast(Any, op).__getstate__()
        self.averages = kind == ReduceOp.AVG
        self.factor: float | Tensor | None = state if kind == ReduceOp.PREMUL_SUM else None
        # A sum of float16 can overflow where the average does not.
        is_narrow = dtype in _FLOAT8 or (self.averages and dtype is torch.float16)
        self.dtype = torch.float32 if is_narrow else dtype

        is_inexact = dtype.is_floating_point or dtype.is_complex
        # PyTorch cannot divide its wider unsigned types.
        can_divide = dtype.is_signed or dtype is torch.uint8 if dtype in _INTEGERS else is_inexact
        sums = (self.averages and can_divide) or (self.factor is not None and is_inexact)
        direct = DIRECT.get((self.dtype, SUM if sums else hash(op)))
        if direct is None:
            _core.fail(call, TypeError, f"there is no {kind.name} of {dtype}; convert the tensor, "
                       "or use another operator")
        self.direct = direct
        self.rounding = None if is_inexact else "trunc"
