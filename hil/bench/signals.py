"""Turns a request to end the process into an exception, and holds such requests back while outputs go off."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

ENDINGS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]


@contextmanager
def _handled(handler: Callable[[int, Any], Any], replaces: Callable[[Any], bool]) -> Iterator[None]:
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for ending in ENDINGS:
                if replaces(signal.getsignal(ending)):
                    stack.callback(signal.signal, ending, signal.signal(ending, handler))
        yield


@contextmanager
def ending_by_exception() -> Iterator[None]:
    """By default SIGTERM and SIGHUP run no clean-up at all. One that is ignored, as under nohup, stays so."""
    with _handled(signal.default_int_handler, lambda present: present == signal.SIG_DFL):
        yield


@contextmanager
def uninterrupted() -> Iterator[None]:
    waiting: list[int] = []
    try:
        with _handled(lambda number, frame: waiting.append(number), lambda present: present is not None):
            yield
    finally:
        if waiting:
            signal.raise_signal(waiting[0])
