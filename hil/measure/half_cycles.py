"""Which half-cycles count as arcing ones, and how many fall in a sliding window."""

from collections.abc import Sequence

import numpy as np

MIN_SHARE = 0.05  # of the prospective current
MIN_DURATION_S = 0.42e-3


def counts_as_arcing(duration_s: float, peak_a: float, prospective_a: float) -> bool:
    """Current that stays under 5 % of the prospective one, or lasts at most 0.42 ms, does not count."""
    return peak_a >= MIN_SHARE * prospective_a and round(duration_s, 9) > MIN_DURATION_S


def running_counts(starts_s: Sequence[float], window_s: float) -> list[int]:
    """For each half-cycle, how many began in the window that ends with it, itself included."""
    starts = np.asarray(starts_s)
    counts: list[int] = (np.arange(1, len(starts) + 1) - np.searchsorted(starts, starts - window_s)).tolist()
    return counts


def most_in_window(starts_s: Sequence[float], window_s: float, until_s: float = np.inf) -> int:
    return max(running_counts([start for start in starts_s if start <= until_s], window_s), default=0)


def first_over(starts_s: Sequence[float], window_s: float, limit: int) -> float | None:
    """When the half-cycle that breaks the limit begins."""
    counted = zip(starts_s, running_counts(starts_s, window_s), strict=True)
    return next((start for start, count in counted if count > limit), None)
