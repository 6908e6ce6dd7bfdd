"""The pytest process that ends a run: its verdict, its report, the exit status and the summary."""

import gc
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pytest

from hil.errors import HilError, InputError
from hil.plugin import start_of
from hil.plugin.terminal import print_summary
from hil.results import manifest
from hil.results.folder import RunFolder
from hil.results.laboratory import Laboratory, read_laboratory
from hil.results.records import Run, Shot

LABELS = {"inconclusive": ("I", "INCONCLUSIVE"), "error": ("E", "ERROR")}
FILTERS = ("keyword", "markexpr", "deselect", "lf", "stepwise", "ignore_glob", "setuponly", "hil_repeat")


@dataclass
class _Open:
    """A run that this process must end."""

    folder: RunFolder
    laboratory: Laboratory
    objections: list[str] = field(default_factory=list)
    aborted: bool = False


class Closing:
    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.held: dict[Path, RunFolder] = {}
        self.open: dict[str, _Open] = {}
        self.plans: dict[str, str | None] = {}  # a plan's folder -> its run's, once a test has reached the bench
        self.ended: list[tuple[RunFolder, Run, list[Shot]]] = []
        self.troubles: list[str] = []

    def hold_for_resuming(self, path: Path) -> None:
        folder = RunFolder(path)
        folder.read()
        if changes := manifest.changed_evidence(path):
            raise InputError(f"cannot resume {path}: {'; '.join(changes[:3])} since it was sealed")
        self._hold(path)

    def take(self, path: str, laboratory_file: str) -> _Open:
        if path not in self.open:
            self.open[path] = _Open(self._hold(Path(path)), read_laboratory(Path(laboratory_file)))
        return self.open[path]

    def _hold(self, path: Path) -> RunFolder:
        if path not in self.held:
            (folder := RunFolder(path, shared=True)).hold()
            self.held[path] = folder
        return self.held[path]

    def note(self, report: Any) -> None:
        """`report.hil` is a dictionary of text, which is what travels from a worker."""
        self.plans[report.hil["plan"]] = self.plans.get(report.hil["plan"]) or report.hil.get("run")
        if "run" in report.hil:
            run = self.take(report.hil["run"], report.hil["laboratory"])
            run.aborted |= report.hil["verdict"] == "aborted"
            if report.failed and report.hil["verdict"] not in ("fail", "error", "inconclusive", "aborted"):
                run.objections.append(f"{report.nodeid} failed outside its shots")

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, error: object) -> None:
        """A worker that died could not say what its bench had against the run."""
        for run in self.open.values():
            run.aborted |= error is not None

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: Any) -> tuple[str, str, str] | None:
        label = LABELS.get(getattr(report, "hil", {}).get("verdict", ""))
        return ("failed", *label) if label and report.when == "call" and report.failed else None

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        gc.freeze()  # or pytest, as it ends, would search all that numba and reportlab loaded for cycles
        aborted = exitstatus not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED)
        for run in self.open.values():
            self._end(run, aborted)
        for folder in self.held.values():
            if str(folder.path) not in self.open:  # it was not resumed after all
                shutil.rmtree(folder.resumed_logs(start_of(self.config)[0]), ignore_errors=True)
            folder.release()
        if session.exitstatus:
            return
        whole = {plan: run for plan, run in self.plans.items() if not self._is_filtered(Path(plan))}
        self.troubles += [f"{plan}: every test was skipped" for plan, run in whole.items() if run is None]
        if self.troubles or any(
            run.verdict == "fail" or run.objections or (run.verdict != "pass" and str(folder.path) in whole.values())
            for folder, run, _ in self.ended
        ):
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def _end(self, run: _Open, aborted: bool) -> None:
        from hil.report.publish import end_run

        try:
            ended = end_run(run.folder, run.laboratory, aborted=aborted or run.aborted, objections=run.objections)
        except (HilError, OSError) as error:
            self.troubles.append(
                f"The run could not be ended: {error}\n"
                f"Its shots are kept. Mend that, then add --hil-resume={run.folder.path}"
            )
        else:
            self.ended.append((run.folder, *ended))

    def _is_filtered(self, plan: Path) -> bool:
        """True if the user asked for less than the whole plan."""
        named = [*self.config.args, *(self.config.option.ignore or ())]
        paths = ((self.config.invocation_params.dir / word.partition("::")[0]).resolve() for word in named)
        return any(self.config.getoption(name, None) for name in FILTERS) or any(
            plan.resolve() in p.parents for p in paths
        )

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(self, terminalreporter: Any) -> Any:
        """After pytest's own list of failures, so that the verdict is not scrolled away."""
        result = yield
        for folder, run, shots in self.ended:
            print_summary(terminalreporter, folder.path, run, shots)
        for trouble in self.troubles:
            terminalreporter.line(trouble, red=True)
        return result
