"""Serves the bench's requests on standard input and output, and never outlives the bench."""

from __future__ import annotations

import contextlib
import faulthandler
import os
import platform
import queue
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from hil.agent import detector, wire
from hil.agent.live import Watch

if TYPE_CHECKING:
    from hil.agent.wire import Channels

HEARTBEAT_S = 0.1
WATCHDOG_GRACE_S = 0.25  # so that the bench has called it a hang before the watchdog ends it


class Agent:
    """Each public method is a request."""

    def __init__(self, alive: Callable[[], None]) -> None:
        self._alive = alive
        self._line: Any = None
        self._watch: Watch | None = None

    def load(self, entry: str, options: dict[str, Any], block: int, on_board: bool) -> dict[str, Any]:
        self._detector, self._block, self._on_board = detector.create(entry, **options), block, on_board
        identity = detector.identity(self._detector, entry, options)
        if on_board:
            identity["board"] = _system_text("/proc/device-tree/model") or platform.machine()
            identity["board software"] = f"Python {platform.python_version()}, numpy {np.__version__}"
        return {"identity": identity}

    def feed(self, channels: Channels, first: bool, last: bool) -> dict[str, Any]:
        """A piece of a shot. The reply has the time spent on each block, up to the one that trips."""
        if first:
            self._reset()
        length = len(channels["current_a"])
        reply: dict[str, Any] = {"index": None, "blocks": []}
        for start in range(0, length, self._block):
            end = min(start + self._block, length)
            began_s = time.perf_counter()
            index = detector.feed(self._detector, channels, start, end)
            reply["blocks"].append((end - start, time.perf_counter() - began_s))
            if index is not None:
                reply["index"] = start + index
                break
            self._alive()
        if last or reply["index"] is not None:
            reply["diagnostics"] = self._diagnostics()
        return reply

    def ping(self) -> dict[str, Any]:
        return {}

    def watch(self, rate_hz: float, converter: dict[str, Any], line: dict[str, Any]) -> dict[str, Any]:
        """Begins a shot on the board's own converter."""
        self._reset()
        if self._line is None:
            self._line = detector.create(line["entry"], **line["options"])
        self._line.set(False)
        reader = detector.create(converter["entry"], rate_hz, len(converter["scales"]), **converter["options"])
        self._watch = Watch(self._detector, reader, self._line, converter["scales"], rate_hz, self._block)
        return {}

    def report(self) -> dict[str, Any]:
        """Ends that shot. The trip line stays as it is."""
        watch, self._watch = self._watch, None
        assert watch, "no shot was begun"
        return {**watch.finish(), "diagnostics": self._diagnostics()}

    def _reset(self) -> None:
        watch, self._watch = self._watch, None
        if watch:  # of a shot that the bench gave up
            with contextlib.suppress(Exception):
                watch.finish()
        self._detector.reset()

    def _diagnostics(self) -> dict[str, Any] | None:
        own = detector.diagnostics(self._detector)
        if self._on_board and (millidegrees := _system_text("/sys/class/thermal/thermal_zone0/temp")):
            return {**(own or {}), "processor_temperature_c": int(millidegrees) / 1000}
        return own


def _system_text(path: str) -> str | None:
    try:
        return Path(path).read_text().strip("\0\n")
    except OSError:
        return None


def _listen(pipe: IO[bytes], requests: queue.SimpleQueue[dict[str, Any]]) -> None:
    try:
        while request := wire.receive(pipe):
            requests.put(request)
    finally:
        # The bench has gone, perhaps killed. Take along whatever the detector started.
        if sys.platform != "win32" and os.getpgrp() == os.getpid():
            os.killpg(0, signal.SIGKILL)
        os._exit(0)


def _explain(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if frame.line and Path(frame.filename).parent != Path(__file__).parent]
    place = f" ({Path(theirs[-1].filename).name}, line {theirs[-1].lineno})" if theirs else ""
    return f"{type(error).__name__}: {error}"[:1000] + place


def serve() -> None:
    # The detector's own prints and reads must not touch the pipes.
    requests_in, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    faulthandler.enable()
    replies.write(b"\n" + wire.HELLO)
    requests: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests_in, requests), daemon=True).start()
    timeout_s = beat_s = 0.0

    def wind_watchdog() -> None:
        # It works even on code that holds the interpreter's lock, and logs where that hung.
        nonlocal beat_s
        beat_s = time.monotonic()
        faulthandler.dump_traceback_later(timeout_s + WATCHDOG_GRACE_S, exit=True)

    def alive() -> None:
        if time.monotonic() - beat_s > HEARTBEAT_S:
            wind_watchdog()
            wire.send(replies, {"alive": True})

    agent = Agent(alive)
    while True:
        request = requests.get()
        timeout_s = request.pop("timeout_s")
        wind_watchdog()
        try:
            reply = getattr(agent, request.pop("do"))(**request)
        except (Exception, SystemExit) as error:
            traceback.print_exc()
            reply = {"error": _explain(error)}
        sys.stdout.flush()
        wire.send(replies, reply)
        faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    serve()
