"""The trees of adaptive-base-class LogitBoost, as flat arrays."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Forest(NamedTuple):
    """Each tree adds its leaf to one class's score and takes it from its base class's, so the scores sum to zero."""

    feature: NDArray[Any]  # by tree and node
    value: NDArray[np.float32]  # by tree and node: a threshold, or a leaf's score
    child: NDArray[Any]  # by tree and node: the left one, with the right one next to it; 0 at a leaf
    adds_to: NDArray[Any]
    takes_from: NDArray[Any]
    classes: NDArray[Any]

    def scores(self, row: NDArray[np.float32]) -> NDArray[np.float64]:
        feature, value, child = self.feature.ravel(), self.value.ravel(), self.child.ravel()
        roots = np.arange(0, self.value.size, self.value.shape[1])
        at, open_trees = roots.copy(), np.flatnonzero(child[roots])
        while len(open_trees):
            nodes = at[open_trees]
            at[open_trees] = nodes = roots[open_trees] + child[nodes] + (row[feature[nodes]] > value[nodes])
            open_trees = open_trees[child[nodes] > 0]
        leaves, count = value[at], len(self.classes)
        scores = np.bincount(self.adds_to, leaves, count) - np.bincount(self.takes_from, leaves, count)
        return scores.astype(np.float64)

    def classify(self, row: NDArray[np.float32]) -> int:
        return int(self.classes[self.scores(row).argmax()])


def load_forest(path: str) -> Forest:
    with np.load(path) as arrays:
        return Forest(**arrays)
