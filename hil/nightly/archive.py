"""The folder of past nights: its last good runs, and the rule that thins it."""

import re
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from pydantic import ValidationError

from hil.nightly.outcome import NIGHT, Outcome
from hil.results.folder import RUN
from hil.results.summary import SUMMARY

NAME = re.compile(r"\d{8}T\d{6}Z-night-[0-9a-f]{4}")
KEEP = "KEEP"  # a file of this name saves its night from thinning
SUMMARY_TEXT = "summary.txt"


def nights(out: Path) -> list[Path]:
    """Newest first."""
    return sorted((path for path in out.iterdir() if NAME.fullmatch(path.name) and not path.is_symlink()), reverse=True)


def good_runs(out: Path) -> Iterator[tuple[str, Path]]:
    """Each with its plan's name, newest first."""
    for night in nights(out):
        try:
            good = Outcome.model_validate_json((night / NIGHT).read_bytes()).good
        except (OSError, ValidationError):  # that night never ended
            continue
        yield from ((plan, night / name) for plan, name in good.items() if (night / name / RUN).is_file())


def pin(baselines: Iterable[Path]) -> None:
    """The mark outlasts the setting, so no other nightly file that shares the folder deletes the baseline."""
    for baseline in baselines:
        for folder in baseline.resolve().parents:
            if NAME.fullmatch(folder.name):
                (folder / KEEP).touch()


def thin(out: Path, keep_nights: int) -> None:
    """Of older nights only the summaries stay, for the history. Pinned nights and last good ones stay whole."""
    last_good = dict(reversed(list(good_runs(out))))
    spared = {run.parent for run in last_good.values()}
    ended = [night for night in nights(out) if (night / SUMMARY_TEXT).exists()]
    for night in ended[keep_nights - 1 :]:  # tonight has not ended, and counts too
        if night not in spared and not (night / KEEP).exists():
            _empty(night, (NIGHT, SUMMARY_TEXT))


def _empty(folder: Path, but: tuple[str, ...]) -> None:
    for path in folder.iterdir():
        if path.is_symlink() or path.is_file():
            if path.name not in but:
                path.unlink()
        elif (path / SUMMARY).is_file():
            _empty(path, (SUMMARY,))
        else:
            shutil.rmtree(path)
