"""All that a case depends on beside its own parameters: the standard, the device's rating and the fixtures."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, Field, field_validator

from hil.case import Limit
from hil.circuit.elements import DynamicArc
from hil.circuit.scenario import Supply
from hil.config import File, Section, load
from hil.duts.device import DeviceFile
from hil.project import Project
from hil.standards.standard import ArcSource, Standard, TimeTable

SOLVER_RATES_HZ = (200_000.0, 500_000.0, 1_000_000.0)

# The bounds here are wide of any real mains, and catch a value typed in per cent or in thousandths.
Ratio = Annotated[float, Field(ge=0.25, le=2)]
Share = Annotated[float, Field(ge=-0.25, le=0.25)]
Onset = Annotated[float, Field(ge=0, le=10)]


def solver_rate_hz(device_rate_hz: float) -> float:
    """The first rate that is four times the device's, or else the last."""
    return next((rate for rate in SOLVER_RATES_HZ if rate >= 4 * device_rate_hz), SOLVER_RATES_HZ[-1])


class Mains(Section):
    resistance_ohm: float = Field(ge=0, le=10)
    inductance_h: float = Field(ge=0, le=0.02)
    frequency_error: float = Field(ge=0, le=0.1)
    flicker: float = Field(ge=0, le=0.2)
    harmonics: dict[Annotated[int, Field(ge=2, le=50)], tuple[Share, Share]]


class Spread(Section):
    """The ranges that `hil margin` draws each shot from, as ratios to the nominal value."""

    arc_voltage_ratio: tuple[Ratio, Ratio]
    supply_ratio: tuple[Ratio, Ratio]
    frequency_ratio: tuple[Ratio, Ratio]
    sensor_gain: tuple[Ratio, Ratio]


@dataclass(frozen=True)
class Variation:
    arc_voltage_ratio: float = 1.0
    supply_ratio: float = 1.0
    frequency_ratio: float = 1.0
    sensor_gain: float = 1.0

    def __str__(self) -> str:
        return ", ".join(f"{name} {value:.3f}" for name, value in vars(self).items())


def _arc_keys(keys: dict[str, Any]) -> dict[str, Any]:
    return DynamicArc.model_validate(keys).model_dump(exclude_unset=True)


class ConditionsFile(File):
    overrun_s: float = Field(ge=0.05, le=10)
    onset_s: tuple[Onset, Onset]
    supply: Mains
    arc: dict[ArcSource, Annotated[dict[str, Any], AfterValidator(_arc_keys)]]
    margin: Spread

    @field_validator("onset_s")
    @classmethod
    def _rises(cls, span: tuple[float, float]) -> tuple[float, float]:
        if span[0] > span[1]:
            raise ValueError("it must be [earliest, latest]")
        return span


@dataclass(frozen=True, eq=False)
class Conditions:
    standard: Standard
    device: DeviceFile
    project: Project
    arc_source: ArcSource = "cable"
    varied: bool = False  # each shot draws a `Variation`

    @cached_property
    def file(self) -> ConditionsFile:
        return load(ConditionsFile, self.project.find("fixtures/conditions.toml"))

    @cached_property
    def table(self) -> TimeTable:
        return self.standard.time_table(self.device.rated_voltage_v, self.device.rated_current_a)

    @property
    def lowest_a(self) -> float:
        return self.table.currents_a[0]

    @property
    def solver_rate_hz(self) -> float:
        return solver_rate_hz(self.device.input.sample_rate_hz)

    def time_limit(self, current_a: float) -> Limit:
        return self.table.limit(current_a, self.standard.factor(self.arc_source))

    def resistor_ohm(self, current_a: float, supply_ratio: float = 1.0) -> float:
        """For a current of the table, at the voltage applied."""
        drop_v = self.standard.arc_drop_v if self.table.currents_flow == "while_arcing" else 0.0
        return (self.device.rated_voltage_v * supply_ratio - drop_v) / current_a

    def nominal_supply(self, supply_ratio: float = 1.0) -> Supply:
        return Supply(
            voltage_v=self.device.rated_voltage_v * supply_ratio,
            frequency_hz=self.device.mains_hz,
            resistance_ohm=self.file.supply.resistance_ohm,
            inductance_h=self.file.supply.inductance_h,
        )

    def arc(self, keys: dict[str, Any], variation: Variation) -> dict[str, Any]:
        """The plan's arc, with these keys over those of its source."""
        keys = {"model": "dynamic", **self.file.arc.get(self.arc_source, {}), **keys}
        return keys | {"voltage_v": keys.get("voltage_v", DynamicArc().voltage_v) * variation.arc_voltage_ratio}

    def drawn_variation(self, rng: np.random.Generator) -> Variation:
        if not self.varied:
            return Variation()
        return Variation(**{name: rng.uniform(min(span), max(span)) for name, span in self.file.margin})

    def drawn_supply(self, rng: np.random.Generator, supply_ratio: float, frequency_ratio: float) -> Supply:
        """One shot's mains: distorted, a little off frequency, at its own point on the wave."""
        mains = self.file.supply
        error = mains.frequency_error * rng.uniform(-1, 1)
        drawn = {
            "frequency_hz": self.device.mains_hz * frequency_ratio * (1 + error),
            "phase_deg": rng.uniform(0, 360),
            "harmonics": {order: rng.uniform(min(span), max(span)) for order, span in mains.harmonics.items()},
            "flicker": mains.flicker,
        }
        return self.nominal_supply(supply_ratio).model_copy(update=drawn)
