"""How a delimited text file is spelled: its encoding, separator and decimal mark."""

import csv
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import charset_normalizer

from hil.errors import InputError

HEAD_BYTES = 65_536
# No multi-byte code pages: a lone µ in a heading would pass for one of their characters.
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "latin_1"]
SPACES = " "  # as a separator, any run of them

_NUMBER = re.compile(r"[-+−]?(?:(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+−]?\d+)?|nan|inf|infinity|∞)", re.IGNORECASE | re.ASCII)
_GROUPED = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")


def encoding_of(path: Path) -> str:
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    match = charset_normalizer.from_bytes(head, cp_isolation=ENCODINGS, threshold=1.0).best()
    if match is None:
        raise InputError("it is not text in a known encoding")
    return "utf_8_sig" if match.encoding == "utf_8" else match.encoding


def open_text(path: Path) -> TextIO:
    return path.open(encoding=encoding_of(path), errors="replace")


def is_number(cell: str) -> bool:
    return len(cell) < 64 and bool(_NUMBER.fullmatch(cell))


def split(line: str, separator: str) -> list[str]:
    if separator == SPACES:
        return [cell.strip('"') for cell in re.findall(r'"[^"]*"|\S+(?: [(\[]\S*[)\]])?', line)]
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise InputError(f"a line is not delimited text: {error}") from error
    return [cell.strip() for cell in cells]


@dataclass(frozen=True)
class Dialect:
    separator: str
    decimal: str = "."

    @classmethod
    def of(cls, separator: str, cells: Iterable[str]) -> "Dialect":
        """Finds the decimal mark in a sample of the cells that hold values."""
        marked = [cell for cell in cells if is_number(cell) and ("," in cell or "." in cell)]
        telling = [cell for cell in marked if not _GROUPED.fullmatch(cell)]
        decimal = "," if marked and "," in (telling or marked)[0] else "."
        # Where semicolons separate, a point may well group thousands.
        if marked and not telling and (decimal == "," or separator == ";"):
            raise InputError(
                f"the mark in `{marked[0]}` may be a decimal mark or group thousands: "
                "save it with commas between the columns, decimal points and no grouping"
            )
        return cls(separator, decimal)

    def number(self, cell: str) -> float | None:
        if not is_number(cell) or ("." if self.decimal == "," else ",") in cell:
            return None
        return float(cell.replace(",", ".").replace("−", "-").replace("∞", "inf"))


def find_separator(lines: Sequence[str]) -> str:
    """`lines` are the first ones that are not blank. The later of them are taken to hold values."""
    body = lines[len(lines) // 2 :][-200:]
    for separator in ";\t|":
        if 2 * sum(separator in line.strip() for line in body) > len(body):
            return separator

    def share_of_numbers(separator: str) -> float:
        cells = [cell for line in body for cell in split(line, separator) if cell]
        return sum(map(is_number, cells)) / max(len(cells), 1)

    if not any("," in line for line in body) or share_of_numbers(SPACES) > share_of_numbers(","):
        return SPACES if any(len(line.split()) > 1 for line in body) else ";" if ";" in body[-1] else ","
    if all(re.fullmatch(r"[-+−]?\d+(,\d+([eE][-+]?\d+)?)?", line.strip()) for line in body):
        return _one_column_or_two(lines, body)
    return ","


def _one_column_or_two(lines: Sequence[str], body: Sequence[str]) -> str:
    """Lines such as `12,5` are two whole numbers, or one with a decimal comma."""
    if any(re.search(r",0\d|^-0,|[eE]", line) or "," not in line for line in body):
        return ";"
    headings = [line for line in lines if not is_number(line.strip())]
    if headings:
        return "," if "," in headings[-1] else ";"
    raise InputError(f"`{body[0].strip()}` may be two columns or one with a decimal comma: add a row of headings")
