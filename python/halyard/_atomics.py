"""Atomics, on a symmetric array of one element of 32 or 64 bits. Integers wrap.

Floats can be fetched, set, swapped and added to. A value is returned as an int or a float.
"""
from typing import Any

from . import _core
from ._teams import Ctx
from ._types import Array, Integer, Number, Stream


def atomic_fetch(source: Array, pe: Integer, ctx: Ctx | None = None) -> Any:
    """Return the value of `source` on `pe`."""
    return _core.atomic_fetch("atomic_fetch", _core.ATOMIC_FETCH, source, 0, 0, pe, ctx)


def atomic_fetch_nbi(fetch: Array, source: Array, pe: Integer, ctx: Ctx | None = None,
                     stream: Stream | None = None) -> None:
    """Start an `atomic_fetch`. The value is in `fetch` after `quiet`."""
    _core.atomic_fetch_nbi("atomic_fetch_nbi", fetch, _core.ATOMIC_FETCH, source, 0, 0, pe, ctx,
                           stream)


def atomic_set(target: Array, value: Number, pe: Integer, ctx: Ctx | None = None,
               stream: Stream | None = None) -> None:
    """Set `target` on `pe` to `value`."""
    _core.atomic("atomic_set", _core.ATOMIC_SET, target, 0, value, pe, ctx, stream)


def atomic_swap(target: Array, value: Number, pe: Integer, ctx: Ctx | None = None) -> Any:
    """Set `target` on `pe` to `value`, and return its old value."""
    return _core.atomic_fetch("atomic_swap", _core.ATOMIC_SET, target, 0, value, pe, ctx)


def atomic_swap_nbi(fetch: Array, target: Array, value: Number, pe: Integer, ctx: Ctx | None = None,
                    stream: Stream | None = None) -> None:
    """Start an `atomic_swap`. The old value is in `fetch` after `quiet`."""
    _core.atomic_fetch_nbi("atomic_swap_nbi", fetch, _core.ATOMIC_SET, target, 0, value, pe, ctx,
                           stream)


def atomic_compare_swap(target: Array, cond: Integer, value: Integer, pe: Integer,
                        ctx: Ctx | None = None) -> Any:
    """Set `target` on `pe` to `value` if it equals `cond`, and return its old value."""
    return _core.atomic_fetch("atomic_compare_swap", _core.ATOMIC_COMPARE_SWAP, target, cond, value,
                              pe, ctx)


def atomic_compare_swap_nbi(fetch: Array, target: Array, cond: Integer, value: Integer, pe: Integer,
                            ctx: Ctx | None = None, stream: Stream | None = None) -> None:
    """Start an `atomic_compare_swap`. The old value is in `fetch` after `quiet`."""
    _core.atomic_fetch_nbi("atomic_compare_swap_nbi", fetch, _core.ATOMIC_COMPARE_SWAP, target,
                           cond, value, pe, ctx, stream)


def atomic_inc(target: Array, pe: Integer, ctx: Ctx | None = None,
               stream: Stream | None = None) -> None:
    """Add 1 to `target` on `pe`."""
    _core.atomic("atomic_inc", _core.ATOMIC_ADD, target, 0, 1, pe, ctx, stream)


def atomic_fetch_inc(target: Array, pe: Integer, ctx: Ctx | None = None) -> Any:
    """Add 1 to `target` on `pe`, and return its old value."""
    return _core.atomic_fetch("atomic_fetch_inc", _core.ATOMIC_ADD, target, 0, 1, pe, ctx)


def atomic_fetch_inc_nbi(fetch: Array, target: Array, pe: Integer, ctx: Ctx | None = None,
                         stream: Stream | None = None) -> None:
    """Start an `atomic_fetch_inc`. The old value is in `fetch` after `quiet`."""
    _core.atomic_fetch_nbi("atomic_fetch_inc_nbi", fetch, _core.ATOMIC_ADD, target, 0, 1, pe, ctx,
                           stream)


def atomic_add(target: Array, value: Number, pe: Integer, ctx: Ctx | None = None,
               stream: Stream | None = None) -> None:
    """Add `value` to `target` on `pe`."""
    _core.atomic("atomic_add", _core.ATOMIC_ADD, target, 0, value, pe, ctx, stream)


def atomic_fetch_add(target: Array, value: Number, pe: Integer, ctx: Ctx | None = None) -> Any:
    """Add `value` to `target` on `pe`, and return its old value."""
    return _core.atomic_fetch("atomic_fetch_add", _core.ATOMIC_ADD, target, 0, value, pe, ctx)


def atomic_fetch_add_nbi(fetch: Array, target: Array, value: Number, pe: Integer,
                         ctx: Ctx | None = None, stream: Stream | None = None) -> None:
    """Start an `atomic_fetch_add`. The old value is in `fetch` after `quiet`."""
    _core.atomic_fetch_nbi("atomic_fetch_add_nbi", fetch, _core.ATOMIC_ADD, target, 0, value, pe,
                           ctx, stream)


def atomic_and(target: Array, value: Integer, pe: Integer, ctx: Ctx | None = None,
               stream: Stream | None = None) -> None:
    """Combine `target` on `pe` with `value` by bitwise AND."""
    _core.atomic("atomic_and", _core.ATOMIC_AND, target, 0, value, pe, ctx, stream)


def atomic_fetch_and(target: Array, value: Integer, pe: Integer, ctx: Ctx | None = None) -> Any:
    """Combine `target` on `pe` with `value` by bitwise AND, and return its old value."""
    return _core.atomic_fetch("atomic_fetch_and", _core.ATOMIC_AND, target, 0, value, pe, ctx)


def atomic_fetch_and_nbi(fetch: Array, target: Array, value: Integer, pe: Integer,
                         ctx: Ctx | None = None, stream: Stream | None = None) -> None:
    """Start an `atomic_fetch_and`. The old value is in `fetch` after `quiet`."""
    _core.atomic_fetch_nbi("atomic_fetch_and_nbi", fetch, _core.ATOMIC_AND, target, 0, value, pe,
                           ctx, stream)


def atomic_or(target: Array, value: Integer, pe: Integer, ctx: Ctx | None = None,
              stream: Stream | None = None) -> None:
    """Combine `target` on `pe` with `value` by bitwise OR."""
    _core.atomic("atomic_or", _core.ATOMIC_OR, target, 0, value, pe, ctx, stream)


def atomic_fetch_or(target: Array, value: Integer, pe: Integer, ctx: Ctx | None = None) -> Any:
    """Combine `target` on `pe` with `value` by bitwise OR, and return its old value."""
    return _core.atomic_fetch("atomic_fetch_or", _core.ATOMIC_OR, target, 0, value, pe, ctx)


def atomic_fetch_or_nbi(fetch: Array, target: Array, value: Integer, pe: Integer,
                        ctx: Ctx | None = None, stream: Stream | None = None) -> None:
    """Start an `atomic_fetch_or`. The old value is in `fetch` after `quiet`."""
    _core.atomic_fetch_nbi("atomic_fetch_or_nbi", fetch, _core.ATOMIC_OR, target, 0, value, pe, ctx,
                           stream)


def atomic_xor(target: Array, value: Integer, pe: Integer, ctx: Ctx | None = None,
               stream: Stream | None = None) -> None:
    """Combine `target` on `pe` with `value` by bitwise XOR."""
    _core.atomic("atomic_xor", _core.ATOMIC_XOR, target, 0, value, pe, ctx, stream)


def atomic_fetch_xor(target: Array, value: Integer, pe: Integer, ctx: Ctx | None = None) -> Any:
    """Combine `target` on `pe` with `value` by bitwise XOR, and return its old value."""
    return _core.atomic_fetch("atomic_fetch_xor", _core.ATOMIC_XOR, target, 0, value, pe, ctx)


def atomic_fetch_xor_nbi(fetch: Array, target: Array, value: Integer, pe: Integer,
                         ctx: Ctx | None = None, stream: Stream | None = None) -> None:
    """Start an `atomic_fetch_xor`. The old value is in `fetch` after `quiet`."""
    _core.atomic_fetch_nbi("atomic_fetch_xor_nbi", fetch, _core.ATOMIC_XOR, target, 0, value, pe,
                           ctx, stream)
