"""Runs a campaign through pytest and stores each piece as it comes back."""

import contextlib
import io
import os
from collections.abc import Sequence
from typing import Any

import pytest
from rich.console import Console
from rich.progress import Progress

from hil.errors import HilError, InputError
from hil.margin.records import MarginFolder, Piece
from hil.margin.work import Work
from hil.margin.worker import WORK, Orders


class _Store:
    def __init__(self, folder: MarginFolder, progress: Progress, total: int, done: int) -> None:
        self.folder, self.progress = folder, progress
        self.task = progress.add_task("Playing shots", total=total, completed=done)
        self.fingerprint = next((piece.fingerprint for piece in folder.pieces()), None)
        self.problems: list[str] = []

    def pytest_xdist_setupnodes(self, config: pytest.Config) -> None:
        """Each host has its own pytest. pytest-xdist would otherwise leave a copy of ours in the project there."""
        scheduler: Any = config.pluginmanager.get_plugin("dsession")
        scheduler.nodemanager.roots.clear()

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed:
            self.problems.append(f"{report.nodeid}: {report.longreprtext}")
        for _, text in report.user_properties:
            piece = Piece.model_validate_json(text)
            first = self.fingerprint = self.fingerprint or piece.fingerprint
            if differing := [key for key in first | piece.fingerprint if first.get(key) != piece.fingerprint.get(key)]:
                self.problems.append(f"not the device or plan of the shots before: {', '.join(differing)} differs")
                pytest.exit(self.problems[-1])
            self.folder.append(piece)
            self.progress.advance(self.task)
        report.user_properties = []

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if work := session.config.stash.get(WORK, None):
            self.folder.object(objections := work.close())
            self.problems += objections


def play(folder: MarginFolder, workers: str, hosts: Sequence[str], budget_s: float | None) -> None:
    """Plays what the folder still lacks. `workers` is as pytest's -n, and `hosts` as its --tx."""
    campaign = folder.campaign()
    if objection := folder.objection():
        raise InputError(f"the shots in {folder.path} cannot be relied on: {objection}")
    work = Work(campaign.job, folder.path / "logs")
    if work.bench_file.exclusive and (hosts or workers not in ("auto", "0", "1")):
        raise InputError(f"the bench `{work.bench_file.name}` plays one shot at a time: leave out -n and --tx")
    folder.drop_cut_line()
    done = frozenset(piece.id for piece in folder.pieces())
    total = sum(1 for _ in work.pieces(campaign.cases))
    if len(done) == total:
        return

    orders = Orders(campaign=campaign, done=done, budget_s=budget_s, log_folder=str(work.log_folder.absolute()))
    # No word may be a bare path, which pytest-xdist would want to copy to the other hosts.
    arguments = ["-p", "hil.margin.worker", "-p", "no:cacheprovider", f"--config-file={os.devnull}", "--rootdir=."]
    if hosts:
        arguments += ["--dist", "load", *(word for host in hosts for word in ("--tx", host))]
    elif not work.bench_file.exclusive and workers != "1":
        arguments += ["-n", workers]
    output = io.StringIO()
    with Progress(console=Console(stderr=True), redirect_stdout=False) as progress, contextlib.redirect_stdout(output):
        store = _Store(folder, progress, total, len(done))
        # Few pieces at a time, so that no worker is left with a long queue at the end.
        arguments += ["--maxschedchunk=1", "-xqqs", f"--hil-margin-orders={orders.model_dump_json()}"]
        status = pytest.main(arguments, plugins=[store])
    if store.problems:
        raise HilError(store.problems[0])
    if status == pytest.ExitCode.INTERRUPTED:
        raise KeyboardInterrupt
    if status != pytest.ExitCode.OK:
        raise HilError(f"the workers stopped:\n{output.getvalue()[-2000:]}")
