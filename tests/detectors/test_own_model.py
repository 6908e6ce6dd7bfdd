"""A user's model as a device, with no code."""

import lightgbm
import numpy as np
import pytest

from hil.detectors.own_model import OwnModel
from tests.conftest import ROOT

EFFNET = str(ROOT / "devices/models/arc-effnet.tflite")
CALM, ARCING = np.float32([1, -1, 1, -1]), np.float32([1, -1, 1, 1])


@pytest.fixture
def own(tmp_path):
    """A LightGBM model of four samples, which sees an arc where the last is positive."""
    x = np.random.default_rng(0).uniform(-2, 2, (300, 4))
    lightgbm.train(
        {"objective": "binary", "verbose": -1, "num_threads": 1}, lightgbm.Dataset(x, x[:, 3] > 0), 20
    ).save_model(tmp_path / "own.txt")
    keys = {"model": str(tmp_path / "own.txt"), "window": 4, "scaling": "peak", "arc_classes": [1], "threshold": 0.5}
    return lambda **changes: OwnModel(**keys | {"votes": 3} | changes)


def windows_to_trip(detector, script, rms_a=1):
    index = detector.feed(rms_a * np.concatenate([ARCING if letter == "A" else CALM for letter in script]))
    return index and (index + 1) / 4


def test_votes_in_a_row_among_several_and_by_current(own):
    assert windows_to_trip(own(), "AA.A.AAA") == 8
    assert windows_to_trip(own(among=4), "A..AA.A") == 7
    assert windows_to_trip(own(arc_classes=[0]), "AAA...") == 6
    by_current = [[0, 5], [10, 2]]
    assert [windows_to_trip(own(votes=by_current), "AAAAAA", rms_a) for rms_a in (9, 10)] == [5, 2]
    assert windows_to_trip(own(), "AAAA", 0.01) is None


@pytest.mark.parametrize(
    ("scaling", "row"),
    [
        ("none", [0, 2, 4, -2]),
        ("Min-Max", [1 / 3, 2 / 3, 1, 0]),
        ("peak", [0, 0.5, 1, -0.5]),
        ("standard", np.array([-1, 1, 3, -3]) / 5**0.5),
    ],
)
def test_scaling_comes_before_gain_and_offset(own, scaling, row):
    scaled = own(scaling=scaling, gain=2, offset=-1).row(np.float32([0, 2, 4, -2]))
    assert scaled == pytest.approx(2 * np.array(row) - 1, abs=1e-6)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"window": 8}, "takes 4 values, but `window` and `features` give it 8"),
        ({"features": "spectrum"}, "give it 3"),
        ({"window": 10**12}, "`window` has"),
        ({"step": 5}, "`step` has 5"),
        ({"scaling": "zscore"}, "expected one of none, min_max"),
        ({"arc_classes": [2]}, "`arc_classes` has 2"),
        ({"arc_classes": 1}, "expected a list"),
        ({"arc_classes": []}, "must name some"),
        ({"arc_classes": [0, 1]}, "and not all"),
        ({"threshold": None}, "give `threshold`"),
        ({"threshold": "high"}, "expected a number"),
        ({"votes": 0}, "`votes` has 0"),
        ({"votes": [[3, 5]]}, "rise from 0 A"),
        ({"votes": [3, 5]}, "pairs"),
        ({"among": 2}, "`among` has 2"),
        ({"model": __file__}, "neither a .tflite file nor"),
    ],
)
def test_a_wrong_option_is_named(own, changes, message):
    with pytest.raises(ValueError, match=message):
        own(**changes)


def test_a_model_that_answers_nan_is_an_error_and_no_hold(own):
    detector = own()
    detector.model = lambda row: np.float32([np.nan])
    with pytest.raises(ValueError, match="NaN"):
        detector.feed(CALM)


def test_a_tflite_file_runs_a_plan_from_a_device_file_alone(tmp_path, run_plan):
    keys = (ROOT / "devices/arc-effnet.toml").read_text().partition("[options]")[0]
    options = f"model = {EFFNET!r}\nwindow = 800\nscaling = 'min_max'\narc_classes = [0, 2, 4, 6]\nvotes = 4\namong = 5"
    (path := tmp_path / "own.toml").write_text(
        keys.replace("arc_effnet:ArcEffNet", "own_model:OwnModel") + f"[options]\n{options}"
    )
    run = run_plan("testplans/iec62606", "-k", "sudden and 10A", dut=path, repeat=1)
    assert [shot["verdict"] for shot in run.shots] == ["pass"], run.output
    assert "arc-effnet.tflite sha256" in run.run["device"]["identity"]
