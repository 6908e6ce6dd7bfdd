"""The RIME-ResCNN paper's three ways to fewer features. Each gives a matrix that standardised rows are put through."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

Array = NDArray[Any]
NUDGE = 0.1  # of a standard deviation


def principal_components(x: Array, count: int) -> Array:
    return np.asarray(PCA(count, svd_solver="full").fit(x).components_.T)


def mean_impact_value(x: Array, y: Array, count: int, seed: int) -> Array:
    """The features whose nudging moves a small network's answer most."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network = MLPClassifier((32,), learning_rate_init=0.01, max_iter=60, random_state=seed).fit(x, y)
    nudges = NUDGE * np.eye(x.shape[1])
    return _largest([np.abs(network.predict_proba(x + n) - network.predict_proba(x - n)).mean() for n in nudges], count)


def random_forest(x: Array, y: Array, count: int, seed: int) -> Array:
    forest = RandomForestClassifier(60, max_samples=0.5, random_state=seed).fit(x, y)
    return _largest(forest.feature_importances_, count)


def _largest(importances: Any, count: int) -> Array:
    return np.eye(len(importances))[:, np.argsort(importances)[::-1][:count]]
