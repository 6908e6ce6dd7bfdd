"""How each verdict looks: in a table's cell and as a point on a plot."""

from collections.abc import Iterable

from reportlab.lib.colors import Color

from hil.report.blocks import AMBER, GREEN, PALE_AMBER, PALE_RED, RED, SMALL, Cell, Text
from hil.report.findings import LETTERS
from hil.report.plot import Pen, gauge
from hil.results.records import Shot, ShotVerdict

PENS = {
    "pass": Pen(GREEN, 0.6, shape="circle"),
    "fail": Pen(RED, 0.9, shape="cross"),
    "inconclusive": Pen(AMBER, 0.7, shape="square"),
}
MISSED = Pen(RED, 0.8, shape="triangle")
TINTS: dict[ShotVerdict | None, Color] = {
    "fail": PALE_RED,
    "error": PALE_AMBER,
    "inconclusive": PALE_AMBER,
    None: PALE_AMBER,
}
KEY = (
    "P: pass. F: fail. INC: inconclusive. ERR: the bench, a file or the device's software broke. "
    "N/A: waived by the standard. N/T: excluded beforehand. N/R: not run in full."
)


def letter(verdict: ShotVerdict | None, *, bold: bool = False) -> Text:
    return Text(LETTERS[verdict], SMALL, "centre", bold=bold or verdict in TINTS, after=0)


def tints(column: int, verdicts: Iterable[ShotVerdict | None]) -> dict[tuple[int, int], Color]:
    """For a table with a verdict in each row."""
    return {(column, row): TINTS[verdict] for row, verdict in enumerate(verdicts) if verdict in TINTS}


def shares_gauge(shots: Iterable[Shot], width: float) -> Cell:
    marks = [(shot.share_of_limit, PENS[shot.verdict]) for shot in shots if shot.share_of_limit is not None]
    return gauge(marks, width) if marks else ""
