"""Finds trip times that grew by more than their scatter explains.

Each pair of shots played the same stimulus, so the log of new over old time scatters about zero unless the device
changed. One-sided t-tests look at all pairs, at each clause and at each case, and share one chance of a false alarm.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

from hil.results.records import Shot

FALSE_ALARM = 0.006  # for a whole comparison, in equal parts for the run, its clauses and its cases
LEAST_GROWTH = 0.03  # less than this is not worth a morning

Pair = tuple[Shot, Shot]


@dataclass(frozen=True)
class Slowing:
    what: str
    pairs: int
    growth: float  # of the geometric mean

    def __str__(self) -> str:
        return f"{self.what}: {self.growth:.1%} slower over {self.pairs} shots"


@dataclass(frozen=True)
class _Group:
    name: str
    logs: list[float]
    scatter: float  # the standard deviation, never under what measuring alone would give

    @classmethod
    def of(cls, name: str, pairs: Sequence[Pair]) -> "_Group":
        logs = [math.log((new.trip_time_s or 0) / (old.trip_time_s or 0)) for old, new in pairs]
        measuring = fmean(math.hypot(*((s.uncertainty_s or 0) / 2 / (s.trip_time_s or 0) for s in p)) for p in pairs)
        return cls(name, logs, max(stdev(logs), measuring))

    def slowing(self, scatter: float, freedom: int, tests: int) -> Iterator[Slowing]:
        mean = fmean(self.logs)
        if math.expm1(mean) >= LEAST_GROWTH:
            from scipy.special import stdtrit

            if mean > stdtrit(freedom, 1 - FALSE_ALARM / 3 / tests) * scatter / math.sqrt(len(self.logs)):
                yield Slowing(self.name, len(self.logs), math.expm1(mean))


def timed(pairs: Sequence[Pair]) -> list[Pair]:
    return [pair for pair in pairs if all((shot.trip_time_s or 0) > 0 and not shot.before_arc for shot in pair)]


def slowings(pairs: Sequence[Pair]) -> list[Slowing]:
    pairs = timed(pairs)
    whole, clauses, cases = (_groups(pairs, key) for key in (None, "clause", "case"))
    found = [s for level in (whole, clauses) for g in level for s in g.slowing(g.scatter, len(g.logs) - 1, len(level))]
    # Three shots say little about their own scatter, and some cases scatter far more than others. So a case is held
    # to the second widest scatter of any case, if its own is less.
    wide = sorted(group.scatter for group in cases)[-2:]
    freedom = sum(len(group.logs) - 1 for group in cases)
    return found + [s for group in cases for s in group.slowing(max(group.scatter, wide[0]), freedom, len(cases))]


def _groups(pairs: Sequence[Pair], key: str | None) -> list[_Group]:
    groups: dict[str, list[Pair]] = {}
    for pair in pairs:
        groups.setdefault(f"{key} {getattr(pair[0], key)}" if key else "all shots", []).append(pair)
    return [_Group.of(name, own) for name, own in groups.items() if len(own) > 1]
