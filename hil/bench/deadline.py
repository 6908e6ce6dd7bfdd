"""Deadlines for waiting, and for calls that have none of their own."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from hil.errors import BenchError

T = TypeVar("T")


def wait_until(done: Callable[[], bool], timeout_s: float, complaint: str) -> None:
    began = time.monotonic()
    while not done():
        waited_s = time.monotonic() - began
        if waited_s > timeout_s:
            raise BenchError(f"{complaint} within {timeout_s:.3g} s")
        time.sleep(min(0.001 + waited_s / 20, 0.01))


def within(timeout_s: float, call: Callable[[], T], complaint: str) -> T:
    """A call that overruns is left behind, on a thread that cannot keep the process alive."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    thread.join(timeout_s)
    if not outcome.done():
        raise BenchError(f"{complaint} within {timeout_s:.3g} s")
    return outcome.result()
