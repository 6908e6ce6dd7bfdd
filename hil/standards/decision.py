"""The decision rule: a guard band equal to the expanded uncertainty (ILAC-G8)."""

import math
from typing import Literal, NamedTuple

from hil.case import Limit
from hil.measure.shot import Measurement
from hil.units import ms

MIN_BAND_COVERAGE = 0.8

Outcome = Literal["pass", "fail", "inconclusive"]


class Decision(NamedTuple):
    verdict: Outcome
    reason: str


def judge_time(time_s: float, limit_s: float, uncertainty_s: float = 0.0) -> Decision:
    """`uncertainty_s` is U: that of the time and that of the limit, combined."""
    margin_s = round(limit_s - time_s, 9)  # a nanosecond, so that rounding never decides a tie
    if margin_s >= uncertainty_s:
        return Decision("pass", f"tripped in {ms(time_s)}, within the limit of {ms(limit_s)}")
    if -margin_s > uncertainty_s:
        return Decision("fail", f"late: tripped in {ms(time_s)}, over the limit of {ms(limit_s)}")
    return Decision(
        "inconclusive",
        f"tripped in {ms(time_s)}, nearer the limit of {ms(limit_s)} than the uncertainty of {ms(uncertainty_s)}",
    )


def judge_shot(measured: Measurement, limit: Limit, band_coverage: float = 1.0) -> Decision:
    """A shot with no arc onset must hold. `band_coverage` is the share of the device's band that was played."""
    trip_at_s, onset_s = measured.trip_at_s, measured.arc_onset_s
    if trip_at_s is not None:
        if onset_s is None:
            return Decision("fail", f"unwanted trip at {ms(trip_at_s)}, with no arc in its circuit")
        if trip_at_s < onset_s - measured.onset_uncertainty_s:
            return Decision("fail", f"unwanted trip {ms(onset_s - trip_at_s)} before the arc began")
        if trip_at_s < onset_s + measured.onset_uncertainty_s:
            return Decision("inconclusive", "tripped within the uncertainty of the onset, so perhaps before the arc")

    if onset_s is None:
        decision = Decision("pass", f"held for {measured.duration_s:.1f} s")
    elif limit.half_cycles is not None:
        decision = _judge_count(measured, limit.half_cycles)
    else:
        assert limit.time_s is not None, "a shot with an arc has a limit"
        decision = _judge_break_time(measured, onset_s, limit.time_s)

    # A trip in time stands whatever the band. Silence may only mean that the device heard nothing.
    silent = onset_s is None or decision.verdict == "fail"
    if silent and band_coverage < MIN_BAND_COVERAGE:
        covered = f"{math.floor(band_coverage * 100)} %"
        return Decision("inconclusive", f"{decision.reason}, but the replay covers only {covered} of `band_hz`")
    return decision


def _judge_break_time(measured: Measurement, onset_s: float, limit_s: float) -> Decision:
    uncertainty_s = math.hypot(measured.uncertainty_s, measured.limit_uncertainty_s)
    if measured.trip_time_s is not None:
        return judge_time(measured.trip_time_s, limit_s, uncertainty_s)
    arcing_s = measured.duration_s - onset_s
    if arcing_s < limit_s + uncertainty_s:
        return Decision(
            "inconclusive",
            f"no trip, but the signal ended after {ms(arcing_s)}, short of the limit of {ms(limit_s)}",
        )
    return Decision("fail", f"no trip in {ms(arcing_s)} of arcing; the limit is {ms(limit_s)}")


def _judge_count(measured: Measurement, limit: int) -> Decision:
    assert measured.half_cycles is not None
    fewest, counted, most = measured.half_cycles
    if measured.trip_at_s is None:
        if fewest > limit:
            return Decision("fail", f"no trip in {counted} arcing half-cycles; the limit is {limit}")
        return Decision("inconclusive", f"no trip, but only {counted} half-cycles arced; the limit is {limit}")
    tripped = f"tripped after {counted} arcing half-cycles"
    if most <= limit:
        return Decision("pass", f"{tripped}, within the limit of {limit}")
    if fewest > limit:
        return Decision("fail", f"late: {tripped}, over the limit of {limit}")
    return Decision("inconclusive", f"{tripped}, within the uncertainty of the limit of {limit}")
