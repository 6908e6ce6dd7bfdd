"""The test report form: Clause, Requirement + Test, Result - Remark, Verdict, with a row for every shot."""

import math
from collections.abc import Iterator

from reportlab.platypus import Flowable

from hil.report.blocks import SMALL, Cell, Heading, Text, caption, table
from hil.report.findings import Findings, case_name, counted
from hil.report.marks import KEY, letter, tints
from hil.results.records import Shot, ShotVerdict
from hil.results.tally import Clause, grouped
from hil.results.verdict import worst
from hil.units import ms

Row = tuple[str, Cell, str, ShotVerdict | None]


def clause_tables(findings: Findings) -> Iterator[Flowable]:
    yield Heading("Results by clause" if findings.run.claims_conformity else "Results by shot")
    yield caption(f"{KEY} U is the expanded uncertainty.")
    if untouched := [clause for clause in findings.clauses if not clause.shots]:
        yield _table(findings, [(c.number, c.title, _absence(c), c.verdict) for c in untouched])
    for clause in findings.clauses:
        if clause.shots:
            yield Heading(": ".join(filter(None, (clause.number, clause.title))), 1)
            yield _table(findings, list(_rows(clause)))


def _table(findings: Findings, rows: list[Row]) -> Flowable:
    cells: list[list[Cell]] = [[*row[:3], letter(row[3], bold=bool(row[0]))] for row in rows]
    first, share = findings.clause_column
    breaks = [n for n, row in enumerate(rows) if row[0]]  # a shot's row says nothing without its case's
    header = (first, "Requirement + Test", "Result - Remark", "Verdict")
    return table(
        header,
        cells,
        (share, 36.5, 55.5 - share, 8),
        centred=(3,),
        breaks=breaks,
        tints=tints(3, (row[3] for row in rows)),
    )


def _absence(clause: Clause) -> str:
    parts = {"not run in full": clause.not_run, "excluded beforehand": clause.excluded}
    return "; ".join(f"{counted(len(cases), 'case')} {what}" for what, cases in parts.items() if cases)


def _rows(clause: Clause) -> Iterator[Row]:
    for case, shots in grouped(clause.shots, lambda shot: shot.case).items():
        name, verdict = Text(case_name(case, clause.number), SMALL, bold=True, after=0), worst(shots)
        if verdict in ("not_applicable", "not_tested"):
            yield clause.number, [name], shots[0].reason, verdict
            continue
        passed = f"{counted(len(shots), 'shot')}, {sum(shot.verdict == 'pass' for shot in shots)} passed"
        remarks = "; ".join(
            [passed, *_uncertainty(shots), *dict.fromkeys(note for shot in shots for note in shot.notes)]
        )
        unfinished = case in clause.not_run and verdict == "pass"
        yield (
            clause.number,
            [name, Text(_requirement(shots[0]), SMALL, after=0)],
            remarks,
            None if unfinished else verdict,
        )
        for shot in shots:
            attempt = f", attempt {shot.attempt}" * (shot.attempt > 1)
            seed = f", seed {shot.seed}" * (shot.seed is not None)
            yield "", f"Shot {shot.repeat}{attempt}, {shot.origin}{seed}", shot.reason, shot.verdict
    if clause.not_run:
        yield clause.number, "Required cases", f"{counted(len(clause.not_run), 'case')} not run in full", None


def _requirement(shot: Shot) -> str:
    current = f" at {shot.test_current_a:.4g} A" if shot.test_current_a else ""
    if shot.limit_half_cycles:
        return f"Must clear within {shot.limit_half_cycles} arcing half-cycles{current}"
    return f"Must clear within {ms(shot.limit_s)}{current}" if shot.limit_s else f"Must not trip{current}"


def _uncertainty(shots: list[Shot]) -> list[str]:
    u_s = max(math.hypot(shot.uncertainty_s or 0, shot.limit_uncertainty_s or 0) for shot in shots)
    return [f"U up to {float(f'{u_s * 1000:.2g}'):g} ms"] if u_s else []
