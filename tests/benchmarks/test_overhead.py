"""What one shot costs beyond pytest's own cost for a test, beside a phase of OpenHTF."""

from functools import partial
from itertools import product

from tests.benchmarks.timing import cost
from tests.reports.conftest import Project

FEW, MANY, ROUNDS = 10, 3010, 7

TRIVIAL_SHOTS = """
import os, numpy as np, pytest
from hil.bench.virtual import VirtualBench
from hil.case import Case, Limit, Stimulus
from hil.measure.capture import Capture
from hil.waveform import Waveform

ARC = Stimulus(Waveform(np.full(40, 50, np.float32), 40_000), "simulated", (0, 20_000), arc_onset_s=0.0)
each = pytest.mark.parametrize("number", range(int(os.environ["COUNT"])))
if "device" in os.environ["WITHOUT"]:
    VirtualBench.replay = lambda self, stimulus: Capture(stimulus.current, np.arange(40) == 39)
if "flush" in os.environ["WITHOUT"]:
    os.fsync = lambda descriptor: None

class Trivial:
    def __init__(self, number):
        self.name = str(number)
    def case(self, conditions, clause, title, expect, repeats):
        return Case(f"{clause}/{self.name}", clause, title, expect, lambda seed: ARC, limit=Limit(1.0))

@each
def test_shot(bench, number):
    bench.expect_trip(Trivial(number))

@each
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


def test_one_trivial_shot_beside_an_openhtf_phase(tmp_path, monkeypatch):
    """The phase flushes nothing, talks to no device and draws no report, so each of those costs is given apart."""
    project = Project(tmp_path / "lab")
    (project.plan / "conftest.py").unlink()
    (project.plan / "test_trivial.py").write_text(TRIVIAL_SHOTS)
    (project.root / "phases.py").write_text(PHASES)
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)

    def tests(name, count):
        return "pytest", "-q", "--hil-dut=device.toml", f"--hil-out={count}", f"{project.plan}/test_trivial.py::{name}"

    shots = partial(tests, "test_shot")
    commands = {
        "all": shots,
        "no device": shots,
        "no device or flush": shots,
        "bare": partial(tests, "test_bare"),
        "reports": lambda count: ("hil", "report", next(project.root.glob(f"{count}/*/run.json")).parent),
        "phase": lambda count: ["phases"],
    }
    walls_s = {}
    for _ in range(ROUNDS):  # in turns, since the machine's speed wanders
        for (name, command), count in product(commands.items(), (FEW, MANY)):
            monkeypatch.setenv("COUNT", str(count))
            monkeypatch.setenv("WITHOUT", name)
            walls_s.setdefault((name, count), []).append(cost(*command(count), cwd=project.root).wall_s)
    ms = {name: (min(walls_s[name, MANY]) - min(walls_s[name, FEW])) / (MANY - FEW) * 1000 for name in commands}

    ours_ms = {name: ms[name] - ms["bare"] - ms["reports"] for name in ("no device or flush", "no device", "all")}
    print(f"\na phase {ms['phase']:.2f} ms; a bare test {ms['bare']:.2f} ms; a shot's reports {ms['reports']:.2f} ms")
    for name, shot_ms in ours_ms.items():
        print(f"a shot with {name}: {shot_ms:.2f} ms, {shot_ms / ms['phase']:.2f} of a phase")
    assert ours_ms["no device or flush"] <= ms["phase"] / 2
    assert ours_ms["no device"] <= ms["phase"] / 2
