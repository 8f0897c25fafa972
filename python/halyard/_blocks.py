"""When symmetric memory goes back to the heap.

An array holds a plain address, so its block must stay allocated for as long as the array lives.
Freeing is collective, so the garbage collector only notes that a block has no array left. The next
allocation, free or finalize frees the blocks of which that is true on every PE.
"""
import dataclasses
import itertools
import weakref

import numpy as np

from . import _core, _gpu
from ._types import Array


class Memory:
    """The base of every array on a range of addresses. It keeps `owner` alive."""

    def __init__(self, address: int, nbytes: int, owner: object, is_on_gpu: bool = False) -> None:
        self.address, self.nbytes, self.owner = address, nbytes, owner
        setattr(self, "__cuda_array_interface__" if is_on_gpu else "__array_interface__",
                {"version": 3, "typestr": "|u1", "shape": (nbytes,), "data": (address, False)})


@dataclasses.dataclass
class Block:
    """One allocation. Its number is the same on all PEs, and is never used again."""

    number: int
    address: int
    nbytes: int
    space: int
    is_freed: bool = False
    is_invalid: bool = False


_numbers = itertools.count(1)
_blocks: dict[int, Block] = {}
_unreferenced: set[int] = set()


def _reclaim(call: str, freed: int = 0) -> None:
    """Collective. Check that all PEs are freeing the same block, and free the unreferenced."""
    _core.release_passed(call)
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
    unused = numbers[is_unused].tolist()
    # The program may have dropped an array while its own kernels still use it.
    if any(_blocks[number].space != _core.SPACE_HOST for number in unused):
        _core.synchronize(call)
    for number in unused:
        _unreferenced.remove(number)
        _core.free(call, _blocks.pop(number).address)


def _invalidate(call: str, block: Block) -> None:
    if not block.is_invalid:
        _core.mark_freed(call, block.address, max(block.nbytes, 1))
        block.is_invalid = True


def prepare(call: str, space: int) -> None:
    """Collective. Attach the GPU if `space` needs one."""
    if space != _core.SPACE_HOST:
        _gpu.attach(call, None)


def allocate(call: str, space: int, nbytes: int, is_zeroed: bool) -> Memory:
    """Collective. Return the bytes of a new block, of which there is at least one."""
    _reclaim(call)
    prepare(call, space)
    address = _core.allocate(call, space, max(nbytes, 1), is_zeroed)
    block = Block(next(_numbers), address, nbytes, space)
    _blocks[block.number] = block
    memory = Memory(address, max(nbytes, 1), block, space == _core.SPACE_DEVICE)
    finalizer = weakref.finalize(memory, _unreferenced.add, block.number)
    finalizer.atexit = False  # type: ignore[misc, unused-ignore]
    return memory


def find(call: str, array: Array) -> tuple[Block | None, int]:
    """Return the block of which `array` is a view, and the array's size in bytes."""
    if not isinstance(array, np.ndarray):
        address, nbytes = _core.locate(call, array)
        return next((block for block in _blocks.values()
                     if 0 <= address - block.address < max(block.nbytes, 1)), None), nbytes
    base: object = array
    while isinstance(base, np.ndarray):
        base = base.base
    owner = base.owner if isinstance(base, Memory) else None
    return owner if isinstance(owner, Block) else None, array.nbytes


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
