"""Calls inside the kernels of numba-cuda. Importing this is all the set-up that a kernel needs.

A thread makes a call, unless `group` is WARP or BLOCK. Arrays are C-contiguous, those of one call
have one size, and one element is `a[i:i + 1]`. A team is its `handle`.
"""
from typing import Any, TypeAlias

from .. import _core
from .._constants import CMP, SIGNAL
from .._exported import Group
from ._calls import device_function, on_word, peer_array, query, synchronize, transfer

__all__ = [
    "BLOCK", "Group", "THREAD", "WARP", "atomic_add", "atomic_and", "atomic_compare_swap",
    "atomic_fetch", "atomic_fetch_add", "atomic_fetch_and", "atomic_fetch_or", "atomic_fetch_xor",
    "atomic_or", "atomic_set", "atomic_swap", "atomic_xor", "barrier", "barrier_all", "fence",
    "get", "get_nbi", "my_pe", "n_pes", "ptr", "put", "put_nbi", "put_signal", "put_signal_nbi",
    "quiet", "signal_add", "signal_fetch", "signal_set", "signal_wait_until", "test",
    "translate_pe", "wait_until",
]

THREAD, WARP, BLOCK = Group.THREAD, Group.WARP, Group.BLOCK
Array: TypeAlias = Any


@device_function
def my_pe(team: int = _core.TEAM_WORLD) -> int:
    """Return this PE's number in the team."""
    return query("my_pe", (team,))


@device_function
def n_pes(team: int = _core.TEAM_WORLD) -> int:
    """Return the team's size."""
    return query("n_pes", (team,))


@device_function
def translate_pe(team: int, pe: int) -> int:
    """Return the job's number for the team's `pe`, or -1 if there is no such member."""
    return query("translate_pe", (team, pe))


@device_function
def ptr(target: Array, pe: int) -> Array:
    """Return `target` on `pe` as an array. It is empty if this GPU cannot reach that memory."""
    return peer_array(target, pe)


@device_function
def put(target: Array, source: Array, pe: int, group: Group = THREAD) -> None:
    """Copy `source` to `target` on `pe`. `source` is free on return."""
    transfer("put", group, target, source, pe, ())


@device_function
def put_nbi(target: Array, source: Array, pe: int, group: Group = THREAD) -> None:
    """Start a `put`. `source` is free after `quiet`."""
    transfer("put_nbi", group, target, source, pe, ())


@device_function
def get(target: Array, source: Array, pe: int, group: Group = THREAD) -> None:
    """Copy `source` on `pe` to `target`."""
    transfer("get", group, target, source, pe, ())


@device_function
def get_nbi(target: Array, source: Array, pe: int, group: Group = THREAD) -> None:
    """Start a `get`. The data is in `target` after `quiet`."""
    transfer("get_nbi", group, target, source, pe, ())


@device_function
def put_signal(target: Array, source: Array, pe: int, signal: Array, value: int, sigop: SIGNAL,
               group: Group = THREAD) -> None:
    """Put, and then set or add to `signal` on `pe`, as `sigop` says."""
    transfer("put_signal", group, target, source, pe, (signal, value, sigop))


@device_function
def put_signal_nbi(target: Array, source: Array, pe: int, signal: Array, value: int, sigop: SIGNAL,
                   group: Group = THREAD) -> None:
    """Start a `put_signal`. `source` is free after `quiet`."""
    transfer("put_signal_nbi", group, target, source, pe, (signal, value, sigop))


@device_function
def signal_set(signal: Array, value: int, pe: int) -> None:
    """Set `signal` on `pe`, after the caller's earlier stores."""
    on_word("signal_set", signal, value, 0, pe)


@device_function
def signal_add(signal: Array, value: int, pe: int) -> None:
    """Add to `signal` on `pe`, after the caller's earlier stores."""
    on_word("signal_add", signal, value, 0, pe)


@device_function
def signal_fetch(signal: Array) -> int:
    """Return the value of this PE's `signal`."""
    return on_word("signal_fetch", signal, 0, 0, 0)


@device_function
def signal_wait_until(signal: Array, cmp: CMP, value: int) -> int:
    """Wait until this PE's `signal` compares with `value` as `cmp` says, and return it."""
    return on_word("signal_wait_until", signal, value, cmp, 0)


@device_function
def wait_until(ivar: Array, cmp: CMP, value: int) -> None:
    """Wait until this PE's `ivar` compares with `value` as `cmp` says."""
    on_word("wait_until", ivar, value, cmp, 0)


@device_function
def test(ivar: Array, cmp: CMP, value: int) -> bool:
    """Return whether this PE's `ivar` compares with `value` as `cmp` says."""
    return on_word("test", ivar, value, cmp, 0) != 0


@device_function
def atomic_fetch(source: Array, pe: int) -> Any:
    """Return the value of `source` on `pe`."""
    return on_word("atomic_fetch", source, 0, 0, pe)


@device_function
def atomic_compare_swap(target: Array, cond: int, value: int, pe: int) -> int:
    """Set `target` on `pe` to `value` if it equals `cond`, and return its old value."""
    return on_word("atomic_compare_swap", target, value, cond, pe)


@device_function
def atomic_set(target: Array, value: float, pe: int) -> None:
    """Set `target` on `pe` to `value`."""
    on_word("atomic_set", target, value, 0, pe)


@device_function
def atomic_swap(target: Array, value: float, pe: int) -> Any:
    """Set `target` on `pe` to `value`, and return its old value."""
    return on_word("atomic_swap", target, value, 0, pe)


@device_function
def atomic_add(target: Array, value: float, pe: int) -> None:
    """Add `value` to `target` on `pe`."""
    on_word("atomic_add", target, value, 0, pe)


@device_function
def atomic_fetch_add(target: Array, value: float, pe: int) -> Any:
    """Add `value` to `target` on `pe`, and return its old value."""
    return on_word("atomic_fetch_add", target, value, 0, pe)


@device_function
def atomic_and(target: Array, value: int, pe: int) -> None:
    """AND `value` into `target` on `pe`."""
    on_word("atomic_and", target, value, 0, pe)


@device_function
def atomic_fetch_and(target: Array, value: int, pe: int) -> int:
    """AND `value` into `target` on `pe`, and return its old value."""
    return on_word("atomic_fetch_and", target, value, 0, pe)


@device_function
def atomic_or(target: Array, value: int, pe: int) -> None:
    """OR `value` into `target` on `pe`."""
    on_word("atomic_or", target, value, 0, pe)


@device_function
def atomic_fetch_or(target: Array, value: int, pe: int) -> int:
    """OR `value` into `target` on `pe`, and return its old value."""
    return on_word("atomic_fetch_or", target, value, 0, pe)


@device_function
def atomic_xor(target: Array, value: int, pe: int) -> None:
    """XOR `value` into `target` on `pe`."""
    on_word("atomic_xor", target, value, 0, pe)


@device_function
def atomic_fetch_xor(target: Array, value: int, pe: int) -> int:
    """XOR `value` into `target` on `pe`, and return its old value."""
    return on_word("atomic_fetch_xor", target, value, 0, pe)


@device_function
def fence() -> None:
    """Order the caller's earlier updates of each PE before its later ones."""
    synchronize("fence", THREAD, ())


@device_function
def quiet() -> None:
    """Complete the caller's earlier operations."""
    synchronize("quiet", THREAD, ())


@device_function
def barrier_all(group: Group = THREAD) -> None:
    """Quiet, and then wait for all PEs. One group of each PE calls."""
    synchronize("barrier_all", group, ())


@device_function
def barrier(team: int, group: Group = THREAD) -> None:
    """Quiet, and then wait for the team's members. One group of each calls."""
    synchronize("barrier", group, (team,))
