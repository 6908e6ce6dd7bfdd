"""Compares a captured stimulus with the intended one. A difference is the bench's error, never the device's."""

from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from pydantic import Field
from scipy.fft import rfft

from hil.config import Section
from hil.errors import BenchError
from hil.measure.alignment import Alignment
from hil.waveform import Samples, Waveform

BLOCK_S = 0.01
FRAME_S = 0.004
ABOVE_MAINS_HZ = 1_000.0
SKIRT_S = 0.001  # at the end of a comparison, where its filter lacks what follows


class Tolerances(Section):
    gain_percent: float = Field(5.0, gt=0, le=20)
    # Both of the shot's peak, since that sets the digitiser's range and so its own noise.
    error_percent: float = Field(5.0, gt=0, le=20)
    noise_percent: float = Field(1.5, gt=0, le=10)


def check_waveform(fit: Alignment, until_s: float, peak: float, most_offset: float, allowed: Tolerances) -> float:
    """Returns the gain. `until_s` is on the capture's clock."""
    rate_hz = fit.captured.rate_hz
    block = round(BLOCK_S * rate_hz)
    x, y = fit.intended.astype(np.float64), fit.captured.samples.astype(np.float64)
    # From the smaller values, which neither the source's clipping nor the digitiser's bends.
    small = np.abs(x) <= 0.55 * np.abs(x).max()
    gain, offset = np.linalg.lstsq(np.stack([x[small], np.ones(small.sum())], 1), y[small])[0]
    end = max(1, min(round(until_s * rate_hz), len(y) - round(SKIRT_S * rate_hz)))
    x, y, small = x[:end], y[:end] - offset, small[:end]
    noise = allowed.noise_percent / 100 * peak

    def blocks(values: NDArray[np.float64]) -> NDArray[np.float64]:
        sums: NDArray[np.float64] = np.add.reduceat(values, np.arange(0, end, block))
        return sums / block

    def when(index: float) -> str:
        return f"{max(index / rate_hz - fit.start_s, 0):.3f} s"

    power = blocks(x * x)
    active = power > (noise / 2) ** 2
    silent = active & (blocks(y * y) < 0.02 * power + (noise / 8) ** 2)
    if active.any() and silent.sum() == active.sum():
        raise BenchError("the output is dead: check the cable to the digitiser, the output and any amplifier")
    if silent.any() and abs(gain) > 0.02 and (blocks(y * y) > 0.5 * power)[active].any():
        raise BenchError(f"the replay was cut off at {when(int(silent.argmax()) * block)}")
    if gain < -0.02:
        raise BenchError("the polarity is reversed: swap the leads, or the sign of the scale")
    if abs(gain - 1) > allowed.gain_percent / 100:
        hint = "check the probe, `dividers` and the load"
        if abs(gain - 2) < 0.15:
            hint = "the source is set for a 50 Ω load and has none: leave out `load_ohm`"
        elif abs(gain - 0.5) < 0.04:
            hint = "the source has a 50 Ω load: set `load_ohm = 50`"
        raise BenchError(f"the gain is {gain:.2f}, not within {allowed.gain_percent:g} % of 1: {hint}")
    if abs(offset) > most_offset:
        raise BenchError(f"the signal is offset by {offset / peak:.0%} of its peak: check the bias and the ground")

    error = y - gain * x
    wrong = np.abs(error) > allowed.error_percent / 100 * peak
    if wrong.any() and not (wrong & small).any() and (error * x)[wrong].max() < 0:
        raise BenchError(
            f"the signal is clipped from {when(int(wrong.argmax()))}, at {np.abs(y).max() / peak:.0%} of its peak"
        )
    wrong[::block] |= blocks(error * error) > power / 16 + (noise * 0.75) ** 2
    if wrong.any():
        raise BenchError(f"the captured signal departs from the intended one at {when(int(wrong.argmax()))}")
    return float(gain)


def check_band(
    intended: Waveform, captured: Waveform, fit: Alignment, until_s: float, top_hz: float, noise: float
) -> None:
    """Compares power above the mains' harmonics, frame by frame, which needs no agreement in phase."""
    rate_hz = intended.rate_hz
    heard = captured.resampled(rate_hz).samples
    size = 2 * round(FRAME_S * rate_hz / 2)
    lasts = min(
        len(intended.samples), (min(until_s * rate_hz, len(heard) - 1) - fit.start_s * rate_hz) / (1 + fit.drift)
    )
    # Counted back from the end, so that the last moment before a trip is in a frame.
    starts = np.arange(int(lasts) - size, 0, -size // 2)[::-1]
    there = np.rint(fit.start_s * rate_hz + starts * (1 + fit.drift)).astype(np.intp).clip(0, len(heard) - size)
    edges_hz = [top_hz / 2**n for n in range(8, -1, -1) if top_hz / 2**n >= ABOVE_MAINS_HZ]
    if len(edges_hz) < 2 or not len(starts):
        return
    wanted, found = (
        _band_powers(s, at, size, edges_hz, rate_hz) for s, at in ((intended.samples, starts), (heard, there))
    )

    excess = found.sum(1) - 2 * wanted.sum(1)
    if excess.max() > noise**2:
        raise BenchError(
            f"there is noise in the device's band at {starts[excess.argmax()] / rate_hz:.3f} s, "
            f"{np.sqrt(excess.max()) / noise:.1f} times the tolerance: check the grounding and the screens"
        )
    for band, (low_hz, high_hz) in enumerate(pairwise(edges_hz)):
        plain = wanted[:, band] > noise**2 / 4
        if found[plain, band].sum() < 0.3 * wanted[plain, band].sum():
            raise BenchError(f"the signal between {low_hz:g} and {high_hz:g} Hz is lost: check the amplifier")


def _band_powers(
    samples: Samples, starts: NDArray[np.intp], size: int, edges_hz: list[float], rate_hz: float
) -> NDArray[np.float32]:
    window = np.hanning(size).astype(np.float32)
    bins = np.rint(np.array(edges_hz) * size / rate_hz).astype(int)
    spectra = rfft(sliding_window_view(samples, size)[starts] * window)[:, : bins[-1]]
    powers: NDArray[np.float32] = np.add.reduceat(np.square(np.abs(spectra)), bins[:-1], axis=1)
    return powers * np.float32(2 / size / np.sum(window**2))
