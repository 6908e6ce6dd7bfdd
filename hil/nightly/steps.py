"""The child processes of a night. Each has a log and a deadline."""

import os
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from hil.nightly.settings import NightlyFile
from hil.report.publish import PDF, report_again
from hil.results.folder import RUN, RunFolder
from hil.shell import located

STOPPING_S = 5.0
GRACE_S = 60.0  # for a stopped run to make its bench safe and write its report
USAGE_ERROR = 4  # pytest's exit status when it refuses to begin
HIL = (sys.executable, "-m", "hil")


@dataclass(frozen=True)
class Ended:
    status: int | None  # None if it was stopped at its deadline
    log: Path

    def __str__(self) -> str:
        if self.status is None:
            return f"stopped after `timeout_s`; see {self.log}"
        lines = self.log.read_text(encoding="utf-8", errors="replace").strip().splitlines()
        return f"exit status {self.status}{f' ({lines[-1][:300]})' if lines else ''}; see {self.log}"


def execute(command: Sequence[str], cwd: Path, log: Path, timeout_s: float, stdin: Path | None = None) -> Ended:
    log.parent.mkdir(exist_ok=True)
    env = os.environ | {"PYTHONIOENCODING": "utf-8"}  # as the log is read
    with log.open("wb") as output, (stdin or Path(os.devnull)).open("rb") as given:
        try:
            child = subprocess.Popen(located(command, cwd), cwd=cwd, env=env, stdin=given, stdout=output, stderr=output)
        except OSError as error:
            output.write(f"{command[0]}: {error.strerror}".encode())
            return Ended(127, log)
    try:
        return Ended(child.wait(timeout_s), log)
    except subprocess.TimeoutExpired:
        return Ended(None, log)
    except KeyboardInterrupt:  # as a rule the child got the signal too, and a second would cut its stopping short
        with suppress(subprocess.TimeoutExpired):
            child.wait(STOPPING_S)
        raise
    finally:
        child.terminate()
        try:
            child.wait(GRACE_S)
        except subprocess.TimeoutExpired:
            child.kill()
            child.wait()


@dataclass(frozen=True)
class Played:
    ended: Ended
    cut_short: bool  # it was stopped, was killed or crashed
    folder: Path | None  # None if the run could not start
    refusal: tuple[str, str] | None  # then whose fault that was, and what it was


def play(file: NightlyFile, tests: Sequence[str], options: Sequence[str], out: Path, log: Path) -> Played:
    """One pytest. It starts in the log's folder, so that its replay commands hold whole paths and work anywhere."""
    before, junit = set(out.glob(f"*/{RUN}")), log.with_suffix(".xml")
    command = [sys.executable, "-m", "pytest", *tests, *options, f"--hil-out={out}", f"--junitxml={junit}"]
    command += ["-p", "no:cacheprovider", *file.options("dut", "bench", "lab", "recordings", prefix="--hil-")]
    ended = execute(command, log.parent, log, file.timeout_s)
    # On Windows a kill or a crash has a status like any other, so the sign is that pytest never wrote its last file.
    cut_short = ended.status is None or ended.status < 0 or not (junit.exists() or ended.status == USAGE_ERROR)
    if file.bench and cut_short:
        execute([*HIL, "safe", *file.options("bench", prefix="--")], log.parent, log.with_suffix(".safe.log"), GRACE_S)
    folder = next((path.parent for path in set(out.glob(f"*/{RUN}")) - before), None)
    if folder and not (folder / PDF).exists():
        report_again(RunFolder(folder))
    return Played(ended, cut_short, folder, None if folder else _refusal(junit))


def _refusal(junit: Path) -> tuple[str, str] | None:
    try:
        said = {each.get("name"): each.get("value", "") for each in ElementTree.parse(junit).iter("property")}
    except (OSError, ElementTree.ParseError):
        return None
    return (said["fault"], said["refusal"]) if "fault" in said else None
