"""Starting, ending and asking about the job."""
import atexit
import dataclasses
import io
import os
import sys
from typing import Any, Protocol

from . import _blocks, _core, _failures, _forests, _gpu, _teams, _torchrun
from ._types import Integer


class Communicator(Protocol):
    """What `init` uses of an mpi4py communicator."""

    def Get_rank(self) -> int: ...
    def Get_size(self) -> int: ...
    def allgather(self, sendobj: Any) -> list[Any]: ...


@dataclasses.dataclass
class _State:
    depth: int = 0
    # After finalize, the library still runs if arrays refer to its heap.
    is_kept: bool = False
    is_from_launcher: bool = False
    is_forked: bool = False


_state = _State()


def _start_from(comm: Communicator) -> None:
    _core.init_attr("init", comm.Get_rank(), comm.Get_size(),
                    lambda mine: b"".join(comm.allgather(mine)))


def _start(comm: Communicator | None, unique_id: bytes | None, pe: int | None,
           npes: int | None) -> None:
    if comm is not None:
        _start_from(comm)
    elif unique_id is not None:
        _core.init_unique_id("init", pe, npes, unique_id)
    elif _state.is_kept and not _state.is_from_launcher:
        _core.fail("init", RuntimeError, "arrays have kept the earlier job's library running; "
                   "start it in the same way, or delete all arrays before finalize")
    elif _torchrun.is_launcher() and not (_state.depth or _state.is_kept):
        _start_from(_torchrun.connect())
    else:
        _core.init("init")


def init(comm: Communicator | None = None, *, unique_id: bytes | None = None,
         pe: int | None = None, npes: int | None = None) -> None:
    """Start Halyard. Collective. Calls nest: each needs its own `finalize`.

    The PEs are the processes of oshrun, mpirun, srun or torchrun, or this one alone. They may
    instead be those of the mpi4py communicator `comm`, or the `npes` that pass one `unique_id`.
    """
    if comm is not None and not hasattr(comm, "allgather"):
        _core.fail("init", TypeError, f"comm is a {type(comm)}; pass an mpi4py communicator")
    if len({unique_id is None, pe is None, npes is None}) > 1 or None not in (comm, unique_id):
        _core.fail("init", TypeError, "these arguments do not go together; pass none, or comm, or "
                   "all of unique_id, pe and npes")
    if _state.is_forked:
        _core.fail("init", RuntimeError, "this process was forked from a PE; start it with "
                   "multiprocessing's spawn method, or fork before init")
    _failures.watch_interrupts()
    _failures.watch_exceptions(is_initialized)
    _start(comm, unique_id, pe, npes)
    if _state.is_kept:
        _core.finalize("init")
    elif _state.depth == 0:
        _state.is_from_launcher = comm is None and unique_id is None
    _state.depth += 1
    _state.is_kept = False
    # A launcher's pipe would be block-buffered, and lose the last lines of a PE that is ended.
    if n_pes() > 1 and isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)


def finalize() -> None:
    """A barrier; the outermost call then invalidates every array, team, context and forest.

    Collective. Arrays that remain keep their values, as ordinary memory.
    """
    if _state.depth == 1 and _core.blocked_calls("finalize"):
        _core.fail("finalize", RuntimeError, "another thread is in a call; join it first")
    if _state.depth == 1:
        _core.synchronize("finalize")
    _core.barrier("finalize", None)
    if _state.depth == 1:
        _teams.invalidate_all()
        _forests.invalidate_all()
        _state.is_kept = _blocks.invalidate_all("finalize")
        _gpu.detach("finalize")
        _core.stop("finalize")
    _state.depth -= 1
    if not _state.is_kept:
        _core.finalize("finalize")


@atexit.register
def _wait_for_others() -> None:
    """The library finalizes itself at exit, but takes a PE that is early or fails for a fault."""
    if _state.is_kept:
        _blocks.release_freed("exit")
        # A nested finalize is a barrier.
        _core.init("exit")
        _core.stop("exit")
        _core.finalize("exit")


def _leave_job_in_child() -> None:
    _state.is_forked |= bool(_state.depth or _state.is_kept)
    _state.depth, _state.is_kept = 0, False
    _core.stop("fork")


os.register_at_fork(after_in_child=_leave_job_in_child)


def is_initialized() -> bool:
    """Return True between `init` and the outermost `finalize`."""
    return _state.depth > 0


def get_unique_id() -> bytes:
    """Return an ID for all PEs to pass to `init`. This process must live until they have."""
    return _core.get_unique_id("get_unique_id")


def my_pe() -> int:
    """Return this PE's number, from 0."""
    return _core.my_pe("my_pe", None)


def n_pes() -> int:
    """Return the number of PEs."""
    return _core.n_pes("n_pes", None)


def attach_gpu(device: Integer | None = None) -> int:
    """Let calls take GPU arrays and streams, and return the number of this PE's GPU. Collective.

    That is `device`, or else the thread's current GPU, or else the nearest. The first GPU or
    pinned allocation attaches it too. A PE has one GPU until `finalize`.
    """
    attached = _gpu.attach("attach_gpu", device)
    if device is not None and int(device) != attached:
        _core.fail("attach_gpu", ValueError, f"GPU {attached} is attached already; choose GPU "
                   f"{device} before the first GPU or pinned allocation")
    return attached


def pcontrol(level: int = 1) -> None:
    """Under oshrun --profile, stop the counting with 0 and resume it with 1."""
    _core.pcontrol("pcontrol", level)
