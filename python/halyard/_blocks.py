"""When symmetric memory goes back to the heap.

An array holds a plain address, so its block must stay allocated for as long as the array lives.
Freeing is collective, so the garbage collector only notes that a block has no array left. The next
allocation, free or finalize frees the blocks of which that is true on every PE.
"""
import dataclasses
import itertools
import weakref
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core


class Memory:
    """The base of every array on a range of addresses. It keeps `owner` alive."""

    def __init__(self, address: int, nbytes: int, owner: object) -> None:
        self.owner = owner
        self.__array_interface__ = {"version": 3, "typestr": "|u1", "shape": (nbytes,),
                                    "data": (address, False)}


@dataclasses.dataclass
class Block:
    """One allocation. Its number is the same on all PEs, and is never used again."""

    number: int
    address: int
    nbytes: int
    is_freed: bool = False
    is_invalid: bool = False


_numbers = itertools.count(1)
_blocks: dict[int, Block] = {}
_unreferenced: set[int] = set()


def _reclaim(call: str, freed: int = 0) -> None:
    """Collective. Check that all PEs are freeing the same block, and free the unreferenced."""
    mine = _unreferenced.copy()
    is_root = _core.my_pe(call, None) == 0
    values = np.array([freed, -freed, -len(mine), len(mine) * is_root], np.int64)
    _core.reduce(call, None, values, values, None, _core.REDUCE, _core.OP_MAX)
    highest, minus_lowest, minus_fewest, on_root = values.tolist()
    if highest != -minus_lowest:
        _core.fail(call, ValueError, "the PEs are not all freeing the same array; allocate and "
                   "free in the same order on all")
    if minus_fewest == 0:
        return

    numbers = np.array(sorted(mine), np.int64) if is_root else np.empty(on_root, np.int64)
    _core.broadcast(call, None, numbers, numbers, None, 0)
    is_unused = np.array([number in mine for number in numbers.tolist()])
    _core.reduce(call, None, is_unused, is_unused, None, _core.REDUCE, _core.OP_AND)
    for number in numbers[is_unused].tolist():
        _unreferenced.remove(number)
        _core.free(call, _blocks.pop(number).address)


def _invalidate(call: str, block: Block) -> None:
    if not block.is_invalid:
        _core.mark_freed(call, block.address, max(block.nbytes, 1))
        block.is_invalid = True


def allocate(call: str, space: int, nbytes: int, is_zeroed: bool) -> NDArray[Any]:
    """Collective. Return the bytes of a new block."""
    _reclaim(call)
    address = _core.allocate(call, space, max(nbytes, 1), is_zeroed)
    block = Block(next(_numbers), address, nbytes)
    _blocks[block.number] = block
    memory = Memory(address, max(nbytes, 1), block)
    weakref.finalize(memory, _unreferenced.add, block.number).atexit = False
    return np.asarray(memory)


def find(array: object) -> Block | None:
    """Return the block of which `array` is a NumPy view."""
    while isinstance(array, np.ndarray):
        array = array.base
    return array.owner if isinstance(array, Memory) and isinstance(array.owner, Block) else None


def free(call: str, block: Block) -> None:
    """Collective. From now on, calls refuse the block."""
    _core.barrier(call, None)
    _reclaim(call, block.number)
    _invalidate(call, block)
    block.is_freed = True


def invalidate_all(call: str) -> bool:
    """Collective. Return True, on all PEs alike, if some PE still has an array."""
    _reclaim(call)
    for block in _blocks.values():
        _invalidate(call, block)
    return bool(_blocks)


def release_freed(call: str) -> None:
    """Collective, at exit: lest --check report as leaks the blocks that the program has freed."""
    for block in _blocks.values():
        if block.is_freed:
            _core.free(call, block.address)
