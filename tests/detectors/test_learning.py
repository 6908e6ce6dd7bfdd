"""Losses, boosting, searches, selections and scores."""

import numpy as np
import pytest
from scipy.special import expit, log_softmax, softmax
from sklearn import metrics

from hil.training import focal, logitboost, searches, selections
from hil.training.examples import windows_of
from hil.training.metrics import Confusion
from hil.training.shots import LabelledShot
from hil.waveform import Waveform

STEP = 1e-4


def differences(loss):
    return (loss(STEP) - loss(-STEP)) / (2 * STEP), (loss(STEP) - 2 * loss(0) + loss(-STEP)) / STEP**2


@pytest.mark.parametrize("weight", [0, 0.3, 1])
def test_the_hybrid_loss_has_the_derivatives_of_its_formula(weight):
    log_odds, arcing = np.repeat(np.linspace(-7, 7, 29), 2), np.tile([0, 1], 29)

    def loss(nudge):
        p = np.where(arcing, expit(log_odds + nudge), 1 - expit(log_odds + nudge))
        return -weight * np.log(p) - (1 - weight) * (1 - p) ** 2 * np.log(p)

    assert np.allclose(focal.derivatives(log_odds, arcing, weight), differences(loss), atol=1e-4)


def test_cross_entropy_has_all_but_gone_after_a_quarter():
    assert focal.cross_entropy_weight(0) == 1
    assert 0 < focal.cross_entropy_weight(0.25) < 0.02


def test_logitboost_derivatives_keep_the_sum_at_zero():
    rng = np.random.default_rng(0)
    scores, truth = rng.standard_normal((4, 9)), np.eye(4)[:, rng.integers(0, 4, 9)]
    along = np.array([[0], [1], [0], [-1]])  # class 1 rises, and the base class falls
    expected = differences(lambda nudge: -(truth * log_softmax(scores + nudge * along, axis=0)).sum(axis=0))
    assert np.allclose(np.array(logitboost.derivatives(softmax(scores, axis=0), truth, 3))[:, 1], expected, atol=1e-5)


def test_logitboost_learns_quadrants_and_its_forest_answers_alike():
    x = np.random.default_rng(0).standard_normal((1200, 3)).astype(np.float32)
    y = 8 * (x[:, 0] > 0) + 3 * (x[:, 2] > 0)
    columns = np.array([2, 0])
    boosting = logitboost.Boosting(x[:900, columns], y[:900], 5, 0.1)
    boosting.grow(range(25))
    forest = boosting.forest(columns)
    answers = [forest.classify(row) for row in x[900:]]
    assert np.mean(answers == y[900:]) > 0.97
    assert answers == boosting.classify(x[900:, columns]).tolist()
    assert forest.scores(x[0]).sum() == pytest.approx(0, abs=1e-9)
    assert not forest.value[forest.adds_to == forest.takes_from].any()
    assert len(set(boosting.bases)) > 1


@pytest.mark.parametrize("search", [searches.rime, searches.northern_goshawk])
def test_a_search_finds_the_bottom_of_a_bowl(search):
    bottom = np.array([0.2, 0.7, 0.5])
    best, history = search(lambda point: float(np.sum((point - bottom) ** 2)), 3, 10, 50, np.random.default_rng(1))
    assert best == pytest.approx(bottom, abs=0.02)
    assert history == sorted(history, reverse=True)


def test_cubic_chaos_fills_the_unit_interval():
    counts = np.histogram(searches.cubic_chaos(2000, np.random.default_rng(0)), 10, (0, 1))[0]
    assert counts.sum() == 2000
    assert counts.min() > 50


@pytest.mark.parametrize("select", [selections.mean_impact_value, selections.random_forest])
def test_a_selection_finds_the_features_that_matter(select):
    x = np.random.default_rng(0).standard_normal((400, 6))
    assert set(select(x, x[:, 1] > x[:, 4], 2, 0).argmax(axis=0)) == {1, 4}


def test_scores_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    arcing = rng.random(500) < 0.3
    flagged = arcing ^ (rng.random(500) < 0.2)
    ours = Confusion.of(arcing[:99], flagged[:99]) + Confusion.of(arcing[99:], flagged[99:])
    for name in ("accuracy", "precision", "recall", "f1"):
        assert getattr(ours, name) == pytest.approx(getattr(metrics, f"{name}_score")(arcing, flagged))
    assert ours.specificity == pytest.approx(metrics.recall_score(~arcing, ~flagged))
    assert ours.kappa == pytest.approx(metrics.cohen_kappa_score(arcing, flagged))


def test_scores_of_the_arc_effnet_papers_table_7():
    assert Confusion(2392, 10, 6, 2722).percentages()[:3] == ["99.69 %", "99.75 %", "99.58 %"]
    assert Confusion(healthy=5).percentages() == ["100.00 %", "–", "–", "100.00 %", "–", "–"]


@pytest.mark.parametrize("onset_s", [None, 0.0, 0.005, 0.0405, 0.095])
def test_no_window_lies_astride_the_onset(onset_s):
    shot = LabelledShot(Waveform(np.arange(100, dtype=np.float32) / 1000, 1000), 50, onset_s, "clock", "resistive")
    times_s, arcing = windows_of(shot, np.random.default_rng(0), 10, 300)
    assert times_s.shape == (300, 10)
    assert ((times_s >= np.float32(1 if onset_s is None else onset_s)) == arcing[:, None]).all()
