"""Each command on a usual input and on one ten times the size."""

import os
import shutil

from tests.benchmarks.timing import cost
from tests.conftest import ROOT

SCENARIO = """
duration_s = {}
[[branch]]
load = {{ type = "resistor", resistance_ohm = 18 }}
arc = {{ model = "dynamic", onset_s = 0.5 }}
"""
REPEATED = """
from hil.plan.setups import series_arc

def test_many(bench):
    bench.expect_trip(series_arc(16), repeats={})
"""
NIGHT = """
plans = ["{0}/testplans/recorded"]
dut = "{0}/devices/reference.toml"
recordings = "recordings"
out = "nights"
"""
REFERENCE = ROOT / "devices/reference.toml"


def commands(folder, size):
    """In order, since each makes the next one's input."""
    (folder / "s.toml").write_text(SCENARIO.format(2 * size))
    (folder / "readings.csv").write_text("current_a,trip_time_ms\n" + "10,100\n" * 300 * size)
    plan = shutil.copytree(ROOT / "testplans/iec62606", folder / "plan", ignore=shutil.ignore_patterns("*.py"))
    (plan / "test_many.py").write_text(REPEATED.format(100 * size))
    yield "hil simulate, 2 s to .npz", ("hil", "simulate", "s.toml", "-o", "arc.npz")
    yield "hil simulate, 2 s to .csv", ("hil", "simulate", "s.toml", "-o", "arc.csv")
    yield "hil inspect, 200,000 rows", ("hil", "inspect", "arc.csv")
    yield "hil import, the same", ("hil", "import", "arc.csv", "--into", "recordings", "--channel", "current_a")
    yield "hil likeness, the same", ("hil", "likeness", "recordings/arc.toml")
    recorded = (ROOT / "testplans/recorded", "--hil-recordings=recordings", "--hil-out=replayed")
    yield "the recorded plan, the same", ("pytest", "-p", "no:cacheprovider", *recorded)
    export = ("hil", "export", recorded[0], "recorded/arc", "--recordings=recordings", "-o", "shot.csv")
    yield "hil export, the same", export
    yield "hil judge, 300 readings", ("hil", "judge", "readings.csv", "--standard", "iec62606")
    yield "a run of 100 shots", ("pytest", "plan/test_many.py", "--hil-out=runs")
    run = next(folder.glob("runs/*/run.json")).parent
    yield "hil report, of that run", ("hil", "report", run)
    yield "hil verify, of that run", ("hil", "verify", run)
    yield "hil compare, with a copy", ("hil", "compare", run, shutil.copytree(run, folder / "copy"))
    for number in range(30 * size):
        shutil.copytree(run, folder / "history" / str(number), copy_function=os.link)
    yield "hil history, of 30 such runs", ("hil", "history", "history")
    for number in range(9):
        shutil.copy(folder / "recordings/arc.toml", folder / f"recordings/{number}.toml")
    (folder / "night.toml").write_text(NIGHT.format(ROOT.as_posix()))
    yield "hil nightly, 10 such recordings", ("hil", "nightly", "night.toml")
    rack = f"--hil-bench={ROOT}/fixtures/benches/emulated.toml"
    (plan / "test_many.py").write_text(REPEATED.format(10 * size))
    yield "a run of 10 shots on the emulated rack", ("pytest", "plan/test_many.py", "--hil-out=rack", rack)
    yield "hil margin, 300 shots", ("hil", "margin", "plan", "-k", "9.9.2.2/series_arc/16A", "--shots", 300 * size)
    yield "hil evaluate, 200 shots", ("hil", "evaluate", REFERENCE, "--shots", 200 * size, "--plans")
    yield "hil train reference, effort 0.02", ("hil", "train", "reference", "--effort", 0.02 * size, "--into", "models")


def test_ten_times_the_input(tmp_path):
    costs = {}
    for size in (1, 10):
        (folder := tmp_path / str(size)).mkdir()
        for name, words in commands(folder, size):
            costs.setdefault(name, []).append(cost(*words, cwd=folder, statuses=(0, 1) if "margin" in words else (0,)))
    print()
    for name, (usual, large) in costs.items():
        growth = f"{large.wall_s / usual.wall_s:.1f}x | {large.peak_mb / usual.peak_mb:.1f}x"
        print(f"| {name} | {usual.wall_s:.1f} s, {usual.peak_mb:.0f} MB | {growth} |")
    assert all(
        large.wall_s < 11 * usual.wall_s and large.peak_mb < 3 * usual.peak_mb for usual, large in costs.values()
    )


def test_the_commands_whose_input_has_no_size(tmp_path):
    """Each is beside Python's start with numpy and pydantic, which all but `hil init` need."""
    (tmp_path / "least.py").write_text("import numpy\nfrom pydantic import BaseModel")
    least_s, rack = cost("least", cwd=tmp_path, times=3).wall_s, ROOT / "fixtures/benches/emulated.toml"
    print()
    for words in (("init", "."), ("device", REFERENCE), ("safe", "--bench", rack), ("doctor", "--bench", rack)):
        spent = cost("hil", *words, cwd=tmp_path, times=3)
        print(f"hil {words[0]}: {spent.wall_s:.1f} s, {spent.peak_mb:.0f} MB, {spent.wall_s / least_s:.1f}x")
        assert spent.wall_s < 50 * least_s
