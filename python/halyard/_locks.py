"""Locks."""
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._memory import allocate, free


class Lock:
    """A lock among all PEs, which get it in the order in which they asked.

    Making one is collective. A `with` block holds it. The holder must not ask for it again.
    """

    def __init__(self) -> None:
        self._word: NDArray[Any] = allocate("Lock", 1, np.int64, "host", True)
        self._is_held = False

    def __enter__(self) -> None:
        self.acquire()

    def __exit__(self, *exception: object) -> None:
        self.release()

    def acquire(self, blocking: bool = True) -> bool:
        """Take the lock and return True, or without `blocking` return False if it is held."""
        if blocking:
            _core.set_lock("Lock.acquire", self._word)
        elif _core.test_lock("Lock.acquire", self._word):
            return False
        self._is_held = True
        return True

    def release(self) -> None:
        """Quiet, and then release the lock."""
        if not self._is_held:
            _core.fail("Lock.release", RuntimeError,
                       "this PE does not hold the lock; acquire it first")
        self._is_held = False
        _core.clear_lock("Lock.release", self._word)

    def destroy(self) -> None:
        """Free the lock. Collective."""
        free(self._word)
