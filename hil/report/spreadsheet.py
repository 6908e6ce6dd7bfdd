"""Shots as CSV."""

import csv
import io
import json
from collections.abc import Iterable
from typing import Any

from hil.results.records import Shot

FORMULA_SIGNS = ("=", "+", "-", "@")


def shots_csv(shots: Iterable[Shot]) -> bytes:
    """With a byte-order mark, without which Excel misreads UTF-8."""
    writer = csv.writer(text := io.StringIO())
    writer.writerow(Shot.model_fields)
    writer.writerows(map(_cell, shot.model_dump(mode="json").values()) for shot in shots)
    return text.getvalue().encode("utf-8-sig")


def _cell(value: Any) -> Any:
    if isinstance(value, list):
        value = "; ".join(value)
    elif isinstance(value, dict):
        value = json.dumps(value, ensure_ascii=False) if value else ""
    # A spreadsheet would run such text as a formula.
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(FORMULA_SIGNS) else value
