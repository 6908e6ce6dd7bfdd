"""Variational mode decomposition into three modes (Dragomiretskiy and Zosso, 2014), with no dual ascent.

The method mirrors the signal at both ends, so its spectrum is the signal's cosine transform but for a phase
that no step changes. Working on that takes a quarter of the arithmetic, and one pass updates all three modes.
"""

from __future__ import annotations

import numba
import numpy as np
from numpy.typing import NDArray
from scipy import fft

Floats = NDArray[np.float64]


def decompose(signal: Floats, alpha: float, tolerance: float, most_steps: int = 499) -> tuple[Floats, Floats]:
    """The modes, and their centres in cycles a sample. It stops once a step's squared change is under `tolerance`."""
    spectra, centres = np.zeros((3, len(signal))), np.arange(3) / 6
    _settle(fft.dct(signal), spectra[0], spectra[1], spectra[2], centres, alpha, tolerance, most_steps)
    return fft.idct(spectra, overwrite_x=True), centres


@numba.njit(cache=True, fastmath=True, error_model="numpy", nogil=True)
def _settle(
    whole: Floats, a: Floats, b: Floats, c: Floats, centres: Floats, alpha: float, tolerance: float, most_steps: int
) -> None:
    frequencies = np.arange(len(whole)) / (2 * len(whole))
    for _ in range(most_steps):
        centre_a, centre_b, centre_c = centres
        power_a = power_b = power_c = 1e-300
        moment_a = moment_b = moment_c = change = 0.0
        for n in range(len(whole)):
            f = frequencies[n]
            new_a = (whole[n] - b[n] - c[n]) / (1 + alpha * (f - centre_a) ** 2)
            new_b = (whole[n] - new_a - c[n]) / (1 + alpha * (f - centre_b) ** 2)
            new_c = (whole[n] - new_a - new_b) / (1 + alpha * (f - centre_c) ** 2)
            change += (new_a - a[n]) ** 2 + (new_b - b[n]) ** 2 + (new_c - c[n]) ** 2
            a[n], b[n], c[n] = new_a, new_b, new_c
            power_a, moment_a = power_a + new_a**2, moment_a + f * new_a**2
            power_b, moment_b = power_b + new_b**2, moment_b + f * new_b**2
            power_c, moment_c = power_c + new_c**2, moment_c + f * new_c**2
        centres[0], centres[1], centres[2] = moment_a / power_a, moment_b / power_b, moment_c / power_c
        if change / (2 * len(whole)) <= tolerance:
            break
