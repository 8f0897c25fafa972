"""Triton's calls of the bitcode. They check the types while the kernel is compiled.

Each thread of a program has its own copy of a scalar. So one thread does what must be done once,
between barriers, and a sum over all threads hands its result to the others. Static shared memory
would serve too, but would move the start of Triton's own, which must stay aligned.
"""
import hashlib
from pathlib import Path
from typing import Any

import triton
import triton.language as tl
from triton.language import core

from .. import _core
from .._exported import NO_GROUP, Element, Group, check_alike, check_signal, check_word
from .._gpu import PREFIX

BITCODE = PREFIX / "lib/halyard/device.bc"
if not BITCODE.exists():
    raise ImportError("this Halyard has no bitcode for Triton; install a clang of release 14 to "
                      "21, and then install halyard-shmem again with pip's --no-cache-dir")

# Triton's cache notices a change of a constant that a kernel uses, but not one of these files.
REVISION = tl.constexpr(
    hashlib.sha256(BITCODE.read_bytes() + Path(__file__).read_bytes()).hexdigest())


def _scalar(call: str, name: str, value: Any, semantic: Any) -> tl.tensor:
    value = core._unwrap_if_constexpr(value)
    scalar = semantic.to_tensor(int(value) if isinstance(value, int) else value)
    if scalar.type.is_block():
        _core.fail(call, TypeError, f"{name} is a block of shape {list(map(int, scalar.shape))}; "
                   "pass a scalar, since a program makes each call once")
    return scalar


def _integer(call: str, name: str, value: Any, semantic: Any) -> tl.tensor:
    scalar = _scalar(call, name, value, semantic)
    if not scalar.dtype.is_int():
        _core.fail(call, TypeError, f"{name} is of type {scalar.dtype}; pass an integer")
    return semantic.cast(scalar, tl.uint64)


def _array(call: str, name: str, value: Any, semantic: Any) -> tuple[tl.tensor, Element]:
    pointer = _scalar(call, name, value, semantic)
    if not pointer.dtype.is_ptr():
        _core.fail(call, TypeError, f"{name} is of type {pointer.dtype}; pass a pointer")
    dtype = pointer.dtype.element_ty
    kind = "f" if dtype.is_floating() else "i" if dtype.is_int_signed() else "u"
    return (semantic.cast(pointer, tl.uint64),
            Element(dtype.name, kind, (dtype.primitive_bitwidth + 7) // 8))


def _bits_of(dtype: tl.dtype) -> tl.dtype:
    return core.get_int_dtype(dtype.primitive_bitwidth, signed=False)


def _operand(call: str, name: str, value: Any, dtype: tl.dtype, semantic: Any) -> tl.tensor:
    value = core._unwrap_if_constexpr(value)
    if not dtype.is_floating():
        return _integer(call, name, value, semantic)
    # Triton would first round a constant to float32.
    number = (semantic.scalar_constant(float(value), dtype) if isinstance(value, (int, float))
              else semantic.cast(_scalar(call, name, value, semantic), dtype))
    return semantic.cast(semantic.bitcast(number, _bits_of(dtype)), tl.uint64)


def _call(call: str, arguments: list[Any], semantic: Any, is_pure: bool = False) -> tl.tensor:
    options = semantic.builder.options
    if options.num_ctas != 1:
        _core.fail(call, ValueError, f"num_ctas is {options.num_ctas}; launch the kernel with 1")
    # The kernel is linked with these same options, so no launch has to pass extern_libs.
    object.__setattr__(options, "extern_libs",
                       tuple({**dict(options.extern_libs), "halyard": str(BITCODE)}.items()))
    words = [semantic.scalar_constant(int(word), tl.uint64) if isinstance(word, int) else word
             for word in arguments]
    return core.extern_elementwise("", "", words,
                                   {(tl.uint64,) * len(words): (f"halyard_{call}", tl.uint64)},
                                   is_pure, _semantic=semantic)


@core.builtin
def query(call: tl.constexpr, revision: tl.constexpr, team: Any, pe: Any = None,
          _semantic: Any = None) -> tl.tensor:
    """Ask about a team."""
    name, pe = call.value, core._unwrap_if_constexpr(pe)
    arguments = [_integer(name, "team", team, _semantic)]
    if pe is not None:
        arguments.append(_integer(name, "pe", pe, _semantic))
    return _semantic.cast(_call(name, arguments, _semantic, is_pure=True), tl.int32)


@core.builtin
def peer_pointer(revision: tl.constexpr, target: Any, pe: Any, _semantic: Any = None) -> tl.tensor:
    """Add the distance to `target`, so that Triton still knows how the pointer is aligned."""
    own, element = _array("ptr", "target", target, _semantic)
    peers = _call("ptr", [own, _integer("ptr", "pe", pe, _semantic)], _semantic, is_pure=True)
    distance = _semantic.multiple_of(_semantic.sub(peers, own, False), [4096])
    return _semantic.add(target, _semantic.floordiv(_semantic.cast(distance, tl.int64),
                                                    element.size), False)


@core.builtin
def transfer(call: tl.constexpr, revision: tl.constexpr, target: Any, source: Any, pe: Any,
             size: Any, *signaling: Any, _semantic: Any = None) -> None:
    """Put or get. `signaling` is nothing, or the signal, its value and its operator."""
    name = call.value
    to, element = _array(name, "target", target, _semantic)
    origin, other = _array(name, "source", source, _semantic)
    check_alike(name, element, other)
    count = _integer(name, "size", size, _semantic)
    arguments = [Group.BLOCK, to, count, origin, count, element.size,
                 _integer(name, "pe", pe, _semantic)]
    if signaling:
        signal, word = _array(name, "signal", signaling[0], _semantic)
        check_signal(name, word)
        arguments += [signal, 1, _integer(name, "value", signaling[1], _semantic),
                      _integer(name, "sigop", signaling[2], _semantic)]
    _semantic.debug_barrier()
    _call(name, arguments, _semantic)
    _semantic.debug_barrier()


@core.builtin
def _call_on_word(call: tl.constexpr, revision: tl.constexpr, target: Any, value: Any, compare: Any,
                  pe: Any, _semantic: Any = None) -> tl.tensor:
    """Return a block with an element for each thread, all of which are 0 but the first."""
    name, threads = call.value, 32 * _semantic.builder.options.num_warps
    word, element = _array(name, "the array", target, _semantic)
    check_word(name, element)
    is_first = _semantic.equal(_semantic.arange(0, threads), _semantic.to_tensor(0))
    group = _semantic.where(is_first, *(_semantic.scalar_constant(int(choice), tl.uint64)
                                        for choice in (Group.BLOCK, NO_GROUP)))
    arguments = [group, word, 1, element.code,
                 _operand(name, "value", value, target.dtype.element_ty, _semantic),
                 _integer(name, "cond" if "swap" in name else "cmp", compare, _semantic),
                 _integer(name, "pe", pe, _semantic)]
    _semantic.debug_barrier()
    results = _call(name, arguments, _semantic)
    _semantic.debug_barrier()
    return _semantic.cast(results, _bits_of(target.dtype.element_ty))


@core.builtin
def synchronize(call: tl.constexpr, revision: tl.constexpr, *team: Any,
                _semantic: Any = None) -> None:
    """Fence, quiet, or enter a barrier."""
    name = call.value
    _semantic.debug_barrier()
    _call(name, [Group.BLOCK, *(_integer(name, "team", each, _semantic) for each in team)],
          _semantic)
    _semantic.debug_barrier()


@core.builtin
def order_tma(_semantic: Any = None) -> None:
    """Let later loads through tensor descriptors see what has arrived. TMA needs its own fence."""
    if int(_semantic.builder.options.arch.removeprefix("sm")) >= 90:
        core.inline_asm_elementwise("fence.proxy.async.global; mov.u32 $0, 0;", "=r", [], tl.int32,
                                    False, 1, _semantic=_semantic)


@triton.jit
def update(call: tl.constexpr, target: tl.tensor, value: tl.tensor, pe: tl.tensor) -> None:
    """Make a call on one element that returns nothing."""
    _call_on_word(call, REVISION, target, value, 0, pe)


@triton.jit
def fetch(call: tl.constexpr, target: tl.tensor, value: tl.tensor, compare: tl.tensor,
          pe: tl.tensor) -> tl.tensor:
    """Make a call on one element that acquires, and return its result to all threads."""
    bits = tl.sum(_call_on_word(call, REVISION, target, value, compare, pe))
    order_tma()
    return bits.to(target.dtype.element_ty, bitcast=True)
