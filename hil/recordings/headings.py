"""What the rows above a text file's numbers say: names, units and the sample interval."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from hil.errors import InputError
from hil.recordings import units
from hil.recordings.dialect import SPACES, is_number
from hil.recordings.table import Table, cell

_VALUE = r"[-+]?\d+(?:[.,]\d*)?(?:e[-+]?\d+)?"
_INTERVAL = r"sampl(?:e|ing)[ _]?(?:interval|period)|[tx]inc|delta[ _]?[tx]|dt|signalresolution"
_RATE = r"sampl(?:e|ing)[ _]?(?:rate|frequency)(?:_hz)?|fs"
_UNIT_ROW_WORDS = {"", "sequence", "value", "-"}
TDS_SETTINGS = 4  # Tektronix TDS and TBS scopes list a channel's settings this many columns to its left


@dataclass(frozen=True)
class Heading:
    name: str
    unit: str | None = None


def headings(table: Table) -> dict[int, Heading]:
    """One for each column of numbers. The name is empty where the file gives none."""
    rows, columns = list(table.header), table.columns
    unit_row = rows.pop() if rows and _is_unit_row(rows, columns) else []
    name_row = rows[-1] if rows else []
    if table.dialect.separator == SPACES:
        name_row = [word for word in name_row if word not in "#%"]
    _check_width(table, name_row)
    if not all(cell(name_row, c) for c in columns[1:]) or (
        table.dialect.separator == SPACES and len(name_row) != table.width
    ):
        name_row = []  # a title
    if any(is_number(text := cell(name_row, c)) and not (text.isdigit() and len(text) < 3) for c in columns):
        name_row = []  # a setting; but Keysight heads its channels 1, 2, ...

    in_volts = not table.header and "BaseUnit:eRS_UNIT_LEVEL_V" in _rohde_schwarz_header(table.path).split("\n")
    found = {}
    for c in columns:
        text = unicodedata.normalize("NFKC", cell(name_row, c)).lstrip("#% ")
        name, unit = units.split_heading(text)
        name = text if "_" in text or not name else name  # `current_a` is known by its whole name
        if (below := cell(unit_row, c).strip("()[] ")).lower() not in _UNIT_ROW_WORDS:
            name, unit = name if unit == below else text, below
        name = _setting(table, "channel data", c) or name or _setting(table, "source", c)
        found[c] = Heading(
            name, units.symbol(unit or _setting(table, "vertical units|y ?units", c) or "V" * in_volts or None)
        )
    return found


def _is_unit_row(rows: list[list[str]], columns: list[int]) -> bool:
    cells = [cell(rows[-1], c) for c in columns]
    known = [bool(units.parse(text) or re.fullmatch(r"[(\[].*[)\]]", text)) for text in cells]
    if len(rows) > 1 and all(cell(rows[-2], c) for c in columns) and units.factor(cells[0], "s"):
        return True
    fits = [is_unit or text.lower() in _UNIT_ROW_WORDS for is_unit, text in zip(known, cells, strict=True)]
    return len(rows) > 1 and (any(known) or "-" in cells) and all(fits)


def _check_width(table: Table, name_row: list[str]) -> None:
    whole = all("." not in text for row in table.sample for text in row)
    if table.dialect == type(table.dialect)(",") and whole and 1 < len(name_row) < len(table.columns):
        raise InputError(
            f"it has {len(name_row)} headings over {len(table.columns)} columns, so commas may be both separator "
            "and decimal mark: save it with semicolons or with decimal points"
        )


def _setting(table: Table, key: str, column: int) -> str:
    """What a row such as `Vertical Units,V` says of one column."""
    if not table.header:
        rows, at = table.sample[:30], column - TDS_SETTINGS
        return next((cell(row, at + 1) for row in rows if re.fullmatch(key, cell(row, at), re.IGNORECASE)), "")
    for row in table.header:
        if re.fullmatch(rf"(?:{key})\W*", row[0], re.IGNORECASE):
            return cell(row, max(column, 1)).rpartition(":")[2]
    return ""


def is_envelope(table: Table) -> bool:
    if re.search(r"(?m)^TraceType:.*(?:ENV|PEAK)", _rohde_schwarz_header(table.path), re.IGNORECASE):
        return True
    return any(_setting(table, "pt fmt|point format", c).upper().startswith("ENV") for c in table.columns)


def stated_time(table: Table) -> tuple[float | None, float | None]:
    """The sample interval and the first sample's time, where the header or a file beside it gives them."""
    for names, values in zip(table.header, table.header[1:], strict=False):
        keyed = dict(zip((name.lower() for name in names), values, strict=False))
        if is_number(keyed.get("increment", "")):  # Rigol
            return table.dialect.number(keyed["increment"]), table.dialect.number(keyed.get("start", ""))
    text = "\n".join(" ".join(row) for row in table.header) or _rohde_schwarz_header(table.path)
    rate_hz = _quantity(text, _RATE, "Hz")
    interval_s = _quantity(text, _INTERVAL, "s") or (1 / rate_hz if rate_hz else None)
    return interval_s, _quantity(text, "t0|xorg|xstart", "s")


def _quantity(text: str, key: str, base: str) -> float | None:
    pattern = rf"\b(?:{key}) ?(?:[(\[](\S+)[)\]])?[ :=]+(?:ch\d:)?({_VALUE})(?![\d.,]| \d{{3}}\b) ?([^\s\d:]*)"
    found = re.search(pattern, text, re.IGNORECASE)
    if not found or re.fullmatch(r"[1-9]\d{0,2}[.,]000", found[2]):  # which may be thousands
        return None
    unit = found[1] or found[3]
    scale = units.factor(unit, base) if unit else 1.0
    return float(found[2].replace(",", ".")) * scale if scale else None


def _rohde_schwarz_header(path: Path) -> str:
    """NAME.Wfm.csv has its settings in NAME.csv as `key:value:` lines, or in NAME.bin as XML."""
    if path.stem.lower().endswith(".wfm"):
        for suffix in (".csv", ".bin"):
            if (beside := path.with_name(path.stem[:-4] + suffix)).is_file():
                with beside.open(encoding="latin-1") as file:
                    text = file.read(1_000_000)
                tags = (dict(re.findall(r'(\w{1,20})="([^"]*)"', tag)) for tag in text.split("<Prop")[1:])
                return "\n".join(f"{tag.get('Name')}:{tag.get('Value')}" for tag in tags) or text
    return ""
