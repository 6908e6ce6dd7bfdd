from types import SimpleNamespace

import numpy as np
import pytest

from hil.case import Case, Limit, Stimulus
from hil.measure.capture import Capture
from hil.plan.shooting import band_coverage, make_stimulus, shoot
from hil.waveform import Waveform

SILENCE = Waveform(np.zeros(1000, np.float32), 1000)
HALF_CYCLES_S = tuple(0.3 + 0.01 * n for n in range(20))


def device(opening_time_s=0.01):
    return SimpleNamespace(opening_time_s=opening_time_s, input=SimpleNamespace(band_hz=(0, 1000)))


def case(limit, expect="trip", onset_s=0.3, band_hz=(0, 1000), **keys):
    stimulus = Stimulus(SILENCE, "simulated", band_hz, arc_onset_s=onset_s, arcing_half_cycles_s=HALF_CYCLES_S, **keys)
    return Case("c", "c", "", expect, lambda seed: stimulus, test_current_a=10, limit=limit)


def shot_of(case, trip_at=None, whole_band=True, opening_time_s=0.01, **keys):
    capture = Capture(SILENCE, np.arange(1000) >= (trip_at or 1000), **keys)
    bench, tested = SimpleNamespace(replay=lambda stimulus: capture), device(opening_time_s)
    return shoot(case, make_stimulus(case, 7, tested), bench, tested, whole_band=whole_band)[0]


@pytest.mark.parametrize(
    ("limit", "opening_time_s", "deadline_s"),
    [(Limit(time_s=0.25), 0.01, 0.54), (Limit(time_s=0.25), None, 0.55), (Limit(half_cycles=8), 0.01, 0.37)],
)
def test_the_deadline_is_the_last_command_that_meets_the_limit(limit, opening_time_s, deadline_s):
    assert make_stimulus(case(limit), 1, device(opening_time_s)).deadline_s == pytest.approx(deadline_s)


@pytest.mark.parametrize(("expect", "onset_s"), [("trip", None), ("hold", 0.3)])
def test_a_stimulus_with_no_arc_is_never_played_for_a_trip(expect, onset_s):
    with pytest.raises(AssertionError, match="exactly when"):
        make_stimulus(case(Limit(time_s=1), expect, onset_s), 1, device())


def test_a_narrow_band_leaves_a_standards_hold_open_and_is_only_noted_elsewhere():
    narrow, wide = (case(Limit(), "hold", None, (0, high_hz)) for high_hz in (500, 800))
    assert shot_of(narrow).verdict == shot_of(wide, band_hz=(100, 1000)).verdict == "inconclusive"
    noted = shot_of(narrow, whole_band=False)
    assert (noted.verdict, noted.notes) == ("pass", ("the replay covers 50 % of the device's band",))
    assert (shot_of(wide).verdict, shot_of(wide).notes) == ("pass", ())


def test_the_record_holds_what_was_measured():
    counted = shot_of(case(Limit(half_cycles=8)), 360, timing_s={"bench": 0.006})
    assert (counted.half_cycles, counted.limit_half_cycles, counted.limit_s, counted.seed) == (8, 8, None, 7)
    assert shot_of(case(Limit(time_s=0.25)), 400, opening_time_s=None).trip_time_s == pytest.approx(0.1)


def test_a_benchs_notes_join_the_reason_only_of_a_shot_that_did_not_pass():
    passed, late = (shot_of(case(Limit(time_s=0.25)), at, notes=("backdated",)) for at in (400, 900))
    assert "backdated" not in passed.reason
    assert late.reason.endswith("; backdated")


def test_a_temperature_that_the_bench_did_not_apply_is_noted():
    cold = case(Limit(time_s=0.25), temperature_c=-5)
    assert shot_of(cold, 400).notes == ("the temperature of -5 °C was not applied",)
    assert shot_of(cold, 400, temperature_c=-5).notes == ()


@pytest.mark.parametrize(
    ("needed", "share"), [(None, 1), ((200, 700), 1), ((600, 1400), 0.25), ((0, 200), 0.5), ((900, 901), 0)]
)
def test_the_share_of_a_band_that_both_stimulus_and_bench_carry(needed, share):
    assert band_coverage(needed, (0, 800), (100, 5000)) == share
