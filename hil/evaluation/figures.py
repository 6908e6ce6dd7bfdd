"""What is measured of one device."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from hil.results.records import Shot
from hil.training.metrics import Confusion

HELD_OUT, BEYOND, RECORDED = "Held-out shots", "Beyond the training range", "Recordings"


@dataclass
class Trial:
    """One set of shots. Each is healthy, and then arcs."""

    windows: defaultdict[str, Confusion] = field(default_factory=lambda: defaultdict(Confusion))  # by load
    shots: int = 0
    early: int = 0  # trips before the arc
    trip_times_s: list[float] = field(default_factory=list)

    def score(self, load: str, arcing: NDArray[np.bool_], flagged: list[bool]) -> None:
        self.windows[load] += Confusion.of(arcing, flagged)

    @property
    def all_windows(self) -> Confusion:
        return sum(self.windows.values(), Confusion())


@dataclass(frozen=True)
class PlanResult:
    verdict: str
    folder: str
    shots: list[Shot]

    def passed(self, expect: str) -> tuple[int, int]:
        """Of the shots that were due to be played."""
        verdicts = Counter(shot.verdict for shot in self.shots if shot.expect == expect)
        return verdicts["pass"], verdicts.total() - verdicts["not_applicable"] - verdicts["not_tested"]

    @property
    def trip_times_s(self) -> list[float]:
        return [s.trip_time_s for s in self.shots if s.expect == "trip" and s.trip_time_s and not s.before_arc]


@dataclass
class Figures:
    name: str
    identity: dict[str, str]
    model_bytes: int
    trials: defaultdict[str, Trial] = field(default_factory=lambda: defaultdict(Trial))
    plans: dict[str, PlanResult] = field(default_factory=dict)
    signal_s: float = 0.0
    computing_s: float = 0.0
