"""The order of a run's PDF."""

from collections.abc import Iterator

from reportlab.platypus import Flowable

from hil.report import front, method, overview, reservations
from hil.report.blocks import INK, Heading, Text
from hil.report.circuits import circuits
from hil.report.clauses import clause_tables
from hil.report.conditions import by_condition
from hil.report.document import Contents, build_pdf
from hil.report.findings import Findings
from hil.report.waveforms import waveforms


def run_pdf(findings: Findings) -> bytes:
    run = findings.run
    return build_pdf(
        _story(findings),
        title=f"Test report: {run.device['name']}, {run.title}",
        number=f"Report {run.id}",
        author=findings.laboratory.name,
        keywords=findings.evidence_sha256,
    )


def _story(findings: Findings) -> Iterator[Flowable]:
    yield from front.cover(findings)
    yield from front.summary(findings)
    yield Text("Contents", 13, bold=True, colour=INK)
    yield Contents()
    yield from method.method(findings)
    by_kind = overview.masking_matrix if findings.run.claims_conformity else by_condition
    if figures := [*overview.limit_curves(findings), *by_kind(findings)]:
        yield Heading("Results at a glance")
        yield from figures
    for section in (clause_tables, waveforms, circuits, method.equipment, reservations.reservations):
        yield from section(findings)
    yield from reservations.authorisation(findings)
