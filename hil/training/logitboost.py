"""Adaptive-base-class LogitBoost (Ping Li, 2010). LightGBM bins the features and grows each tree."""

from collections.abc import Iterable
from typing import Any

import lightgbm
import numpy as np
from numpy.typing import NDArray

from hil.detectors.forest import Forest

Floats = NDArray[np.float64]

# A leaf of few and sure examples would otherwise take a Newton step without bound.
TREES = {"max_bin": 127, "min_data_in_leaf": 5, "lambda_l2": 0.1, "max_delta_step": 4.0}
QUIET = {"verbose": -1, "deterministic": True, "force_col_wise": True, "num_threads": 1}


def derivatives(p: Floats, truth: Floats, base: int) -> tuple[Floats, Floats]:
    """Of the log loss, by each class's score while the base class's keeps their sum at zero. A row a class."""
    error, spread = p - truth, p * (1 - p)
    return error - error[base], spread + spread[base] + 2 * p * p[base]


class Boosting:
    """Each round takes as its base the class with the largest loss so far, and grows a tree for every other."""

    def __init__(self, x: NDArray[Any], y: NDArray[Any], splits: int, shrinkage: float) -> None:
        self.classes, self.y = np.unique(y, return_inverse=True)
        self.truth = np.eye(len(self.classes))[:, self.y]
        self.splits, self.bases = splits, list[int]()
        self.scores, self.sums = np.zeros_like(self.truth), np.zeros_like(self.truth)
        options = {"objective": "none", "num_class": len(self.classes), "num_leaves": splits + 1, **TREES, **QUIET}
        self.booster = lightgbm.Booster(
            options | {"learning_rate": shrinkage}, lightgbm.Dataset(x, self.y, params=options)
        )

    def grow(self, rounds: Iterable[int]) -> None:
        for _ in rounds:
            if self.booster.update(fobj=self._objective):  # no tree could split, and the round was dropped
                self.bases.pop()
                break

    def _objective(self, sums: Floats, _: lightgbm.Dataset) -> tuple[Floats, Floats]:
        """LightGBM sums each class's own trees; what the base classes gave up is kept here."""
        if self.bases:
            step = sums.T - self.sums
            self.sums += step
            self.scores += step
            self.scores[self.bases[-1]] -= step.sum(axis=0)
        p = np.exp(self.scores - self.scores.max(axis=0))
        p /= p.sum(axis=0)
        losses = -np.log(p[self.y, np.arange(len(self.y))] + 1e-300)
        self.bases.append(int(np.bincount(self.y, losses).argmax()))
        gradient, curvature = derivatives(p, self.truth, self.bases[-1])
        curvature[self.bases[-1]] = 0  # so that its own tree stays empty
        return gradient.T, curvature.T

    def classify(self, x: NDArray[Any]) -> NDArray[Any]:
        scores = np.zeros((len(x), len(self.classes)))
        for number, base in enumerate(self.bases):
            step = np.asarray(self.booster.predict(x, number, 1, raw_score=True, num_threads=1))
            scores += step
            scores[:, base] -= step.sum(axis=1)
        return np.asarray(self.classes[scores.argmax(axis=1)])

    def forest(self, columns: NDArray[Any]) -> Forest:
        """`columns` says where in a whole row of features each of those it was given lies."""
        count = len(self.classes)
        trees = self.booster.dump_model()["tree_info"]
        shape = (len(trees), 2 * self.splits + 1)
        feature, value, child = np.zeros(shape, np.uint8), np.zeros(shape, np.float32), np.zeros(shape, np.uint8)
        for number, tree in enumerate(trees):
            nodes = [tree["tree_structure"]]
            for place, node in enumerate(nodes):
                value[number, place] = node.get("threshold", node.get("leaf_value"))
                if "threshold" in node:
                    feature[number, place], child[number, place] = columns[node["split_feature"]], len(nodes)
                    nodes += [node["left_child"], node["right_child"]]
        numbers = np.arange(len(trees))
        return Forest(feature, value, child, numbers % count, np.array(self.bases)[numbers // count], self.classes)
