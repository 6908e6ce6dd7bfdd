"""`hil compare`: what it flags, and how seldom it cries wolf."""

import numpy as np
import pytest

from hil.results.records import Shot
from hil.results.slowing import slowings

# How a real device's time varies on the same stimulus, given the time and which case it is.
JITTERS = {
    "a relay's 2 ms": lambda rng, time_s, case: time_s + rng.normal(0, 0.002),
    "5 % of the time": lambda rng, time_s, case: time_s * rng.lognormal(0, 0.05),
    "now and then a cycle late": lambda rng, time_s, case: time_s + 0.02 * (rng.random() < 0.07),
    "a few erratic cases": lambda rng, time_s, case: time_s * rng.lognormal(0, 0.2 if case % 9 == 0 else 0.01),
}


def measured(rng, jitter, cases, slower=lambda case: 1.0):
    times_s = np.random.default_rng(0).uniform(0.04, 0.3, (cases, 3))
    return [
        Shot(
            case=f"{case % 6}/{case}",
            clause=str(case % 6),
            expect="trip",
            verdict="pass",
            reason="",
            trip_time_s=jitter(rng, time_s * slower(case), case),
            uncertainty_s=1e-4,
        )
        for case in range(cases)
        for time_s in times_s[case]
    ]


def flagged(rng, jitter, cases, **change):
    return slowings(list(zip(measured(rng, jitter, cases), measured(rng, jitter, cases, **change), strict=True)))


@pytest.mark.parametrize("cases", [6, 82])
@pytest.mark.parametrize("jitter", JITTERS.values(), ids=JITTERS)
def test_an_unchanged_device_seldom_raises_an_alarm(jitter, cases):
    rng = np.random.default_rng(cases)
    assert sum(bool(flagged(rng, jitter, cases)) for _ in range(20)) <= 1


@pytest.mark.parametrize("jitter", JITTERS.values(), ids=JITTERS)
def test_fifteen_per_cent_is_found_through_any_jitter_and_faster_is_no_alarm(jitter):
    rng = np.random.default_rng(1)
    whole = flagged(rng, jitter, 82, slower=lambda case: 1.15)[0]
    assert (whole.what, whole.growth) == ("all shots", pytest.approx(0.15, abs=0.025))
    assert not flagged(rng, jitter, 82, slower=lambda case: 0.85)


def test_one_slower_case_is_named():
    found = flagged(np.random.default_rng(1), JITTERS["a relay's 2 ms"], 82, slower=lambda case: 1 + 0.3 * (case == 7))
    assert "case 1/7" in [slowing.what for slowing in found]


def test_a_run_is_no_regression_of_itself(passed, hil):
    assert hil("compare", passed.folder, passed.folder) == (0, "No regression; shots paired: 15\n")


def test_changed_verdicts_are_listed_either_way(passed, failed, hil):
    status, output = hil("compare", passed.folder, failed.folder)
    assert (status, output.count("series_arc/5A, shot"), output.count("pass -> fail: late")) == (1, 3, 3)
    status, output = hil("compare", failed.folder, passed.folder)
    assert (status, output.count("fail -> pass")) == (0, 3)


def test_a_case_that_vanished_or_is_now_excluded_is_a_regression(passed, write_run, hil):
    status, output = hil("compare", passed.folder, write_run("fewer", passed.shots[:-1]))
    assert (status, "lost shots (1):\n  9.9.5/neighbouring_arc/5A" in output) == (1, True)
    excluded = [*passed.shots[:-1], passed.shots[-1] | {"verdict": "not_tested"}]
    assert hil("compare", passed.folder, write_run("excluded", excluded))[0] == 1


def test_a_failure_with_no_earlier_shot_is_a_regression(passed, write_run, hil):
    more = [*passed.shots, passed.shots[0] | {"case": "own/new", "verdict": "fail"}]
    assert hil("compare", passed.folder, write_run("more", more))[0] == 1


def test_runs_that_differ_in_more_than_the_device_are_not_comparable(passed, write_run, hil):
    basis = passed.run["basis"]
    basis["table"]["limits_s"][0] = 2
    basis["circuits"]["series"]["branch"][0]["resistance_ohm"] = 1
    status, output = hil("compare", passed.folder, write_run("other", seed=5, level="signal", basis=basis))
    assert status == 2
    assert output.endswith("differ in seed (62606 and 5), level (virtual and signal), limits, the circuit series\n")
    assert "no shot in common" in hil("compare", passed.folder, write_run("empty", []))[1]
