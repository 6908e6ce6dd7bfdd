"""Verdicts for a table of trip times that were measured elsewhere."""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hil.case import Limit
from hil.errors import InputError
from hil.recordings.dialect import SPACES, Dialect, open_text, split
from hil.recordings.table import cell
from hil.results.records import RunVerdict, Shot, ShotVerdict
from hil.standards.decision import judge_time
from hil.standards.standard import VOLTAGE_TOLERANCE, ArcSource, Standard, TimeTable
from hil.units import ms

MAX_BYTES = 5_000_000
SHORTEST_S = 0.003  # no contacts open sooner, and seconds typed under `trip_time_ms` come out below it
NO_TRIP = re.compile(r"no[ _-]?trip|not[ _-]tripped|did not trip|never|inf|∞", re.IGNORECASE)
# Heading -> the quantity, and its size in SI units.
COLUMNS = {
    "current_a": ("current_a", 1.0),
    "trip_time_ms": ("trip_time_s", 1e-3),
    "trip_time_s": ("trip_time_s", 1.0),
    "uncertainty_ms": ("uncertainty_s", 1e-3),
    "uncertainty_s": ("uncertainty_s", 1.0),
    "half_cycles": ("half_cycles", 1.0),
}


@dataclass(frozen=True)
class Reading:
    """A time or count is infinite where the device did not trip."""

    line: int
    current_a: float
    trip_time_s: float | None = None
    uncertainty_s: float | None = None
    half_cycles: float | None = None


@dataclass(frozen=True)
class Limits:
    """The limits for a device of which the rating may be unknown."""

    standard: Standard
    tables: tuple[TimeTable, ...]  # several if the rating would choose between them
    arc_source: ArcSource

    @classmethod
    def of(cls, standard: Standard, arc_source: ArcSource, voltage_v: float | None, rated_a: float | None) -> "Limits":
        volts = voltage_v or standard.series[0].voltage_v
        near = tuple(t for t in standard.series if abs(volts / t.voltage_v - 1) <= VOLTAGE_TOLERANCE)
        return cls(standard, near if near and not rated_a else (standard.time_table(volts, rated_a),), arc_source)

    @property
    def lowest_a(self) -> float:
        return min(table.currents_a[0] for table in self.tables)

    @property
    def basis(self) -> str:
        table = self.tables[0]
        name = table.name if len(self.tables) == 1 else "the strictest limit of any rating, as none was given"
        flow = table.currents_flow.replace("_", " ")
        return f"{self.standard.title}, {name}; {table.voltage_v:g} V; currents {flow}; arc source: {self.arc_source}"

    def at(self, current_a: float) -> Limit:
        parallel = self.standard.parallel
        if parallel and current_a >= parallel.currents_a[0]:
            return parallel.limit(current_a)
        limits = (table.limit(current_a, self.standard.factor(self.arc_source)) for table in self.tables)
        return min(limits, key=lambda limit: limit.time_s or 0.0)


def table_current_a(standard: Standard, table: TimeTable, arcing_a: float) -> float:
    """A current measured while arcing, in the terms of a table that may give currents before the arc."""
    drop_v = standard.arc_drop_v if table.currents_flow == "before_arcing" else 0.0
    return arcing_a * table.voltage_v / (table.voltage_v - drop_v)


def judge_reading(reading: Reading, limits: Limits, uncertainty_s: float = 0.0) -> Shot:
    """`uncertainty_s` is for a reading that has none of its own."""
    limit, time_s, count = limits.at(reading.current_a), reading.trip_time_s, reading.half_cycles
    uncertainty_s = uncertainty_s if reading.uncertainty_s is None else reading.uncertainty_s
    verdict, reason = _decide(reading, limit, limits.lowest_a, uncertainty_s)
    return Shot(
        case=f"line {reading.line}",
        origin="recorded",
        expect="trip",
        test_current_a=reading.current_a,
        trip_time_s=None if time_s == math.inf else time_s,
        limit_s=None if reading.current_a < limits.lowest_a else limit.time_s,
        uncertainty_s=uncertainty_s,
        limit_uncertainty_s=0.0,
        half_cycles=None if count is None or count == math.inf else int(count),
        limit_half_cycles=limit.half_cycles,
        verdict=verdict,
        reason=reason,
    )


def _decide(reading: Reading, limit: Limit, lowest_a: float, uncertainty_s: float) -> tuple[ShotVerdict, str]:
    time_s, count = reading.trip_time_s, reading.half_cycles
    if time_s is not None and time_s <= 0:
        return "fail", f"a time of {ms(time_s)} is a trip before the arc, or no reading"
    if reading.current_a < lowest_a:
        return "not_applicable", f"there is no duty to trip under {lowest_a:g} A"
    if math.inf in (time_s, count):
        return "fail", "no trip"
    if limit.half_cycles is not None:
        if not count:
            return "inconclusive", "at this current arcing half-cycles are counted: give them under `half_cycles`"
        within = count <= limit.half_cycles
        words = f"tripped after {count:g} arcing half-cycles, {'within' if within else 'over'} the limit"
        return "pass" if within else "fail", f"{words} of {limit.half_cycles}"
    if time_s is None or limit.time_s is None:
        return "inconclusive", "at this current the limit is a time, and the row gives none"
    if time_s < SHORTEST_S:
        return "inconclusive", f"no contacts open in {ms(time_s)}: is the column's unit right?"
    return judge_time(time_s, limit.time_s, uncertainty_s)


def overall(shots: list[Shot]) -> RunVerdict:
    verdicts = {shot.verdict for shot in shots} - {"not_applicable"}
    return "fail" if "fail" in verdicts else "pass" if verdicts == {"pass"} else "incomplete"


def read_readings(path: Path) -> list[Reading]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"over the limit of {MAX_BYTES:,} bytes for a table of readings")
        with open_text(path) as file:
            return _readings(file.read(MAX_BYTES).rstrip("\x1a").split("\n"))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _readings(lines: list[str]) -> list[Reading]:
    at, separator, headings = _header(lines)
    columns = {n: heading for n, heading in enumerate(headings) if heading in COLUMNS}
    if len({COLUMNS[heading][0] for heading in columns.values()}) < len(columns):
        raise InputError(f"line {at} has two columns for one quantity: {', '.join(columns.values())}")
    if stray := [h for h in headings if h not in COLUMNS and h.startswith("uncertaint")]:
        raise InputError(f"line {at}: the column `{stray[0]}` must be `uncertainty_ms` or `uncertainty_s`")
    rows = {n: row for n, line in enumerate(lines[at:], at + 1) if any(row := split(line, separator))}
    if not rows:
        raise InputError("it has no readings under its headings")
    dialect = Dialect.of(separator, (cell(row, n) for row in rows.values() for n in columns))
    width = max(n for n, heading in enumerate(headings, 1) if heading)
    readings = []
    for line, row in rows.items():
        if any(row[width:]):
            raise InputError(f"line {line} has more cells than there are headings: is a comma its decimal mark?")
        values: dict[str, Any] = {
            COLUMNS[heading][0]: _value(cell(row, n), heading, dialect, line) for n, heading in columns.items()
        }
        if values["current_a"] is None or values.get("trip_time_s") is values.get("half_cycles") is None:
            raise InputError(f"line {line} lacks its current or its time; write `no trip` where there was none")
        readings.append(Reading(line, **values))
    return readings


def _header(lines: list[str]) -> tuple[int, str, list[str]]:
    for at, line in enumerate(lines[:200], 1):
        for separator in (",", ";", "\t", "|", SPACES):
            headings = [re.sub(r"[\W_]+", "_", text.lower()).strip("_") for text in split(line, separator)]
            if "current_a" in headings and {"trip_time_ms", "trip_time_s", "half_cycles"} & set(headings):
                return at, separator, headings
    raise InputError(
        "it has no row with the headings `current_a` and `trip_time_ms` (or `trip_time_s`); "
        "for a scope capture, give --trip-channel or --arc-voltage-channel"
    )


def _value(text: str, heading: str, dialect: Dialect, line: int) -> float | None:
    quantity, scale = COLUMNS[heading]
    if not text:
        return None
    if quantity in ("trip_time_s", "half_cycles") and NO_TRIP.fullmatch(text):
        return math.inf
    value = dialect.number(text)
    if value is None or not math.isfinite(value):
        raise InputError(f"line {line}: `{heading}` is {text[:40]!r}; expected a number such as 12{dialect.decimal}5")
    if (
        (quantity == "current_a" and value <= 0)
        or (quantity != "trip_time_s" and value < 0)
        or (quantity == "half_cycles" and value % 1)
    ):
        raise InputError(f"line {line}: `{heading}` cannot be {text}")
    return round(value * scale, 12)
