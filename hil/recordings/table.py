"""Finds the block of numbers in a delimited text file, and reads it a piece at a time."""

import math
import re
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hil.errors import InputError
from hil.recordings.dialect import HEAD_BYTES, SPACES, Dialect, find_separator, is_number, open_text, split
from hil.recordings.recording import MAX_CHANNELS

PIECE_CHARS = 2_000_000
SMALL_CHARS = 400_000  # up to here, parsing in Python is quicker than importing polars
SAMPLE_ROWS = 400
MISSING = {"", "na", "n/a", "#n/a", "null", "none", "-", "--", "---"}
_DAMAGED = re.compile(r"#[\w/]+[!?]|#?n/a|null|\W?\d+[^\w\s]\d+", re.IGNORECASE)

Block = list[NDArray[np.float64]]  # an array for each column of numbers


@dataclass(frozen=True)
class Table:
    path: Path
    dialect: Dialect
    header: list[list[str]]  # the rows above the numbers, without the blank ones
    sample: list[list[str]]  # the first rows of numbers
    columns: list[int]  # those that hold numbers
    width: int
    skipped_lines: int

    @classmethod
    def find(cls, path: Path) -> "Table":
        with open_text(path) as file:
            lines = file.read(HEAD_BYTES).split("\n")
            if file.read(1):
                lines.pop()
        filled = {n: line for n, line in enumerate(lines) if line.strip(' \t,;|"\x1a')}
        filled = dict(islice(filled.items(), 3 * SAMPLE_ROWS))
        if not filled:
            raise InputError("it is empty" if lines else f"its first line is over {HEAD_BYTES:,} characters long")
        separator = find_separator(list(filled.values()))
        rows = {n: split(line, separator) for n, line in filled.items()}
        late = list(rows.values())[len(rows) // 2 :]
        if (width := max(map(len, late))) > MAX_CHANNELS:
            raise InputError(f"it has {width} columns, over the limit of {MAX_CHANNELS}: save a sample on each row")
        columns = [c for c in range(width) if 5 * sum(is_number(cell(row, c)) for row in late) > len(late)]
        if not columns:
            raise InputError(f"it has no column of numbers; one of its lines is `{list(filled.values())[-1][:60]}`")

        first = list(rows)[_header_rows(list(rows.values()), columns)]
        header, body = [row for n, row in rows.items() if n < first], [row for n, row in rows.items() if n >= first]
        dialect = Dialect.of(separator, (cell(row, c) for row in body for c in columns))
        return cls(path, dialect, header, body[:SAMPLE_ROWS], columns, max(map(len, [*late, *body[:50]])), first)

    def first_values(self, column: int) -> NDArray[np.float64]:
        return np.array([self.dialect.number(cell(row, column)) for row in self.sample], float)

    def pieces(self) -> Iterator[str]:
        """The text below the header, in whole lines."""
        with open_text(self.path) as file:
            for _ in range(self.skipped_lines):
                file.readline()
            while piece := file.read(PIECE_CHARS) + file.readline(HEAD_BYTES):
                yield piece

    def blocks(self) -> Iterator[Block]:
        line = self.skipped_lines
        with ThreadPoolExecutor(2) as pool:  # polars parses one piece while the next is read
            begun = ((piece, pool.submit(self._quickly, piece)) for piece in self.pieces())
            ahead = deque(islice(begun, 2))
            while ahead:
                piece, parsed = ahead.popleft()
                quick = parsed.result()
                ahead.extend(islice(begun, 1))
                yield quick or self._carefully(piece, line)
                line += len(quick[0]) if quick else piece.count("\n")

    def _quickly(self, piece: str) -> Block | None:
        """None for a piece with anything odd in it, or a small one."""
        if len(piece) <= SMALL_CHARS:
            return None
        import polars as pl

        if self.dialect.separator == SPACES and ("  " in piece or piece.startswith(" ") or " \n" in piece):
            piece = re.sub(r"(?m)^ | $", "", re.sub(r"  +", " ", piece))
        try:
            frame = pl.read_csv(
                piece.encode(),
                has_header=False,
                separator=self.dialect.separator,
                decimal_comma=self.dialect.decimal == ",",
                schema={str(c): pl.Float64 if c in self.columns else pl.String for c in range(self.width)},
            )
        except pl.exceptions.PolarsError:
            return None
        series = [frame[str(c)] for c in self.columns]
        return None if any(s.null_count() for s in series) else [s.to_numpy() for s in series]

    def _carefully(self, piece: str, lines_before: int) -> Block:
        values = []
        for line_number, line in enumerate(piece.split("\n"), lines_before + 1):
            row = split(line.rstrip("\x1a"), self.dialect.separator)
            if not any(row):
                continue
            if any(row[self.width :]):
                raise InputError(f"line {line_number:,} has {len(row)} cells, where the others have {self.width}")
            for column in self.columns:
                value = self.dialect.number(text := cell(row, column))
                if value is None and text.lower() not in MISSING:
                    raise InputError(
                        f"line {line_number:,}, column {column + 1}: expected a number with "
                        f"`{self.dialect.decimal}` as its decimal mark, found {text[:40]!r}"
                    )
                values.append(math.nan if value is None else value)
        return list(np.array(values, float).reshape(-1, len(self.columns)).T)


def _header_rows(rows: list[list[str]], columns: list[int]) -> int:
    """How many rows stand above the values. A first row of values that is damaged must not pass for headings."""
    lead, *others = columns
    count = next((n for n, row in enumerate(rows) if is_number(cell(row, lead)) and (row[1:] or not others)), 0)
    if count and _DAMAGED.fullmatch(cell(rows[count - 1], lead)):
        return count - 1
    if count > 1 and others and all(is_number(cell(rows[count - 1], c)) for c in others):
        return count - all(cell(rows[count - 2], c) and not is_number(cell(rows[count - 2], c)) for c in columns)
    return count


def cell(row: list[str], column: int) -> str:
    return row[column] if 0 <= column < len(row) else ""
