"""What Triton's and Numba's kernels share: the conventions of halyard/device/exported.cuh."""
import dataclasses
import enum

from . import _core

# Bits of a halyard_element_t, beside the size in bytes.
_SIGNED, _FLOATING = 0x40, 0x80


class Group(enum.IntEnum):
    """The threads that make a call together, all with the same arguments."""

    THREAD = 0
    WARP = 1
    BLOCK = 2


NO_GROUP = 3


@dataclasses.dataclass(frozen=True)
class Element:
    """The type of an array's elements. `kind` is NumPy's letter."""

    name: str
    kind: str
    size: int

    @property
    def code(self) -> int:
        """Return the halyard_element_t."""
        return self.size | {"i": _SIGNED, "f": _FLOATING}.get(self.kind, 0)


def check_alike(call: str, target: Element, source: Element) -> None:
    """Raise unless a put or a get can copy between these."""
    if target != source:
        _core.fail(call, TypeError, f"target has dtype {target.name}, but source has "
                   f"{source.name}; pass arrays of one dtype")


def check_signal(call: str, signal: Element) -> None:
    """Raise unless this is the type of a signal."""
    if (signal.kind, signal.size) != ("u", 8):
        _core.fail(call, TypeError, f"signal has dtype {signal.name}; pass one of uint64")


def check_word(call: str, word: Element) -> None:
    """Raise unless `call`, which is a signal's, a wait or an atomic, takes this type."""
    if call.startswith("signal_"):
        check_signal(call, word)
    takes_floats = call.endswith(("_fetch", "_set", "_add")) or call == "atomic_swap"
    if word.size not in (4, 8) or word.kind not in ("iuf" if takes_floats else "iu"):
        _core.fail(call, TypeError, f"the array has dtype {word.name}; pass one of "
                   f"{'integers or floats' if takes_floats else 'integers'} of 32 or 64 bits")
