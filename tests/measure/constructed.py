"""Signals in closed form, so that a record of any delay and clock is exact and owes nothing to resampling."""

import numpy as np

from hil.waveform import Waveform

RATE_HZ = 20_000


def mains(time_s, length_s=0.3):
    """10 A peak at 50 Hz, from zero to `length_s`."""
    return 10 * np.sin(2 * np.pi * 50 * time_s) * (time_s >= 0) * (time_s < length_s)


def tone(time_s, hz, peak, start_s=0.0, end_s=0.3):
    """It fades in and out over 2 ms."""
    return peak * np.sin(2 * np.pi * hz * time_s) * (np.minimum(time_s - start_s, end_s - time_s) / 0.002).clip(0, 1)


def sampled(signal, length_s, start_s=0.0, drift=0.0, noise=0.0, seed=0, rate_hz=RATE_HZ):
    """As recorded by a clock that runs fast by `drift`, and began `start_s` before the signal."""
    time_s = (np.arange(round(length_s * rate_hz)) / rate_hz - start_s) / (1 + drift)
    samples = signal(time_s) + np.random.default_rng(seed).normal(0, noise, len(time_s))
    return Waveform(samples.astype(np.float32), rate_hz)
