"""The morning's PDF: each failure's stimulus, capture, trip line and diagnostics on one time axis."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Flowable

from hil.report.blocks import WIDTH, Heading, Text, facts, shortened, write
from hil.report.document import Contents, build_pdf
from hil.report.findings import plain
from hil.report.plot import TICK, Axes, Figure, Pen, Scale, legend
from hil.report.waveforms import CURRENT, events
from hil.results.records import Shot
from hil.results.signals import Signals

PANEL = 76.0
MAX_SERIES = 4

Series = tuple[NDArray[Any], NDArray[Any]]  # times and values


@dataclass(frozen=True)
class Failure:
    run: Path
    shot: Shot
    replayed: Shot | None  # the same stimulus, played once more

    @property
    def repeats(self) -> str:
        if self.replayed is None or not self.replayed.played:
            return "could not be replayed"
        return "repeats" if self.replayed.verdict == "fail" else "does not repeat"


def triage_pdf(failures: Sequence[Failure], night: str) -> bytes:
    story = [Text("A replay shows whether a failure repeats. It never changes a verdict."), Contents()]
    story += [part for failure in failures for part in _failure(failure)]
    return build_pdf(story, title="Failures for triage", number=f"Night {night}")


def _failure(failure: Failure) -> Iterator[Flowable]:
    shot, again = failure.shot, failure.replayed
    series = _series(shot.diagnostics or {}, shot.duration_s)
    yield Heading(f"{shot.case}, shot {shot.repeat}: {failure.repeats}")
    if shot.signals:
        yield _panels(shot, Signals.load(failure.run / shot.signals), series)
    yield facts(
        {
            "Failure": shot.reason,
            "Its replay": f"{again.verdict}: {again.reason}" if again else None,
            "Diagnostics": plain({k: v for k, v in (shot.diagnostics or {}).items() if k not in (*series, "time_s")})
            or None,
            "Signals": shot.signals and f"{failure.run.name}/{shot.signals}",
            "To play it again": shot.replay,
        }
    )


def _series(diagnostics: Mapping[str, Any], played_s: float) -> dict[str, Series]:
    """Lists of numbers. They stand at the times in `time_s` if that is as long, else evenly over what was played."""
    lists = {
        name: np.array(values, float)
        for name, values in diagnostics.items()
        if isinstance(values, list) and len(values) > 1 and all(isinstance(v, int | float) for v in values)
    }
    given_s = lists.pop("time_s", np.empty(0))
    return {
        name: (given_s if len(given_s) == len(values) else np.linspace(0, played_s, len(values) + 1)[1:], values)
        for name, values in list(lists.items())[:MAX_SERIES]
    }


def _panels(shot: Shot, signals: Signals, series: Mapping[str, Series]) -> Figure:
    span_s = (0.0, len(signals.capture_a) / signals.sample_rate_hz)
    panels: list[tuple[str, NDArray[Any] | None, NDArray[Any]]] = [
        ("Stimulus, A", None, signals.stimulus_a),
        ("Capture, A", None, signals.capture_a),
        ("Trip line", None, signals.tripped.astype(float)),
        *((name, *both) for name, both in series.items()),
    ]
    height = PANEL * len(panels) + 22

    def paint(canvas: Canvas) -> None:
        legend(canvas, 120, height - 8, [(pen, f"{name} at {at_s:.4f} s") for pen, name, at_s in events(shot)])
        for place, (name, times_s, values) in enumerate(panels, 1):
            bottom = height - PANEL * place
            x = Scale(*span_s, "Time, s" * (bottom < PANEL))
            axes = Axes(canvas, (38, bottom, WIDTH - 46, PANEL - 24), x, Scale.around(np.append(values, 0)))
            write(canvas, 38, bottom + PANEL - 21, shortened(name, WIDTH / 2, TICK), TICK, bold=True)
            if times_s is None:
                axes.signal(values, span_s, CURRENT)
            else:
                axes.plot(np.clip(times_s, *span_s), values, Pen())
            for pen, _, at_s in events(shot):
                axes.upright(at_s, pen)

    return Figure(height, paint)
