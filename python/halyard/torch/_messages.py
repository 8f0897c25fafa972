"""Sends and receives, outside CUDA graphs.

Each PE has an inbox for each other PE, which holds one piece of a message. A thread puts a piece
when the last has been acknowledged, and takes out those that arrive. Nothing waits on the GPU, so
no order of sends and receives can deadlock its streams.
"""
from __future__ import annotations

import collections
import concurrent.futures
import contextlib
import dataclasses
import queue
import threading
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

import halyard

from .. import _core
from .._core import GET, IDLE, PUT
from ._operands import as_bytes, assign, readable, writable
from ._tensors import empty

_POLL_SECONDS = 50e-6


def piece_bytes(most: int) -> int:
    """Return the size of an inbox. In a job of over 8 PEs they share 8 times `most`."""
    return max(min(most, 8 * most >> (halyard.n_pes() - 1).bit_length()), 16 << 10)


@dataclasses.dataclass(eq=False)
class _Message:
    """A send, a receive, or what has arrived before its receive."""

    group: int
    tag: int
    pe: int | None
    data: Tensor
    done_bytes: int = 0
    # Until this has happened, a stream may still use the tensor.
    event: Any = None
    # A receive's tensor, and the one that `data` views.
    target: Tensor | None = None
    contiguous: Tensor | None = None
    members: Sequence[int] = ()
    outcome: concurrent.futures.Future[Any] | None = None

    def is_ready(self) -> bool:
        if self.event is not None and self.event.query():
            self.event = None
        return self.event is None

    def matches(self, other: _Message) -> bool:
        return (self.group, self.tag) == (other.group, other.tag) and self.pe in (None, other.pe)


class Messages:
    """Making this is collective over the job. After `post`, only its thread touches a message."""

    def __init__(self) -> None:
        self._me, npes = halyard.my_pe(), halyard.n_pes()
        self._inboxes = {False: empty((npes, piece_bytes(1 << 20)), torch.uint8, "host")}
        # The group, the tag, the size, and whether the piece is on the GPU.
        self._headers = halyard.zeros((npes, 4), np.int64)
        # These count the pieces that have arrived from each PE, and those that it has taken.
        self._arrived, self._acknowledged = halyard.zeros((2, npes), np.uint64)
        self._doorbell = halyard.new_signal()
        self._taken, self._sent = np.zeros((2, npes), np.uint64)
        self._stream: torch.cuda.Stream | None = None

        self._posted: queue.SimpleQueue[tuple[str, _Message] | None] = queue.SimpleQueue()
        self._sends: dict[int, collections.deque[_Message]] = {}
        self._receives: list[_Message] = []
        self._unexpected: list[_Message] = []
        self._arriving: dict[int, _Message] = {}
        # Receives, each with a message that had begun to arrive before it was posted.
        self._late: list[tuple[_Message, _Message]] = []
        self._waits_for_gpu = False
        self._thread: threading.Thread | None = None
        self._lock = threading.Lock()
        self.on_gpu: set[concurrent.futures.Future[Any]] = set()

    def add_gpu(self, device: int) -> None:
        """Collective over the job. From now on CUDA tensors can be posted."""
        self._stream = torch.cuda.Stream(device, priority=-1)
        self._inboxes[True] = empty((len(self._sent), piece_bytes(8 << 20)), torch.uint8)
        # No PE may send before all have stored that.
        halyard.sync_all()

    def post(self, call: str, tensor: Tensor, group: int, tag: int, pe: int | None,
             members: Sequence[int]) -> concurrent.futures.Future[Any]:
        """Start a "send" or a "recv", after the work that the current stream has."""
        if not tensor.is_cpu and not tensor.is_cuda:
            _core.fail(call, TypeError, f"a tensor is on {tensor.device}; use the CPU or CUDA")
        contiguous = (readable if call == "send" else writable)(call, tensor)
        outcome: concurrent.futures.Future[Any] = concurrent.futures.Future()
        event = torch.cuda.current_stream(tensor.device).record_event() if tensor.is_cuda else None
        if tensor.is_cuda:
            self.on_gpu.add(outcome)
            outcome.add_done_callback(self.on_gpu.discard)
        self._posted.put((call, _Message(group, tag, pe, as_bytes(contiguous), 0, event, tensor,
                                         contiguous, members, outcome)))
        with self._lock:
            if self._thread is None:
                self._thread = threading.Thread(target=self._serve, name="halyard", daemon=True)
                self._thread.start()
        self._ring(self._me)
        return outcome

    def await_stream(self, stream: torch.cuda.Stream) -> None:
        """Block while `stream` is busy and messages of CUDA tensors are outstanding.

        A collective on it may wait for a rank that waits for such a message. If the program then
        blocked in cudaMemcpy, it would hold the lock that the thread's copies need.
        """
        if self.on_gpu and not torch.cuda.is_current_stream_capturing():
            event = stream.record_event()
            while self.on_gpu and not event.query():
                time.sleep(_POLL_SECONDS)

    def close(self) -> None:
        """Collective over the job. End the thread, and drop the symmetric arrays."""
        if self._thread is not None:
            self._posted.put(None)
            self._ring(self._me)
            self._thread.join()
        del self._inboxes, self._headers, self._arrived, self._acknowledged, self._doorbell

    def _ring(self, pe: int) -> None:
        halyard.signal_add(self._doorbell, 1, pe)

    def _notify(self, counts: Any, pe: int) -> None:
        halyard.fence()
        halyard.signal_add(counts[self._me:self._me + 1], 1, pe)
        halyard.fence()
        self._ring(pe)

    def _select_gpu(self) -> None:
        # A thread starts on GPU 0, and may have started before this PE had a GPU.
        if self._stream is not None:
            torch.cuda.set_device(self._stream.device)

    def _on_own_stream(self, tensor: Tensor) -> contextlib.AbstractContextManager[None]:
        return torch.cuda.stream(self._stream) if tensor.is_cuda else contextlib.nullcontext()

    def _copy(self, target: Tensor, source: Tensor) -> None:
        on_gpu = target if target.is_cuda else source
        with self._on_own_stream(on_gpu):
            assign(target, source)
            if on_gpu.is_cuda:
                torch.cuda.current_stream().synchronize()

    def _is_ready(self, message: _Message) -> bool:
        is_ready = message.is_ready()
        self._waits_for_gpu |= not is_ready
        return is_ready

    def _serve(self) -> None:
        while True:
            is_idle = not (self._sends or self._receives or self._late or any(
                message.outcome for message in self._arriving.values()))
            if is_idle or not self._posted.empty():
                posted = self._posted.get()
                if posted is None:
                    return
                self._accept(*posted)
                del posted
            rung = halyard.signal_fetch(self._doorbell)
            self._waits_for_gpu = False
            if any([self._put_pieces(), self._take_pieces(), self._finish_late()]):
                continue
            if self._waits_for_gpu:
                time.sleep(_POLL_SECONDS)
            elif self._posted.empty():
                halyard.signal_wait_until(self._doorbell, halyard.CMP_NE, rung)

    def _accept(self, call: str, message: _Message) -> None:
        self._select_gpu()
        if call == "send" and message.pe is not None:
            self._sends.setdefault(message.pe, collections.deque()).append(message)
            return
        early = next(filter(message.matches, self._unexpected), None)
        if early is None:
            self._receives.append(message)
        else:
            self._unexpected.remove(early)
            self._late.append((message, early))

    def _put_pieces(self) -> bool:
        free = [pe for pe, sends in self._sends.items()
                if halyard.signal_fetch(self._acknowledged[pe:pe + 1]) == self._sent[pe]
                and self._is_ready(sends[0])]
        for pe in free:
            message = self._sends[pe][0]
            data, inbox = message.data, self._inboxes[message.data.is_cuda][self._me]
            piece = data[message.done_bytes:message.done_bytes + len(inbox)]
            halyard.put(self._headers[self._me],
                        np.array([message.group, message.tag, len(data), data.is_cuda]), pe)
            _core.copy("send", PUT | IDLE, inbox[:len(piece)], piece, pe, None, None)
            self._notify(self._arrived, pe)
            self._sent[pe] += 1
            message.done_bytes += len(piece)
            if message.done_bytes == len(data) and message.outcome is not None:
                self._sends[pe].popleft()
                if not self._sends[pe]:
                    del self._sends[pe]
                # The program may exit as soon as the send has completed.
                halyard.quiet()
                message.outcome.set_result(None)
        return bool(free)

    def _begin_arrival(self, pe: int) -> _Message:
        group, tag, nbytes, is_on_gpu = self._headers[pe].tolist()
        self._select_gpu()
        inbox = self._inboxes[is_on_gpu]
        message = _Message(group, tag, pe, inbox)
        receive = next((receive for receive in self._receives if receive.matches(message)), None)
        if receive is not None:
            self._receives.remove(receive)
            receive.pe = pe
            if len(receive.data) == nbytes:
                return receive
            self._late.append((receive, message))
        else:
            self._unexpected.append(message)
        with self._on_own_stream(inbox):
            message.data = inbox.new_empty(nbytes)
        return message

    def _take_pieces(self) -> bool:
        has_taken = False
        for pe in np.flatnonzero(self._arrived != self._taken).tolist():
            # Unlike NumPy's load, this one is ordered before those of the piece.
            halyard.signal_fetch(self._arrived[pe:pe + 1])
            if pe not in self._arriving:
                self._arriving[pe] = self._begin_arrival(pe)
            message = self._arriving[pe]
            if not self._is_ready(message):
                continue
            inbox = self._inboxes[bool(self._headers[pe, 3])][pe]
            piece = message.data[message.done_bytes:message.done_bytes + len(inbox)]
            _core.copy("recv", GET | IDLE, piece, inbox[:len(piece)], self._me, None, None)
            self._taken[pe] += 1
            self._notify(self._acknowledged, pe)
            message.done_bytes += len(piece)
            if message.done_bytes == len(message.data):
                self._finish_receive(self._arriving.pop(pe), pe)
            has_taken = True
        return has_taken

    def _finish_late(self) -> bool:
        whole = [(receive, early) for receive, early in self._late
                 if early not in self._arriving.values() and self._is_ready(receive)]
        for receive, early in whole:
            self._late.remove((receive, early))
            if len(receive.data) == len(early.data):
                self._copy(receive.data, early.data)
                self._finish_receive(receive, early.pe)
            elif receive.outcome is not None:
                receive.outcome.set_exception(ValueError(
                    f"PE {self._me}: recv: PE {early.pe} has sent {len(early.data)} bytes, but the "
                    f"tensor has {len(receive.data)}; pass tensors of one size and dtype"))
        return bool(whole)

    def _finish_receive(self, message: _Message, pe: int | None) -> None:
        if message.outcome is not None and message.target is not None:
            if message.contiguous is not None and message.contiguous is not message.target:
                self._copy(message.target, message.contiguous)
            message.outcome.set_result(message.members.index(pe))
