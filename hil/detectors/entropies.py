"""Three measures of a signal's irregularity."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


def fuzzy_entropy(signal: Floats, every: int = 1, tolerance: float = 0.2) -> float:
    """Chen's, for patterns of two and three points of the standardised signal; of these it compares every nth."""
    points = (signal / (signal.std() or 1.0)).astype(np.float32)
    first, second, third = points[:-2:every], points[1:-1:every], points[2::every]
    mean = (first + second + third) / 3
    likeness = []
    # Less its mean, a pattern of two is one number and its negative.
    for pattern in ([(first - second) / 2], [first - mean, second - mean, third - mean]):
        squared = np.square(pattern[0][:, None] - pattern[0])
        for point in pattern[1:]:
            np.maximum(squared, np.square(point[:, None] - point), out=squared)
        np.fill_diagonal(squared, np.inf)
        # Beyond this the exponential is subnormal, and many times slower.
        likeness.append(float(np.exp(np.maximum(squared * np.float32(-1 / tolerance), -60)).sum()))
    return float(np.log(likeness[0] / likeness[1]))


def envelope_entropy(signal: Floats) -> float:
    """Shannon's, in bits, of the Hilbert envelope taken as a distribution over time."""
    quadrature = np.fft.irfft(-1j * np.fft.rfft(signal), len(signal))
    return _bits(np.sqrt(signal**2 + quadrature**2))


def permutation_entropy(signal: Floats) -> float:
    """Bandt and Pompe's, in bits, for the orders of three points."""
    first, second, third = signal[:-2], signal[1:-1], signal[2:]
    return _bits(np.bincount(4 * (first > second) + 2 * (second > third) + (first > third)).astype(np.float64))


def _bits(weights: Floats) -> float:
    shares = weights[weights > 0] / (weights.sum() or 1.0)
    return float(-shares @ np.log2(shares))
