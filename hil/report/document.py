"""Page furniture: an A4 PDF with its number and "page x of y" on every page, bookmarks and contents."""

import io
from collections.abc import Iterable, Iterator

from reportlab import rl_config
from reportlab.lib.pagesizes import A4
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import BaseDocTemplate, CondPageBreak, Flowable, Frame, PageTemplate

from hil.report import fonts
from hil.report.blocks import BODY, GREY, MARGIN, RULE, SMALL, WIDTH, Heading, Text, shortened, write

HEIGHT = A4[1] - 2 * MARGIN - 16
ROOM_FOR_TEXT, ROOM_FOR_ROWS = 28.0, 50.0

rl_config.useA85 = 0  # text-safe streams are a quarter larger, and slow to make


class Contents(Flowable):
    """Stands in the story where the table of contents is to be."""


class _ContentsLine(Flowable):
    def __init__(self, heading: Heading, key: str) -> None:
        super().__init__()
        self.heading, self.key, self.width, self.height = heading, key, WIDTH, 13.0

    def draw(self) -> None:
        indent = 14 * self.heading.level
        title = shortened(self.heading.text, WIDTH - 60, BODY)
        write(self.canv, indent, 4, title, BODY, bold=not indent)
        self.canv.setStrokeColor(RULE)
        self.canv.setLineWidth(0.2)
        self.canv.line(indent, 0.5, WIDTH, 0.5)
        self.canv.doForm(f"page-of-{self.key}")
        self.canv.linkRect("", self.key, (0, 0, WIDTH, self.height), relative=1)


class _Document(BaseDocTemplate):
    """Page numbers are forms that are filled in last, so that one pass is enough."""

    def __init__(self, file: io.BytesIO, title: str, number: str, author: str, keywords: str) -> None:
        super().__init__(
            file,
            pagesize=A4,
            title=title,
            subject=number,
            author=author,
            keywords=keywords,
            creator="afdd-hil",
            lang="en",
            initialFontName=fonts.REGULAR,
        )
        frame = Frame(MARGIN, MARGIN + 6, WIDTH, HEIGHT, 0, 0, 0, 0)
        self.addPageTemplates(PageTemplate(frames=[frame]))
        self.keys: dict[Heading, str] = {}
        self.pages: dict[str, int] = {}
        self._doSave = 0

    def afterFlowable(self, flowable: Flowable) -> None:
        if key := self.keys.get(flowable):
            self.pages[key] = self.page
            self.canv.bookmarkHorizontalAbsolute(key, self.frame._y + flowable.height + 16)
            self.canv.addOutlineEntry(flowable.text, key, flowable.level, closed=True)

    def afterPage(self) -> None:
        canvas = self.canv
        write(canvas, MARGIN, A4[1] - MARGIN + 8, shortened(self.title, WIDTH, SMALL), colour=GREY)
        write(canvas, MARGIN, MARGIN - 16, shortened(self.subject, WIDTH - 80, SMALL), colour=GREY)
        canvas.setStrokeColor(RULE)
        canvas.setLineWidth(0.4)
        for y in (A4[1] - MARGIN + 3, MARGIN - 6):
            canvas.line(MARGIN, y, MARGIN + WIDTH, y)
        canvas.doForm(f"page-{self.page}")

    def close(self) -> None:
        for page in range(1, self.page + 1):
            _form(self.canv, f"page-{page}", MARGIN + WIDTH, MARGIN - 16, f"Page {page} of {self.page}", SMALL)
        for key, page in self.pages.items():
            _form(self.canv, f"page-of-{key}", WIDTH, 4, str(page), BODY)
        self.canv.showOutline()
        self.canv.save()


def _form(canvas: Canvas, name: str, right: float, y: float, text: str, size: float) -> None:
    canvas.beginForm(name)
    write(canvas, right, y, text, size, "right")
    canvas.endForm()


def build_pdf(story: Iterable[Flowable], *, title: str, number: str, author: str = "", keywords: str = "") -> bytes:
    """`title` heads every page, and `number` stands at its foot."""
    fonts.widths(fonts.REGULAR)
    story = list(story)
    document = _Document(file := io.BytesIO(), title, number, author, keywords)
    document.keys = {part: f"h{n}" for n, part in enumerate(story) if isinstance(part, Heading) and part.level < 2}
    document.build(list(_laid_out(story, document.keys)))
    document.close()
    return file.getvalue()


def _laid_out(story: list[Flowable], keys: dict[Heading, str]) -> Iterator[Flowable]:
    for place, part in enumerate(story):
        if isinstance(part, Contents):
            yield from (_ContentsLine(heading, key) for heading, key in keys.items())
            continue
        if isinstance(part, Heading):
            yield CondPageBreak(_opening_height(story[place : place + 4]))
        yield part


def _opening_height(parts: list[Flowable]) -> float:
    """Of a heading with its first figure and caption, or its first lines or rows, which stay on one page."""
    height = 0.0
    for part in parts:
        height += ROOM_FOR_TEXT
        if not isinstance(part, Text):
            return height + float(getattr(part, "height", 0) or ROOM_FOR_ROWS)
    return height
