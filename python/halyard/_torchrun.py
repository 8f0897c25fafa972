"""Starting under torchrun, whose store carries what the PEs exchange."""
import importlib
import os
from typing import Any


class StoreCommunicator:
    """What `init` needs of a communicator, over a store of torch.distributed."""

    def __init__(self, store: Any, rank: int, size: int) -> None:
        self._store, self._rank, self._size = store, rank, size
        # The store outlives the workers that torchrun restarts.
        self._prefix = f"halyard/{os.environ.get('TORCHELASTIC_RESTART_COUNT')}"

    def Get_rank(self) -> int:
        return self._rank

    def Get_size(self) -> int:
        return self._size

    def allgather(self, sendobj: bytes) -> list[bytes]:
        # The store counts the rounds, because it may also have served an earlier group.
        prefix = f"{self._prefix}/{(self._store.add(self._prefix, 1) - 1) // self._size}"
        self._store.set(f"{prefix}/{self._rank}", sendobj)
        return [self._store.get(f"{prefix}/{other}") for other in range(self._size)]


def is_launcher() -> bool:
    """Return True if torchrun has started this process."""
    return "TORCHELASTIC_RUN_ID" in os.environ


def connect() -> StoreCommunicator:
    """Return the processes that torchrun has started, with its ranks as the PE numbers."""
    rendezvous = importlib.import_module("torch.distributed").rendezvous("env://")
    return StoreCommunicator(*next(rendezvous))
