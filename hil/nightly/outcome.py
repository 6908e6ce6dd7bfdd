"""What a night found, and the exit status that follows."""

from collections.abc import Iterator, Sequence
from enum import IntEnum

from hil.results.records import Record, Run, Shot
from hil.results.verdict import standing

NIGHT = "night.json"


class Status(IntEnum):
    GOOD = 0
    REGRESSION = 1
    BAD_INPUT = 2
    BENCH_BROKEN = 3
    NOT_DEPLOYED = 4


# A device that failed is the news, whatever else went wrong that night.
PRECEDENCE = (Status.REGRESSION, Status.BENCH_BROKEN, Status.NOT_DEPLOYED, Status.BAD_INPUT, Status.GOOD)
BY_FAULT = {"device": Status.REGRESSION, "bench": Status.BENCH_BROKEN, "input": Status.BAD_INPUT}


class Outcome(Record):
    """`night.json`."""

    status: Status
    good: dict[str, str]  # a plan's name -> its run on the fixed seed, if nothing was wrong with the plan that night


def statuses(run: Run, shots: Sequence[Shot]) -> Iterator[Status]:
    """Each reason that a run is not a pass."""
    troubled = [shot for shot in standing(shots) if shot.verdict in ("fail", "inconclusive", "error")]
    yield from (BY_FAULT[shot.fault or "device"] for shot in troubled)
    if run.finished_at is None or run.objections:
        yield Status.BENCH_BROKEN
    if run.verdict != "pass":
        yield Status.BAD_INPUT  # with no graver reason, the plan's tests do not cover its cases
