"""Lengthens a recording by whole mains cycles, with no seam."""

import numpy as np

from hil.errors import InputError
from hil.waveform import Samples

FADE_CYCLES = 0.25
MIN_CYCLES = 1.1
MAX_CANDIDATES = 200
LIKENESS = 1.5  # a join may differ this much more than neighbouring cycles do


def fade(leaving: Samples, coming: Samples) -> Samples:
    """From one to the other along the last axis, with no step in value or slope."""
    share = np.sin(np.linspace(0, np.pi / 2, leaving.shape[-1], dtype=np.float32)) ** 2
    blended: Samples = leaving + (coming - leaving) * share
    return blended


def looped(tracks: Samples, period: float, length: int, earliest: int = 0) -> tuple[Samples, int]:
    """Plays the rows of `tracks` to their end, then their last cycles over and over; and says how many cycles.

    The first row decides where to join. Nothing before the sample `earliest` is repeated.
    """
    count = tracks.shape[1]
    if count - earliest < MIN_CYCLES * period:
        cycles = (count - earliest) / period
        raise InputError(f"only {cycles:.2f} mains cycles are there to repeat, and a join takes {MIN_CYCLES}")
    overlap = max(1, min(round(FADE_CYCLES * period), int((count - earliest - period) / 2)))
    lag = _best_lag(tracks[0, earliest:], period, overlap)
    join = fade(tracks[:, count - overlap :], tracks[:, count - overlap - lag : count - lag])
    loop = np.concatenate([join, tracks[:, count - lag : count - overlap]], axis=1)
    repeats = np.tile(loop, -(-(length - count + overlap) // lag))
    return np.concatenate([tracks[:, : count - overlap], repeats], axis=1)[:, :length], round(lag / period)


def _best_lag(samples: Samples, period: float, overlap: int) -> int:
    """The longest jump back to a place that looks like the end, so that a start-up is not played as a step."""
    count, stride = len(samples), max(1, int(period // 1000))

    def mismatch(lag: int, end: int = count) -> float:
        span = min(round(period), end - lag)
        difference = samples[end - span : end : stride] - samples[end - span - lag : end - lag : stride]
        return float(np.sqrt(np.mean(np.square(difference))))

    most = max(1, int((count - overlap) / period))
    lags = []
    for cycles in np.unique(np.linspace(1, most, MAX_CANDIDATES).round()):
        # The mains drifts, by about a part in a thousand. A wider search would let an arc's randomness move the phase.
        reach = min(0.001 * cycles, 0.5) * period
        near = np.unique((cycles * period + np.linspace(-reach, reach, 21)).round().clip(1, count - overlap))
        lags.append(min(map(int, near), key=mismatch))
    ends = [count - round(n * period) for n in range(min(most, 8))]
    usual = float(np.median([mismatch(lags[0], end) for end in ends if end - lags[0] >= overlap]))
    allowed = max(LIKENESS * usual, min(map(mismatch, lags)))
    return max(lag for lag in lags if mismatch(lag) <= allowed)
