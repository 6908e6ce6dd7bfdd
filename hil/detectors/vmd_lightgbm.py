"""VMD-SVD-LightGBM: six statistics of each of a cycle's two upper modes, and a vote over several cycles."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from hil.detectors.booster import BoosterModel
from hil.detectors.vmd import Floats, decompose
from hil.detectors.windows import VotingDetector, carries_current

WINDOW, STEP = 5000, 1000  # 20 ms and 4 ms at 250 kS/s
PRE_EMPHASIS = 0.97
ALPHA = 1000.0
TOLERANCE, MOST_STEPS = 1e-5, 60  # of the window's energy; the cap bounds the time that one window can take
ROWS, RANK = 10, 3
BINS = 32
STATISTICS = ("peak_to_peak", "kurtosis", "variance", "entropy", "spectrum_mean", "spectrum_variance")


def upper_modes(window_a: NDArray[np.float32]) -> Floats:
    """The paper's IMF1 and IMF2: the highest mode and the middle one."""
    samples = window_a.astype(np.float64)
    emphasised = np.append(0.0, samples[1:] - PRE_EMPHASIS * samples[:-1])
    emphasised[0] = emphasised[1]
    modes, centres = decompose(emphasised, ALPHA, TOLERANCE * float(emphasised @ emphasised), MOST_STEPS)
    return modes[np.argsort(-centres)[:2]]


def low_rank(modes: Floats) -> Floats:
    """Each mode folded into a matrix, and rebuilt from its largest singular values."""
    folded = modes.reshape(len(modes), ROWS, -1)
    left = np.linalg.eigh(folded @ folded.transpose(0, 2, 1))[1][..., -RANK:]
    rebuilt: Floats = (left @ (left.transpose(0, 2, 1) @ folded)).reshape(modes.shape)
    return rebuilt


def statistics(modes: Floats) -> NDArray[np.float32]:
    """The paper's Table 5, for one mode after the other."""
    rows = []
    for mode, lines in zip(modes, np.abs(np.fft.rfft(modes))):
        count, low = len(mode), mode.min()
        span, squares = mode.max() - low, np.square(mode - mode.mean())
        power = squares.mean()
        kurtosis = squares @ squares / count / (power**2 or 1.0)
        shares = np.bincount(((mode - low) * (BINS / (span or 1.0))).astype(np.intp).clip(0, BINS - 1)) / count
        shares = shares[shares > 0]
        rows += [span, kurtosis, power * count / (count - 1), -shares @ np.log2(shares), lines.mean(), lines.var()]
    return np.array(rows, np.float32)


def features(window_a: NDArray[np.float32]) -> NDArray[np.float32]:
    return statistics(low_rank(upper_modes(window_a)))


class VmdLightGbm(VotingDetector):
    def __init__(self, model: str, votes: int = 15, among: int = 25) -> None:
        self.model = BoosterModel(model)
        features(np.ones(WINDOW, np.float32))  # compiles now, and not while a shot is being timed
        super().__init__(WINDOW, STEP, votes, among)

    def sees_arc(self, window_a: NDArray[np.float32]) -> bool:
        return carries_current(window_a) and bool(self.model(features(window_a))[0] > 0)
