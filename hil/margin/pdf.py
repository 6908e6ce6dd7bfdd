"""A campaign's PDF: the weakest cases first, each with its distribution of trip times."""

from collections.abc import Iterator

import numpy as np
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Flowable, KeepTogether

from hil.margin.edges import RESOLUTION, SHOTS
from hil.margin.findings import HEADER, headlines, replay_command, row
from hil.margin.statistics import CaseMargin, Margins
from hil.report.blocks import RED, SMALL, WIDTH, Heading, Text, caption, facts, table
from hil.report.document import build_pdf
from hil.report.plot import Axes, Figure, Pen, Scale, legend

PLOTTED = 10
LIMIT = Pen(RED, 1.0, (3, 2))

METHOD = (
    "Every shot has its own seed, point on the wave and mains, and is also drawn from the ranges below. Brackets hold "
    "exact (Clopper-Pearson) two-sided 95 % bounds. A shot that is inconclusive or in error counts as not passed. A "
    "case passes when all its repeats do. A sitting is one play of every case with all its repeats, so the share of "
    "sittings passed is a binomial too. The bound on nuisance trips is one-sided, at 95 %, for a Poisson process. An "
    f"edge is found by bisection to {RESOLUTION - 1:.0%}, and a point counts only if all {SHOTS} of its shots pass. "
    "All of it is about simulated arcs and loads: it is no statement of conformity."
)


def margin_pdf(margins: Margins, number: str) -> bytes:
    return build_pdf(_story(margins), title=f"Margin: {margins.campaign.title}", number=number)


def _story(margins: Margins) -> Iterator[Flowable]:
    campaign = margins.campaign
    yield Heading(f"How much margin {campaign.device} has")
    if not margins.complete:
        yield Text("This campaign is unfinished: the figures are of the shots played so far.", bold=True)
    yield facts(headlines(margins))
    yield Heading("Weakest cases")
    for own in margins.cases[:PLOTTED]:
        assert own.worst
        worst = own.worst.reason or ("it held" if own.case.expect == "hold" else "the slowest pass")
        yield KeepTogether(
            [
                Text(own.case.case, bold=True, after=1),
                Text(f"A shot passes {own.shot}; the case passes {own.whole}.", SMALL),
                *([_distribution(own)] if own.shares else []),
                caption(f"Worst shot, number {own.worst.number}: {worst}\n{replay_command(campaign.job, own)}"),
            ]
        )
    yield Heading("Every case")
    yield caption("Median and slowest are trip times, or counts of half-cycles, as shares of the limit.")
    yield table(HEADER, map(row, margins.cases), (5.2, 0.8, 2.2, 2.2, 0.9, 1), centred=range(1, 6))
    yield Heading("Method")
    yield Text(METHOD)
    spread = {name.replace("_", " "): f"{low:g} to {high:g}" for name, (low, high) in campaign.spread.items()}
    yield facts({**spread, "seed": str(campaign.job.seed), "started": campaign.started_at, **margins.fingerprint})


def _distribution(own: CaseMargin) -> Figure:
    limit = own.case.limit_half_cycles or 1000 * (own.case.limit_s or 0)
    label = "arcing half-cycles" if own.case.limit_half_cycles else "trip time, ms"
    values = np.sort(np.asarray(own.shares)) * limit
    steps = np.repeat(np.arange(len(values) + 1) / own.tried * 100, 2)[1:-1]

    def paint(canvas: Canvas) -> None:
        axes = Axes(
            canvas,
            (40, 24, WIDTH - 44, 62),
            Scale(0, 1.05 * max(limit, values[-1]), label),
            Scale(0, 105, "% of shots"),
        )
        axes.plot([0, *np.repeat(values, 2), axes.x.high], [0, *steps, steps[-1]], Pen())
        axes.upright(limit, LIMIT)
        legend(canvas, 40, 90, [(Pen(), "tripped by then"), (LIMIT, "limit")])

    return Figure(98, paint)
