"""A converter and a trip line that lead to the emulated rack, for the stand-in of a board."""

from __future__ import annotations

import struct
import time
from multiprocessing.connection import Client
from typing import Any, ClassVar

import numpy as np

ANSWER = struct.Struct("<?d")  # to each block: whether the trip line is up, and the seconds that the block took


class Converter:
    overruns = 0
    current: ClassVar[Converter]

    def __init__(self, rate_hz: float, channels: int, address: str) -> None:
        self.rack, Converter.current = Client(address), self
        self.given_s: float | None = None

    def read(self, count: int) -> Any:
        self.answer(False)
        raw = self.rack.recv_bytes() if self.rack.poll(0.002) else b""
        self.given_s = time.perf_counter() if raw else None
        return np.frombuffer(raw, np.float32)

    def answer(self, tripped: bool) -> None:
        if self.given_s is not None:
            self.rack.send_bytes(ANSWER.pack(tripped, time.perf_counter() - self.given_s))
            self.given_s = None

    def close(self) -> None:
        self.rack.close()


class Line:
    def set(self, tripped: bool) -> None:
        if tripped:
            Converter.current.answer(True)
