"""The trend page: each case's margin over time."""

from collections.abc import Sequence
from typing import Any

from hil.report.findings import templates
from hil.results.history import Series

MARKS = {"pass": "P", "fail": "F", "inconclusive": "I", "error": "E"}


def trend_page(series: Sequence[Series]) -> bytes:
    return templates().get_template("trend.html").render(data=list(map(_series, series))).encode()


def _series(series: Series) -> dict[str, Any]:
    cases = []
    for case in dict.fromkeys(case for run in reversed(series.runs) for case in run.cases):
        found = [run.cases.get(case, ("", None)) for run in series.runs]
        marks = "".join(MARKS.get(verdict, " ") for verdict, _ in found)
        if marks.strip():
            cases.append({"case": case, "marks": marks, "shares": [share for _, share in found]})
    return {
        "name": series.name,
        "runs": [run.model_dump(include={"id", "started_at", "verdict", "firmware", "seed"}) for run in series.runs],
        "changes": series.firmware_changes,
        "flaky": series.flaky,
        "cases": cases,
    }
