"""Checks on tensors, and contiguous stand-ins for those that the library cannot address."""
from collections.abc import Sequence

import torch
from torch import Tensor

from .. import _core

_PLAIN_TYPES = Tensor, torch.nn.Parameter


def is_direct(tensor: Tensor) -> bool:
    """Return True if the elements lie in order at data_ptr. A subclass's may be elsewhere."""
    return (type(tensor) in _PLAIN_TYPES and tensor.layout is torch.strided
            and tensor.is_contiguous() and not tensor.is_conj() and not tensor.is_neg())


def new_like(call: str, tensor: Tensor, dtype: torch.dtype | None = None) -> Tensor:
    """Return a direct tensor of the same shape, with undefined values."""
    if tensor.layout is not torch.strided:
        _core.fail(call, TypeError, f"a tensor has the layout {tensor.layout}; pass a dense one")
    return torch.empty(tensor.shape, dtype=dtype or tensor.dtype, device=tensor.device)


def assign(target: Tensor, source: Tensor) -> None:
    """Copy the elements in order. As with other backends, autograd takes no notice."""
    with torch.inference_mode(target.is_inference()):
        target.data.copy_(source.detach().reshape(target.shape))


def readable(call: str, tensor: Tensor, dtype: torch.dtype | None = None) -> Tensor:
    """Return `tensor` if it is direct and has `dtype`, or else such a copy."""
    if is_direct(tensor) and dtype in (None, tensor.dtype):
        return tensor
    return new_like(call, tensor, dtype).copy_(tensor.detach())


def writable(call: str, tensor: Tensor) -> Tensor:
    """Return `tensor` if it is direct, or else a stand-in for the caller to `assign` to it."""
    return tensor if is_direct(tensor) else new_like(call, tensor)


def apart_from(target: Tensor, source: Tensor) -> Tensor:
    """Return `source`, or a copy if it overlaps `target`. Both are direct."""
    overlaps = -target.nbytes < target.data_ptr() - source.data_ptr() < source.nbytes
    return source.detach().clone() if overlaps else source


def check_alike(call: str, like: Tensor, tensor: Tensor, count: int | None = None) -> None:
    """Raise unless `tensor` has the dtype and the device of `like`, and `count` elements."""
    if tensor.dtype is not like.dtype or tensor.device != like.device:
        _core.fail(call, TypeError, f"one tensor has {like.dtype} on {like.device}, and another "
                   f"{tensor.dtype} on {tensor.device}; pass tensors of one dtype and device")
    if count is not None and tensor.numel() != count:
        _core.fail(call, ValueError, f"a tensor has {tensor.numel()} elements, but the call needs "
                   f"{count}; check the shapes against the group's size")


def check_list(call: str, like: Tensor, tensors: Sequence[Tensor], length: int) -> list[int]:
    """Raise unless there are `length` tensors like `like`. Return their numbers of elements."""
    if len(tensors) != length:
        _core.fail(call, ValueError, f"a list has {len(tensors)} tensors; pass {length}")
    for tensor in tensors:
        check_alike(call, like, tensor)
    return [tensor.numel() for tensor in tensors]


def pack(call: str, tensors: Sequence[Tensor]) -> Tensor:
    """Return the elements of all the tensors, one after the other."""
    return torch.cat([readable(call, tensor).detach().view(-1) for tensor in tensors])


def unpack(tensors: Sequence[Tensor], packed: Tensor) -> None:
    """The reverse of `pack`."""
    for tensor, part in zip(tensors, packed.split([tensor.numel() for tensor in tensors])):
        assign(tensor, part)


def as_bytes(tensor: Tensor) -> Tensor:
    """Return a flat view of a direct tensor."""
    return tensor.detach().as_strided((tensor.numel(),), (1,)).view(torch.uint8)
