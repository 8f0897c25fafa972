"""Ends a job in which some ranks pass CPU tensors to a collective, and others CUDA tensors.

The library cannot tell, because a CPU's collective may overlap a stream's. In a process group all
have one order, so no rank can lead another with one kind of tensor and trail it with the other.
"""
import atexit
import dataclasses
import sys
import threading

import numpy as np

import halyard

# Ranks whose calls only differ in order get at least this long to even that out.
INTERVAL_SECONDS = 5.0
# No more teams than this can serve streams.
_MOST_GROUPS = 2048


@dataclasses.dataclass
class _Watch:
    """Each rank compares itself with the next of its group."""

    row: int
    pe: int
    pe_row: int
    own: list[int] | None = None
    others: list[int] | None = None


class Watchdog:
    """Making this is collective over the job."""

    def __init__(self) -> None:
        self._counts = halyard.zeros((_MOST_GROUPS, 2), np.int64)
        self._watches: dict[halyard.Team, _Watch] = {}
        self._lock, self._stop = threading.Lock(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="halyard-watchdog", daemon=True)

    def add(self, team: halyard.Team) -> memoryview:
        """Collective over `team`. Return where to count its calls on CPU and on CUDA tensors."""
        used = {watch.row for watch in self._watches.values()}
        row = next(row for row in range(_MOST_GROUPS + 1) if row not in used)
        self._counts[row:row + 1] = 0
        rows, member = np.empty(team.n_pes(), np.int64), (team.my_pe() + 1) % team.n_pes()
        halyard.fcollect(rows, np.array([row]), team=team)
        if rows.max() == _MOST_GROUPS:
            return np.zeros(2, np.int64).data
        with self._lock:
            self._watches[team] = _Watch(row, team.translate_pe(member), int(rows[member]))
        return memoryview(self._counts[row])

    def remove(self, team: halyard.Team) -> None:
        """Free the row of a destroyed team. Destroying synchronizes, so all are done with it."""
        with self._lock:
            self._watches.pop(team, None)

    def start(self) -> None:
        """Call this once the job has GPUs."""
        self._thread.start()
        atexit.register(self._end_thread)

    def close(self) -> None:
        """End the thread, and drop the symmetric array."""
        self._end_thread()
        del self._counts

    def _end_thread(self) -> None:
        atexit.unregister(self._end_thread)
        self._stop.set()
        if self._thread.is_alive():
            self._thread.join()

    def _run(self) -> None:
        while not self._stop.wait(INTERVAL_SECONDS):
            with self._lock:
                for watch in self._watches.values():
                    self._check(watch)

    def _check(self, watch: _Watch) -> None:
        own, others = self._counts[watch.row].tolist(), None
        if own == watch.own:
            fetched = np.empty(2, np.int64)
            halyard.get(fetched, self._counts[watch.pe_row], watch.pe)
            others = fetched.tolist()
            # Counts that were read twice are not torn.
            if others == watch.others and own[0] > others[0] and own[1] < others[1]:
                me = halyard.my_pe()
                print(f"halyard: PE {me}: torch.distributed: PE {me} has passed CPU tensors to a "
                      f"collective, and PE {watch.pe} CUDA tensors; call a group's collectives in "
                      "the same order on all ranks, with tensors on one kind of device",
                      file=sys.stderr)
                halyard.global_exit(1)
        watch.own, watch.others = own, others
