"""Finds the arcing half-cycles of a parallel arc in its recorded current."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from hil.errors import InputError
from hil.measure.half_cycles import MIN_SHARE, counts_as_arcing
from hil.recordings.mains import thinned
from hil.waveform import Samples, Waveform

WORKING_RATE_HZ = 100_000  # resolves 10 µs of the 0.42 ms
LEAST_RATE_HZ = 10_000  # any slower, and the shoulders of a short arc can hide between samples
SINE_SHORTFALL_S = 0.2e-3  # a complete half-wave conducts no less than a sine of its height does, within this
SINE_EXCESS_S = 1e-3  # nor more, within this
APART = 0.6  # of a half-period: the pause that ends a half-cycle
LONGEST = 1.4  # half-periods: spikes of its sign in between must not join a half-cycle to the next but one
SINE_MISFIT = 0.06  # RMS departure from that sine, over its RMS; a distorted supply gives up to 0.05


def arcing_half_cycles(current: Waveform, mains_hz: float, prospective_a: float, onset_s: float) -> tuple[float, ...]:
    """When each begins. A half-cycle is current of one sign, however it sputters, up to a long pause."""
    if round(current.rate_hz) < LEAST_RATE_HZ:
        raise InputError(
            f"at {current.rate_hz:,.0f} S/s an arcing half-cycle can pass for a whole sine: "
            f"record a parallel arc at {LEAST_RATE_HZ:,} S/s or more"
        )
    current = thinned(current, WORKING_RATE_HZ)
    samples, rate_hz = current.samples, current.rate_hz
    threshold_a, half = MIN_SHARE * prospective_a, rate_hz / mains_hz / 2
    flowing = np.flatnonzero(np.abs(samples) >= threshold_a)
    starts_s = []
    for sign in (1, -1):
        for pulse in _pulses(flowing[sign * samples[flowing] > 0], half):
            wave = sign * samples[pulse[0] : pulse[-1] + 1]
            if (
                pulse[-1] / rate_hz >= onset_s
                and counts_as_arcing(len(pulse) / rate_hz, float(wave.max()), prospective_a)
                and not _is_whole_sine(wave, len(pulse), threshold_a, half, rate_hz)
            ):
                starts_s.append(max(float(pulse[0] / rate_hz), onset_s))
    return tuple(sorted(starts_s))


def _pulses(flowing: NDArray[np.intp], half: float) -> Iterator[NDArray[np.intp]]:
    """One that is too long for a half-cycle ends at its longest pause."""
    for run in np.split(flowing, np.flatnonzero(np.diff(flowing) > APART * half) + 1):
        while len(run) and (within := np.searchsorted(run, run[0] + round(LONGEST * half))) < len(run):
            pulse, run = np.split(run, [within - np.diff(run[: within + 1])[::-1].argmax()])
            yield pulse
        if len(run):
            yield run


def _is_whole_sine(wave: Samples, conducting: int, threshold_a: float, half: float, rate_hz: float) -> bool:
    shape = np.cos(np.pi * (np.arange(len(wave)) - (len(wave) - 1) / 2) / half)
    peak_a = max(float(wave @ shape / (shape @ shape)), threshold_a)
    of_a_sine = half * 2 / np.pi * np.arccos(threshold_a / peak_a)
    misfit = np.linalg.norm(wave - peak_a * shape) / np.linalg.norm(wave)
    as_long = -SINE_SHORTFALL_S * rate_hz <= conducting - of_a_sine <= SINE_EXCESS_S * rate_hz
    return bool(as_long and misfit <= SINE_MISFIT)
