"""The mains frequency and phase of a waveform."""

import numpy as np
from numpy.typing import NDArray

from hil.errors import InputError
from hil.waveform import Samples, Waveform

LOWEST_HZ, HIGHEST_HZ = 42.0, 68.0
WORKING_RATE_HZ = 20_000
LONGEST_S = 5.0
TOLERANCE = 0.05
GRID_TOLERANCE = 0.01  # a public supply stays within this
MIN_FUNDAMENTAL = 0.1  # of the RMS; the narrowest rectifier pulses have twice this

Floats = NDArray[np.float64]


def thinned(wave: Waveform, rate_hz: float = WORKING_RATE_HZ) -> Waveform:
    """Means of blocks, at `rate_hz` or up to twice that."""
    block = min(int(wave.rate_hz // rate_hz), len(wave.samples))
    if block <= 1:
        return wave
    means = wave.samples[: len(wave.samples) // block * block].reshape(-1, block) @ np.full(
        block, 1 / block, np.float32
    )
    return Waveform(means, wave.rate_hz / block, wave.unit)


def moving_mean(samples: Samples | Floats, length: float) -> Floats:
    """Centred, over the odd number of samples nearest `length`."""
    count = int(length) | 1
    sums = np.cumsum(np.pad(samples, (count // 2 + 1, count // 2), "edge"), dtype=float)
    means: Floats = (sums[count:] - sums[:-count]) / count
    return means


def phasor(wave: Waveform, hz: float) -> complex:
    """p such that the component at `hz` is the real part of p·exp(jωt), fitted by least squares."""
    thin = thinned(wave)
    times_s = (np.arange(len(thin.samples)) + 0.5) / thin.rate_hz - 0.5 / wave.rate_hz
    basis = np.stack([np.cos(2 * np.pi * hz * times_s), -np.sin(2 * np.pi * hz * times_s), np.ones(len(times_s))])
    real, imaginary, _ = np.linalg.lstsq(basis @ basis.T, basis @ thin.samples)[0]
    return complex(real, imaginary)


def mains_hz(wave: Waveform) -> float | None:
    """From the lag at which it repeats, which two cycles of any shape are enough to show. None if it has none."""
    from_s = max(0.0, min(int(wave.samples.argmax()) / wave.rate_hz - 1, wave.duration_s - LONGEST_S))
    thin = thinned(wave.between(from_s, from_s + LONGEST_S))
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
    return float(hz) if abs(phasor(part, hz)) / 2**0.5 > MIN_FUNDAMENTAL * part.samples.std() else None


def nominal_hz(hz: float) -> float:
    return 50.0 if hz < 55 else 60.0


def known_mains_hz(wave: Waveform, stated_hz: float | None, rate_key: str, mains_key: str) -> float:
    """A wrong sample rate would stretch every trip time, and the mains is the one clock that can show it."""
    measured_hz = mains_hz(wave)
    expected_hz = stated_hz or (measured_hz and nominal_hz(measured_hz))
    if not expected_hz:
        raise InputError(f"it shows no mains frequency at {wave.rate_hz:g} Hz: check {rate_key}, or give {mains_key}")
    # Two noisy cycles cannot tell neighbouring frequencies apart, and then the stated one is the better.
    doubtful = measured_hz and wave.duration_s < 0.1 and abs(measured_hz / expected_hz - 1) > GRID_TOLERANCE
    if measured_hz and doubtful and _fit(wave, expected_hz) > 0.9 * _fit(wave, measured_hz):
        return expected_hz
    seen_hz = measured_hz or _dominant_hz(wave)
    if seen_hz and abs(seen_hz - expected_hz) > TOLERANCE * expected_hz + (0 if measured_hz else 1 / wave.duration_s):
        raise InputError(
            f"it alternates at {seen_hz:.4g} Hz when read at {wave.rate_hz:g} Hz, not at {expected_hz:g} Hz: "
            f"check {rate_key} and {mains_key}"
        )
    return measured_hz or expected_hz


def _fit(wave: Waveform, hz: float) -> float:
    thin = thinned(wave)
    turning = np.exp(2j * np.pi * hz * np.arange(len(thin.samples)) / thin.rate_hz)
    return float(abs((thin.samples - thin.samples.mean()) @ turning))


def _dominant_hz(wave: Waveform) -> float | None:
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
