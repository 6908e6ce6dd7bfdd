"""A table that is cut into pages in linear time. reportlab's own measures all its remaining rows again on each page."""

import copy
from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate

from reportlab.platypus import Flowable, Table

TALL = 250.0  # a group of rows that is taller than this may be split


class Paged(Flowable):
    """`grid` makes the table of a range of rows, with its header. A page begins only at a row in `breaks`."""

    def __init__(
        self, grid: Callable[[range], Table], header: float, heights: Sequence[float], breaks: Sequence[int]
    ) -> None:
        super().__init__()
        self.grid, self.header, self.tops = grid, header, [0.0, *accumulate(heights)]
        self.breaks = sorted({0, *breaks, len(heights)})
        self.rows, self.spaceAfter = range(len(heights)), 7

    def wrap(self, room: float, _: float) -> tuple[float, float]:
        self.width = room
        return room, self._height(self.rows.stop)

    def split(self, room: float, height: float) -> list[Flowable]:
        following = self.breaks[bisect_right(self.breaks, self.rows.start)]
        end = self.breaks[max(bisect_right(self.breaks, height, key=self._height) - 1, 0)]
        if end >= following:
            parts = [self.grid(range(self.rows.start, end))]
        elif self._height(end := following) > TALL:
            parts = self.grid(range(self.rows.start, end)).split(room, height)
        else:
            return []
        rest = copy.copy(self)
        rest.rows = range(end, self.rows.stop)
        rest.__dict__.pop("_postponed", None)  # reportlab's mark on what has already waited for a new page
        return [*parts, rest] if parts and rest.rows else parts

    def draw(self) -> None:
        table = self.grid(self.rows)
        table.wrapOn(self.canv, self.width, self._height(self.rows.stop))
        table.drawOn(self.canv, 0, 0)

    def _height(self, end: int) -> float:
        return self.header + self.tops[end] - self.tops[self.rows.start]
