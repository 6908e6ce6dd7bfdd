"""The table and verdict that end a run on the terminal."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hil.columns import aligned
from hil.results.records import Run, Shot
from hil.results.tally import clauses, largest_share

COLUMNS = {
    "pass": "pass",
    "fail": "fail",
    "inconclusive": "inconcl.",
    "error": "error",
    "not_applicable": "n/a",
    "not_tested": "excluded",
}
COLOURS = {"pass": "green", "fail": "red", "incomplete": "yellow"}


def print_summary(terminal: Any, folder: Path, run: Run, shots: Sequence[Shot]) -> None:
    terminal.section(f"{run.title}: {run.device['name']}, level {run.level}")
    rows = [["clause", *COLUMNS.values(), "cases not run", "slowest / limit"]]
    for clause in clauses(run, shots):
        counts = [*(clause.counts[verdict] for verdict in COLUMNS), len(clause.not_run)]
        share = largest_share(clause.shots)
        rows.append([clause.number, *(str(count or "-") for count in counts), "-" if share is None else f"{share:.0%}"])
    for line in aligned(rows):
        terminal.line(line)
    terminal.line("")
    terminal.line(f"Verdict: {run.verdict_in_words.upper()}", bold=True, **{COLOURS[run.verdict]: True})
    for shortfall in run.shortfalls:
        terminal.line(f"  {shortfall}")
    terminal.line(f"Report:  {folder / 'report.pdf'}")
