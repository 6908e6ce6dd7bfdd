"""The waveform of every shot that did not pass, and of each clause's closest pass."""

from collections.abc import Iterator

import numpy as np
from reportlab.lib.colors import black
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Flowable

from hil.report.blocks import AMBER, GREY, INK, RED, SMALL, WIDTH, Heading, caption, shortened, write
from hil.report.findings import LETTERS, Findings
from hil.report.plot import TICK, Axes, Figure, Pen, Scale, legend
from hil.results.records import Shot
from hil.results.tally import slowest
from hil.results.trace import Trace
from hil.waveform import Samples

HEIGHT = 134.0
CURRENT = Pen(INK, 0.35)
ONSET, TRIP, LIMIT = Pen(AMBER, 1.0, (4, 2)), Pen(RED, 1.3), Pen(black, 1.0, (1, 2))


def waveforms(findings: Findings) -> Iterator[Flowable]:
    passes = [[shot for shot in clause.shots if shot.verdict == "pass"] for clause in findings.clauses]
    groups = {
        "Shots that failed": [shot for shot in findings.played if shot.verdict == "fail"],
        "Inconclusive shots": [shot for shot in findings.played if shot.verdict == "inconclusive"],
        f"The closest pass of each {findings.clause_column[0].lower()}": [
            slowest(shots) or shots[0] for shots in passes if shots
        ],
    }
    if any(groups.values()):
        yield Heading("Waveforms")
        yield caption(
            "The current as the device was given it. On the left is the shot up to its trip, and on the right the "
            "shaded part of it. Any opening time comes after the trip command. report.html zooms into every shot."
        )
    for title, shots in groups.items():
        if shots:
            yield Heading(title, 1)
        for shot in shots:
            trace = findings.trace(shot)
            yield waveform(shot, trace) if trace else caption(f"{shot.case}, shot {shot.repeat}: no stored trace.")


def waveform(shot: Shot, trace: Trace) -> Figure:
    def paint(canvas: Canvas) -> None:
        title = f"{LETTERS[shot.verdict]}  {shot.case}, shot {shot.repeat}"
        write(canvas, 0, HEIGHT - 8, shortened(title, 0.85 * WIDTH, SMALL), bold=True)
        write(canvas, 0, HEIGHT - 18, shortened(shot.reason, WIDTH, TICK), TICK, colour=GREY)
        whole = Axes(
            canvas, (38, 22, 150, 78), Scale(*trace.outline_s, "Time, s"), _amperes(trace.outline_a, "Current, A")
        )
        whole.shade(*trace.detail_s)
        whole.signal(trace.outline_a.ravel(), trace.outline_s, CURRENT)
        part = Axes(canvas, (218, 22, WIDTH - 226, 78), Scale(*trace.detail_s, "Time, s"), _amperes(trace.detail_a))
        part.signal(trace.detail_a, trace.detail_s, CURRENT)
        shown = []
        for pen, name, at_s in events(shot):
            part.upright(at_s, pen)
            shown.append((pen, f"{name} at {at_s:.4f} s" + " (off the plot)" * (not whole.upright(at_s, pen))))
        legend(canvas, 38, 105, shown)

    return Figure(HEIGHT, paint, after=7)


def events(shot: Shot) -> list[tuple[Pen, str, float]]:
    limit = "limit" if shot.trip_at_s is None else "latest trip within the limit"
    onset, deadline_s = ("arc due", None) if shot.before_arc else ("arc onset", shot.deadline_s)
    moments = ((ONSET, onset, shot.arc_onset_s), (TRIP, "trip", shot.trip_at_s), (LIMIT, limit, deadline_s))
    return [(pen, name, at_s) for pen, name, at_s in moments if at_s is not None]


def _amperes(samples: Samples, label: str = "") -> Scale:
    peak_a = float(np.nanmax(np.abs(samples), initial=0.1))
    return Scale(-1.08 * peak_a, 1.08 * peak_a, label)
