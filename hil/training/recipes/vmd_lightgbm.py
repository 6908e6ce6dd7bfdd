"""VMD-SVD-LightGBM on the home and on the test rig, with the paper's two comparisons: no SVD, and either plain loss."""

from collections.abc import Callable
from typing import Any

import lightgbm
import numpy as np
from numpy.typing import NDArray
from rich.progress import track

from hil.detectors.vmd_lightgbm import STATISTICS, WINDOW, low_rank, statistics, upper_modes
from hil.training.card import scores, table, write_card
from hil.training.examples import Examples, gather, shipped_input, through, windows_of
from hil.training.focal import Floats, cross_entropy_weight, derivatives
from hil.training.job import Job
from hil.training.laboratories import home_shot, rig_shot
from hil.training.logitboost import QUIET
from hil.training.metrics import percent
from hil.training.shots import Arrays, LabelledShot

NAME = "vmd-lightgbm"
SHOTS, HOME_SHARE = 2600, 0.14  # a shot of the home takes twenty times as long to solve
DURATION_S, WINDOWS, HOME_WINDOWS = 0.16, 12, 48
ROUNDS = 520  # as many as fit in 2 MB
TREES = {"max_depth": 31, "learning_rate": 0.02, "data_sample_strategy": "goss", "other_rate": 0.1, "lambda_l2": 0.1}
LEAST_CURVATURE = 1e-3  # of the gradient's size; focal loss is not convex where an answer is far wrong


def boosted(examples: Examples, rounds: int, seed: int, weight_at: Callable[[float], float]) -> lightgbm.Booster:
    options = {"objective": "none", "seed": seed, **TREES, **QUIET}
    booster = lightgbm.Booster(options, lightgbm.Dataset(examples.x, examples.y, params=options))

    def objective(log_odds: Floats, _: lightgbm.Dataset) -> tuple[Floats, Floats]:
        gradient, curvature = derivatives(log_odds, examples.y, weight_at(booster.current_iteration() / rounds))
        return gradient, np.maximum(curvature, LEAST_CURVATURE * np.abs(gradient))

    for _ in track(range(rounds), "Boosting"):
        booster.update(fobj=objective)
    return booster


def classes_by(booster: lightgbm.Booster) -> Callable[[NDArray[Any]], NDArray[Any]]:
    return lambda x: np.asarray(booster.predict(x, num_threads=1)) > 0


def train(job: Job) -> None:
    front_end = shipped_input(NAME)

    def draw(rng: np.random.Generator, beyond: bool) -> LabelledShot:
        return (home_shot if rng.random() < HOME_SHARE else rig_shot)(rng, front_end.sample_rate_hz, DURATION_S, beyond)

    def read(shot: LabelledShot, rng: np.random.Generator) -> Arrays:
        count = HOME_WINDOWS if shot.load.startswith("home") else WINDOWS
        windows_a, arcing = windows_of(through(front_end, shot, rng), rng, WINDOW, count)
        rows = [(statistics(low_rank(modes)), statistics(modes)) for modes in map(upper_modes, windows_a)]
        return np.array(rows, np.float32).reshape(-1, 2, 2 * len(STATISTICS)), arcing

    both = gather(job, draw, read, SHOTS, front_end.sample_rate_hz)
    with_svd, without = both.mapped(lambda x: x[:, 0]), both.mapped(lambda x: x[:, 1])
    rounds = job.scaled(ROUNDS, 20)
    booster = boosted(with_svd.train, rounds, job.seed, cross_entropy_weight)
    (job.folder / f"{NAME}.txt").write_text(booster.model_to_string(), encoding="utf-8", newline="\n")

    variants = {
        "As shipped": (with_svd, booster),
        "Without SVD": (without, boosted(without.train, rounds, job.seed, cross_entropy_weight)),
        "Cross-entropy alone": (with_svd, boosted(with_svd.train, rounds, job.seed, lambda _: 1.0)),
        "Focal loss alone": (with_svd, boosted(with_svd.train, rounds, job.seed, lambda _: 0.0)),
    }
    rows = [[name, percent(np.mean(classes_by(b)(s.test.x) == s.test.y))] for name, (s, b) in variants.items()]
    sections = scores(with_svd, classes_by(booster)) | {"Ablation": table(["", "Accuracy, held out"], rows)}
    write_card(job, NAME, with_svd, sections)
