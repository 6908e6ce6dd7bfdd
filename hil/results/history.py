"""Many runs over time: their firmware changes and flaky cases."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from hil.errors import InputError
from hil.results.folder import RUN, RunFolder
from hil.results.summary import SUMMARY, Summary


@dataclass(frozen=True)
class Series:
    """The runs of one plan on one device at one level, oldest first."""

    name: str
    runs: list[Summary]

    @property
    def firmware_changes(self) -> list[int]:
        """The place of each run that was the first after a change."""
        return [n for n in range(1, len(self.runs)) if self.runs[n].firmware != self.runs[n - 1].firmware]

    @property
    def flaky(self) -> dict[str, str]:
        """Cases that both passed and failed with one firmware, and whether one seed was enough to show it."""
        failed: dict[tuple[str, str], set[int]] = {}
        for run in self.runs:
            for case, (verdict, _) in run.cases.items():
                if verdict == "fail":
                    failed.setdefault((run.firmware, case), set()).add(run.seed)
        found: dict[str, str] = {}
        for run in self.runs:
            for case, (verdict, _) in run.cases.items():
                if verdict == "pass" and (seeds := failed.get((run.firmware, case))):
                    if run.seed in seeds:
                        found[case] = "passes and fails on the same seed"
                    found.setdefault(case, "fails on some seeds")
        return dict(sorted(found.items()))


def read_history(folder: Path) -> tuple[list[Summary], list[str]]:
    """The runs in a folder and in its nights, oldest first, and a message for each that could not be read."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    runs, unread = [], []
    for path in _run_folders(folder.iterdir(), deeper=True):
        try:
            runs.append(_summary(path))
        except InputError as error:
            unread.append(str(error))
    return sorted(runs, key=lambda run: (run.started_at, run.id)), unread


def series_of(runs: Sequence[Summary]) -> list[Series]:
    """The one with the latest run comes first."""
    named: dict[str, list[Summary]] = {}
    for run in reversed(runs):
        named.setdefault(f"{run.device}, {run.plan}, level {run.level}", []).append(run)
    return [Series(name, own[::-1]) for name, own in named.items()]


def _run_folders(paths: Iterable[Path], *, deeper: bool) -> Iterable[Path]:
    for path in paths:
        if (path / SUMMARY).is_file() or (path / RUN).is_file():
            yield path
        elif deeper and path.is_dir():
            yield from _run_folders(path.iterdir(), deeper=False)


def _summary(path: Path) -> Summary:
    try:
        return Summary.model_validate_json((path / SUMMARY).read_bytes())
    except (OSError, ValidationError):  # a run that was killed has none
        return Summary.of(*RunFolder(path).read())
