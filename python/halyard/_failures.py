"""Ending the job when one PE fails or is interrupted, since the others would wait for it."""
import contextlib
import functools
import io
import signal
import sys
import threading
from collections.abc import Callable
from types import TracebackType
from typing import NoReturn

from . import _core


def global_exit(status: int = 0) -> NoReturn:
    """End every PE at once; the launcher returns `status`. Not collective.

    This flushes the caller's stdout and stderr, and runs none of Python's exit handlers.
    """
    for stream in sys.stdout, sys.stderr:
        # The stream may be None, closed or broken, and the job must end all the same.
        with contextlib.suppress(AttributeError, OSError, ValueError):
            stream.flush()
    _core.global_exit("global_exit", status)


def watch_interrupts() -> None:
    """Let Ctrl-C end a call that waits, unless the program handles SIGINT itself."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        _core.watch_interrupts("init", threading.main_thread().ident)


@functools.cache
def watch_exceptions(is_running: Callable[[], bool]) -> None:
    """Chain, once, behind the hooks that print an uncaught exception."""
    print_in_main, print_in_thread = sys.excepthook, threading.excepthook

    def end_job(kind: type[BaseException]) -> None:
        is_interactive = hasattr(sys, "ps1") or sys.flags.inspect
        if is_running() and not is_interactive and (
                _core.n_pes("exit", None) > 1 or _core.blocked_calls("exit")):
            with contextlib.suppress(AttributeError, OSError, ValueError):
                # torch.distributed's hook collects the traceback, to print it once this returns.
                if isinstance(sys.stderr, io.StringIO):
                    collected, sys.stderr = sys.stderr, sys.__stderr__
                    print(collected.getvalue(), end="", file=sys.stderr)
                print(f"halyard: PE {_core.my_pe('exit', None)}: uncaught {kind.__name__}; "
                      "ending the job", file=sys.stderr)
            global_exit(128 + signal.SIGINT if issubclass(kind, KeyboardInterrupt) else 1)

    def in_main(kind: type[BaseException], error: BaseException,
                traceback: TracebackType | None) -> None:
        try:
            print_in_main(kind, error, traceback)
        finally:
            end_job(kind)

    def in_thread(args: threading.ExceptHookArgs) -> None:
        try:
            print_in_thread(args)
        finally:
            if args.exc_type is not SystemExit:
                end_job(args.exc_type)

    sys.excepthook, threading.excepthook = in_main, in_thread
