"""The reference device on seeds that nobody chose: they come from its model's hash."""

import hashlib

import pytest

from tests.conftest import ROOT

DIGEST = hashlib.sha256((ROOT / "devices/models/reference.tflite").read_bytes()).digest()
SEEDS = [int.from_bytes(DIGEST[4 * n : 4 * n + 4]) for n in range(5)]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("plan", ["iec62606", "gbt31143", "ul1699"])
def test_it_passes(run_plan, plan, seed):
    run = run_plan(f"testplans/{plan}", seed=seed)
    timed = [shot for shot in run.shots if shot["limit_s"] and shot["trip_time_s"]]
    slowest = max(shot["trip_time_s"] / shot["limit_s"] for shot in timed)
    print(f"\n{plan}, seed {seed}: {run.run['verdict']}, slowest series arc at {slowest:.0%} of its limit")
    assert (run.run["verdict"], run.run["exclusions"]) == ("pass", [])
