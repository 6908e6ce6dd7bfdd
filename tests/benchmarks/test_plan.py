"""Each simulated plan with its reports, beside the signal that it plays."""

import json
import os
import secrets

import pytest

from tests.benchmarks.timing import cost

TENFOLD = """
from dataclasses import replace
from hil.plan.plan import Plan

entries = Plan.entries.func
Plan.entries.func = lambda plan: {case: replace(e, repeats=10 * e.repeats) for case, e in entries(plan).items()}
"""


@pytest.fixture
def timed(tmp_path, monkeypatch):
    """Speed and memory on a fresh seed, whatever the verdict."""
    (tmp_path / "tenfold.py").write_text(TENFOLD)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    cost("pytest", "testplans/iec62606", "-k", "sudden and 10A", f"--hil-out={tmp_path / 'warm'}")

    def run(plan, *options):
        out = tmp_path / str(seed := secrets.randbelow(10**6))
        spent = cost("pytest", f"testplans/{plan}", f"--hil-seed={seed}", f"--hil-out={out}", *options, statuses=(0, 1))
        shots = list(map(json.loads, next(out.glob("*/shots.jsonl")).read_bytes().splitlines()))
        assert not [shot for shot in shots if shot["verdict"] == "error"]
        signal_s, failed = sum(shot["duration_s"] for shot in shots), sum(shot["verdict"] == "fail" for shot in shots)
        print(f"\n{plan}, seed {seed}: {len(shots)} shots, {failed} failed; {signal_s:.0f} s of signal", end=" ")
        print(f"in {spent.wall_s:.1f} s, {signal_s / spent.wall_s:.0f}x, and {spent.peak_mb:.0f} MB")
        return signal_s / spent.wall_s, spent.peak_mb

    return run


def test_the_iec_plan_on_every_core_and_on_one(timed):
    assert timed("iec62606")[0] >= 15
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    try:
        assert timed("iec62606")[0] >= 15
    finally:
        os.sched_setaffinity(0, cores)


@pytest.mark.parametrize("plan", ["iec62606", "gbt31143", "ul1699", "household"])
def test_ten_times_the_repeats(timed, plan):
    (speed, peak_mb), (long_speed, long_mb) = timed(plan), timed(plan, "-p", "tenfold")
    assert long_speed >= 0.8 * speed
    assert long_mb < 2 * peak_mb
