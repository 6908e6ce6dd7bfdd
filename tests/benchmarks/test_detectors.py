"""The published detectors on one core: against real time, against vmdpy, in an old interpreter, and retrained."""

import contextlib
import json
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
import vmdpy
from threadpoolctl import threadpool_limits

from hil.agent.detector import create
from hil.case import Stimulus
from hil.detectors import vmd
from hil.detectors.tflite import TfliteModel
from hil.duts.device import load_device
from hil.training.laboratories import rig_shot
from hil.training.shots import shot_rng
from tests.benchmarks.timing import cost, fastest_s
from tests.conftest import ROOT

TARGETS = {
    "arc-effnet": 50,
    "attention-cnn": 50,
    "attention-cnn-lite": 50,
    "rime-rescnn": 1,
    "vmd-lightgbm": 1,
    "ingo-logitboost": 1,
}
IN_OLD_RUNTIME = """
import json, sys, numpy as np
from hil.detectors.tflite import Interpreter, TfliteModel
assert Interpreter.__module__.startswith("tflite_runtime")
models = map(TfliteModel, sys.argv[1:])
print(json.dumps([model(np.sin(np.arange(model.inputs, dtype="f4"))).tolist() for model in models]))
"""


@pytest.fixture(scope="module")
def currents():
    return [rig_shot(shot_rng(number, 1), 250_000, 1.0).current for number in range(8)]


@pytest.mark.parametrize("name", TARGETS)
def test_against_real_time(name, currents):
    file = load_device(ROOT / f"devices/{name}.toml")
    with contextlib.chdir(file.path.parent):
        detector = create(file.entry, **file.options)
    trips = detector.trips
    detector.trips = lambda window_a: trips(window_a) and False  # so that it is timed on the arcs too
    samples = np.concatenate([file.input.read(Stimulus(c, "simulated", (0, 1e5)))["current_a"] for c in currents])
    with threadpool_limits(1):
        took_s = fastest_s(lambda: [detector.feed(block) for block in samples.reshape(-1, file.block)])
    print(f"\n{name}: {len(currents) / took_s:.1f}x real time (target {TARGETS[name]})")
    assert len(currents) / took_s >= TARGETS[name]


def test_vmd_against_vmdpy(currents):
    windows = [current.samples[-5000:].astype(float) for current in currents[:4]]
    with threadpool_limits(1):
        ours_s = sum(fastest_s(partial(vmd.decompose, window, 1000.0, 1e-7)) for window in windows)
        theirs_s = sum(fastest_s(partial(vmdpy.VMD, window, 1000, 0, 3, 0, 1, 1e-7), 2) for window in windows)
    print(f"\nVMD: {theirs_s / ours_s:.0f}x vmdpy (target 20)")
    assert theirs_s / ours_s >= 20


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="tflite-runtime has no wheel after Python 3.11")
def test_every_model_answers_alike_in_tflite_runtime(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", tmp_path], check=True)
    python, paths = tmp_path / "bin/python", sorted(ROOT.glob("devices/models/*.tflite"))
    subprocess.run([python, "-m", "pip", "install", "-q", "tflite-runtime==2.14.0", "numpy<2"], check=True)
    answers = json.loads(subprocess.check_output([python, "-c", IN_OLD_RUNTIME, *paths], cwd=ROOT))
    for model, old in zip(map(TfliteModel, paths), answers, strict=True):
        assert old == pytest.approx(model(np.sin(np.arange(model.inputs, dtype="f4"))), abs=1e-3)
    print(f"\n{len(answers)} models answer alike in tflite-runtime 2.14")


@pytest.mark.parametrize("name", [name for name in TARGETS if not name.endswith("lite")])
def test_retraining(name, tmp_path):
    took = cost("hil", "train", name, "--into", tmp_path)
    print(f"\nhil train {name}: {took.wall_s / 60:.1f} min (target 20), {took.peak_mb:.0f} MB")
    assert took.wall_s < 20 * 60
