"""A standard's file: its limit tables and its tests, each with how well it is established."""

from itertools import pairwise
from math import prod
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from hil.case import Expect, Limit
from hil.config import File, Section, read_toml, validate
from hil.errors import InputError

SHIPPED = Path(__file__).parent
VOLTAGE_TOLERANCE = 0.11  # a table serves devices rated this near its voltage
MAX_LIMIT_S = 10.0  # a limit typed in milliseconds would pass any device that trips at all
MAX_REPEATS = 1000
MAX_CASES = 10_000
MAX_HALF_CYCLES_PER_S = 130  # at 65 Hz

ArcSource = Literal["cable", "generator"]


class Table(Section):
    name: str
    provenance: str
    currents_a: tuple[PositiveFloat, ...] = Field(min_length=1)

    def _check(self, limits: tuple[float, ...]) -> None:
        if len(limits) != len(self.currents_a) or any(a >= b for a, b in pairwise(self.currents_a)):
            raise ValueError("`currents_a` must rise, with one limit for each")


class TimeTable(Table):
    """Longest break times of series arcs along a carbonised cable."""

    voltage_v: PositiveFloat
    rated_current_a: PositiveFloat | None = None  # where the table depends on the device's rating
    currents_flow: Literal["while_arcing", "before_arcing"]
    limits_s: tuple[PositiveFloat, ...]

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        self._check(self.limits_s)
        if max(self.limits_s) > MAX_LIMIT_S:
            raise ValueError(f"`limits_s` holds {max(self.limits_s):g}: give seconds, at most {MAX_LIMIT_S:g}")
        return self

    def limit(self, current_a: float, factor: float = 1.0) -> Limit:
        """Interpolated linearly; outside the table its end holds. At a corner the steeper side is the slope."""
        below, at, above = np.interp(current_a * np.array([0.999, 1, 1.001]), self.currents_a, self.limits_s)
        slope = max(abs(at - below), abs(above - at)) / (0.001 * current_a)
        return Limit(time_s=round(float(at) * factor, 9), slope_s_per_a=float(slope) * factor)


class CountTable(Table):
    """Most arcing half-cycles of parallel arcs within a window, by prospective current."""

    half_cycles: tuple[PositiveInt, ...]
    window_s: float = Field(0.5, gt=0, le=MAX_LIMIT_S)

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        self._check(self.half_cycles)
        if max(self.half_cycles) > self.window_s * MAX_HALF_CYCLES_PER_S:
            raise ValueError(f"{max(self.half_cycles)} half-cycles do not fit in `window_s`, so no device could fail")
        return self

    def limit(self, current_a: float) -> Limit:
        """Between two currents the stricter count holds."""
        row = min(int(np.searchsorted(self.currents_a, current_a)), len(self.currents_a) - 1)
        return Limit(half_cycles=self.half_cycles[row], window_s=self.window_s)


class Test(Section):
    """One row of a standard's tests. It has a case for each combination of its lists."""

    __test__ = False

    clause: str
    title: str
    setup: str  # a function of hil.plan.setups
    expect: Expect = "trip"
    repeats: int = Field(3, ge=1, le=MAX_REPEATS)
    currents: tuple[PositiveFloat | Literal["table", "lowest", "rated", "parallel"], ...] = ()
    loads: tuple[str, ...] = ()
    starting: tuple[str, ...] = ()  # loads that also get an arc during their start-up
    configurations: tuple[str, ...] = ()
    arguments: dict[str, float | str] = {}  # the same for each case

    @model_validator(mode="after")
    def _starts_its_own_loads(self) -> Self:
        if stray := [name for name in self.starting if name not in self.loads]:
            raise ValueError(f"`starting` names `{stray[0]}`, which `loads` lacks")
        return self


class Standard(File):
    name: str
    title: str
    edition: str
    provenance: str
    arc_drop_v: NonNegativeFloat = 50.0  # a resistor for a current "while arcing" is set this much lower
    generator_factor: float = Field(1.0, ge=1, le=5)
    series: tuple[TimeTable, ...] = Field(min_length=1)
    parallel: CountTable | None = None
    test: tuple[Test, ...] = ()

    @model_validator(mode="after")
    def _can_be_played(self) -> Self:
        if any(t.currents_flow == "while_arcing" and self.arc_drop_v >= 0.8 * t.voltage_v for t in self.series):
            raise ValueError("`arc_drop_v` must be under 80 % of each table's `voltage_v`")
        named = max(len(table.currents_a) for table in (*self.series, self.parallel) if table)
        cases = 0
        for test in self.test:
            currents = sum(named if current in ("table", "parallel") else 1 for current in test.currents)
            cases += prod(count or 1 for count in (currents, len(test.loads), len(test.configurations)))
        if cases > MAX_CASES:
            raise ValueError(f"its tests are over the limit of {MAX_CASES:,} cases")
        return self

    def time_table(self, voltage_v: float | None = None, rated_current_a: float | None = None) -> TimeTable:
        """The table for a device. With no voltage, that of the first table."""
        voltage_v = voltage_v or self.series[0].voltage_v
        near = [t for t in self.series if abs(voltage_v / t.voltage_v - 1) <= VOLTAGE_TOLERANCE]
        if not near:
            known = " or ".join(dict.fromkeys(f"{t.voltage_v:g} V" for t in self.series))
            raise InputError(f"{self.title} has limits for {known} devices, and this one is rated {voltage_v:g} V")
        for table in near:
            if table.rated_current_a in (None, rated_current_a):
                return table
        ratings = ", ".join(f"{t.rated_current_a:g} A" for t in near)
        given = f"not {rated_current_a:g} A" if rated_current_a else "so give the rated current"
        raise InputError(f"{self.title} has limits for devices rated {ratings}, {given}")

    def factor(self, arc_source: ArcSource) -> float:
        return self.generator_factor if arc_source == "generator" else 1.0


def standard_names() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob("*.toml"))


def load_standard(name: str, folder: Path = Path()) -> Standard:
    """A shipped standard by name, or a laboratory's own file, relative to `folder`."""
    path = _find(name, folder)
    return validate(Standard, _with_base(path), path)


def _find(name: str, folder: Path) -> Path:
    if name.lower().endswith(".toml"):
        return folder / name
    if name.lower() not in standard_names():
        raise InputError(f"unknown standard `{name}`: expected {', '.join(standard_names())} or a .toml file")
    return SHIPPED / f"{name.lower()}.toml"


def _with_base(path: Path, depth: int = 0) -> dict[str, Any]:
    """A file that names a `base` replaces only the top-level keys that it gives."""
    keys = read_toml(path)
    if "base" not in keys:
        return keys
    if depth > 4:
        raise InputError(f"{path}: `base` goes round in a circle")
    if "name" not in keys or "provenance" not in keys:
        raise InputError(f"{path}: a file with a `base` needs its own `name` and `provenance`")
    base = _with_base(_find(str(keys.pop("base")), path.parent), depth + 1)
    return base | keys
