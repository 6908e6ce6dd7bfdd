"""What reports, the history and the recording of a shot cost, and what random kills do to a run."""

import json
import random
import shutil
import subprocess
import sys
import time

import pytest

from tests.benchmarks.timing import cost
from tests.conftest import ROOT
from tests.reports.conftest import Project

PLAN = ("pytest", "testplans/iec62606", "-p", "no:cacheprovider")


@pytest.fixture(scope="module")
def full_run(tmp_path_factory):
    out = tmp_path_factory.mktemp("runs")
    return cost(*PLAN, f"--hil-out={out}").wall_s, next(out.glob("*/run.json")).parent


@pytest.mark.parametrize("verdict", ["pass", "fail"])
def test_a_full_plan_s_reports(full_run, tmp_path, verdict):
    """As a command, so with Python's start, the page, the table and the manifest. Every failure is plotted."""
    run_s, folder = full_run[0], shutil.copytree(full_run[1], tmp_path / "run")
    (folder / "manifest.sha256").unlink()
    shots = folder / "shots.jsonl"
    shots.write_text(shots.read_text().replace('"verdict":"pass"', f'"verdict":"{verdict}"'))
    report_s, size_mb = cost("hil", "report", folder, times=3).wall_s, (folder / "report.pdf").stat().st_size / 1e6
    print(
        f"\nreports of shots that all {verdict}: {report_s:.2f} s, {report_s / run_s:.3f} of the run; {size_mb:.2f} MB"
    )
    assert report_s < run_s / 5
    assert size_mb < 5


def test_the_history_of_a_thousand_runs(full_run, tmp_path):
    summary, rng = json.loads((full_run[1] / "summary.json").read_bytes()), random.Random(0)
    for number in range(1000):
        (folder := tmp_path / f"{number:04}").mkdir()
        for name in ("run.json", "shots.jsonl"):
            (folder / name).hardlink_to(full_run[1] / name)
        cases = {
            case: ["fail" if rng.random() < 0.002 else "pass", round(rng.random(), 4)] for case in summary["cases"]
        }
        keys = {"id": folder.name, "firmware": f"{number // 20:064}", "cases": cases}
        (folder / "summary.json").write_text(json.dumps(summary | keys))
    spent = cost("hil", "history", tmp_path, times=3)
    print(f"\nhistory of 1,000 runs: {spent.wall_s:.2f} s, {spent.peak_mb:.0f} MB")
    assert spent.wall_s < 3


TRIVIAL_SHOTS = """
import os, numpy as np, pytest
from hil.case import Case, Limit, Stimulus
from hil.waveform import Waveform

ARC = Stimulus(Waveform(np.full(40, 50, np.float32), 40_000), "simulated", (0, 20_000), arc_onset_s=0.0)

class Trivial:
    def __init__(self, number):
        self.name = str(number)
    def case(self, conditions, clause, title, expect, repeats):
        return Case(f"{clause}/{self.name}", clause, title, expect, lambda seed: ARC, limit=Limit(1.0))

@pytest.mark.parametrize("number", range(int(os.environ["COUNT"])))
def test_shot(bench, number):
    bench.expect_trip(Trivial(number))

@pytest.mark.parametrize("number", range(int(os.environ["COUNT"])))
def test_bare(number):
    assert number >= 0
"""
PHASES = """
import os, openhtf
from openhtf.output.callbacks import json_factory

def phase(number):
    @openhtf.PhaseOptions(name=f"phase{number}")
    @openhtf.measures(openhtf.Measurement("time_s").in_range(0, 1))
    def measure(test):
        test.measurements.time_s = 0.5
    return measure

test = openhtf.Test(*map(phase, range(int(os.environ["COUNT"]))))
test.add_output_callbacks(json_factory.OutputToJSON("record.json"))
assert test.execute(lambda: "device")
"""


@pytest.mark.xfail(reason="a shot is flushed to disk with its trace before the next begins; a phase is not")
def test_one_trivial_shot_beside_an_openhtf_phase(tmp_path, monkeypatch):
    """Ours includes the exchange with the device's process, the trace, and the flush to disk."""
    project = Project(tmp_path / "lab")
    (project.plan / "conftest.py").unlink()
    (project.plan / "test_trivial.py").write_text(TRIVIAL_SHOTS)
    (project.root / "phases.py").write_text(PHASES)

    def wall_s(count, *command):
        monkeypatch.setenv("COUNT", str(count))
        return cost(*command, cwd=project.root, times=3).wall_s

    def costs_s(count):
        tests = ("pytest", "--hil-dut=device.toml", f"--hil-out={count}", "-q")
        shots, bare = (wall_s(count, *tests, f"{project.plan}/test_trivial.py::test_{n}") for n in ("shot", "bare"))
        reports = wall_s(count, "hil", "report", next(project.root.glob(f"{count}/*/run.json")).parent)
        return shots - bare - reports, reports, wall_s(count, "phases")

    ours_ms, reports_ms, theirs_ms = (many - few for few, many in zip(costs_s(10), costs_s(1010), strict=True))
    print(f"\na shot costs {ours_ms:.2f} ms over pytest's, and {reports_ms:.2f} ms in its reports")
    print(f"an OpenHTF phase costs {theirs_ms:.2f} ms; ratio {ours_ms / theirs_ms:.2f}")
    assert ours_ms <= theirs_ms / 2


def test_kills_at_twenty_random_moments(tmp_path):
    def lines(folder):
        return (folder / "shots.jsonl").read_bytes().split(b"\n")[:-1]

    def start(project, early=False):
        """Returns as its first shot begins, or `early`, as its folder appears."""
        child = subprocess.Popen(project.command("testplans/small"), cwd=project.root, stdout=subprocess.DEVNULL)
        while not (project.runs() if early else (project.plan / "replays.log").exists()):
            assert child.poll() is None
            time.sleep(0.005)
        return child, time.monotonic()

    child, began = start(unbroken := Project(tmp_path / "unbroken"))
    while not (whole := min(unbroken.runs())).joinpath("report.pdf").exists():
        time.sleep(0.005)
    lasts_s, rng, kept = time.monotonic() - began, random.Random(0), []
    assert child.wait() == 0
    for attempt in range(60):
        child, _ = start(project := Project(tmp_path / str(attempt)), early=attempt % 7 == 0)
        time.sleep(waited_s := rng.uniform(0, lasts_s))
        child.kill()
        child.wait()
        (folder,) = project.runs()
        if json.loads((folder / "run.json").read_bytes())["finished_at"]:
            lasts_s = waited_s  # it had ended, so runs have got quicker
            continue
        kept.append(len(lines(folder)))
        begun = len(project.replays()) if (project.plan / "replays.log").exists() else 0
        assert lines(folder) == lines(whole)[: kept[-1]] and kept[-1] >= begun - 1
        report = subprocess.run([sys.executable, "-m", "hil", "report", folder], cwd=ROOT, capture_output=True)
        assert (report.returncode, report.stdout.splitlines()[0]) == (0, b"Verdict: INCOMPLETE")
        assert (project.resume(folder).run["verdict"], lines(folder)) == ("pass", lines(whole))
        if len(kept) == 20:
            break
    print(f"\nshots kept after each kill, of {len(lines(whole))}: {sorted(kept)}")
    assert len(kept) == 20
