"""Detection times and unwanted trips by condition, for a plan that claims no conformity."""

from collections.abc import Iterator, Mapping, Sequence
from operator import attrgetter
from statistics import fmean, stdev

from reportlab.platypus import Flowable

from hil.report.blocks import PAD, Cell, Heading, caption, column_widths, table
from hil.report.findings import Findings
from hil.report.marks import letter, shares_gauge, tints
from hil.results.records import Shot
from hil.results.tally import grouped
from hil.results.verdict import worst

SHARES = (33, 10, 8, 9, 10, 11, 14, 9)


def by_condition(findings: Findings) -> Iterator[Flowable]:
    arcs, holds = ([shot for shot in findings.played if shot.expect == expect] for expect in ("trip", "hold"))
    # With one condition, as among recordings, its cases say more.
    keys = {"condition": "clause", "case": "case"} if len(findings.clauses) > 1 else {"case": "case"}
    for kind, key in keys.items() if arcs else ():
        yield Heading(f"Detection times by {kind}", 1)
        yield _times(kind.capitalize(), grouped(arcs, attrgetter(key)))
        yield caption(
            "Over the arcs that were detected, with any opening time. The spread is the standard deviation. "
            "Each mark is a trip, and the bar is its limit."
        )
    if holds:
        kind, key = next(iter(keys.items()))
        yield Heading(f"Unwanted trips by {kind}", 1)
        groups = grouped(holds, attrgetter(key))
        rows: list[list[Cell]] = [
            [
                name,
                f"{sum(shot.trip_at_s is not None for shot in shots)} of {len(shots)}",
                f"{sum(shot.duration_s for shot in shots):.1f}",
                letter(worst(shots)),
            ]
            for name, shots in groups.items()
        ]
        header = (kind.capitalize(), "Shots that tripped", "Signal played, s", "Verdict")
        yield table(header, rows, (55, 20, 20, 9), centred=(1, 2, 3), tints=tints(3, map(worst, groups.values())))


def _times(kind: str, groups: Mapping[str, Sequence[Shot]]) -> Flowable:
    header = (
        kind,
        "Arcs detected",
        "Mean, ms",
        "Spread, ms",
        "Slowest, ms",
        "Limit, ms",
        "Share of the limit",
        "Verdict",
    )
    rows = [_row(name, shots) for name, shots in groups.items()]
    return table(header, rows, SHARES, centred=(1, 2, 3, 4, 5, 7), tints=tints(7, map(worst, groups.values())))


def _row(name: str, shots: Sequence[Shot]) -> list[Cell]:
    times_ms = [s.trip_time_s * 1000 for s in shots if s.trip_time_s is not None and not s.before_arc]
    limits = sorted({f"{s.limit_s * 1000:.0f}" for s in shots if s.limit_s}, key=float)
    return [
        name,
        f"{len(times_ms)} of {len(shots)}",
        *(f"{of(times_ms):.1f}" if len(times_ms) >= least else "–" for of, least in ((fmean, 1), (stdev, 2), (max, 1))),
        "–".join(dict.fromkeys(limits[:1] + limits[-1:])) or "by count",
        shares_gauge(shots, column_widths(SHARES)[6] - 2 * PAD),
        letter(worst(shots)),
    ]
