"""The committed models, through their device files."""

import subprocess
import sys
import tomllib
from contextlib import closing
from functools import cache

import pytest

from hil.case import Stimulus
from hil.circuit import four_branch
from hil.circuit.scenario import Scenario
from hil.circuit.solver import solve
from hil.duts.device import load_device
from tests.conftest import ROOT

NAMES = ("arc-effnet", "attention-cnn", "attention-cnn-lite", "rime-rescnn", "vmd-lightgbm", "ingo-logitboost")
ONSET_S = 0.5
ARC = {"model": "dynamic", "onset_s": ONSET_S}


def stimulus(branch):
    supply = {"resistance_ohm": 0.2, "inductance_h": 2e-4, "harmonics": {5: 0.01}, "phase_deg": 40}
    keys = {"duration_s": 1, "sample_rate_hz": 250_000, "settle_s": 0.1, "supply": supply, "branch": [branch]}
    return Stimulus(solve(Scenario.model_validate(keys), voltage=False).current, "simulated", (0, 1e5))


@cache
def heater():
    return stimulus({"load": {"type": "resistor", "resistance_ohm": 26}, "arc": ARC})


def model_of(name):
    return ROOT / "devices" / tomllib.loads((ROOT / f"devices/{name}.toml").read_text())["options"]["model"]


@pytest.mark.parametrize("name", NAMES)
def test_it_holds_on_a_heater_and_trips_on_its_arc(name, tmp_path):
    file = load_device(ROOT / f"devices/{name}.toml")
    with closing(file.open(tmp_path)) as device:
        first, again = (device.play(file.input.read(heater())) for _ in range(2))
    assert ONSET_S < first.trip_index / file.input.sample_rate_hz < ONSET_S + 0.3
    assert again == first


@pytest.mark.parametrize("name", NAMES)
def test_its_model_is_small_and_has_a_card(name):
    assert model_of(name).stat().st_size < (1e6 if name == "arc-effnet" else 2e6)
    card = model_of(name).with_suffix(".md").read_text(encoding="utf-8")
    assert "## Choices" in card
    assert "windows of simulated shots, with seed 0 and effort 1." in card


def test_running_needs_no_training_library_or_simulator():
    barred = ["tensorflow", "keras", "sklearn", "skrebate", "pywt", "vmdpy", "hil.circuit", "hil.training"]
    lines = [
        "import sys, numpy",
        f"sys.modules.update(dict.fromkeys({barred}))",
        "from hil.agent.detector import create",
    ]
    for file in (load_device(ROOT / f"devices/{name}.toml") for name in NAMES):
        lines += [f"d = create({file.entry!r}, **{file.options})", "d.sees_arc(numpy.arange(d.window, dtype='f4'))"]
    subprocess.run([sys.executable, "-c", "\n".join(lines)], cwd=ROOT / "devices", check=True)


@pytest.mark.parametrize(
    ("place", "running", "digits"),
    [("inductive", ["inductive"], "0010"), ("trunk", ["resistive", "phase_controlled"], "1100")],
)
def test_logitboost_names_the_branches_behind_the_arc(place, running, digits, tmp_path):
    file = load_device(ROOT / "devices/ingo-logitboost.toml")
    played = stimulus(four_branch.network([6, 2, 5, 1.2, 70, 0.75], 230, 50, {place: ARC}, running))
    with closing(file.open(tmp_path)) as device:
        diagnostics = device.play(file.input.read(played)).diagnostics
    assert (diagnostics["class"], diagnostics["faulty_branches"]) == (digits, running)
