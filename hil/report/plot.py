"""Vector plots, drawn straight onto the page."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from reportlab.lib.colors import Color, black
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Flowable

from hil.report import fonts
from hil.report.blocks import GREY, INK, SHADE, WIDTH, write

TICK = 6.4  # the size of a tick's label
COLUMNS_PER_POINT = 1.5  # of a waveform: finer than a print shows

Shape = Literal["circle", "cross", "triangle", "square"]


@dataclass(frozen=True)
class Pen:
    """Draws marks if it has a shape, else lines."""

    colour: Color = INK
    width: float = 0.8
    dash: tuple[float, ...] = ()
    shape: Shape | None = None

    def use(self, canvas: Canvas) -> None:
        canvas.setStrokeColor(self.colour)
        canvas.setLineWidth(self.width)
        canvas.setDash(list(self.dash))

    def mark(self, canvas: Canvas, x: float, y: float, r: float = 2.1) -> None:
        match self.shape:
            case "circle":
                canvas.circle(x, y, r)
            case "square":
                canvas.rect(x - r, y - r, 2 * r, 2 * r)
            case "cross":
                canvas.lines([(x - r, y - r, x + r, y + r), (x - r, y + r, x + r, y - r)])
            case "triangle":
                canvas.lines([(x - r, y - r, x + r, y - r), (x + r, y - r, x, y + r), (x, y + r, x - r, y - r)])


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    label: str = ""
    log: bool = False

    @classmethod
    def around(cls, values: ArrayLike, label: str = "", *, log: bool = False) -> "Scale":
        """Holds every value, with a little room."""
        low, high = float(np.min(values)), float(np.max(values))
        if log:
            return cls(low / 1.3, high * 1.3, label, log)
        room = 0.06 * (high - low) or abs(high) or 1.0
        return cls(low - room, high + room, label)

    def share(self, values: ArrayLike) -> NDArray[np.float64]:
        """0 at the low end and 1 at the high one."""
        along = np.log if self.log else np.asarray
        low, high = along(self.low), along(self.high)
        return np.asarray((along(np.asarray(values, float)) - low) / ((high - low) or 1.0))

    def ticks(self, most: float) -> list[float]:
        if self.log:
            decades = range(math.floor(math.log10(self.low)), math.ceil(math.log10(self.high)) + 1)
            steps = (1, 2, 5) if 3 * math.log10(self.high / self.low) <= most else (1,)
            return [tick for d in decades for step in steps if self.low <= (tick := step * 10.0**d) <= self.high]
        least = ((self.high - self.low) or 1.0) / most
        step = min(s for m in (1, 2, 5, 10) if (s := m * 10.0 ** math.floor(math.log10(least))) >= least)
        return [n * step for n in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)]


class Figure(Flowable):
    """`paint` draws on a canvas whose origin is the figure's lower left corner."""

    def __init__(self, height: float, paint: Callable[[Canvas], Any], width: float = WIDTH, after: float = 4) -> None:
        super().__init__()
        self.width, self.height, self.paint, self.spaceAfter = width, height, paint, after

    def draw(self) -> None:
        self.paint(self.canv)


class Axes:
    """A framed, gridded box (left, bottom, width, height). Its labels need 36 points to its left and 22 below."""

    def __init__(self, canvas: Canvas, box: tuple[float, float, float, float], x: Scale, y: Scale) -> None:
        self.canvas, self.box, self.x, self.y = canvas, box, x, y
        left, bottom, width, height = box
        Pen(SHADE, 0.5).use(canvas)
        for tick in x.ticks(max(width / 34, 3)):
            at = float(self.across(tick))
            canvas.line(at, bottom, at, bottom + height)
            write(canvas, at, bottom - TICK - 2, f"{tick:g}", TICK, "centre")
        for tick in y.ticks(max(height / 14, 5)):
            at = float(self.up(tick))
            canvas.line(left, at, left + width, at)
            write(canvas, left - 3, at - 2, f"{tick:g}", TICK, "right")
        Pen(GREY, 0.5).use(canvas)
        canvas.rect(*box)
        write(canvas, left + width / 2, bottom - 2 * TICK - 6, x.label, TICK, "centre")
        canvas.saveState()
        canvas.rotate(90)
        write(canvas, bottom + height / 2, 28 - left, y.label, TICK, "centre")
        canvas.restoreState()

    def across(self, xs: ArrayLike) -> NDArray[np.float64]:
        return self.box[0] + self.box[2] * self.x.share(xs)

    def up(self, ys: ArrayLike) -> NDArray[np.float64]:
        return self.box[1] + self.box[3] * self.y.share(ys)

    def plot(self, xs: ArrayLike, ys: ArrayLike, pen: Pen) -> None:
        pen.use(self.canvas)
        points = np.column_stack([self.across(xs), self.up(ys)])
        points = points[np.isfinite(points).all(axis=1)]
        if pen.shape:
            for x, y in points.tolist():
                pen.mark(self.canvas, x, y)
        elif len(points) > 1:
            # One string for the path: reportlab's own calls take ten times as long over a waveform.
            path = "1 j %.1f %.1f m " + "%.1f %.1f l " * (len(points) - 1) + "S"
            self.canvas.addLiteral(path % tuple(points.ravel().tolist()))

    def signal(self, samples: NDArray[Any], span: tuple[float, float], pen: Pen) -> None:
        """Evenly spaced samples, thinned to the low and high of each column so that no spike is lost."""
        columns = int(self.box[2] * COLUMNS_PER_POINT)
        if len(samples) > 2 * columns:
            edges = np.linspace(0, len(samples), columns, endpoint=False).astype(int)
            samples = np.column_stack([np.fmin.reduceat(samples, edges), np.fmax.reduceat(samples, edges)]).ravel()
        self.plot(np.linspace(*span, len(samples), endpoint=False), samples, pen)

    def upright(self, x: float | None, pen: Pen) -> bool:
        """A line at `x`, if that lies in view."""
        if x is None or not self.x.low <= x <= self.x.high:
            return False
        self.plot([x, x], [self.y.low, self.y.high], pen)
        return True

    def shade(self, low: float, high: float) -> None:
        left, right = self.across([low, high]).tolist()
        self.canvas.setFillColor(Color(0.85, 0.87, 0.9))
        self.canvas.rect(left, self.box[1] + 0.3, right - left, self.box[3] - 0.6, stroke=0, fill=1)


def legend(canvas: Canvas, x: float, y: float, entries: Iterable[tuple[Pen, str]]) -> None:
    """In one row."""
    for pen, label in entries:
        pen.use(canvas)
        pen.mark(canvas, x + 11, y + 2.3) if pen.shape else canvas.line(x, y + 2.3, x + 16, y + 2.3)
        write(canvas, x + 19, y, label, TICK)
        x += 30 + fonts.width(label, TICK)


def gauge(values: Sequence[tuple[float, Pen]], width: float, high: float = 1.25) -> Figure:
    """For a table's cell: shares of a limit along a line, with a bar at the limit. Those past `high` stand there."""

    def paint(canvas: Canvas) -> None:
        def at(share: float) -> float:
            return 3 + (width - 6) * min(max(share, 0), high) / high

        Pen(GREY, 0.3).use(canvas)
        canvas.line(at(0), 4.5, at(high), 4.5)
        Pen(black, 1.2).use(canvas)
        canvas.line(at(1), 0, at(1), 9)
        for x, pen in dict.fromkeys((round(at(share)), pen) for share, pen in values):
            pen.use(canvas)
            pen.mark(canvas, x, 4.5, 1.9)

    return Figure(9, paint, width, after=0)
