"""The device at work: converter to detector to trip line, for the length of one shot."""

from __future__ import annotations

import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Any

import numpy as np

from hil.agent.detector import feed


class Watch:
    """`scales` gives each channel, in the converter's order, its reading at zero and its units for each one read."""

    def __init__(
        self,
        detector: Any,
        converter: Any,
        line: Any,
        scales: Mapping[str, Sequence[float]],
        rate_hz: float,
        block: int,
    ) -> None:
        self.detector, self.converter, self.line = detector, converter, line
        self.scales, self.rate_hz, self.block = scales, rate_hz, block
        self.heard, self.busy_s = 0, 0.0
        self.trip_sample: int | None = None
        self.error: BaseException | None = None
        self.stopping = threading.Event()
        self.began_s = time.monotonic()
        self.thread = threading.Thread(target=self._run, daemon=True)
        self.thread.start()

    def finish(self) -> dict[str, Any]:
        elapsed_s = time.monotonic() - self.began_s
        self.stopping.set()
        self.thread.join()
        if self.error:
            raise self.error
        return {
            "trip_sample": self.trip_sample,
            "heard_s": self.heard / self.rate_hz,
            "elapsed_s": elapsed_s,
            "busy_s": self.busy_s,
            "overruns": int(self.converter.overruns),
        }

    def _run(self) -> None:
        try:
            with closing(self.converter):
                self._read()
        except BaseException as error:
            self.error = error

    def _read(self) -> None:
        """In whole blocks, however the converter hands them over: the detector sees what the virtual bench gave it."""
        pending = np.zeros((0, len(self.scales)))
        while not self.stopping.is_set() and self.trip_sample is None:
            if len(pending) < self.block:
                readings = self.converter.read(self.block - len(pending))
                pending = np.concatenate([pending, np.reshape(readings, (-1, len(self.scales)))])
            else:
                self._judge(pending[: self.block])
                pending = pending[self.block :]

    def _judge(self, readings: Any) -> None:
        began_s = time.perf_counter()
        channels = {}
        for column, (name, (zero, scale)) in enumerate(self.scales.items()):
            values = (readings[:, column] - zero) * scale
            channels[name] = (values > 0.5 if name == "zero_cross" else values).astype(np.float32)
        index = feed(self.detector, channels, 0, self.block)
        if index is not None:
            self.line.set(True)
            self.trip_sample = self.heard + index
        self.heard += self.block
        self.busy_s += time.perf_counter() - began_s
