"""The one function that measures a capture, whichever bench made it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from hil.case import Case, Stimulus
from hil.errors import BenchError
from hil.measure.capture import Capture
from hil.measure.half_cycles import most_in_window

COVERAGE = 2.0  # k


@dataclass(frozen=True)
class Measurement:
    """Times are from the start of the replay."""

    duration_s: float
    arc_onset_s: float | None
    trip_at_s: float | None
    trip_time_s: float | None
    uncertainty_s: float = 0.0
    limit_uncertainty_s: float = 0.0
    onset_uncertainty_s: float = 0.0
    half_cycles: tuple[int, int, int] | None = None  # had the break come U sooner; as timed; U later
    budget_s: Mapping[str, float] = field(default_factory=dict)  # standard uncertainties by cause


def measure(capture: Capture, stimulus: Stimulus, case: Case, opening_time_s: float) -> Measurement:
    period_s = 1 / capture.current.rate_hz
    played_s = stimulus.current.duration_s
    trip_at_s = None
    if capture.tripped.any():
        trip_at_s = int(capture.tripped.argmax()) * period_s - capture.start_s
    elif (seen_s := len(capture.tripped) * period_s - capture.start_s) < played_s - 2 * period_s:
        raise BenchError(f"the capture ends at {seen_s:.4f} s of a replay of {played_s:.4f} s")
    duration_s = played_s if trip_at_s is None else min(max(trip_at_s, 0.0), played_s)

    onset_s = stimulus.arc_onset_s
    if onset_s is None:
        return Measurement(duration_s, None, trip_at_s, None)

    break_at_s = duration_s
    if trip_at_s is not None:
        break_at_s = trip_at_s + capture.added_s + (0.0 if capture.contacts_measured else opening_time_s)
    budget_s = {
        "sample clock": period_s / math.sqrt(12),
        "onset": math.hypot(1 / stimulus.current.rate_hz / math.sqrt(12), stimulus.onset_uncertainty_s / COVERAGE),
        "timebase": capture.timebase_ratio * abs(break_at_s - onset_s),
        **capture.timing_s,
    }
    uncertainty_s = COVERAGE * math.hypot(*budget_s.values())

    half_cycles = None
    if case.limit.half_cycles is not None:
        fewest, counted, most = (
            most_in_window(stimulus.arcing_half_cycles_s, case.limit.window_s, break_at_s + shift_s)
            for shift_s in (-uncertainty_s, 0.0, uncertainty_s)
        )
        half_cycles = (fewest, counted, most)
    current_error_a = COVERAGE * capture.current_ratio * (case.test_current_a or 0.0)
    return Measurement(
        duration_s=duration_s,
        arc_onset_s=onset_s,
        trip_at_s=trip_at_s,
        trip_time_s=None if trip_at_s is None else break_at_s - onset_s,
        uncertainty_s=uncertainty_s,
        limit_uncertainty_s=case.limit.slope_s_per_a * current_error_a,
        onset_uncertainty_s=stimulus.onset_uncertainty_s,
        half_cycles=half_cycles,
        budget_s={cause: size_s for cause, size_s in budget_s.items() if size_s},
    )
