"""How well answers agree with the truth. An arc is the positive class."""

import math
from dataclasses import astuple, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

SCORES = ("accuracy", "precision", "recall", "specificity", "f1", "kappa")
SCORE_TITLES = tuple(name.capitalize() for name in SCORES)


@dataclass(frozen=True)
class Confusion:
    """A score with nothing to count, such as the recall of healthy windows alone, is NaN."""

    caught: int = 0
    missed: int = 0
    false_alarms: int = 0
    healthy: int = 0  # and taken to be

    @classmethod
    def of(cls, arcing: ArrayLike, flagged: ArrayLike) -> Self:
        cells = 2 * ~np.asarray(arcing, bool) + ~np.asarray(flagged, bool)
        return cls(*np.bincount(cells, minlength=4).tolist())

    def __add__(self, other: Self) -> Self:
        return type(self)(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    @property
    def count(self) -> int:
        return self.caught + self.missed + self.false_alarms + self.healthy

    @property
    def accuracy(self) -> float:
        return _share(self.caught + self.healthy, self.count)

    @property
    def precision(self) -> float:
        return _share(self.caught, self.caught + self.false_alarms)

    @property
    def recall(self) -> float:
        return _share(self.caught, self.caught + self.missed)

    @property
    def specificity(self) -> float:
        return _share(self.healthy, self.healthy + self.false_alarms)

    @property
    def f1(self) -> float:
        return _share(2 * self.caught, 2 * self.caught + self.missed + self.false_alarms)

    @property
    def kappa(self) -> float:
        """Cohen's: the share of what chance would get wrong that is got right."""
        arcing, flagged = self.caught + self.missed, self.caught + self.false_alarms
        wrong_by_chance = arcing * (self.count - flagged) + flagged * (self.count - arcing)
        return 1 - _share((self.missed + self.false_alarms) * self.count, wrong_by_chance)

    def percentages(self) -> list[str]:
        return [percent(getattr(self, name)) for name in SCORES]


def by_load(loads: NDArray[Any], arcing: NDArray[np.bool_], flagged: NDArray[np.bool_]) -> dict[str, Confusion]:
    return {str(load): Confusion.of(arcing[loads == load], flagged[loads == load]) for load in np.unique(loads)}


def percent(share: float) -> str:
    return "–" if math.isnan(share) else f"{100 * share:.2f} %"


def _share(part: int, whole: int) -> float:
    return part / whole if whole else math.nan
