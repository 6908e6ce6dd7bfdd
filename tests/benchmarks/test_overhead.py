"""What one shot costs beyond pytest's own cost for a test, beside a phase of OpenHTF."""

from tests.benchmarks.timing import cost
from tests.reports.conftest import Project

FEW, MANY = 10, 3010

TRIVIAL_SHOTS = """
import os, numpy as np, pytest
from hil.bench.virtual import VirtualBench
from hil.case import Case, Limit, Stimulus
from hil.measure.capture import Capture
from hil.waveform import Waveform

ARC = Stimulus(Waveform(np.full(40, 50, np.float32), 40_000), "simulated", (0, 20_000), arc_onset_s=0.0)
each = pytest.mark.parametrize("number", range(int(os.environ["COUNT"])))
if os.environ["DEVICE"] == "no":
    VirtualBench.replay = lambda self, stimulus: Capture(stimulus.current, np.arange(40) == 39)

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
    """The phase talks to no device and draws no report, so those two costs of ours are given apart."""
    project = Project(tmp_path / "lab")
    (project.plan / "conftest.py").unlink()
    (project.plan / "test_trivial.py").write_text(TRIVIAL_SHOTS)
    (project.root / "phases.py").write_text(PHASES)

    def each_ms(command, device="no"):
        walls_s = []
        for count in (FEW, MANY):
            monkeypatch.setenv("COUNT", str(count))
            monkeypatch.setenv("DEVICE", device)
            walls_s.append(cost(*command(count), cwd=project.root, times=5).wall_s)
        return (walls_s[1] - walls_s[0]) / (MANY - FEW) * 1000

    def tests(name):
        test = f"{project.plan}/test_trivial.py::test_{name}"
        return lambda count: ("pytest", "-q", "--hil-dut=device.toml", f"--hil-out={count}", test)

    shot_ms, played_ms, bare_ms = each_ms(tests("shot")), each_ms(tests("shot"), "yes"), each_ms(tests("bare"))
    reports_ms = each_ms(lambda count: ("hil", "report", next(project.root.glob(f"{count}/*/run.json")).parent))
    ours_ms, theirs_ms = shot_ms - bare_ms - reports_ms, each_ms(lambda count: ["phases"])
    print(f"\nrecording and judging: {ours_ms:.2f} ms, {ours_ms / theirs_ms:.2f} of a phase's {theirs_ms:.2f} ms")
    print(f"the exchange with the device's process adds {played_ms - shot_ms:.2f} ms, and reports {reports_ms:.2f} ms")
    assert ours_ms <= theirs_ms / 2
