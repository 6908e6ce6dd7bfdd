"""What reports and the history cost, and what random kills do to a run."""

import json
import random
import shutil
import subprocess
import sys
import time
from dataclasses import replace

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
        resumed = project.resume(folder)
        assert (resumed.run["verdict"], resumed.evidence) == ("pass", replace(resumed, folders=[whole]).evidence)
        if len(kept) == 20:
            break
    print(f"\nshots kept after each kill, of {len(lines(whole))}: {sorted(kept)}")
    assert len(kept) == 20
