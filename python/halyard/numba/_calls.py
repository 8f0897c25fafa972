"""Numba's calls of the exported routines. They check the types while the kernel is compiled.

An intrinsic gets the types of its arguments, and returns a signature and a function that emits the
code. Its first argument is the call's name.
"""
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from numba.cuda import cgutils, extending, jit, types
from numba.cuda.np.numpy_support import as_dtype

from .. import _core
from .._exported import Element, Group, check_alike, check_signal, check_word
from ._linking import declare

Function = TypeVar("Function", bound=Callable[..., Any])


def device_function(function: Function) -> Function:
    """Let kernels call `function`. Inlining it keeps the call's name a constant."""
    return jit(function, device=True, inline="always")


def _intrinsic(definition: Callable[..., Any]) -> Callable[..., Any]:
    return extending._intrinsic(target="cuda", prefer_literal=True)(definition)


class _Emitter:
    """Turns arguments into the routines' words of 64 bits."""

    def __init__(self, context: Any, builder: Any) -> None:
        self._context, self._builder = context, builder

    def constant(self, number: int) -> Any:
        return self._context.get_constant(types.uint64, int(number))

    def integer(self, value: Any, kind: Any) -> Any:
        return self._context.cast(self._builder, value, _plain(kind), types.uint64)

    def integers(self, values: Any, kinds: Any) -> list[Any]:
        return list(map(self.integer, cgutils.unpack_tuple(self._builder, values), kinds))

    def array(self, value: Any, kind: Any) -> list[Any]:
        array = self._context.make_array(kind)(self._context, self._builder, value)
        return [self._builder.ptrtoint(array.data, cgutils.intp_t), array.nitems]

    def operand(self, value: Any, kind: Any, dtype: Any) -> Any:
        number = self._context.cast(self._builder, value, _plain(kind), dtype)
        bits = types.Integer.from_bitwidth(dtype.bitwidth, signed=False)
        return self.integer(self._builder.bitcast(number, self._context.get_value_type(bits)), bits)

    def result(self, word: Any, dtype: Any) -> Any:
        bits = self._context.cast(self._builder, word, types.uint64,
                                  types.Integer.from_bitwidth(dtype.bitwidth, signed=False))
        return self._builder.bitcast(bits, self._context.get_value_type(dtype))

    def call(self, name: str, words: Sequence[Any]) -> Any:
        routine, signature = declare(name, len(words))
        return self._context.get_function(routine, signature)(self._builder, words)


def _plain(kind: Any) -> Any:
    return kind.dtype if isinstance(kind, types.IntEnumMember) else types.unliteral(kind)


def _check_integers(call: str, **kinds: Any) -> None:
    for name, kind in kinds.items():
        if not isinstance(_plain(kind), types.Integer):
            _core.fail(call, TypeError, f"{name} is of type {_plain(kind)}; pass an integer")


def _check_group(call: str, group: Any) -> None:
    if getattr(group, "instance_class", None) is not Group:
        _core.fail(call, TypeError, f"group is of type {_plain(group)}; pass THREAD, WARP or BLOCK "
                   "of halyard.numba")


def _element(call: str, name: str, array: Any) -> Element:
    if not isinstance(array, types.Array):
        _core.fail(call, TypeError, f"{name} is of type {_plain(array)}; pass an array, and a "
                   "single element as a[i:i + 1]")
    if array.layout != "C":
        _core.fail(call, ValueError, f"{name} is not known to be C-contiguous; slice only the "
                   "last axis that is not indexed, with no step")
    dtype = as_dtype(array.dtype)
    return Element(str(dtype), dtype.kind, dtype.itemsize)


@_intrinsic
def query(typing: Any, call: Any, integers: Any) -> Any:
    """Ask about a team. `integers` has the team, and perhaps a PE."""
    name = call.literal_value
    _check_integers(name, **dict(zip(("team", "pe"), integers)))

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        out = _Emitter(context, builder)
        return out.result(out.call(name, out.integers(values[1], integers)), types.int32)
    return types.int32(call, integers), emit


@_intrinsic
def peer_array(typing: Any, target: Any, pe: Any) -> Any:
    """Return a copy of the array's description, with the peer's address."""
    _element("ptr", "target", target)
    _check_integers("ptr", pe=pe)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        out = _Emitter(context, builder)
        address = out.call("ptr", [out.array(values[0], target)[0], out.integer(values[1], pe)])
        array = context.make_array(target)(context, builder, values[0])
        array.data = builder.inttoptr(address, array.data.type)
        with builder.if_then(cgutils.is_null(builder, address), likely=False):
            array.nitems, array.shape = array.nitems.type(None), array.shape.type(None)
        # The peer's memory has no owner here, whose references Numba would count.
        array.meminfo = array.meminfo.type(None)
        return array._getvalue()
    return target(target, pe), emit


@_intrinsic
def transfer(typing: Any, call: Any, group: Any, target: Any, source: Any, pe: Any,
             signaling: Any) -> Any:
    """Put or get. `signaling` is empty, or has the signal, its value and its operator."""
    name = call.literal_value
    element = _element(name, "target", target)
    check_alike(name, element, _element(name, "source", source))
    _check_group(name, group)
    _check_integers(name, pe=pe, **dict(zip(("value", "sigop"), signaling.types[1:])))
    if len(signaling):
        check_signal(name, _element(name, "signal", signaling[0]))

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        out = _Emitter(context, builder)
        words = [out.integer(values[1], group), *out.array(values[2], target),
                 *out.array(values[3], source), out.constant(element.size),
                 out.integer(values[4], pe)]
        if len(signaling):
            signal, *rest = cgutils.unpack_tuple(builder, values[5])
            words += [*out.array(signal, signaling[0]),
                      *map(out.integer, rest, signaling.types[1:])]
        out.call(name, words)
        return context.get_dummy_value()
    return types.none(call, group, target, source, pe, signaling), emit


@_intrinsic
def on_word(typing: Any, call: Any, target: Any, value: Any, compare: Any, pe: Any) -> Any:
    """Make a call on one element, and return its result."""
    name = call.literal_value
    element = _element(name, "the array", target)
    check_word(name, element)
    _check_integers(name, pe=pe, **{"cond" if "swap" in name else "cmp": compare})
    if element.kind != "f" or not isinstance(value, types.Float):
        _check_integers(name, value=value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        out = _Emitter(context, builder)
        words = [out.constant(Group.THREAD), *out.array(values[1], target),
                 out.constant(element.code), out.operand(values[2], value, target.dtype),
                 out.integer(values[3], compare), out.integer(values[4], pe)]
        return out.result(out.call(name, words), target.dtype)
    return target.dtype(call, target, value, compare, pe), emit


@_intrinsic
def synchronize(typing: Any, call: Any, group: Any, team: Any) -> Any:
    """Fence, quiet, or enter a barrier. `team` is a tuple, which may be empty."""
    name = call.literal_value
    _check_group(name, group)
    _check_integers(name, **dict(zip(["team"], team)))

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        out = _Emitter(context, builder)
        out.call(name, [out.integer(values[1], group), *out.integers(values[2], team)])
        return context.get_dummy_value()
    return types.none(call, group, team), emit
