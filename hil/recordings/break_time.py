"""Finds the events in a capture of a real arc: the voltage across the gap, a trip line's edge, the current's end."""

import numpy as np
from numpy.typing import NDArray

from hil.measure.trip_line import CONDUCTING, last_conduction_s
from hil.recordings.mains import moving_mean, thinned
from hil.waveform import Waveform

WORKING_RATE_HZ = 100_000
SMOOTHING_S = 0.2e-3
GAP_SHARE = 0.03  # of the gap's highest voltage: even of the mains peak, less than the 12 V of a first metal arc
FLOW_SHARE = 0.02  # of the peak current
QUIET_SHARE = 0.05  # of the peak, for a last cycle that holds only noise and hum
QUIET_CYCLES = 1.0
LINE_SWING = 0.5  # volts, or half a logic step
LINE_HOLD_S = 0.5e-3  # an arc's interference is shorter


def smoothed(wave: Waveform) -> Waveform:
    thin = thinned(wave, WORKING_RATE_HZ)
    return Waveform(moving_mean(thin.samples, SMOOTHING_S * thin.rate_hz).astype(np.float32), thin.rate_hz)


def resolution_s(wave: Waveform) -> float:
    """The expanded uncertainty of an event found here."""
    return SMOOTHING_S + 1 / wave.rate_hz


def gap_opens_s(arc_voltage: Waveform, current: Waveform, mains_hz: float) -> float | None:
    """An arc is voltage across the gap with current through it. An open gap has the voltage alone."""
    volts, amps = smoothed(arc_voltage), smoothed(current)
    across, flowing = _stands_out(volts, GAP_SHARE), _stands_out(amps, FLOW_SHARE)
    arcing = _first_run(across & flowing, SMOOTHING_S * volts.rate_hz)
    if arcing is None:
        return None
    # Contacts that part near a current zero arc again only after the shoulder.
    parted = _first_run(across, SMOOTHING_S * volts.rate_hz) or 0
    return (parted if parted and arcing - parted < volts.rate_hz / mains_hz / 2 else arcing) / volts.rate_hz


def stops_s(wave: Waveform, mains_hz: float, onset_s: float) -> float | None:
    """When it falls to nothing for good. None if it is still there in the last cycle."""
    tail = smoothed(wave.between(wave.duration_s - QUIET_CYCLES / mains_hz)).samples
    if np.ptp(tail) >= QUIET_SHARE * np.ptp(wave.samples):
        return None
    smooth = smoothed(wave)
    zero = np.median(tail)
    centred = Waveform(smooth.samples - zero, smooth.rate_hz)
    peak = float(np.abs(centred.between(onset_s).samples).max(initial=0))
    noise = float(np.abs(tail - zero).max())
    # A load that runs on after a parallel arc is small beside the arc, but it is no break.
    before = centred.between(onset_s - 2 / mains_hz, onset_s - 0.5 / mains_hz)
    loaded = before.duration_s > 1 / mains_hz and before.samples.std() > 3 * _noise(before)
    if loaded and tail.std() > 0.25 * before.samples.std():
        return None
    peak = min(peak, float(np.abs(before.samples).max())) if loaded else peak
    return last_conduction_s(centred, max(peak, 1.5 * noise / CONDUCTING))


def line_changes_s(line: Waveform) -> float | None:
    """When a trip line first leaves the level at which it began, in either direction."""
    thin = thinned(line, WORKING_RATE_HZ)
    away = np.abs(thin.samples - np.median(thin.samples[: max(3, round(LINE_HOLD_S * thin.rate_hz))]))
    swing = moving_mean(away, LINE_HOLD_S * thin.rate_hz).max()
    first = _first_run(away > max(LINE_SWING, swing / 2), LINE_HOLD_S * thin.rate_hz)
    return None if first is None else first / thin.rate_hz


def _stands_out(wave: Waveform, share: float) -> NDArray[np.bool_]:
    size = np.abs(wave.samples - np.median(wave.samples))
    above: NDArray[np.bool_] = size > max(share * size.max(), 5 * _noise(wave))
    return above


def _noise(smooth: Waveform) -> float:
    """Its standard deviation, from differences in which the mains cancels."""
    apart = smooth.samples[:: int(SMOOTHING_S * smooth.rate_hz) | 1]
    return float(np.median(np.abs(np.diff(apart, 2)))) / 1.65 if len(apart) > 2 else 0.0


def _first_run(flags: NDArray[np.bool_], length: float) -> int | None:
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    starts = edges[::2][edges[1::2] - edges[::2] >= length]
    return int(starts[0]) if len(starts) else None
