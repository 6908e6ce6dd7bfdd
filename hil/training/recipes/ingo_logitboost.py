"""INGO-ABCLogitBoost on the four-branch network: ReliefF, then the goshawks' search, then the whole fit."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rich.progress import track
from skrebate import ReliefF

from hil.detectors.ingo_logitboost import BRANCHES, FEATURES, WINDOW, features
from hil.training.card import scores, table, write_card
from hil.training.examples import Examples, gather, shipped_input, through, windows_of
from hil.training.job import Job
from hil.training.laboratories import four_branch_shot
from hil.training.logitboost import Boosting
from hil.training.metrics import percent
from hil.training.searches import Point, northern_goshawk
from hil.training.shots import Arrays, LabelledShot

NAME = "ingo-logitboost"
SHOTS, DURATION_S, WINDOWS = 6000, 0.4, 4
RELIEF_WINDOWS, NEIGHBOURS, FEATURE_COUNTS = 1200, 10, (9, 17, 25, 31)
SEARCH_WINDOWS, HAWKS, ROUNDS = 2000, 5, 4  # the paper's 10 hawks and 50 rounds are a thousand fits

Setting = tuple[int, int, float]  # rounds of trees, splits a tree, shrinkage
LOW, HIGH, UNTUNED = (1, 1, 0.001), (500, 20, 0.1), (100, 10, 0.03)


def fitted(examples: Examples, columns: NDArray[Any], setting: Setting, *, shown: bool = False) -> Boosting:
    boosting = Boosting(examples.x[:, columns], examples.y, *setting[1:])
    rounds: Iterable[int] = range(setting[0])
    boosting.grow(track(rounds, "Boosting") if shown else rounds)
    return boosting


def accuracy(boosting: Boosting, columns: NDArray[Any], examples: Examples) -> float:
    return float(np.mean(boosting.classify(examples.x[:, columns]) == examples.y))


def train(job: Job) -> None:
    front_end = shipped_input(NAME)
    rate_hz = front_end.sample_rate_hz

    def read(shot: LabelledShot, rng: np.random.Generator) -> Arrays:
        windows_a, arcing = windows_of(through(front_end, shot, rng), rng, WINDOW, WINDOWS)
        code = int("".join(str(int(name in shot.faulty)) for name in BRANCHES), 2)
        return np.array([features(w) for w in windows_a], np.float32).reshape(-1, len(FEATURES)), code * arcing

    def setting_at(point: Point) -> Setting:
        rounds, splits, shrinkage = np.array(LOW) + point * np.subtract(HIGH, LOW)
        return job.scaled(round(rounds)), round(splits), round(float(shrinkage), 4)

    splits = gather(job, lambda rng, beyond: four_branch_shot(rng, rate_hz, DURATION_S, beyond), read, SHOTS, rate_hz)
    few, some = splits.train.thinned(RELIEF_WINDOWS), splits.train.thinned(SEARCH_WINDOWS)
    relief = ReliefF(n_neighbors=NEIGHBOURS, categorical_features=[], label_type="multiclass")
    ranked = np.argsort(-relief.fit(few.x.astype(float), few.y).feature_importances_)
    untuned = (job.scaled(UNTUNED[0]), *UNTUNED[1:])

    @cache
    def error(count: int, setting: Setting) -> float:
        return 1 - accuracy(fitted(some, ranked[:count], setting), ranked[:count], splits.validation.thinned(1500))

    count = min(FEATURE_COUNTS, key=lambda count: error(count, untuned))
    best, history = northern_goshawk(
        lambda point: error(count, setting_at(point)), 3, HAWKS, job.scaled(ROUNDS), np.random.default_rng(job.seed)
    )
    columns, tuned = ranked[:count], setting_at(best)
    fits = {setting: fitted(splits.train, columns, setting, shown=True) for setting in (untuned, tuned)}
    forest = fits[tuned].forest(columns)
    np.savez_compressed(job.folder / f"{NAME}.npz", **forest._asdict())

    sections = scores(splits, lambda x: np.array([forest.classify(row) for row in x]), lambda codes: codes != 0)
    sections["ReliefF"] = f"Kept, best first: {', '.join(FEATURES[column] for column in columns)}.\n\n" + table(
        ["Features", f"Right class in validation, untuned, from {len(some.y):,} windows"],
        ([count, percent(1 - error(count, untuned))] for count in FEATURE_COUNTS),
    )
    sections["Goshawk search"] = (
        f"Right class in validation, by round: {', '.join(percent(1 - cost) for cost in history)}.\n\n"
        + table(
            ["", "Rounds of trees", "Splits", "Shrinkage", "Right class, held out"],
            (
                [title, *setting, percent(accuracy(fits[setting], columns, splits.test))]
                for title, setting in (("Untuned", untuned), ("Tuned", tuned))
            ),
        )
    )
    write_card(job, NAME, splits, sections)
