"""Plays a run's failures once more, in runs of their own, to see whether they repeat."""

from pathlib import Path, PurePosixPath

from hil.nightly.settings import NightlyFile
from hil.nightly.steps import play
from hil.report.triage import Failure
from hil.results.folder import RunFolder
from hil.results.records import Shot
from hil.results.resume import last_word
from hil.results.tally import grouped


def replayed_failures(file: NightlyFile, plan: Path, folder: Path, log: Path) -> list[Failure]:
    run, shots = RunFolder(folder).read()
    # One shot of each case before a second of any.
    by_case = grouped((shot for shot in shots if shot.verdict == "fail"), lambda shot: shot.case).values()
    ranked = sorted(((rank, shot) for own in by_case for rank, shot in enumerate(own)), key=lambda pair: pair[0])
    failed = [shot for _, shot in ranked[: file.replays]]
    again: dict[tuple[str, int], Shot] = {}
    for repeat, own in grouped(failed, lambda shot: shot.repeat).items():
        options = [f"--hil-seed={run.seed}", f"--hil-repeat={repeat}", "--hil-keep-failures"]
        tests = [_test(plan, shot.node_id) for shot in own]
        played = play(file, tests, options, folder.parent / "replays", log.with_suffix(f".replay{repeat}.log"))
        again |= last_word(RunFolder(played.folder).read()[1]) if played.folder else {}
    return [Failure(folder, shot, again.get((shot.case, shot.repeat))) for shot in failed]


def _test(plan: Path, node_id: str) -> str:
    """A node's id starts from pytest's root folder, wherever that was."""
    path, _, name = node_id.partition("::")
    return f"{next(plan.rglob(PurePosixPath(path).name), plan / path)}::{name}"
