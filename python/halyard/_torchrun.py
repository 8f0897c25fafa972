"""Starting under torchrun, whose store carries what the PEs exchange."""
import importlib
import itertools
import os

from . import _core

_rounds = itertools.count()


def is_launcher() -> bool:
    """Return True if torchrun has started this process."""
    return "TORCHELASTIC_RUN_ID" in os.environ


def init() -> None:
    """Start the library with torchrun's ranks as the PE numbers."""
    store, pe, npes = next(importlib.import_module("torch.distributed").rendezvous("env://"))
    # The store outlives the workers that torchrun restarts.
    attempt = os.environ.get("TORCHELASTIC_RESTART_COUNT")

    def allgather(mine: bytes) -> bytes:
        prefix = f"halyard/{attempt}/{next(_rounds)}"
        store.set(f"{prefix}/{pe}", mine)
        return b"".join(store.get(f"{prefix}/{other}") for other in range(npes))

    _core.init_attr("init", pe, npes, allgather)
