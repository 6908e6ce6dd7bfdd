"""The attention CNN and its lite form: one cycle's spectrum in, arc or no arc out."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from hil.detectors.tflite import TfliteModel
from hil.detectors.windows import VotingDetector, carries_current

WINDOW = 2000  # 20 ms at 100 kS/s
FLOOR = 1e-6  # of the strongest line

_HANN = (0.5 - 0.5 * np.cos(2 * np.pi * np.arange(WINDOW) / WINDOW)).astype(np.float32)


def spectrum(windows_a: NDArray[np.float32]) -> NDArray[np.float32]:
    """The lines from 50 Hz to 50 kHz, on a logarithmic scale from -1 at the floor to 1 at the strongest."""
    lines = np.abs(np.fft.rfft(windows_a * _HANN)[..., 1:])
    relative = lines / np.maximum(lines.max(axis=-1, keepdims=True), 1e-9)
    scaled: NDArray[np.float32] = (1 + np.log10(relative + FLOOR) / 3).astype(np.float32, copy=False)
    return scaled


class AttentionCnn(VotingDetector):
    def __init__(self, model: str, votes: int = 4, among: int = 5) -> None:
        self.model = TfliteModel(model)
        super().__init__(WINDOW, WINDOW, votes, among)

    def sees_arc(self, window_a: NDArray[np.float32]) -> bool:
        return carries_current(window_a) and bool(self.model(spectrum(window_a)).argmax())
