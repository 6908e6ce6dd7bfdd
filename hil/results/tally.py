"""A run's shots, counted by clause and by case."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from hil.results.records import Run, Shot, ShotVerdict
from hil.results.verdict import missing_cases, standing, worst

K = TypeVar("K")


def grouped(shots: Iterable[Shot], key: Callable[[Shot], K]) -> dict[K, list[Shot]]:
    groups: dict[K, list[Shot]] = {}
    for shot in shots:
        groups.setdefault(key(shot), []).append(shot)
    return groups


def slowest(shots: Iterable[Shot]) -> Shot | None:
    """The trip that used most of its limit."""
    return max((s for s in shots if s.share_of_limit is not None), key=lambda s: s.share_of_limit or 0, default=None)


def largest_share(shots: Iterable[Shot]) -> float | None:
    shot = slowest(shots)
    return shot.share_of_limit if shot else None


@dataclass(frozen=True)
class Clause:
    number: str
    title: str
    shots: list[Shot]  # those that count, in the plan's order
    not_run: list[str]  # required cases that lack a shot
    excluded: list[str]

    @property
    def counts(self) -> Counter[str]:
        return Counter(shot.verdict for shot in self.shots)

    @property
    def verdict(self) -> ShotVerdict | None:
        """None where nothing went wrong, but not all was run."""
        found = worst(self.shots) if self.shots else "not_tested"
        return None if self.not_run and found not in ("fail", "error", "inconclusive") else found


def clauses(run: Run, shots: Sequence[Shot]) -> list[Clause]:
    """In the plan's order, whichever worker played what."""
    place = {case.case: n for n, case in enumerate(run.required)}
    ordered = sorted(standing(shots), key=lambda s: (place.get(s.case, len(place)), s.case, s.repeat, s.attempt))
    played = grouped(ordered, lambda shot: shot.clause)
    missing = set(missing_cases(run, ordered))
    titles = {case.clause: case.title for case in reversed(run.required)}
    return [
        Clause(
            number,
            titles.get(number, ""),
            played.get(number, []),
            [case.case for case in run.required if case.clause == number and case.case in missing],
            [case for exclusion in run.exclusions if exclusion.clause == number for case in exclusion.cases],
        )
        for number in dict.fromkeys([*(case.clause for case in run.required), *played])
    ]
