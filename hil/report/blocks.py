"""What a PDF's story is made of: text, headings and tables. Text is never markup, so it prints as typed."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias

from reportlab.lib.colors import Color, black
from reportlab.lib.pagesizes import A4
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Flowable, Table

from hil.report import fonts
from hil.report.paging import Paged

MARGIN = 48.0
WIDTH = A4[0] - 2 * MARGIN
BODY, SMALL = 8.8, 7.2
LEADING = 1.32
PAD, PAD_ABOVE = 3.0, 2.0
MAX_CHARACTERS = 4000  # of one text; a device's error message can be of any length

# Colour only repeats what a word, a shape or a dash already says, so a grey print loses nothing.
INK, GREY, RULE, SHADE = (
    Color(0.09, 0.2, 0.36),
    Color(0.35, 0.35, 0.35),
    Color(0.72, 0.72, 0.72),
    Color(0.93, 0.94, 0.95),
)
RED, AMBER, GREEN = Color(0.7, 0.07, 0.07), Color(0.6, 0.36, 0), Color(0.05, 0.4, 0.16)
PALE_RED, PALE_AMBER, PALE_GREEN = Color(1, 0.86, 0.85), Color(1, 0.94, 0.78), Color(0.88, 0.96, 0.89)

STYLE = (
    ("FONT", (0, 0), (-1, -1), fonts.REGULAR),
    ("VALIGN", (0, 0), (-1, -1), "TOP"),
    ("GRID", (0, 0), (-1, -1), 0.3, RULE),
    *((f"{side}PADDING", (0, 0), (-1, -1), PAD) for side in ("LEFT", "RIGHT")),
    *((f"{side}PADDING", (0, 0), (-1, -1), PAD_ABOVE) for side in ("TOP", "BOTTOM")),
)

Align = Literal["left", "centre", "right"]
Cell: TypeAlias = str | Flowable | list[Flowable]
SHIFT = {"left": 0.0, "centre": 0.5, "right": 1.0}


def write(
    canvas: Canvas,
    x: float,
    y: float,
    line: str,
    size: float = SMALL,
    align: Align = "left",
    *,
    bold: bool = False,
    colour: Color = black,
) -> None:
    """One line, with its baseline at `y`."""
    font = fonts.BOLD if bold else fonts.REGULAR
    text = canvas.beginText(x - (SHIFT[align] and SHIFT[align] * fonts.width(line, size, font)), y)
    text.setFillColor(colour)
    for name, span in fonts.spans(line, font):
        text.setFont(name, size)
        text.textLine(span) if span is line else text.textOut(span)  # textLine does not measure it again
    canvas.drawText(text)


def shortened(line: str, room: float, size: float) -> str:
    first, *rest = fonts.wrapped(line[:MAX_CHARACTERS], room - size, size)
    return f"{first}…" if rest else first


class Text(Flowable):
    """A paragraph. It keeps its line ends, and may be split across pages."""

    def __init__(
        self,
        text: str,
        size: float = BODY,
        align: Align = "left",
        *,
        bold: bool = False,
        colour: Color = black,
        after: float = 5.0,
    ) -> None:
        super().__init__()
        cut = len(text) - MAX_CHARACTERS
        self.text = f"{text[:MAX_CHARACTERS]}… ({cut:,} more characters)" if cut > 100 else text
        self.size, self.align, self.bold, self.colour, self.spaceAfter = size, align, bold, colour, after
        self.width, self.lines = 0.0, list[str]()

    def wrap(self, room: float, _: float) -> tuple[float, float]:
        if room != self.width:
            self.lines = fonts.wrapped(self.text, room, self.size, fonts.BOLD if self.bold else fonts.REGULAR)
            self.width, self.height = room, len(self.lines) * self.size * LEADING
        return self.width, self.height

    def split(self, room: float, height: float) -> list["Text"]:
        self.wrap(room, height)
        fitting = int(height / (self.size * LEADING))
        parts = (self.lines[:fitting], self.lines[fitting:]) if 2 <= fitting < len(self.lines) else ()
        return [Text("\n".join(part), self.size, self.align, bold=self.bold, colour=self.colour) for part in parts]

    def draw(self) -> None:
        for number, line in enumerate(self.lines):
            y = self.height - self.size * (number * LEADING + 1)
            x = SHIFT[self.align] * self.width
            write(self.canv, x, y, line, self.size, self.align, bold=self.bold, colour=self.colour)


class Heading(Text):
    """At levels 0 and 1 it enters the contents and the bookmarks."""

    def __init__(self, text: str, level: int = 0) -> None:
        super().__init__(text, (13, 10, BODY)[level], bold=True, colour=INK)
        self.level, self.spaceBefore = level, (16, 11, 8)[level]


def caption(text: str) -> Text:
    return Text(text, SMALL, colour=GREY, after=8)


def table(
    header: Sequence[str] | None,
    rows: Iterable[Sequence[Cell]],
    shares: Sequence[float],
    *,
    centred: Collection[int] = (),
    tints: Mapping[tuple[int, int], Color] | None = None,
    breaks: Sequence[int] | None = None,
    size: float = SMALL,
) -> Flowable:
    """`shares` divide the page's width among the columns.

    `tints` are by (column, row), and `breaks` are the only rows that may begin a page. Neither counts the header.
    """

    widths, tinted = column_widths(shares), tints or {}

    def cell(value: Cell, column: int, bold: bool = False) -> list[Flowable]:
        if isinstance(value, str):
            return [Text(value, size, "centre" if column in centred else "left", bold=bold, after=0)] if value else []
        return value if isinstance(value, list) else [value]

    def height(row: list[list[Flowable]]) -> float:
        rooms = (width - 2 * PAD for width in widths)
        each = (sum(part.wrap(room, A4[1])[1] for part in parts) for parts, room in zip(row, rooms, strict=True))
        return float(max(each)) + 2 * PAD_ABOVE

    head = [[cell(name, column, True) for column, name in enumerate(header)]] if header else []
    body = [[cell(value, column) for column, value in enumerate(row)] for row in rows]
    head_heights, heights = list(map(height, head)), list(map(height, body))

    def grid(own: range) -> Table:
        places = ((x, y, (x, y - own.start + len(head))) for y in own for x in range(len(widths)))
        style: list[tuple[Any, ...]] = [
            *STYLE,
            ("BACKGROUND", (0, 0), (-1, 0) if header else (0, -1), SHADE),
            *(("BACKGROUND", at, at, tinted[x, y]) for x, y, at in places if (x, y) in tinted),
        ]
        cells = [[parts or "" for parts in row] for row in head + body[own.start : own.stop]]
        row_heights = head_heights + heights[own.start : own.stop]
        return Table(cells, widths, row_heights, style, repeatRows=len(head), splitInRow=60)

    return Paged(grid, sum(head_heights), heights, range(len(body)) if breaks is None else breaks)


def column_widths(shares: Sequence[float]) -> list[float]:
    return [WIDTH * share / sum(shares) for share in shares]


def facts(pairs: Mapping[str, str | None], size: float = SMALL) -> Flowable:
    """Names beside their values. A value of None leaves its row out."""
    return table(None, [(name, value) for name, value in pairs.items() if value is not None], (3, 7), size=size)
