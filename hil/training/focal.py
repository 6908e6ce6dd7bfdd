"""The VMD-LightGBM paper's loss, which decays from cross-entropy to focal loss as boosting goes on."""

import math

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

GAMMA = 2.0
DECAY = 16.0  # cross-entropy's weight is 0.14 after an eighth of the rounds, and 0.02 after a quarter


def cross_entropy_weight(progress: float) -> float:
    return math.exp(-DECAY * progress)


def derivatives(log_odds: Floats, arcing: Floats, weight: float) -> tuple[Floats, Floats]:
    """The first and second, by the log-odds, of -(weight + (1 - weight) (1 - p)^GAMMA) log p; p is the truth's."""
    sign = 2 * arcing - 1
    log_p = -np.logaddexp(0, -sign * log_odds)
    p = np.exp(log_p)
    q = 1 - p
    focal = q**GAMMA * (GAMMA * p * log_p - q)
    focal_curve = p * q**GAMMA * (GAMMA * log_p * (q - GAMMA * p) + (2 * GAMMA + 1) * q)
    return sign * (-weight * q + (1 - weight) * focal), weight * p * q + (1 - weight) * focal_curve
