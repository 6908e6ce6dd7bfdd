"""The PDF's cover and its one-page summary."""

import io
from collections import Counter
from collections.abc import Iterator

from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Flowable, KeepInFrame, PageBreak, Spacer

from hil.report import blocks
from hil.report.blocks import GREY, INK, PAD, WIDTH, Heading, Text, caption, column_widths, facts, table, write
from hil.report.document import HEIGHT
from hil.report.findings import Findings, counted, moment, percent
from hil.report.marks import KEY, TINTS, letter, shares_gauge, tints
from hil.report.plot import Figure, Pen
from hil.results.summary import firmware_sha256
from hil.results.tally import grouped, largest_share, slowest
from hil.results.verdict import SEVERITY, worst

UNSTATED = "not stated"
LOGO = (150, 52)  # the box that it is fitted into
LISTED = 6  # cases in the summary
RATING = {"rated_voltage_v": "V", "rated_current_a": "A", "mains_hz": "Hz"}
STAMPS = {
    "pass": (blocks.GREEN, blocks.PALE_GREEN),
    "fail": (blocks.RED, blocks.PALE_RED),
    "incomplete": (blocks.AMBER, blocks.PALE_AMBER),
}


def cover(findings: Findings) -> Iterator[Flowable]:
    run, laboratory = findings.run, findings.laboratory
    if logo := findings.logo:
        image = ImageReader(io.BytesIO(logo))
        yield Figure(LOGO[1], lambda canvas: canvas.drawImage(image, 0, 0, *LOGO, "auto", True, "w"), after=8)
    if laboratory.name:
        yield Text(laboratory.name, 11, bold=True)
    yield Spacer(0, 10)
    yield Text("Test report", 26, bold=True, colour=INK, after=0)
    yield Text(run.title, 13, colour=GREY, after=12)
    yield Figure(48, lambda canvas: _stamp(canvas, findings), after=8)
    for paragraph in (*findings.wording("scope"), *findings.wording("provisional")):
        yield Text(paragraph)
    if run.shortfalls:
        yield Text("Why this is not a pass", bold=True, after=1)
        yield Text("\n".join(f"• {shortfall}" for shortfall in run.shortfalls))
    if run.exclusions:
        yield Text("Excluded beforehand, and not tested", bold=True, after=1)
        for exclusion in run.exclusions:
            yield Text(f"• {exclusion.clause}, {counted(len(exclusion.cases), 'case')}: {exclusion.reason}", after=0)
    yield Spacer(0, 10)
    yield facts(_item(findings), 8)
    origins = Counter(shot.origin for shot in findings.played)
    ended = moment(run.finished_at) if run.finished_at else "no end recorded"
    yield facts(
        {
            "Standard": findings.standard["title"] + ("" if run.claims_conformity else ", for its limits only"),
            "Edition": findings.standard["edition"],
            "Level of testing": f"{run.level}: {findings.wording('level')[0]}",
            "Shots played": f"{origins['recorded']:,} recorded, {origins['simulated']:,} simulated",
            "Dates of test": f"{moment(run.started_at)} to {ended}",
            "Date of issue": moment(findings.issued_at),
            "Report number": run.id,
        },
        8,
    )
    yield facts(
        {
            "Laboratory": "\n".join(filter(None, (laboratory.name, laboratory.address))) or UNSTATED,
            "Place of testing": laboratory.place_of_testing or laboratory.address or UNSTATED,
            "Customer": laboratory.customer or UNSTATED,
        },
        8,
    )
    yield PageBreak()


def _stamp(canvas: Canvas, findings: Findings) -> None:
    colour, tint = STAMPS[findings.run.verdict]
    Pen(colour, 1.5).use(canvas)
    canvas.setFillColor(tint)
    canvas.rect(0, 0, WIDTH, 48, fill=1)
    write(canvas, 12, 33, "; ".join(["Verdict", *findings.qualifiers]), 8.5)
    write(canvas, 12, 11, findings.verdict, 18, bold=True, colour=colour)


def _item(findings: Findings) -> dict[str, str | None]:
    device = findings.run.device
    rating = [f"{device[key]:g} {unit}" for key, unit in RATING.items() if device.get(key)]
    identity = {name.replace(" sha256", ", SHA-256"): value for name, value in device.get("identity", {}).items()}
    return {
        "Device": device["name"],
        "Serial number": device.get("serial_number") or UNSTATED,
        "Version": device.get("version"),
        "Rating": ", ".join(rating) or UNSTATED,
        "Firmware hash": firmware_sha256(findings.run) if identity else UNSTATED,
    } | {f"– {name}": value for name, value in identity.items()}


def summary(findings: Findings) -> Iterator[Flowable]:
    yield Heading("Summary")
    page = [Text(f"Verdict: {findings.verdict}", 10, bold=True), *map(Text, findings.wording("summary"))]
    page += [*_by_clause(findings), *_to_look_at(findings)]
    yield KeepInFrame(WIDTH, HEIGHT - 45, page, mode="shrink", fakeWidth=False)
    yield PageBreak()


def _by_clause(findings: Findings) -> Iterator[Flowable]:
    first, share = findings.clause_column
    shares = (share + 1, 36, 8.5, 7.5, 6.5, 9.5, 16, 9)
    room = column_widths(shares)[6] - 2 * PAD
    rows: list[list[str | Flowable]] = [
        [
            clause.number,
            clause.title,
            *(str(n or "–") for n in (clause.counts["pass"], clause.counts["fail"])),
            str(clause.counts["inconclusive"] + clause.counts["error"] or "–"),
            percent(largest_share(clause.shots)),
            shares_gauge(clause.shots, room),
            letter(clause.verdict, bold=True),
        ]
        for clause in findings.clauses
    ]
    header = (
        first,
        "Test",
        "Shots passed",
        "Shots failed",
        "INC, ERR",
        "Slowest trip",
        "Share of the limit",
        "Verdict",
    )
    if rows:
        yield table(
            header, rows, shares, centred=(2, 3, 4, 5, 7), tints=tints(7, (c.verdict for c in findings.clauses))
        )
        yield caption(
            "The slowest trip is given as a share of its limit. Each mark is a trip (a circle passed, "
            f"a cross failed, a square is inconclusive), and the bar is the limit. {KEY}"
        )


def _to_look_at(findings: Findings) -> Iterator[Flowable]:
    """The worst shot of each of the worst cases."""
    picks = []
    for shots in grouped(findings.standing, lambda shot: shot.case).values():
        own = [shot for shot in shots if shot.verdict == worst(shots)]
        pick = next((shot for shot in own if shot.share_of_limit is None), None) or slowest(own)
        if pick and (pick.verdict in TINTS or pick.share_of_limit is not None):
            picks.append(pick)
    picks.sort(key=lambda s: (SEVERITY.index(s.verdict), s.share_of_limit is not None, -(s.share_of_limit or 0)))
    troubled = [shot for shot in picks if shot.verdict != "pass"]
    if shown := (troubled or picks)[:LISTED]:
        more = f" ({len(shown)} of {len(troubled)})" if len(troubled) > len(shown) else ""
        yield Text(f"Cases that did not pass{more}" if troubled else "The cases nearest their limits", 10, bold=True)
        rows: list[list[str | Flowable]] = [
            [s.case, blocks.shortened(s.reason, WIDTH, 8), letter(s.verdict)] for s in shown
        ]
        yield table(("Case", "Its worst shot", "Verdict"), rows, (46, 47, 9), centred=(2,))
