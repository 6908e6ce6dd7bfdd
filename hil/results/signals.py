"""A failed shot's whole stimulus, capture and trip line, on one clock."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hil.waveform import Samples, Waveform

AFTER_TRIP_S = 0.1


@dataclass(frozen=True, eq=False)
class Signals:
    """Sample n of each is at n / sample_rate_hz from the start of the replay."""

    sample_rate_hz: float
    stimulus_a: Samples
    capture_a: Samples
    tripped: NDArray[np.bool_]

    @classmethod
    def of(
        cls, stimulus: Waveform, capture: Waveform, tripped: NDArray[np.bool_], start_s: float, played_s: float
    ) -> "Signals":
        """`start_s` is where the replay begins in `capture`."""
        played = stimulus.between(0, played_s + AFTER_TRIP_S).resampled(capture.rate_hz).samples
        first = max(0, round(start_s * capture.rate_hz))
        window = slice(first, min(first + len(played), len(tripped)))
        return cls(capture.rate_hz, played[: len(tripped[window])], capture.samples[window], tripped[window])

    def save(self, path: Path) -> None:
        path.parent.mkdir(exist_ok=True)
        np.savez(path, **vars(self))

    @classmethod
    def load(cls, path: Path) -> "Signals":
        with np.load(path) as file:
            return cls(float(file["sample_rate_hz"]), file["stimulus_a"], file["capture_a"], file["tripped"])
