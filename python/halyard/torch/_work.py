"""What the backend's calls return."""
import concurrent.futures
import datetime
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.distributed import Work

from .. import _core

Timeout = datetime.timedelta | None


class _Work(Work):
    def __init__(self, tensors: Sequence[Tensor]) -> None:
        super().__init__()
        self._tensors = list(tensors)

    def result(self) -> list[Tensor]:
        return self._tensors

    def synchronize(self) -> None:
        self.wait()


class FinishedWork(_Work):
    """That of a call without async_op."""

    def wait(self, timeout: Timeout = None) -> bool:
        return True

    def is_completed(self) -> bool:
        return True

    def get_future(self) -> torch.futures.Future[Any]:
        future: torch.futures.Future[Any] = torch.futures.Future()
        future.set_result(self._tensors)
        return future


FINISHED = FinishedWork([])


class StreamWork(_Work):
    """Work on another stream, for which `wait` makes the current stream wait.

    `enqueue` must have been called before all of that work is on the stream. `after_wait` gets the
    stream that waits.
    """

    def __init__(self, tensors: Sequence[Tensor], stream: torch.cuda.Stream,
                 enqueue: Callable[[], None] | None = None,
                 after_wait: Callable[[torch.cuda.Stream], None] | None = None) -> None:
        super().__init__(tensors)
        self._stream, self._enqueue, self._after_wait = stream, enqueue, after_wait
        self._event = None if enqueue else stream.record_event()

    def _end(self) -> Any:
        if self._event is None and self._enqueue:
            self._enqueue()
            self._event = self._stream.record_event()
        return self._event

    def wait(self, timeout: Timeout = None) -> bool:
        current = torch.cuda.current_stream(self._stream.device_index)
        current.wait_event(self._end())
        if self._after_wait:
            self._after_wait(current)
        return True

    def is_completed(self) -> bool:
        return bool(self._end().query())

    def get_future(self) -> torch.futures.Future[Any]:
        self._end()
        future: torch.futures.Future[Any] = torch.futures.Future(devices=[self._stream.device])
        # The future's consumers wait for the stream that is current when it gets its result.
        with torch.cuda.stream(self._stream):
            future.set_result(self._tensors)
        return future


class ThreadWork(_Work):
    """Work of another thread, for which `wait` blocks. A receive's outcome is the sender's rank."""

    def __init__(self, tensors: Sequence[Tensor], outcome: concurrent.futures.Future[Any]) -> None:
        super().__init__(tensors)
        self._outcome = outcome

    def wait(self, timeout: Timeout = None) -> bool:
        # To PyTorch, a time-out of zero means none.
        try:
            self._outcome.result(timeout.total_seconds() if timeout else None)
        except concurrent.futures.TimeoutError:
            _core.fail("wait", RuntimeError, f"the operation has not completed within {timeout}; "
                       "check that the other ranks make the matching call")
        return True

    def is_completed(self) -> bool:
        return self._outcome.done()

    def is_success(self) -> bool:
        return not self._outcome.done() or self._outcome.exception() is None

    def _source_rank(self) -> int:
        return int(self._outcome.result())

    source_rank = _source_rank

    def get_future(self) -> torch.futures.Future[Any]:
        finished: torch.futures.Future[Any] = torch.futures.Future()
        outcome, tensors = self._outcome, self._tensors

        def deliver(_: object) -> list[Tensor]:
            outcome.result()
            return tensors

        # Only an exception in a callback reaches consumers in C++, such as DDP, as an error.
        future = finished.then(deliver)
        outcome.add_done_callback(lambda _: finished.set_result(None))
        return future


class CombinedWork(_Work):
    """Several works as one."""

    def __init__(self, works: Sequence[Work]) -> None:
        super().__init__([tensor for work in works for tensor in work.result()])
        self._works = works

    def wait(self, timeout: Timeout = None) -> bool:
        return all(work.wait(timeout or datetime.timedelta()) for work in self._works)

    def is_completed(self) -> bool:
        return all(work.is_completed() for work in self._works)
