"""Two wavelet transforms on the least asymmetric Daubechies wavelet of ten taps, sym5. Both wrap around."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

LOW = np.array(
    [
        0.027333068345077982,
        0.029519490925774643,
        -0.039134249302383094,
        0.1993975339773936,
        0.7234076904024206,
        0.6339789634582119,
        0.01660210576452232,
        -0.17532808990845047,
        -0.021101834024758855,
        0.019538882735286728,
    ]
)
HIGH = LOW[::-1] * (-1.0) ** np.arange(1, len(LOW) + 1)

Floats = NDArray[np.float64]
_BOTH = np.stack([LOW, HIGH])[:, ::-1].copy()


def modwt(signal: Floats, levels: int) -> Floats:
    """The maximal overlap transform's details, finest first. With the last smooth they keep the signal's energy."""
    details = np.empty((levels, len(signal)))
    for level in range(levels):
        gap = 2**level
        wrapped = np.concatenate([signal[len(signal) - gap * (len(LOW) - 1) :], signal])
        delayed = np.stack([wrapped[gap * tap : gap * tap + len(signal)] for tap in range(len(LOW))])
        signal, details[level] = _BOTH @ delayed / 2**0.5
    return details


def packet_energies(signal: Floats, levels: int) -> Floats:
    """The energy in each of a wavelet packet's 2**levels bands, from the lowest up."""
    bands = [signal]
    for _ in range(levels):
        halves = []
        for number, band in enumerate(bands):
            wrapped = np.concatenate([band[-4:], band, band[:4]])
            pair = [np.convolve(wrapped, taps, "valid")[::2] for taps in (LOW, HIGH)]
            halves += pair[::-1] if number % 2 else pair  # halving an upper band mirrors its spectrum
        bands = halves
    return np.array([band @ band for band in bands])
