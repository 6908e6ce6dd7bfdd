"""Trip logic, with a script in place of the model."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hil.detectors.arc_effnet import ArcEffNet
from hil.detectors.windows import VotingDetector, min_max
from tests.conftest import ROOT

CLASSES = {"R": 0, "r": 1, "M": 2, "m": 3, "G": 4, "g": 5, "P": 6, "p": 7}  # a capital is an arc


def cycles_to_trip(script, rms_a):
    detector, classes = ArcEffNet(str(ROOT / "devices/models/arc-effnet.tflite")), iter(script)
    detector.model = lambda window: np.eye(8)[CLASSES[next(classes)]]
    cycle = np.repeat(np.float32([rms_a, -rms_a]), 400)
    return next((count for count in range(1, len(script) + 1) if detector.feed(cycle) == 799), None)


@pytest.mark.parametrize(("letter", "delta"), [("R", 0), ("M", 2), ("G", 1), ("P", 3)])
@pytest.mark.parametrize(
    ("rms_a", "cycles"),
    [(1, 25), (2.99, 25), (3, 15), (5.99, 15), (6, 10), (12.99, 10), (13, 6), (19.99, 6), (20, 3), (63, 3)],
)
def test_arc_effnet_counts_the_cycles_of_table_10(rms_a, cycles, letter, delta):
    assert cycles_to_trip(letter * 40, rms_a) == cycles + delta


@pytest.mark.parametrize(
    ("rms_a", "cycles", "clearing"), [(2, 25, 5), (5.9, 15, 5), (6, 10, 3), (19, 6, 3), (20, 3, 1)]
)
def test_arc_effnet_forgets_after_the_quiet_cycles_of_table_10(rms_a, cycles, clearing):
    nearly = "R" * (cycles - 1)
    assert cycles_to_trip(nearly + "r" * (clearing - 1) + "R" * 30, rms_a) == cycles + clearing - 1
    assert cycles_to_trip(nearly + "r" * clearing + "R" * 30, rms_a) == 2 * cycles - 1 + clearing


def test_arc_effnet_adds_up_a_sputtering_arc_and_never_a_healthy_load():
    assert cycles_to_trip("Rrr" * 20, 10) == 28
    assert cycles_to_trip("rmgp" * 20, 10) is None


def test_arc_effnet_does_not_ask_the_model_about_silence():
    assert cycles_to_trip("R" * 40, 0.01) is None


def test_min_max_spans_zero_to_one():
    assert min_max(np.float32([[2, 4, 10], [5, 5, 5]])).tolist() == [[0, 0.25, 1], [0, 0, 0]]


class Positive(VotingDetector):
    def sees_arc(self, window_a):
        return window_a[-1] > 0


@given(st.lists(st.booleans(), max_size=30), st.integers(1, 23))
def test_a_vote_falls_on_the_same_sample_whatever_the_blocks(flags, block):
    samples = np.concatenate([np.zeros(6), np.repeat(flags, 4)]).astype(np.float32)
    due = next((10 + 4 * n - 1 for n in range(len(flags)) if sum(flags[max(0, n - 4) : n + 1]) >= 3), None)
    detector = Positive(window=10, step=4, votes=3, among=5)
    answers = ((at, detector.feed(samples[at : at + block])) for at in range(0, len(samples), block))
    assert next((at + index for at, index in answers if index is not None), None) == due
