"""`hil nightly`, on the small plan."""

import json
import os
import re
import sys

import numpy as np
import pytest
from filelock import FileLock

from hil.config import load
from hil.nightly import archive
from hil.nightly.settings import NightlyFile
from hil.project import SHIPPED

TELL = [sys.executable, "-c", "import shutil, sys; shutil.copyfileobj(sys.stdin.buffer, open('told.txt', 'wb'))"]


@pytest.fixture
def night(project, hil):
    """Runs a night, and gives its exit status, what its user's command was told, and its folder."""

    def run(baseline=None, **keys):
        keys = {"plans": ["testplans/small"], "dut": "device.toml", "out": "nights", "changing_seed": False} | keys
        lines = [f"{key} = {json.dumps(value)}" for key, value in ({"notify": TELL} | keys).items()]
        lines += ["[baselines]", f"small = {json.dumps(str(baseline))}"] if baseline else []
        (project.root / "nightly.toml").write_text("\n".join(lines))
        before = set(project.root.glob("nights/*-night-*"))
        status, output = hil("nightly", project.root / "nightly.toml")
        (folder,) = set(project.root.glob("nights/*-night-*")) - before
        told = project.root / "told.txt"
        return status, told.read_text(encoding="utf-8") if told.exists() else output, folder

    return run


def records(folder):
    return [json.loads(path.read_bytes()) for path in sorted(folder.glob("*/run.json"))]


def test_a_device_made_slower_is_flagged_though_it_passes_and_never_becomes_the_baseline(project, night, hil):
    deploy = [sys.executable, "-c", "open('flashed', 'w')"]
    status, told, first = night(changing_seed=True, deploy=deploy, keep_nights=1)
    assert (status, told.partition(":")[0], (project.root / "flashed").exists()) == (0, "GOOD", True)
    seeds = [run["seed"] for run in records(first)]
    assert len(set(seeds)) == 2 and 62606 in seeds

    project.device(delay_s=0.233)  # its times were about 220 ms
    status, told, second = night(keep_nights=1)
    assert (status, [run["verdict"] for run in records(second)]) == (1, ["pass"])
    assert float(re.search(r"clause 9.9.2.2: (\S+)% slower", told)[1]) == pytest.approx(15, abs=1)
    (good,) = [run for _, run in archive.good_runs(project.root / "nights")]
    assert good.parent == first
    assert hil("verify", good)[0] == 0
    assert (project.root / "nights" / "history.html").exists()


def test_a_failure_is_kept_on_one_time_axis_and_replayed(project, night, passed, pdf_text, hil):
    project.device(delay_s=0.6)
    status, told, folder = night(passed.folder, replays=1)
    assert (status, told.partition(":")[0]) == (1, "REGRESSION")
    assert "over the limit of 500 ms; repeats" in told and "pass -> fail" in told
    (lines,) = folder.glob("*/shots.jsonl")
    shots = list(map(json.loads, lines.read_bytes().splitlines()))
    assert (len(shots), hil("verify", lines.parent)[0]) == (15, 0)
    assert [bool(shot["signals"]) for shot in shots] == [shot["verdict"] == "fail" for shot in shots]
    with np.load(lines.parent / shots[3]["signals"]) as signals:
        assert signals["tripped"].argmax() / signals["sample_rate_hz"] == pytest.approx(shots[3]["trip_at_s"])
        assert np.allclose(signals["stimulus_a"][:-100], signals["capture_a"][:-100], atol=0.01)
    triage = " ".join(pdf_text(folder / "triage.pdf"))
    assert all(words in triage for words in ("5A, shot 1: repeats", "Stimulus, A", "Capture, A", "flatness", "blocks"))


def test_a_failure_that_does_not_repeat_still_stands(project, night):
    with (project.root / "detector.py").open("a") as file:
        file.write("if not os.path.exists('once'):\n    open('once', 'w')\n    os.environ['DETECTOR'] = 'deaf'\n")
    status, told, folder = night(replays=1)
    assert (status, "; does not repeat" in told, [run["verdict"] for run in records(folder)]) == (1, True, ["fail"])


@pytest.mark.parametrize("trouble", ["unplugged:4", "kill:4"])
def test_a_broken_bench_is_not_a_regression(night, passed, monkeypatch, trouble):
    monkeypatch.setenv("TROUBLE", trouble)
    status, told, folder = night(passed.folder)
    assert (status, told.partition(":")[0], "REGRESSION" in told) == (3, "BENCH BROKEN", False)
    assert len(list(folder.glob("*/report.pdf"))) == 1


def test_the_bench_is_made_safe_after_a_crash_that_no_signal_marks(project, night):
    """As every kill and crash is on Windows."""
    with (project.root / "testplans/small/conftest.py").open("a") as file:
        file.write("def pytest_collection(): os._exit(1)\n")
    status, told, folder = night(bench=str(SHIPPED / "fixtures/benches/virtual.toml"))
    assert (status, told.partition(":")[0]) == (3, "BENCH BROKEN")
    assert "switched off" in (folder / "logs/small-fixed.safe.log").read_text()


def test_firmware_that_cannot_start_is_a_regression(project, night):
    (project.root / "detector.py").write_text("raise MemoryError")
    status, told, _ = night()
    assert (status, "could not start" in told, "MemoryError" in told) == (1, True, True)


@pytest.mark.parametrize(
    ("deploy", "words"),
    [
        ([sys.executable, "-c", "raise SystemExit('no probe found')"], "no probe found"),
        (["./no-such-flasher"], "No such file"),
        ([sys.executable, "-c", "import time; time.sleep(60)"], "stopped after `timeout_s`"),
    ],
)
def test_nothing_is_tested_if_deploying_fails(night, deploy, words):
    status, _, folder = night(deploy=deploy, timeout_s=1 if "timeout" in words else 60, notify=[])
    assert (status, words in (folder / "summary.txt").read_text(encoding="utf-8"), records(folder)) == (4, True, [])


def test_a_night_that_is_stopped_says_so(night):
    status, told, folder = night(
        deploy=[sys.executable, "-c", f"import os, time; time.sleep(0.3); os.kill({os.getpid()}, 15)"]
    )
    assert (status, "stopped by a signal" in told, records(folder)) == (3, True, [])


def test_a_night_that_waits_in_vain_says_so(project, night):
    with FileLock(project.root / "nights" / ".nightly"):
        status, told, _ = night(lock_wait_s=0.1)
    assert (status, "stayed busy" in told) == (3, True)


def test_a_bad_file_is_bad_input_and_a_failed_notice_is_said(project, night, hil):
    status, output, _ = night(dut="nothing.toml", notify=["./no-such-mailer"])
    assert (status, "nothing.toml" in output, "`notify` failed" in output) == (2, True, True)
    (project.root / "nightly.toml").write_text('plans = ["."]\ndut = "device.toml"\nout = "nights"')
    status, output = hil("nightly", project.root / "nightly.toml")
    assert (status, "holds no plan.toml" in output) == (2, True)


def test_thinning_spares_baselines_and_strangers_and_leaves_the_history(passed, copy_of, tmp_path, hil):
    nights = [tmp_path / "out" / f"2027030{day}T020000Z-night-abcd" for day in range(1, 6)]
    for folder, good in zip(nights, (True, True, True, False, False), strict=True):
        copy_of(passed, folder / "run")
        (folder / "night.json").write_text(
            json.dumps({"status": int(not good), "good": {"small": "run"} if good else {}})
        )
        (folder / "summary.txt").touch()
    by_hand = copy_of(passed, "out/20200101T000000Z-small-00000000")
    archive.pin([nights[0] / "run"])
    archive.thin(tmp_path / "out", keep_nights=2)
    assert [hil("verify", folder / "run")[0] == 0 for folder in nights] == [True, False, True, False, True]
    assert [path.name for path in (nights[1] / "run").iterdir()] == ["summary.json"]
    assert hil("verify", by_hand)[0] == 0
    assert hil("history", tmp_path / "out")[1].count("least margin") == 6


def test_the_example_is_a_valid_file():
    assert load(NightlyFile, SHIPPED / "examples" / "nightly.toml").dut.is_file()
