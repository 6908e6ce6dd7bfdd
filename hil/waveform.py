"""Samples with a rate and a unit, and their resampling."""

from dataclasses import dataclass

import numpy as np
import soxr
from numpy.typing import NDArray

Samples = NDArray[np.float32]

PASSBAND = 0.455  # resampling is flat up to this fraction of the lower of its two rates


@dataclass(frozen=True, eq=False)
class Waveform:
    """Sample n is the value at n / rate_hz."""

    samples: Samples
    rate_hz: float
    unit: str = "A"

    @property
    def duration_s(self) -> float:
        return len(self.samples) / self.rate_hz

    @property
    def rms(self) -> float:
        return float(np.sqrt(np.mean(np.square(self.samples), dtype=np.float64)))

    def between(self, start_s: float, end_s: float | None = None) -> "Waveform":
        end = None if end_s is None else max(0, round(end_s * self.rate_hz))
        return Waveform(self.samples[max(0, round(start_s * self.rate_hz)) : end], self.rate_hz, self.unit)

    def resampled(self, rate_hz: float) -> "Waveform":
        """Band-limits with a linear-phase filter, so nothing aliases and nothing moves in time."""
        if rate_hz == self.rate_hz:
            return self
        ratio = rate_hz / self.rate_hz
        # Both ends are extended, or the filter would ring on a step that is not in the signal. The
        # extension is the one nearest a whole number of new samples, so that it comes off cleanly.
        lengths = int(100 / min(ratio, 1)) + np.arange(1000)
        pad = int(lengths[np.argmin(np.abs(lengths * ratio - np.round(lengths * ratio)).round(6))])
        padded = np.pad(self.samples.astype(np.float32, copy=False), pad, "reflect", reflect_type="odd")
        start = round(pad * ratio)
        samples = soxr.resample(padded, self.rate_hz, rate_hz)
        return Waveform(samples[start : start + round(len(self.samples) * ratio)], rate_hz, self.unit)
