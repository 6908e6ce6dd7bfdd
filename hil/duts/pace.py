"""What waiting on a device costs: a real processor's backlog, and a run's patience with one that goes silent."""

import time
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from hil.duts.device import Response
from hil.errors import DeviceError

MAX_SILENCES_IN_A_ROW = 4  # more than the three shots of one case
MAX_SILENCES = 12
FIRST_PAUSE_S, LONGEST_PAUSE_S = 0.002, 0.2

T = TypeVar("T")


class Pace:
    """When a processor would have answered, had its samples come in real time."""

    def __init__(self, rate_hz: float) -> None:
        self.rate_hz = rate_hz
        self.heard = 0
        self.busy_s = self.done_s = 0.0

    def add(self, samples: int, busy_s: float) -> None:
        """Work on a block begins once its last sample has come and the block before it is done."""
        self.heard += samples
        self.busy_s += busy_s
        self.done_s = max(self.done_s, (self.heard - 1) / self.rate_hz) + busy_s

    def response(self, trip_index: int | None, diagnostics: Mapping[str, Any] | None = None) -> Response:
        load = self.busy_s * self.rate_hz / max(self.heard, 1)
        lag_s = 0.0 if trip_index is None else self.done_s - trip_index / self.rate_hz
        timing = {"trip_sample": trip_index, "lag_s": round(lag_s, 6), "load": round(load, 4)}
        return Response(trip_index, self.heard - 1, lag_s, {**(diagnostics or {}), **timing}, load)


class Patience:
    """Gives up on a device that keeps going silent, or a nightly run would wait out a timeout on every shot."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.in_a_row = self.in_all = 0
        self.last = ""

    def check(self) -> None:
        if self.in_a_row >= MAX_SILENCES_IN_A_ROW or self.in_all >= MAX_SILENCES:
            raise DeviceError(f"not played: {self.name} was given up after {self.in_all} silences, last: {self.last}")

    def lost(self, error: DeviceError) -> DeviceError:
        self.in_a_row, self.in_all, self.last = self.in_a_row + 1, self.in_all + 1, str(error)
        return error

    def answered(self) -> None:
        self.in_a_row = 0


def retried(attempt: Callable[[], T], timeout_s: float) -> T:
    """For a device that may still be booting. It is asked twice at least: one lost request can use up the time."""
    deadline_s, pause_s = time.monotonic() + timeout_s, FIRST_PAUSE_S
    while True:
        try:
            return attempt()
        except DeviceError:
            if time.monotonic() > deadline_s and pause_s > FIRST_PAUSE_S:
                raise
        time.sleep(pause_s)
        pause_s = min(2 * pause_s, LONGEST_PAUSE_S)
