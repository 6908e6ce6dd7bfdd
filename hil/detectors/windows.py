"""Cuts a stream of blocks into windows, for a detector that decides once a window."""

from __future__ import annotations

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import NDArray


class WindowedDetector(ABC):
    """Its windows end every `step` samples from power-up, whatever the blocks' lengths."""

    def __init__(self, window: int, step: int, *, silence_before: bool = False) -> None:
        """With `silence_before` the first windows are filled with zeros; else they wait to be full."""
        self.window, self.step = window, step
        self.lead = window - step if silence_before else 0
        self.reset()

    def reset(self) -> None:
        self.pending = np.zeros(self.lead, np.float32)

    def feed(self, current_a: NDArray[np.float32]) -> int | None:
        before = len(self.pending)
        samples = np.concatenate([self.pending, current_a])
        end = self.window
        while end <= len(samples):
            if self.trips(samples[end - self.window : end]):
                return end - 1 - before
            end += self.step
        self.pending = samples[end - self.window :]
        return None

    @abstractmethod
    def trips(self, window_a: NDArray[np.float32]) -> bool: ...
