import json
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from hil.cli import main
from hil.emulators.sshd import Sshd
from hil.margin.edges import searches
from hil.margin.records import Job, MarginFolder
from hil.margin.work import Work
from tests.conftest import ROOT
from tests.plans import detectors

CASE = "9.9.2.2/series_arc/16A"


@pytest.fixture
def hil(tmp_path):
    def run(*words):
        command = [sys.executable, "-m", "hil", *map(str, words), "--out", str(tmp_path / "out")]
        return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=600)

    return run


@pytest.fixture
def unreliable(write_device):
    return write_device(detectors.MISSES_ONE_IN_TEN)


def trials(folder):
    return sorted((p.case, t.number, t) for p in MarginFolder(Path(folder)).pieces() for t in p.trials)


def test_a_device_that_misses_one_arc_in_ten_is_measured_as_such(hil, unreliable):
    done = hil("margin", "--dut", unreliable, "-k", CASE, "-n", 1, "--json")
    found = json.loads(done.stdout)
    [case] = found["cases"]
    print(case)
    assert (done.returncode, case["shots"], found["sittings"]) == (1, 300, 100)
    assert case["shot"]["low"] < 0.9 < case["shot"]["high"] < case["shot"]["low"] + 0.08
    assert found["plan"]["low"] < 0.729 < found["plan"]["high"]

    text = subprocess.check_output(["pdftotext", f"{found['folder']}/margin.pdf", "-"], text=True)
    assert CASE in text
    assert f"{case['shot']['estimate']:.1%}" in text

    again = hil(*shlex.split(case["replay"])[1:])
    assert (again.returncode, again.stdout[:13]) == (1, "FAIL: no trip")
    [replayed] = map(
        json.loads, next(Path(found["folder"]).parent.glob("*replay*/shots.jsonl")).read_bytes().splitlines()
    )
    assert replayed["stimulus_sha256"] == trials(found["folder"])[replayed["repeat"] - 1][2].stimulus_sha256


def test_one_worker_two_workers_and_another_host_play_the_same_shots(hil, unreliable):
    def played(*how):
        done = hil("margin", "--dut", unreliable, "-k", "9.9.2.3", "--shots", 20, "--json", *how)
        assert done.stdout, done.stderr
        return trials(json.loads(done.stdout)["folder"])

    alone = played("-n", 1)
    assert len({trial.stimulus_sha256 for *_, trial in alone}) == 40
    assert played("-n", 2) == alone
    with Sshd() as sshd:
        login = sshd.login
        ssh = (
            f"-F none -p {login['port']} -i {login['key_file']} -o UserKnownHostsFile={login['known_hosts']} 127.0.0.1"
        )
        assert played("--tx", f"ssh={ssh}//python={sys.executable}//chdir={ROOT}") == alone
        assert sshd.sessions
    assert not (ROOT / "_pytest").exists()


def test_a_killed_campaign_resumes_but_not_with_another_device(hil, unreliable, tmp_path):
    words = ["margin", "--dut", str(unreliable), "-k", CASE, "--shots", "90", "-n", "1"]
    child = subprocess.Popen([sys.executable, "-m", "hil", *words, "--out", tmp_path / "cut"], cwd=ROOT)
    while child.poll() is None and not any(path.stat().st_size for path in tmp_path.glob("cut/*/pieces.jsonl")):
        time.sleep(0.02)
    child.send_signal(signal.SIGKILL)
    child.wait()
    [folder] = (tmp_path / "cut").iterdir()
    with (folder / "pieces.jsonl").open("ab") as file:
        file.write(b'{"id": "half a li')
    kept = trials(folder)
    assert 0 < len(kept) < 90

    source = unreliable.with_suffix(".py")
    source.write_text(source.read_text() + "\n")
    refused = hil("margin", "--resume", folder, "-n", 1)
    assert (refused.returncode, trials(folder)) == (2, kept)
    assert "device.py sha256 differs" in refused.stderr

    source.write_text(source.read_text()[:-1])
    assert json.loads(hil("margin", "--resume", folder, "-n", 1, "--json").stdout)["complete"]
    assert [number for _, number, _ in trials(folder)] == list(range(1, 91))
    assert trials(folder)[: len(kept)] == kept


def test_a_benchs_objection_outlasts_a_resume(unreliable, tmp_path, monkeypatch, capsys):
    with monkeypatch.context() as patch:
        patch.setattr("hil.bench.virtual.VirtualBench.objections", lambda bench: ["its calibration has expired"])
        words = ["--dut", str(unreliable), "-k", CASE, "--shots", "3", "-n", "1", "--out", str(tmp_path / "out")]
        assert main(["margin", str(ROOT / "testplans/iec62606"), *words]) == 2
    capsys.readouterr()
    assert main(["margin", "--resume", str(next((tmp_path / "out").iterdir())), "-n", "1"]) == 2
    assert "cannot be relied on: its calibration has expired" in capsys.readouterr().err


def test_a_campaign_with_exclusions_does_not_speak_for_the_whole_plan(tmp_path):
    (tmp_path / "bench.toml").write_text('name = "b"\nkind = "virtual"\n[exclusions]\n"9.9.4" = "no"')
    job = Job(plan=str(ROOT / "testplans/iec62606"), seed=1, shots=3)
    narrowed = Work(job.model_copy(update={"bench": str(tmp_path / "bench.toml")}), tmp_path).campaign()
    assert not any(case.case.startswith("9.9.4") for case in narrowed.cases)
    assert (narrowed.whole_plan, Work(job, tmp_path).campaign().whole_plan) == (False, True)


def test_a_spent_budget_is_no_success(hil, unreliable):
    done = hil("margin", "--dut", unreliable, "-k", CASE, "-n", 1, "--budget-minutes", 0)
    assert done.returncode == 1
    assert "Unfinished. To go on: hil margin --resume" in done.stdout


def test_the_search_finds_the_edges_that_a_device_was_built_with(write_device, tmp_path):
    source = (
        detectors.REFERENCE
        + """
class Detector(Right):
    def reset(self):
        super().reset()
        self.deaf = None

    def feed(self, current_a):
        if self.deaf is None:
            self.deaf = not 5 < current_a.std() < 12
        return None if self.deaf else super().feed(current_a)
"""
    )
    narrow = Work(
        Job(plan=str(ROOT / "testplans/iec62606"), dut=str(write_device(source, rated_current_a=8)), seed=1, shots=1),
        tmp_path,
    )
    wide = Work(
        narrow.job.model_copy(update={"dut": str(write_device(source.replace("5 <", ""), name="wide"))}), tmp_path
    )
    try:
        lowest = dict(searches(narrow.plan, narrow.trial))["lowest-arc"]()
        largest = dict(searches(wide.plan, wide.trial))["fluorescent_lamps"]()
    finally:
        narrow.close()
        wide.close()
    # Before the arc the resistor draws 230/180 of its table current, give or take the campaign's spread.
    assert lowest.value == pytest.approx(5 * 180 / 230 * 1.1, rel=0.1)
    assert largest.value == pytest.approx((12 - 3.2) / 1.15, rel=0.12)
    assert not lowest.at_end
