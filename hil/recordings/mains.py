"""The mains frequency and phase of a waveform."""

import numpy as np
from numpy.typing import NDArray

from hil.waveform import Waveform

LOWEST_HZ, HIGHEST_HZ = 42.0, 68.0
WORKING_RATE_HZ = 20_000
LONGEST_S = 20.0
MIN_FUNDAMENTAL = 0.1  # of the RMS; the narrowest rectifier pulses have twice this

Floats = NDArray[np.float64]


def thinned(wave: Waveform, rate_hz: float = WORKING_RATE_HZ) -> Waveform:
    """Means of blocks, at `rate_hz` or up to twice that."""
    block = max(1, int(wave.rate_hz // rate_hz))
    means = wave.samples[: len(wave.samples) // block * block].reshape(-1, block).mean(axis=1)
    return Waveform(means, wave.rate_hz / block, wave.unit)


def phasor(wave: Waveform, hz: float) -> complex:
    """p such that the component at `hz` is the real part of p·exp(jωt), fitted by least squares."""
    thin = thinned(wave)
    times_s = (np.arange(len(thin.samples)) + 0.5) / thin.rate_hz - 0.5 / wave.rate_hz
    basis = np.stack([np.cos(2 * np.pi * hz * times_s), -np.sin(2 * np.pi * hz * times_s), np.ones(len(times_s))])
    real, imaginary, _ = np.linalg.lstsq(basis @ basis.T, basis @ thin.samples)[0]
    return complex(real, imaginary)


def mains_hz(wave: Waveform) -> float | None:
    """From the lag at which it repeats, which two cycles of any shape are enough to show. None if it has none."""
    thin = thinned(wave.between(0, LONGEST_S))
    shortest, longest = int(thin.rate_hz / HIGHEST_HZ), int(thin.rate_hz / LOWEST_HZ) + 1
    longest = min(longest, int(len(thin.samples) / 1.2))
    if shortest < 4 or longest < shortest + 3 or not np.ptp(thin.samples) > 0:
        return None
    unlike = _unlikeness(thin.samples - thin.samples.mean(dtype=np.float64))
    period = _trough(unlike, shortest, longest)
    if period is None or unlike[round(period)] > 0.8:
        return None
    cycles = 2
    while (cycles + 0.2) * period < 0.7 * len(unlike):  # a longer lag gives a finer period
        lag = _trough(unlike, int((cycles - 0.1) * period), int((cycles + 0.1) * period) + 2)
        if lag is None or unlike[round(lag)] > 0.8:
            break
        period, cycles = lag / cycles, 2 * cycles
    hz = thin.rate_hz / period
    # Over a long recording the phase wanders, so the fundamental is sought where the signal is strongest.
    peak_s = int(np.abs(thin.samples).argmax()) / thin.rate_hz
    part = thin.between(peak_s - 0.25, peak_s + 0.25)
    return hz if abs(phasor(part, hz)) / 2**0.5 > MIN_FUNDAMENTAL * part.samples.std() else None


def nominal_hz(hz: float) -> float:
    return 50.0 if hz < 55 else 60.0


def dominant_hz(wave: Waveform) -> float | None:
    """The frequency of a line that holds most of the power, if there is one."""
    samples = wave.samples[: 2**21].astype(float)
    power = np.abs(np.fft.rfft((samples - samples.mean()) * np.hanning(len(samples)))) ** 2
    line = int(power.argmax())
    strong = power[max(line - 2, 0) : line + 3].sum() > 0.5 * power.sum()
    return line * wave.rate_hz / len(samples) if strong and line >= 3 else None


def _unlikeness(samples: Floats) -> Floats:
    """For each lag, the power of the difference over that of the two parts: 0 if it repeats, 1 if unrelated."""
    count = len(samples)
    size = 1 << (2 * count).bit_length()
    products = np.fft.irfft(np.abs(np.fft.rfft(samples.astype(float), size)) ** 2)[:count]
    energy = np.cumsum(np.square(samples, dtype=float))
    both = energy[::-1] + energy[-1] - np.concatenate([[0], energy[:-1]])
    unlike: Floats = 1 - 2 * products / np.maximum(both, 1e-9 * energy[-1])
    return unlike


def _trough(values: Floats, start: int, end: int) -> float | None:
    """Where the lowest value lies, between samples. None if that is at an end of the range."""
    at = start + int(values[start : end + 1].argmin())
    if not start < at < min(end, len(values) - 1):
        return None
    before, lowest, after = values[at - 1 : at + 2]
    return at + float(0.5 * (before - after) / max(before - 2 * lowest + after, 1e-30))
