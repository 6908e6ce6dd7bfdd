"""A run's verdict, from its required cases and its shots."""

from collections import Counter
from collections.abc import Iterable, Sequence

from hil.results.records import Run, RunVerdict, Shot, ShotVerdict

# Worst first.
SEVERITY: tuple[ShotVerdict, ...] = ("fail", "error", "inconclusive", "pass", "not_applicable", "not_tested")


def standing(shots: Iterable[Shot]) -> list[Shot]:
    """The shots that count: all but the errors that a later attempt replaced."""
    shots = list(shots)
    last: dict[tuple[str, int], int] = {}
    for shot in shots:
        last[shot.case, shot.repeat] = max(shot.attempt, last.get((shot.case, shot.repeat), 0))
    return [shot for shot in shots if not shot.may_be_retried or shot.attempt == last[shot.case, shot.repeat]]


def worst(shots: Iterable[Shot]) -> ShotVerdict:
    return min((shot.verdict for shot in shots), key=SEVERITY.index)


def missing_cases(run: Run, shots: Iterable[Shot]) -> list[str]:
    """Required cases that are neither excluded nor recorded with every repeat."""
    excluded = {case for exclusion in run.exclusions for case in exclusion.cases}
    recorded = {(shot.case, shot.expect, shot.repeat) for shot in shots if shot.verdict != "not_tested"}
    return [
        case.case
        for case in run.required
        if case.case not in excluded
        and any((case.case, case.expect, repeat) not in recorded for repeat in range(1, case.repeats + 1))
    ]


def judge_run(run: Run, shots: Sequence[Shot]) -> tuple[RunVerdict, tuple[str, ...]]:
    """The verdict, and every reason why it is not a pass."""
    shots = standing(shots)
    counts = Counter(shot.verdict for shot in shots)
    words: dict[ShotVerdict, str] = {"fail": "failed", "error": "in error", "inconclusive": "inconclusive"}
    shortfalls = [f"{counts[v]} shot{'s' * (counts[v] > 1)} {word}" for v, word in words.items() if counts[v]]
    if missing := missing_cases(run, shots):
        shortfalls.append(f"{len(missing)} of {len(run.required)} required cases not run in full, first {missing[0]}")
    if not any(shot.verdict == "pass" and shot.expect == "trip" for shot in shots):
        shortfalls.append("no shot showed that the device can trip in time")
    if run.finished_at is None:
        shortfalls.append("the run did not finish")
    shortfalls += run.objections
    return "fail" if counts["fail"] else "incomplete" if shortfalls else "pass", tuple(shortfalls)
