"""Loading a large CSV beside pandas, and the proposed onset beside the simulator's own."""

import numpy as np
import pytest

from hil.duts.device import load_device
from hil.plan.plan import Plan, default_device
from hil.recordings.export import exporter
from hil.recordings.mains import mains_hz
from hil.recordings.onset import proposed_onset
from hil.recordings.read import MAX_BYTES
from hil.waveform import Waveform
from tests.benchmarks.timing import cost
from tests.conftest import ROOT
from tests.recordings.signals import sine

SHOTS = 200


def scope_file(path, rows, rate_hz):
    """Time, current and voltage, as an 8-bit scope rounds them."""
    rng = np.random.default_rng(0)
    current, voltage = (
        Waveform((sine(rows / rate_hz, rms, rate_hz=rate_hz) + rng.normal(0, 0.1, rows)).round(3).astype("f4"), rate_hz)
        for rms in (10, 230)
    )
    exporter(path)(current, voltage, 50, None)
    return path


def statement(code):
    return cost("timeit", "-n1", "-r1", code, times=3)


@pytest.mark.parametrize("rate_hz", [1_000_000, 50_000])
def test_ten_million_rows_beside_pandas(tmp_path, rate_hz):
    large, small = (scope_file(tmp_path / f"{rows}.csv", rows, rate_hz) for rows in (10_000_000, 1_000_000))
    theirs = statement(f"import pandas; pandas.read_csv({str(large)!r})")
    ours = statement(f"from hil.recordings.read import Path, read_recording; read_recording(Path({str(large)!r}))")
    inspected, tenth = (cost("hil", "inspect", path, "--json", times=3) for path in (large, small))
    print(f"\npandas at {rate_hz} Hz: {theirs.wall_s:.2f} s, {theirs.peak_mb:.0f} MB")
    for name, own in (("loading", ours), ("hil inspect", inspected)):
        print(f"{name}: {own.wall_s / theirs.wall_s:.2f}x its time, {own.peak_mb / theirs.peak_mb:.2f}x its memory")
    print(f"ten times the rows: {inspected.wall_s / tenth.wall_s:.1f}x the time")
    assert ours.wall_s <= 1.5 * theirs.wall_s
    assert ours.peak_mb <= 0.5 * theirs.peak_mb
    assert inspected.wall_s <= 12 * tenth.wall_s


def test_a_file_past_the_limit_is_refused_at_once(tmp_path):
    with (path := tmp_path / "huge.csv").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    refused = cost("hil", "inspect", path, statuses=(2,), times=3)
    small = cost("hil", "inspect", scope_file(tmp_path / "small.csv", 1000, 10_000), times=3)
    print(f"\nrefused in {refused.wall_s:.2f} s, {refused.wall_s / small.wall_s:.2f}x the time of 1,000 rows")
    assert refused.wall_s <= 1.5 * small.wall_s


def test_the_proposed_onset_on_every_arc_of_the_plan():
    folder = ROOT / "testplans/iec62606"
    plan = Plan.load(folder, load_device(default_device(folder)))
    cases = [case for case in map(plan.case, plan.entries.values()) if case.expect == "trip" and not case.waiver]
    near = covered = 0
    for n in range(SHOTS):
        case = cases[n % len(cases)]
        stimulus = case.stimulus(130_000 + n)
        onset = proposed_onset(stimulus.current, mains_hz(stimulus.current))
        error_s = onset.at_s - stimulus.arc_onset_s if onset else np.inf
        near += abs(error_s) <= 0.01
        covered += bool(onset) and abs(error_s) <= onset.uncertainty_s
        if abs(error_s) > 0.01:
            print(f"\n{case.id}: off by {error_s * 1000:.0f} ms; {onset}", end="")
    print(f"\nof {SHOTS} shots, {near} within a half-cycle and {covered} within the stated uncertainty")
    assert near >= 0.95 * SHOTS
    assert covered == SHOTS
