"""Cuts a stream of blocks into windows, for a detector that decides once a window."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import deque

import numpy as np
from numpy.typing import NDArray

NO_CURRENT_A = 0.2  # peak to peak; scaled up, a window under this would be the converter's noise alone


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


class VotingDetector(WindowedDetector):
    """Trips when it has seen an arc in `votes` of the last `among` windows."""

    def __init__(self, window: int, step: int, votes: int, among: int) -> None:
        if not 1 <= votes <= among:
            raise ValueError(f"`votes` is {votes!r}; expected from 1 to `among`, which is {among!r}")
        self.votes, self.among = votes, among
        super().__init__(window, step)

    def reset(self) -> None:
        super().reset()
        self.recent: deque[bool] = deque(maxlen=self.among)
        self.most = 0

    def trips(self, window_a: NDArray[np.float32]) -> bool:
        self.recent.append(self.sees_arc(window_a))
        self.most = max(self.most, sum(self.recent))
        return self.most >= self.votes

    def diagnostics(self) -> dict[str, object]:
        return {"most_votes": self.most, "votes_to_trip": self.votes}

    @abstractmethod
    def sees_arc(self, window_a: NDArray[np.float32]) -> bool:
        """The model's answer for one window, which `hil evaluate` scores."""


def carries_current(window_a: NDArray[np.float32]) -> bool:
    return bool(window_a.max() - window_a.min() >= NO_CURRENT_A)


def min_max(windows: NDArray[np.float32]) -> NDArray[np.float32]:
    low = windows.min(axis=-1, keepdims=True)
    scaled: NDArray[np.float32] = (windows - low) / np.maximum(windows.max(axis=-1, keepdims=True) - low, 1e-9)
    return scaled
