"""The comparison as a PDF."""

from collections.abc import Iterator, Sequence

import numpy as np
from reportlab.lib.colors import Color, black
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Flowable

from hil.evaluation.contest import DURATION_S, Course
from hil.evaluation.figures import HELD_OUT, Figures
from hil.evaluation.summary import CAVEAT, NONE, sections
from hil.report.blocks import AMBER, GREEN, GREY, INK, RED, WIDTH, Heading, Text, caption, facts, shortened, table
from hil.report.document import build_pdf
from hil.report.plot import TICK, Axes, Figure, Pen, Scale, legend
from hil.training.metrics import SCORE_TITLES

TITLE = "Comparison of arc fault detectors"
COLOURS = (INK, RED, GREEN, AMBER, Color(0.45, 0.2, 0.6), GREY, black)
DASHES = ((), (4, 2), (1, 1.5), (5, 1.5, 1, 1.5))


def comparison_pdf(devices: Sequence[Figures], course: Course, number: str) -> bytes:
    return build_pdf(_story(devices, course), title=TITLE, number=f"Evaluation {number}")


def _story(devices: Sequence[Figures], course: Course) -> Iterator[Flowable]:
    yield Heading(TITLE)
    yield Text(CAVEAT, bold=True)
    yield Text(
        f"Each shot (seed {course.seed}) runs a load for about {DURATION_S / 2:g} s and then arcs for as long. "
        "Accuracy to kappa are by window, with an arc as the positive class. A trip's time includes the opening time. "
        "Speed is the signal's length over the wall time that the device took."
        + (f" The plans played only repeat {course.repeat} of each case, which cannot pass." if course.repeat else "")
    )
    names = [device.name.replace("-", "-\n" if len(devices) > 5 else "-") for device in devices]  # narrow columns
    columns = range(1, len(devices) + 1)
    for title, rows in sections(devices):
        yield table([title, *names], rows, [1.6, *[1] * len(devices)], centred=columns)
    if any(device.trials[HELD_OUT].trip_times_s for device in devices):
        yield Heading("Trip times", 1)
        yield Figure(200 + 10 * len(devices), lambda canvas: _trip_times(canvas, devices))
        yield caption("The share of the held-out shots on which each device had tripped, by the time since the onset.")
    if "recorded" in devices[0].plans:
        yield Heading("Recordings", 1)
        found = [{shot.case: shot.verdict for shot in device.plans["recorded"].shots} for device in devices]
        cases = dict.fromkeys(case for verdicts in found for case in verdicts)
        rows = [[case.partition("/")[2], *(verdicts.get(case, NONE) for verdicts in found)] for case in cases]
        yield table(["", *names], rows, [1.6, *[1] * len(devices)], centred=columns)
    for device in devices:
        yield from _details(device)


def _trip_times(canvas: Canvas, devices: Sequence[Figures]) -> None:
    longest_ms = 1000 * max(DURATION_S / 2, *(max(d.trials[HELD_OUT].trip_times_s, default=0) for d in devices))
    axes = Axes(canvas, (40, 24, WIDTH - 46, 165), Scale(0, longest_ms, "Trip time (ms)"), Scale(0, 100, "Shots (%)"))
    for number, device in enumerate(devices):
        trial = device.trials[HELD_OUT]
        pen = Pen(COLOURS[number % len(COLOURS)], 1.0, DASHES[number % len(DASHES)])
        times_ms = np.concatenate([[0], np.repeat(1000 * np.sort(trial.trip_times_s), 2), [longest_ms]])
        axes.plot(times_ms, np.arange(len(times_ms)) // 2 * 100 / max(trial.shots, 1), pen)
        legend(canvas, 40, 186 + 10 * (len(devices) - number), [(pen, shortened(device.name, WIDTH - 80, TICK))])


def _details(device: Figures) -> Iterator[Flowable]:
    yield Heading(device.name)
    yield facts(device.identity | {f"Plan: {name}": plan.folder for name, plan in device.plans.items()} or {"": NONE})
    for title, trial in device.trials.items():
        if trial.windows:
            yield Heading(title, 2)
            rows = [
                [load, *map(str, vars(confusion).values()), *confusion.percentages()]
                for load, confusion in {"All windows": trial.all_windows, **dict(sorted(trial.windows.items()))}.items()
            ]
            header = ["Load", "Arc caught", "Arc missed", "False alarm", "Rightly clear", *SCORE_TITLES]
            yield table(header, rows, [2.6, *[0.87] * 4, 1.1, 1.1, 1.1, 1.25, 1.1, 1.1], centred=range(1, 11), size=6.4)
