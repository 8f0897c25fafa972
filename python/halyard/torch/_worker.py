"""The thread in which a group's asynchronous collectives on CPU tensors run, in order."""
import concurrent.futures
import threading
from collections.abc import Callable
from typing import Any


class Worker:
    """A future's callback runs in the thread too, and its collectives run at once."""

    def __init__(self) -> None:
        self._executor = concurrent.futures.ThreadPoolExecutor(1, "halyard", self._note_thread)
        self._ident: int | None = None
        self.may_be_busy = False

    def _note_thread(self) -> None:
        self._ident = threading.get_ident()

    def submit(self, method: Callable[..., None], *args: Any) -> concurrent.futures.Future[None]:
        """Call `method` after what has been submitted."""
        if threading.get_ident() != self._ident:
            self.may_be_busy = True
            return self._executor.submit(method, *args)
        method(*args)
        outcome: concurrent.futures.Future[None] = concurrent.futures.Future()
        outcome.set_result(None)
        return outcome

    def finish(self) -> None:
        """Wait for what has been submitted, and for its callbacks."""
        if self.may_be_busy and threading.get_ident() != self._ident:
            self._executor.submit(lambda: None).result()
            self.may_be_busy = False

    def close(self) -> None:
        """Finish, and end the thread."""
        self._executor.shutdown()
        self.may_be_busy = False
