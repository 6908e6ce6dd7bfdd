"""Constructed captures, on each side of every boundary between two verdicts."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hil.case import Case, Limit, Stimulus
from hil.errors import BenchError
from hil.measure.capture import Capture
from hil.measure.half_cycles import counts_as_arcing, first_over, most_in_window
from hil.measure.shot import measure
from hil.plan.shooting import band_coverage
from hil.standards.decision import judge_shot, judge_time
from hil.units import ms
from hil.waveform import Waveform

RATE_HZ = 10_000
TIMED, COUNTED = Limit(time_s=0.25, slope_s_per_a=0.05), Limit(half_cycles=8)
TWO_MS = {"timing_s": {"bench": 0.001}}  # U = 2.002 ms with the sample clocks
EVERY_HALF_CYCLE = tuple(0.3 + 0.01 * n for n in range(40))


def measured(trip_at_s, limit=TIMED, onset_s=0.3, length_s=1.0, opening_s=0.01, stimulus=None, **capture):
    current = Waveform(np.zeros(round(length_s * RATE_HZ), np.float32), RATE_HZ)
    lead = round(capture.get("start_s", 0) * RATE_HZ)
    tripped = np.zeros(lead + round(capture.pop("seen_s", length_s) * RATE_HZ), bool)
    if trip_at_s is not None:
        tripped[lead + round(trip_at_s * RATE_HZ) :] = True
    played = Stimulus(current, "simulated", (0, 5e3), arc_onset_s=onset_s, **(stimulus or {}))
    case = Case("c", "c", "", "hold" if onset_s is None else "trip", None, test_current_a=10, limit=limit)
    return measure(Capture(current, tripped, **capture), played, case, opening_s)


def judged(trip_at_s, limit=TIMED, coverage=1.0, **keys):
    return judge_shot(measured(trip_at_s, limit, **keys), limit, coverage)


def test_break_time_runs_from_the_onset_to_the_open_contacts():
    shot = measured(0.4234, start_s=0.05)
    assert (shot.trip_at_s, shot.duration_s, shot.arc_onset_s, shot.trip_time_s) == pytest.approx(
        (0.4234, 0.4234, 0.3, 0.1334)
    )
    assert measured(0.4, contacts_measured=True).trip_time_s == pytest.approx(0.1)
    assert measured(0.4, added_s=0.07).trip_time_s == pytest.approx(0.18)


def test_duration_is_the_signal_really_played():
    assert measured(None).duration_s == 1
    assert measured(1.05, seen_s=1.1).duration_s == 1
    assert measured(-0.01, start_s=0.05).duration_s == 0
    held = measured(0.2, onset_s=None)
    assert (held.duration_s, held.trip_at_s, held.trip_time_s) == pytest.approx((0.2, 0.2, None))


def test_the_uncertainty_budget():
    keys = {"timing_s": {"delay": 3e-4}, "timebase_ratio": 1e-3, "current_ratio": 0.01}
    shot = measured(0.49, stimulus={"onset_uncertainty_s": 8e-4}, **keys)
    clock_s = 1e-4 / math.sqrt(12)
    assert shot.budget_s == pytest.approx(
        {"sample clock": clock_s, "onset": math.hypot(clock_s, 4e-4), "timebase": 2e-4, "delay": 3e-4}
    )
    assert shot.uncertainty_s == pytest.approx(2 * math.sqrt(2 * clock_s**2 + 16e-8 + 4e-8 + 9e-8))
    assert shot.limit_uncertainty_s == pytest.approx(2 * 0.01 * 10 * 0.05)
    assert set(measured(0.49).budget_s) == {"sample clock", "onset"}


@pytest.mark.parametrize(("seen_s", "start_s"), [(0.9997, 0), (0.9997, 0.05), (0.5, 0)])
def test_a_capture_that_ends_early_proves_no_hold(seen_s, start_s):
    with pytest.raises(BenchError, match="capture ends at"):
        measured(None, onset_s=None, seen_s=seen_s, start_s=start_s)
    assert measured(None, onset_s=None, seen_s=0.9999, start_s=start_s).duration_s == 1


@pytest.mark.parametrize(
    ("trip_at_s", "verdict", "reason"),
    [
        (0.2999, "fail", "unwanted trip 0.1 ms before the arc began"),
        (0.3001, "pass", "tripped in 10.1 ms, within the limit of 250 ms"),
        (0.5379, "pass", "tripped in 247.9 ms, within the limit of 250 ms"),
        (0.5381, "inconclusive", "tripped in 248.1 ms, nearer the limit of 250 ms than the uncertainty of 2 ms"),
        (0.5419, "inconclusive", "tripped in 251.9 ms, nearer the limit of 250 ms than the uncertainty of 2 ms"),
        (0.5421, "fail", "late: tripped in 252.1 ms, over the limit of 250 ms"),
        (None, "fail", "no trip in 700 ms of arcing; the limit is 250 ms"),
    ],
)
def test_the_guard_band(trip_at_s, verdict, reason):
    assert judged(trip_at_s, **TWO_MS) == (verdict, reason)


def test_an_error_in_current_widens_the_guard_band():
    """2 ms of timing and 10 ms of limit make 10.2 ms."""
    verdicts = [judged(t, current_ratio=0.01, **TWO_MS).verdict for t in (0.5297, 0.5299, 0.5501, 0.5503)]
    assert verdicts == ["pass", "inconclusive", "inconclusive", "fail"]


def test_ties():
    assert judge_time(0.1 + 0.2, 0.3).verdict == "pass"
    assert judge_time(0.30000001, 0.3).verdict == "fail"
    assert judge_time(0.25, 0.5, 0.25).verdict == "pass"
    assert judge_time(0.75, 0.5, 0.25).verdict == "inconclusive"
    assert judged(0.25, onset_s=0.25).verdict == "pass"


def test_a_signal_that_ends_too_soon_cannot_fail_a_device():
    assert judged(None, length_s=0.5519, **TWO_MS) == (
        "inconclusive",
        "no trip, but the signal ended after 251.9 ms, short of the limit of 250 ms",
    )
    assert judged(None, length_s=0.5521, **TWO_MS).verdict == "fail"


def test_a_trip_near_an_uncertain_onset_may_have_come_before_it():
    decisions = [judged(t, stimulus={"onset_uncertainty_s": 0.01}) for t in (0.2899, 0.2901, 0.3099, 0.3101)]
    assert [d.verdict for d in decisions] == ["fail", "inconclusive", "inconclusive", "pass"]
    assert "perhaps before the arc" in decisions[1].reason


def test_holding():
    assert judged(None, Limit(), onset_s=None) == ("pass", "held for 1.0 s")
    assert judged(0.0, Limit(), onset_s=None) == ("fail", "unwanted trip at 0 ms, with no arc in its circuit")


@pytest.mark.parametrize(
    ("trip_at_s", "onset_s", "narrow", "wide"),
    [
        (None, None, "inconclusive", "pass"),
        (None, 0.3, "inconclusive", "fail"),
        (0.9, 0.3, "inconclusive", "fail"),
        (0.4, 0.3, "pass", "pass"),
        (0.1, 0.3, "fail", "fail"),
        (0.1, None, "fail", "fail"),
    ],
)
def test_silence_proves_nothing_outside_the_band_played(trip_at_s, onset_s, narrow, wide):
    decision = judged(trip_at_s, onset_s=onset_s, coverage=0.799)
    assert decision.verdict == narrow
    assert ("covers only 79 % of `band_hz`" in decision.reason) == (narrow == "inconclusive")
    assert judged(trip_at_s, onset_s=onset_s, coverage=0.8).verdict == wide


def test_band_coverage():
    assert band_coverage(None, (0, 1)) == 1
    assert band_coverage((1000, 11_000), (0, 9000), (2000, 50_000)) == pytest.approx(0.7)
    assert band_coverage((1000, 2000), (0, 9000)) == 1
    assert band_coverage((20e6, 24e6), (0, 9000)) == 0


@pytest.mark.parametrize(
    ("trip_at_s", "verdict", "reason"),
    [
        (0.3679, "pass", "tripped after 8 arcing half-cycles, within the limit of 8"),
        (0.3681, "inconclusive", "tripped after 8 arcing half-cycles, within the uncertainty of the limit of 8"),
        (0.3719, "inconclusive", "tripped after 9 arcing half-cycles, within the uncertainty of the limit of 8"),
        (0.3721, "fail", "late: tripped after 9 arcing half-cycles, over the limit of 8"),
        (None, "fail", "no trip in 40 arcing half-cycles; the limit is 8"),
    ],
)
def test_half_cycles_are_counted_until_the_contacts_open(trip_at_s, verdict, reason):
    assert judged(trip_at_s, COUNTED, stimulus={"arcing_half_cycles_s": EVERY_HALF_CYCLE}, **TWO_MS) == (
        verdict,
        reason,
    )


def test_too_few_half_cycles_and_no_trip_is_no_verdict():
    few, enough = ({"arcing_half_cycles_s": EVERY_HALF_CYCLE[:n]} for n in (8, 9))
    assert judged(None, COUNTED, stimulus=few) == (
        "inconclusive",
        "no trip, but only 8 half-cycles arced; the limit is 8",
    )
    assert judged(None, COUNTED, stimulus=enough).verdict == "fail"
    assert measured(None, replace(COUNTED, window_s=0.025), stimulus=enough).half_cycles == (3, 3, 3)


def test_the_window_slides():
    starts_s = [0.0, 0.25, 0.5, 0.625, 0.6875, 0.75, 2.0]
    assert [most_in_window(starts_s, 0.5, t) for t in (-1, 0, 0.5, 0.625, 0.74, 0.75, 9)] == [0, 1, 3, 3, 4, 5, 5]
    assert [first_over(starts_s, 0.5, limit) for limit in (2, 3, 5)] == [0.5, 0.6875, None]


@pytest.mark.parametrize(
    ("duration_s", "peak_a", "counts"),
    [(0.42e-3, 100, False), (0.425e-3, 100, True), (5e-3, 4.99, False), (5e-3, 5, True)],
)
def test_what_counts_as_an_arcing_half_cycle(duration_s, peak_a, counts):
    assert counts_as_arcing(duration_s, peak_a, 100) is counts


@given(st.floats(0, 0.99), st.floats(0, 0.05), st.floats(0, 0.01), st.floats(0, 1))
def test_no_pass_outside_the_arc_and_its_limit(trip_at_s, opening_s, jitter_s, coverage):
    decision = judged(trip_at_s, opening_s=opening_s, timing_s={"bench": jitter_s}, coverage=coverage)
    if decision.verdict == "pass":
        assert 0.3 - 1e-4 <= trip_at_s <= 0.55 - opening_s - 2 * jitter_s + 1e-4


def test_times_are_printed_without_idle_zeros():
    assert [ms(s) for s in (1, 0.1425, 0.12, 0.00001)] == ["1000 ms", "142.5 ms", "120 ms", "0.01 ms"]


def test_a_signal_exactly_as_long_as_the_limit_and_its_uncertainty_is_long_enough():
    shot = replace(measured(None, onset_s=0.5), uncertainty_s=0.25)
    assert judge_shot(shot, TIMED).verdict == "fail"


def test_a_hold_has_no_time_and_so_no_uncertainty():
    held = measured(None, onset_s=None)
    assert (held.uncertainty_s, held.limit_uncertainty_s, held.onset_uncertainty_s) == (0, 0, 0)
