"""All that was not tested, waived, retried or unchecked, and the report's signatures and end."""

from collections.abc import Iterable, Iterator

from reportlab.platypus import CondPageBreak, Flowable, Spacer

from hil.report.blocks import Heading, Text, facts, table
from hil.report.findings import Findings, case_name, counted, moment
from hil.results.records import Shot
from hil.results.tally import grouped

NAMED = 40  # cases in one cell; beyond that they are counted


def reservations(findings: Findings) -> Iterator[Flowable]:
    run, standing = findings.run, findings.standing
    counting = set(map(id, standing))
    notes: dict[tuple[str, str], list[str]] = {}
    for shot in standing:
        for note in shot.notes:
            notes.setdefault((shot.clause, note), []).append(shot.case)
    parts = {
        "Excluded beforehand": [
            (e.clause, _cases(e.cases, e.clause), f"{e.reason} (declared by the {e.declared_by})")
            for e in run.exclusions
        ],
        "Required, and not run in full": [
            (c.number, _cases(c.not_run, c.number), "A shot or more is missing") for c in findings.clauses if c.not_run
        ],
        "Waived by the standard": _by_reason(shot for shot in standing if shot.verdict == "not_applicable"),
        "In error": _by_reason(shot for shot in standing if shot.verdict == "error"),
        "Retried after an error of the bench": [
            (s.clause, f"{case_name(s.case, s.clause)}, shot {s.repeat}, attempt {s.attempt}", s.reason)
            for s in findings.shots
            if id(s) not in counting
        ],
        "Remarks on stimuli and captures": [(c, _cases(cases, c), note) for (c, note), cases in notes.items()],
    }
    yield Heading("Deviations and reservations")
    if findings.laboratory.deviations:
        yield Text(findings.laboratory.deviations)
    if run.resumed_at:
        yield Text(f"The run was interrupted, and resumed at {', and at '.join(map(moment, run.resumed_at))}.")
    if empty := [title.lower() for title, rows in parts.items() if not rows]:
        yield Text(f"Nothing to list under: {'; '.join(empty)}.")
    first, share = findings.clause_column
    for title, rows in parts.items():
        if rows:
            yield Heading(title, 1)
            yield table((first, "Cases", "Reason"), rows, (share, 64 - share, 36))
    yield Heading(
        "Checked against the normative text" if findings.approval else "Not checked against the normative text", 1
    )
    yield from map(Text, findings.wording("provisional"))
    sources = {findings.standard["title"]: findings.standard.get("provenance")}
    for kind in ("circuits", "loads"):
        alike: dict[str, list[str]] = {}
        for name, keys in run.basis.get(kind, {}).items():
            alike.setdefault(keys["provenance"], []).append(name)
        lines = (f"{', '.join(names)}: {provenance}" for provenance, names in alike.items())
        sources[kind.capitalize()] = "\n".join(lines) or None
    yield facts({**sources, "SHA-256 of these data": findings.basis_sha256})


def _cases(cases: Iterable[str], clause: str) -> str:
    names = [case_name(case, clause) for case in dict.fromkeys(cases)]
    more = f" and {counted(len(names) - NAMED, 'more case')}" if len(names) > NAMED else ""
    return ", ".join(names[:NAMED]) + more


def _by_reason(shots: Iterable[Shot]) -> list[tuple[str, str, str]]:
    groups = grouped(shots, lambda shot: (shot.clause, shot.reason))
    return [(clause, _cases((s.case for s in own), clause), reason) for (clause, reason), own in groups.items()]


def authorisation(findings: Findings) -> Iterator[Flowable]:
    laboratory = findings.laboratory
    yield CondPageBreak(240)
    yield Heading("Authorisation")
    yield from map(Text, findings.wording("integrity"))
    yield facts({"SHA-256 of the evidence": findings.evidence_sha256})
    rows = [
        ["Tested by", laboratory.tested_by, "\n\n\n", ""],
        ["Authorised by", laboratory.authorised_by, "\n\n\n", ""],
    ]
    yield table(("Role", "Name", "Signature", "Date"), rows, (2, 4, 4, 2))
    yield Spacer(0, 10)
    yield Text("— End of report —", 10, "centre", bold=True)
