"""Each command on a usual input and on one ten times the size."""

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
    yield "hil judge, 300 readings", ("hil", "judge", "readings.csv", "--standard", "iec62606")
    yield "a run of 100 shots", ("pytest", "plan/test_many.py", "--hil-out=runs")
    run = next(folder.glob("runs/*/run.json")).parent
    yield "hil report, of that run", ("hil", "report", run)
    yield "hil verify, of that run", ("hil", "verify", run)
    yield "hil compare, with a copy", ("hil", "compare", run, shutil.copytree(run, folder / "copy"))


def test_ten_times_the_input(tmp_path):
    costs = {}
    for size in (1, 10):
        (folder := tmp_path / str(size)).mkdir()
        for name, words in commands(folder, size):
            costs.setdefault(name, []).append(cost(*words, cwd=folder))
    print()
    for name, (usual, large) in costs.items():
        growth = f"{large.wall_s / usual.wall_s:.1f}x | {large.peak_mb / usual.peak_mb:.1f}x"
        print(f"| {name} | {usual.wall_s:.1f} s, {usual.peak_mb:.0f} MB | {growth} |")
    assert all(large.wall_s < 11 * usual.wall_s and large.peak_mb < 1000 for usual, large in costs.values())
