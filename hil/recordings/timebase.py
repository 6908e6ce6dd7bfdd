"""Turns a column of times into a sample rate, or says why it has none."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hil.recordings.recording import NO_RATE

CHECKPOINTS = 20_000
LOWEST_RATE_HZ = 400  # times with no unit that give less than this are hardly seconds
ROUNDED_SHARE = 0.1  # times printed too coarsely repeat at least this often; fewer repeats are a fault
LEAST_TICKS = 50  # of such times, for a rate within 0.1 %


class TimeBase(NamedTuple):
    rate_hz: float | None
    fault: str = NO_RATE


def from_interval(interval_s: float | None) -> TimeBase:
    if interval_s is None or not 1e-15 < interval_s < 1e9:
        return TimeBase(None)
    return TimeBase(float(f"{1 / interval_s:.9g}"))


def if_seconds(base: TimeBase) -> TimeBase:
    """For times that state no unit, and were taken as seconds."""
    if base.rate_hz and base.rate_hz < LOWEST_RATE_HZ:
        return TimeBase(None, f"its time has no unit, and as seconds it gives only {base.rate_hz:g} Hz")
    return base


def from_times(times_s: NDArray[Any]) -> TimeBase:
    return from_steps(np.diff(np.asarray(times_s, np.float64)), float(times_s[-1]) - float(times_s[0]))


def from_steps(steps: NDArray[Any], span: float, unit_s: float = 1.0) -> TimeBase:
    """`steps` are the differences between neighbouring times, and `span` that between last and first."""
    if not len(steps):
        return TimeBase(None)
    if not np.isfinite([steps.min(), steps.max()]).all():
        return TimeBase(None, f"its time is missing near sample {np.isfinite(steps).argmin() + 2:,}")
    if steps.min() < 0:
        return TimeBase(None, f"its time runs backwards at sample {(steps < 0).argmax() + 2:,}")
    if span <= 0:
        return TimeBase(None, "its time stands still")

    mean = span / len(steps)
    repeats = len(steps) - np.count_nonzero(steps)
    rounded = repeats >= ROUNDED_SHARE * len(steps)
    usual = float(np.quantile(steps[steps > 0] if rounded else steps[:CHECKPOINTS], 0.9, method="lower"))
    if steps.max() > 1.6 * usual > 0:
        gap = f"{steps.max() * unit_s:.4g} s after sample {steps.argmax() + 1:,}"
        return TimeBase(None, f"its time is uneven, with a gap of {gap} where {usual * unit_s:.4g} s is usual")
    if repeats and not rounded:
        return TimeBase(None, f"its time is uneven: it repeats at sample {steps.argmin() + 2:,}")

    stride = max(1, len(steps) // CHECKPOINTS)
    sums = steps[: len(steps) // stride * stride].reshape(-1, stride).sum(axis=1, dtype=np.float64)
    stray = np.abs(np.cumsum(sums - stride * mean)).max() - 1e-7 * span  # the steps may be single precision
    if stray > (1.01 * usual if rounded else 0.6 * mean):
        return TimeBase(None, f"its time is uneven, straying {stray / mean:.1f} samples from a steady rate")
    if rounded and span < LEAST_TICKS * usual:
        return TimeBase(None, f"its time, in steps of {usual * unit_s:.4g} s, is too coarse to give a rate")
    return from_interval((_slope(steps) if rounded else mean) * unit_s)


def _slope(steps: NDArray[Any]) -> float:
    """By least squares, since the first and last of rounded times may each be a whole step off."""
    moves = np.flatnonzero(steps)
    count, before = len(steps) + 1.0, moves + 1.0
    return float(6 * np.sum(before * (count - before) * steps[moves]) / (count**3 - count))
