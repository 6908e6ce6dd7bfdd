"""RIME-Res-1DCNN: 22 features of a fifth of a second, read through a high-frequency coupler."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from hil.detectors.tflite import TfliteModel
from hil.detectors.wavelets import packet_energies
from hil.detectors.windows import VotingDetector

WINDOW, STEP = 20_000, 2_000  # 200 ms and 20 ms at 100 kS/s
LEVELS = 3
TINY = 1e-12
FEATURES = (
    *("RMS", "mean size", "peak to peak", "root amplitude", "skewness", "kurtosis"),
    *("crest factor", "form factor", "impulse factor", "margin factor"),
    *("spectral centroid", "spectral spread", "spectral flatness", "spectral crest"),
    *(f"packet energy {band}" for band in range(1, 2**LEVELS + 1)),
)


def features(window_a: NDArray[np.float32]) -> NDArray[np.float32]:
    """As logarithms, for they span decades."""
    current = window_a - window_a.mean(dtype=np.float64)
    size, squares = np.abs(current), np.square(current)
    rms, mean, peak, root = np.array([squares.mean() ** 0.5, size.mean(), size.max(), np.sqrt(size).mean() ** 2]) + TINY
    moments = [1 + abs(squares @ current) / len(current) / rms**3, squares @ squares / len(current) / rms**4]
    factors = [peak / rms, rms / mean, peak / mean, peak / root]

    power = np.square(np.abs(np.fft.rfft(current)[1:])) + TINY
    shares, place = power / power.sum(), np.linspace(0, 1, len(power))
    centroid = shares @ place
    spread = (shares @ np.square(place - centroid)) ** 0.5
    spectral = [centroid, spread, np.exp(np.log(shares).mean()) * len(shares), shares.max()]

    energies = packet_energies(current.astype(np.float64), LEVELS) + TINY
    row = [rms, mean, np.ptp(current), root, *moments, *factors, *spectral, *energies / energies.sum()]
    logarithms: NDArray[np.float32] = np.log(np.array(row) + TINY).astype(np.float32)
    return logarithms


class RimeResCnn(VotingDetector):
    def __init__(self, model: str, votes: int = 3, among: int = 3) -> None:
        self.model = TfliteModel(model)
        super().__init__(WINDOW, STEP, votes, among)

    def sees_arc(self, window_a: NDArray[np.float32]) -> bool:
        return bool(self.model(features(window_a)).argmax())
