"""The `bench` that a test gets. One call plays, records and judges."""

import os
import shlex
import subprocess
from contextlib import suppress

import pytest

from hil.case import Expect
from hil.errors import HilError
from hil.plan.plan import Entry, Setup
from hil.plan.runner import Runner
from hil.results.records import Shot, ShotVerdict
from hil.results.verdict import worst

REPLAYED_OPTIONS = ("dut", "bench", "recordings")


class BenchFixture:
    def __init__(self, runner: Runner, item: pytest.Item, clause: str, following: Entry | None) -> None:
        self.runner, self.item, self.clause, self.following = runner, item, clause, following
        self.verdict: ShotVerdict | None = None

    def expect_trip(self, setup: Setup, repeats: int | None = None) -> list[Shot]:
        """Fails the test unless every shot trips in time. `repeats` defaults to the number required."""
        return self._expect(setup, "trip", repeats)

    def expect_hold(self, setup: Setup, repeats: int | None = None) -> list[Shot]:
        """Fails the test if any shot trips."""
        return self._expect(setup, "hold", repeats)

    def _expect(self, setup: Setup, expect: Expect, repeats: int | None) -> list[Shot]:
        __tracebackhide__ = True
        only = self.item.config.getoption("hil_repeat")
        try:
            entry = self.runner.plan.entry(self.clause, setup, expect, repeats)
            shots = self.runner.play(
                entry, self.item.nodeid, self._command, None if only is None else [only], self.following
            )
        except HilError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        if not shots:
            pytest.skip(f"{entry.id} has no repeat {only}")
        self.verdict = worst(shots)
        if self.verdict in ("not_applicable", "not_tested"):
            pytest.skip(f"{self.verdict.replace('_', ' ')}: {shots[0].reason}")
        if self.verdict != "pass":
            pytest.fail("\n".join(_reading(shot, entry.repeats) for shot in _worst_first(shots)), pytrace=False)
        return shots

    def _command(self, repeat: int) -> str:
        config, path = self.item.config, str(self.item.path)
        with suppress(ValueError):
            path = str(self.item.path.relative_to(config.invocation_params.dir))
        words = ["pytest", f"{path}::{self.item.nodeid.partition('::')[2]}"]
        words += [f"--hil-{name}={value}" for name in REPLAYED_OPTIONS if (value := config.getoption(f"hil_{name}"))]
        words += [f"--hil-seed={self.runner.seed}", f"--hil-repeat={repeat}"]
        return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _worst_first(shots: list[Shot]) -> list[Shot]:
    return sorted(shots, key=lambda shot: shot.verdict != worst(shots))


def _reading(shot: Shot, repeats: int) -> str:
    current = f" at {shot.test_current_a:g} A" if shot.test_current_a else ""
    line = f"{shot.verdict.upper()}{current}: {shot.reason} ({shot.case}, shot {shot.repeat} of {repeats})"
    return line if shot.verdict == "pass" else f"{line}\n    replay: {shot.replay}"
