"""Calls inside Triton kernels. Importing this is all the set-up that a kernel needs.

A program of the grid makes a call as a whole, so the arguments are scalars. An array is a pointer,
and a team is its `handle`. A call comes after the program's earlier loads and stores.
"""
import triton
import triton.language as tl

from .. import _core
from ._calls import REVISION, fetch, order_tma, peer_pointer, query, synchronize, transfer, update
from ._loading import watch_kernels

__all__ = [
    "atomic_add", "atomic_and", "atomic_compare_swap", "atomic_fetch", "atomic_fetch_add",
    "atomic_fetch_and", "atomic_fetch_or", "atomic_fetch_xor", "atomic_or", "atomic_set",
    "atomic_swap", "atomic_xor", "barrier", "barrier_all", "fence", "get", "get_nbi", "my_pe",
    "n_pes", "ptr", "put", "put_nbi", "put_signal", "put_signal_nbi", "quiet", "signal_add",
    "signal_fetch", "signal_set", "signal_wait_until", "test", "translate_pe", "wait_until",
]

_WORLD = tl.constexpr(_core.TEAM_WORLD)

watch_kernels()


@triton.jit
def my_pe(team: tl.tensor = _WORLD) -> tl.tensor:
    """Return this PE's number in the team."""
    return query("my_pe", REVISION, team)


@triton.jit
def n_pes(team: tl.tensor = _WORLD) -> tl.tensor:
    """Return the team's size."""
    return query("n_pes", REVISION, team)


@triton.jit
def translate_pe(team: tl.tensor, pe: tl.tensor) -> tl.tensor:
    """Return the job's number for the team's `pe`, or -1 if there is no such member."""
    return query("translate_pe", REVISION, team, pe)


@triton.jit
def ptr(target: tl.tensor, pe: tl.tensor) -> tl.tensor:
    """Return where `tl.load` and `tl.store` reach `target` on `pe`, or null if they cannot."""
    return peer_pointer(REVISION, target, pe)


@triton.jit
def put(target: tl.tensor, source: tl.tensor, pe: tl.tensor, size: tl.tensor) -> None:
    """Copy `size` elements from `source` to `target` on `pe`. `source` is free on return."""
    transfer("put", REVISION, target, source, pe, size)


@triton.jit
def put_nbi(target: tl.tensor, source: tl.tensor, pe: tl.tensor, size: tl.tensor) -> None:
    """Start a `put`. `source` is free after `quiet`."""
    transfer("put_nbi", REVISION, target, source, pe, size)


@triton.jit
def get(target: tl.tensor, source: tl.tensor, pe: tl.tensor, size: tl.tensor) -> None:
    """Copy `size` elements from `source` on `pe` to `target`."""
    transfer("get", REVISION, target, source, pe, size)
    order_tma()


@triton.jit
def get_nbi(target: tl.tensor, source: tl.tensor, pe: tl.tensor, size: tl.tensor) -> None:
    """Start a `get`. The data is in `target` after `quiet`."""
    transfer("get_nbi", REVISION, target, source, pe, size)


@triton.jit
def put_signal(target: tl.tensor, source: tl.tensor, pe: tl.tensor, signal: tl.tensor,
               value: tl.tensor, sigop: tl.tensor, size: tl.tensor) -> None:
    """Put, and then set or add to `signal` on `pe`, as `sigop` says."""
    transfer("put_signal", REVISION, target, source, pe, size, signal, value, sigop)


@triton.jit
def put_signal_nbi(target: tl.tensor, source: tl.tensor, pe: tl.tensor, signal: tl.tensor,
                   value: tl.tensor, sigop: tl.tensor, size: tl.tensor) -> None:
    """Start a `put_signal`. `source` is free after `quiet`."""
    transfer("put_signal_nbi", REVISION, target, source, pe, size, signal, value, sigop)


@triton.jit
def signal_set(signal: tl.tensor, value: tl.tensor, pe: tl.tensor) -> None:
    """Set `signal` on `pe`, after the caller's earlier stores."""
    update("signal_set", signal, value, pe)


@triton.jit
def signal_add(signal: tl.tensor, value: tl.tensor, pe: tl.tensor) -> None:
    """Add to `signal` on `pe`, after the caller's earlier stores."""
    update("signal_add", signal, value, pe)


@triton.jit
def signal_fetch(signal: tl.tensor) -> tl.tensor:
    """Return the value of this PE's `signal`."""
    return fetch("signal_fetch", signal, 0, 0, 0)


@triton.jit
def signal_wait_until(signal: tl.tensor, cmp: tl.tensor, value: tl.tensor) -> tl.tensor:
    """Wait until this PE's `signal` compares with `value` as `cmp` says, and return it."""
    return fetch("signal_wait_until", signal, value, cmp, 0)


@triton.jit
def wait_until(ivar: tl.tensor, cmp: tl.tensor, value: tl.tensor) -> None:
    """Wait until this PE's `ivar` compares with `value` as `cmp` says."""
    fetch("wait_until", ivar, value, cmp, 0)


@triton.jit
def test(ivar: tl.tensor, cmp: tl.tensor, value: tl.tensor) -> tl.tensor:
    """Return whether this PE's `ivar` compares with `value` as `cmp` says."""
    return fetch("test", ivar, value, cmp, 0) != 0


@triton.jit
def atomic_fetch(source: tl.tensor, pe: tl.tensor) -> tl.tensor:
    """Return the value of `source` on `pe`."""
    return fetch("atomic_fetch", source, 0, 0, pe)


@triton.jit
def atomic_compare_swap(target: tl.tensor, cond: tl.tensor, value: tl.tensor,
                        pe: tl.tensor) -> tl.tensor:
    """Set `target` on `pe` to `value` if it equals `cond`, and return its old value."""
    return fetch("atomic_compare_swap", target, value, cond, pe)


@triton.jit
def atomic_set(target: tl.tensor, value: tl.tensor, pe: tl.tensor) -> None:
    """Set `target` on `pe` to `value`."""
    update("atomic_set", target, value, pe)


@triton.jit
def atomic_swap(target: tl.tensor, value: tl.tensor, pe: tl.tensor) -> tl.tensor:
    """Set `target` on `pe` to `value`, and return its old value."""
    return fetch("atomic_swap", target, value, 0, pe)


@triton.jit
def atomic_add(target: tl.tensor, value: tl.tensor, pe: tl.tensor) -> None:
    """Add `value` to `target` on `pe`."""
    update("atomic_add", target, value, pe)


@triton.jit
def atomic_fetch_add(target: tl.tensor, value: tl.tensor, pe: tl.tensor) -> tl.tensor:
    """Add `value` to `target` on `pe`, and return its old value."""
    return fetch("atomic_fetch_add", target, value, 0, pe)


@triton.jit
def atomic_and(target: tl.tensor, value: tl.tensor, pe: tl.tensor) -> None:
    """AND `value` into `target` on `pe`."""
    update("atomic_and", target, value, pe)


@triton.jit
def atomic_fetch_and(target: tl.tensor, value: tl.tensor, pe: tl.tensor) -> tl.tensor:
    """AND `value` into `target` on `pe`, and return its old value."""
    return fetch("atomic_fetch_and", target, value, 0, pe)


@triton.jit
def atomic_or(target: tl.tensor, value: tl.tensor, pe: tl.tensor) -> None:
    """OR `value` into `target` on `pe`."""
    update("atomic_or", target, value, pe)


@triton.jit
def atomic_fetch_or(target: tl.tensor, value: tl.tensor, pe: tl.tensor) -> tl.tensor:
    """OR `value` into `target` on `pe`, and return its old value."""
    return fetch("atomic_fetch_or", target, value, 0, pe)


@triton.jit
def atomic_xor(target: tl.tensor, value: tl.tensor, pe: tl.tensor) -> None:
    """XOR `value` into `target` on `pe`."""
    update("atomic_xor", target, value, pe)


@triton.jit
def atomic_fetch_xor(target: tl.tensor, value: tl.tensor, pe: tl.tensor) -> tl.tensor:
    """XOR `value` into `target` on `pe`, and return its old value."""
    return fetch("atomic_fetch_xor", target, value, 0, pe)


@triton.jit
def fence() -> None:
    """Order the caller's earlier updates of each PE before its later ones."""
    synchronize("fence", REVISION)


@triton.jit
def quiet() -> None:
    """Complete the caller's earlier operations."""
    synchronize("quiet", REVISION)
    order_tma()


@triton.jit
def barrier_all() -> None:
    """Quiet, and then wait for all PEs. One program of each PE calls."""
    synchronize("barrier_all", REVISION)
    order_tma()


@triton.jit
def barrier(team: tl.tensor) -> None:
    """Quiet, and then wait for the team's members. One program of each calls."""
    synchronize("barrier", REVISION, team)
    order_tma()
