"""The `bench` that a test gets. One call plays, records and judges."""

from collections.abc import Callable

import pytest

from hil.case import Expect
from hil.errors import HilError
from hil.plan.plan import Entry, Setup
from hil.plan.runner import Runner
from hil.results.records import Shot
from hil.results.verdict import worst

JUNIT_KEYS = ("verdict", "trip_time_s", "limit_s", "uncertainty_s", "half_cycles", "limit_half_cycles")


class BenchFixture:
    def __init__(
        self, runner: Runner, item: pytest.Item, clause: str, following: Entry | None, replay: Callable[[int], str]
    ) -> None:
        self.runner, self.item, self.clause, self.following, self.replay = runner, item, clause, following, replay
        self.verdict = ""  # of the last call, or "aborted"

    def expect_trip(self, setup: Setup, repeats: int | None = None) -> list[Shot]:
        """Fails the test unless every shot trips in time. `repeats` defaults to the number required."""
        return self._expect(setup, "trip", repeats)

    def expect_hold(self, setup: Setup, repeats: int | None = None) -> list[Shot]:
        """Fails the test if any shot trips."""
        return self._expect(setup, "hold", repeats)

    def _expect(self, setup: Setup, expect: Expect, repeats: int | None) -> list[Shot]:
        __tracebackhide__ = True
        only = self.item.config.option.hil_repeat
        try:
            entry = self.runner.plan.entry(self.clause, setup, expect, repeats)
            shots = self.runner.play(entry, self.item.nodeid, self.replay, only, self.following)
        except HilError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        except OSError as error:  # a full disk, as a rule: no later shot could be stored either
            self.verdict = "aborted"
            self.item.session.shouldfail = "the run cannot go on"
            raise pytest.fail.Exception(f"the shot could not be recorded: {error}", pytrace=False) from None
        if not shots:
            pytest.skip(f"{entry.id} has no repeat {only}")
        self.item.user_properties += [("case", entry.id)] + [
            (f"shot{shot.repeat}.{key}", value)
            for shot in shots
            for key in JUNIT_KEYS
            if (value := getattr(shot, key)) is not None
        ]
        self.verdict = worst(shots)
        if self.verdict in ("not_applicable", "not_tested"):
            pytest.skip(f"{self.verdict.replace('_', ' ')}: {shots[0].reason}")
        if self.verdict != "pass":
            worst_first = sorted(shots, key=lambda shot: shot.verdict != self.verdict)
            pytest.fail("\n".join(_reading(shot, entry.repeats) for shot in worst_first), pytrace=False)
        return shots


def _reading(shot: Shot, repeats: int) -> str:
    current = f" at {shot.test_current_a:g} A" if shot.test_current_a else ""
    line = f"{shot.verdict.upper()}{current}: {shot.reason} ({shot.case}, shot {shot.repeat} of {repeats})"
    return line if shot.verdict == "pass" else f"{line}\n    replay: {shot.replay}"
