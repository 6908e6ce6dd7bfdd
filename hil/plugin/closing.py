"""The pytest process that ends a run: its verdict, its report, the exit status and the summary."""

from collections import Counter
from pathlib import Path
from typing import Any

import pytest

from hil.results.folder import RunFolder
from hil.results.records import Run, Shot
from hil.results.verdict import missing_cases, standing

LABELS = {"inconclusive": ("I", "INCONCLUSIVE"), "error": ("E", "ERROR")}
COLUMNS = {
    "pass": "pass",
    "fail": "fail",
    "inconclusive": "inconcl.",
    "error": "error",
    "not_applicable": "n/a",
    "not_tested": "excluded",
}


def closing_of(config: pytest.Config) -> "Closing":
    closing = config.pluginmanager.get_plugin("hil-closing")
    if closing is None:
        config.pluginmanager.register(closing := Closing(config), "hil-closing")
    assert isinstance(closing, Closing)
    return closing


class Closing:
    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.folders: dict[Path, None] = {}
        self.finished: list[tuple[RunFolder, Run, list[Shot]]] = []

    def note(self, report: Any) -> None:
        if report.hil_run is None:
            return
        self.folders[Path(report.hil_run)] = None
        if report.failed and report.hil_verdict not in ("fail", "error", "inconclusive"):
            RunFolder(Path(report.hil_run)).object([f"{report.nodeid} failed outside its shots"])

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: Any) -> tuple[str, str, str] | None:
        label = LABELS.get(getattr(report, "hil_verdict", ""))
        return ("failed", *label) if label and report.when == "call" and report.failed else None

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        aborted = exitstatus not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED)
        for path in self.folders:
            folder = RunFolder(path)
            run = folder.finish(aborted=aborted)
            self.finished.append((folder, run, folder.read()[1]))
            if (
                not session.exitstatus
                and run.verdict != "pass"
                and (run.verdict == "fail" or run.objections or not self._filtered())
            ):
                session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def _filtered(self) -> bool:
        """True if the user asked for less than whole plans."""
        options = ("keyword", "markexpr", "deselect", "lf", "stepwise", "ignore", "ignore_glob", "hil_repeat")
        named = (self.config.invocation_params.dir / argument for argument in self.config.args)
        return any(self.config.getoption(name, None) for name in options) or any(not path.is_dir() for path in named)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        for folder, run, shots in self.finished:
            terminalreporter.section(f"{run.title}: {run.device['name']}, level {run.level}")
            for line in _table(run, shots):
                terminalreporter.line(line)
            verdict = run.verdict + (", with exclusions" if run.verdict == "pass" and run.exclusions else "")
            colour = {"pass": "green", "fail": "red", "incomplete": "yellow"}[run.verdict]
            terminalreporter.line("")
            terminalreporter.line(f"Verdict: {verdict.upper()}", bold=True, **{colour: True})
            for shortfall in run.shortfalls:
                terminalreporter.line(f"  {shortfall}")
            terminalreporter.line(f"Report:  {folder.path / 'report.pdf'}")


def _table(run: Run, shots: list[Shot]) -> list[str]:
    missing = set(missing_cases(run, shots))
    rows = [["clause", *COLUMNS.values(), "cases not run", "slowest / limit"]]
    for clause in dict.fromkeys([*(case.clause for case in run.required), *(shot.clause for shot in shots)]):
        own = [shot for shot in standing(shots) if shot.clause == clause]
        counts: Counter[str] = Counter(shot.verdict for shot in own)
        shares = [s.trip_time_s / s.limit_s for s in own if s.trip_time_s and s.limit_s and s.trip_time_s > 0]
        shares += [
            s.half_cycles / s.limit_half_cycles for s in own if s.trip_at_s and s.half_cycles and s.limit_half_cycles
        ]
        not_run = sum(case.clause == clause and case.case in missing for case in run.required)
        cells = [*(counts[verdict] for verdict in COLUMNS), not_run]
        rows.append([clause, *(str(cell or "-") for cell in cells), f"{max(shares):.0%}" if shares else "-"])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows]
