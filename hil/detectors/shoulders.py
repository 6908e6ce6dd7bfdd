"""A detector with no model: it counts half-cycles that differ from those one and two cycles before."""

import numpy as np
from numpy.typing import NDArray


class Shoulders:
    def __init__(self, sample_rate_hz: float = 40_000, mains_hz: float = 50) -> None:
        self.cycle = round(sample_rate_hz / mains_hz)
        self.reset()

    def reset(self) -> None:
        self.pending = np.zeros(0, np.float32)
        self.before = np.zeros(self.cycle // 8, np.float32)
        self.score = 0.0

    def feed(self, current_a: NDArray[np.float32]) -> int | None:
        self.pending = np.concatenate([self.pending, current_a])
        if len(self.pending) < self.cycle:
            return None
        now, self.pending = (
            self.pending[: self.cycle // 8 * 8].reshape(-1, 8).mean(1),
            self.pending[self.cycle :],
        )
        basis = np.stack([self.before, np.gradient(self.before), np.ones_like(now)], 1)
        rest = now - basis @ np.linalg.lstsq(basis, now)[0]
        self.before = now
        rms = float(now.std())
        odd = rms > 1 and float(np.abs(rest).max()) > 0.05 * rms
        self.score = max(0.0, self.score + (1 if odd else -0.3))
        return len(current_a) - 1 if self.score >= (2 if rms > 40 else 4 if rms > 14 else 7) else None
