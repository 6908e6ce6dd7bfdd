"""Results at a glance: trips against the limit curve, and the masking matrix."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from reportlab.lib.colors import Color, black
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Flowable

from hil.report.blocks import SMALL, WIDTH, Heading, Text, caption, table
from hil.report.findings import LETTERS, Findings, percent
from hil.report.marks import MISSED, PENS, TINTS
from hil.report.plot import Axes, Figure, Pen, Scale, legend
from hil.results.records import Shot
from hil.results.tally import grouped, largest_share
from hil.results.verdict import worst

LIMIT = Pen(black, 1.3)
SHORTEST_MS = 0.1  # a logarithmic axis has no zero


def limit_curves(findings: Findings) -> Iterator[Flowable]:
    basis = findings.run.basis
    arcs = [s for s in findings.played if s.expect == "trip" and s.test_current_a and not s.before_arc]
    if (timed := [s for s in arcs if s.limit_s]) and (times := basis.get("table")):
        limits_ms = np.array(times["limits_s"]) * 1000 * basis.get("limit_factor", 1)
        yield Heading("Break time against current", 1)
        yield Figure(235, lambda canvas: _time_curve(canvas, timed, times["currents_a"], limits_ms))
        yield caption(
            f"Every shot with a time limit, under the limit of {times['name']}, at the current in the arc's own branch."
            " A trip before the arc has no break time, and is not drawn."
        )
    if (by_count := [s for s in arcs if s.limit_half_cycles]) and (counts := findings.standard.get("parallel")):
        yield Heading("Arcing half-cycles against current", 1)
        yield Figure(150, lambda canvas: _count_curve(canvas, by_count, counts))
        yield caption(
            f"The most arcing half-cycles in any {counts['window_s']:g} s before the break, under the limit of "
            f"{counts['name']}. Shots with the same count lie on one mark."
        )


def _time_curve(canvas: Canvas, shots: Sequence[Shot], currents_a: Sequence[float], limits_ms: Any) -> None:
    times_ms = [None if s.trip_time_s is None else max(s.trip_time_s * 1000, SHORTEST_MS) for s in shots]
    played_a = [shot.test_current_a or 0 for shot in shots]
    x = Scale.around([*currents_a, *played_a], "Test current, A", log=True)
    y = Scale.around([*limits_ms, 1.3 * max(limits_ms), *filter(None, times_ms)], "Break time, ms", log=True)
    axes = Axes(canvas, (38, 24, WIDTH - 44, 195), x, y)
    along_a = np.union1d(np.geomspace(min(currents_a[0], *played_a), x.high, 80), currents_a)
    axes.plot(along_a, np.interp(along_a, currents_a, limits_ms), LIMIT)
    _points(axes, shots, times_ms, y.high / 1.1)


def _count_curve(canvas: Canvas, shots: Sequence[Shot], limits: dict[str, Any]) -> None:
    counts = [None if s.trip_at_s is None else s.half_cycles for s in shots]
    x = Scale.around(
        [*limits["currents_a"], *(s.test_current_a or 0 for s in shots)], "Prospective current, A", log=True
    )
    y = Scale(0, 1.25 * max([*limits["half_cycles"], *filter(None, counts)]), "Arcing half-cycles")
    axes = Axes(canvas, (38, 24, WIDTH - 44, 110), x, y)
    # Between two currents the stricter count holds.
    axes.plot(np.repeat(limits["currents_a"], 2)[:-1], np.repeat(limits["half_cycles"], 2)[1:], LIMIT)
    axes.plot(limits["currents_a"], limits["half_cycles"], Pen(black, 1.3, shape="square"))
    _points(axes, shots, counts, 0.95 * y.high)


def _points(axes: Axes, shots: Sequence[Shot], values: Sequence[float | None], top: float) -> None:
    series: dict[tuple[Pen, str], set[tuple[float, float]]] = {}
    for shot, value in zip(shots, values, strict=True):
        kind = (MISSED, "no trip (drawn at the top)") if value is None else (PENS[shot.verdict], shot.verdict)
        series.setdefault(kind, set()).add((shot.test_current_a or 0, top if value is None else value))
    for (pen, _), points in series.items():
        xs, ys = zip(*sorted(points), strict=True)
        axes.plot(xs, ys, pen)
    legend(axes.canvas, axes.box[0], axes.box[1] + axes.box[3] + 6, [(LIMIT, "limit"), *series])


def masking_matrix(findings: Findings) -> Iterator[Flowable]:
    masked = [s for s in findings.standing if s.masking_load and s.configuration]
    cells = grouped(masked, lambda s: (s.masking_load or "", s.setting, s.configuration))
    if not cells:
        return
    configurations = sorted({s.configuration or "" for s in masked})
    unfinished = {case for clause in findings.clauses for case in clause.not_run}
    rows: list[list[str | Flowable]] = []
    tints: dict[tuple[int, int], Color] = {}
    for load, setting in dict.fromkeys(key[:2] for key in cells):
        title = findings.run.basis.get("loads", {}).get(load, {}).get("title", load)
        rows.append([", ".join(filter(None, (title, setting)))])
        for column, configuration in enumerate(configurations, 1):
            shots = cells.get((load, setting, configuration), [])
            verdict = worst(shots) if shots else None
            if verdict == "pass" and shots[0].case in unfinished:
                verdict = None
            rows[-1].append(Text(f"{LETTERS[verdict]}  {_margin(shots)}", SMALL, "centre", bold=verdict == "fail"))
            if verdict in TINTS:
                tints[column, len(rows) - 1] = TINTS[verdict]
    yield Heading("Masking matrix", 1)
    shares = (2, *[1] * len(configurations))
    yield table(("Masking load", *configurations), rows, shares, centred=range(1, len(shares)), tints=tints)
    yield caption("By configuration: the verdict, and the margin that the slowest shot left, as a share of its limit.")


def _margin(shots: Sequence[Shot]) -> str:
    if any(shot.before_arc for shot in shots):
        return "early trip"
    if any(shot.played and shot.trip_at_s is None for shot in shots):
        return "no trip"
    share = largest_share(shots)
    return "" if share is None else f"{'+' if share <= 1 else '−'}{percent(abs(1 - share))}"
