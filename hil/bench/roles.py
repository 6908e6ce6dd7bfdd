"""What a bench asks of an instrument. A driver fills one role, or source and digitiser together.

A driver connects on first use, gives every exchange a deadline, and raises `BenchError` for whatever goes wrong.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any, ClassVar, Literal, NamedTuple

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat

from hil.bench.traffic import Traffic
from hil.config import Section
from hil.duts.front_end import Channel
from hil.waveform import Samples

Line = Literal["current_a", "voltage_v", "zero_cross", "trip", "power"]

BEFORE_S = 0.02  # a record begins at least this long before the source starts
RATES_HZ = (20e3, 50e3, 100e3, 200e3, 500e3, 1e6, 2e6, 5e6, 10e6)


class Settings(Section):
    """An instrument's table in the bench file."""

    driver: str
    address: str = ""
    timeout_s: float = Field(5.0, gt=0, le=600)
    serial_number: str | None = None  # if given, another unit is refused
    calibrated: date | None = None
    calibration_due: date | None = None


class SourceSettings(Settings):
    outputs: dict[Channel, NonNegativeInt] = {"current_a": 1}
    max_v: PositiveFloat  # a ceiling on every output, of either sign
    timebase_ppm: NonNegativeFloat = 50.0


class DigitiserSettings(Settings):
    inputs: dict[Line, NonNegativeInt] = {"current_a": 1, "trip": 2}
    dividers: dict[Line, PositiveFloat] = {}  # 10 for a 10:1 probe
    accuracy_percent: NonNegativeFloat = 3.0
    timebase_ppm: NonNegativeFloat = 50.0
    skew_s: NonNegativeFloat = 1e-6  # between its inputs, probes included


class SwitchSettings(Settings):
    coils: dict[str, NonNegativeInt]
    inputs: dict[str, NonNegativeInt] = {}
    settle_s: float = Field(0.05, ge=0, le=300)  # from closing `power` until the device's supply is up
    off_s: float = Field(1.0, ge=0, le=300)  # from opening it until the device is dead


class SupplySettings(Settings):
    max_v: PositiveFloat
    max_a: PositiveFloat
    settle_s: float = Field(0.5, ge=0, le=60)


class Identity(NamedTuple):
    model: str
    serial_number: str = ""


@dataclass(frozen=True, eq=False)
class Record:
    """Volts by input, all on one clock."""

    volts: Mapping[int, Samples]
    rate_hz: float
    start_s: float  # when the source should have started, from the first sample
    slack_s: float = 0.004  # how far off that may be; under a quarter of a mains cycle where a trigger sets it


class Instrument(ABC):
    SETTINGS: ClassVar[type[Settings]] = Settings

    def __init__(self, settings: Any, traffic: Traffic) -> None:
        self.settings, self.traffic = settings, traffic

    @abstractmethod
    def identify(self) -> Identity:
        """Raises if it is not a model that this driver knows."""

    def make_safe(self) -> None:  # noqa: B027
        """Outputs off and relays open, whatever state it was left in."""

    def close(self) -> None:  # noqa: B027
        """Drops the connection."""


class Source(Instrument):
    SETTINGS: ClassVar[type[Settings]] = SourceSettings
    bandwidth_ratio: ClassVar[float] = 0.25  # of its sample rate
    starts_on_edge: ClassVar[bool] = False
    calibratable: ClassVar[bool] = True

    @property
    def coupling_hz(self) -> tuple[float, ...]:
        """The corners of its AC coupling, if it cannot play DC."""
        return ()

    @property
    def peak_v(self) -> float:
        return 10.0

    def rate_for(self, top_hz: float) -> float:
        """A sample rate that carries frequencies up to `top_hz`, or else the highest."""
        return next((rate for rate in RATES_HZ if rate * self.bandwidth_ratio >= top_hz), RATES_HZ[-1])

    def capacity(self) -> float:
        """In samples for each output. Asked with the outputs off."""
        return math.inf

    @abstractmethod
    def load(self, volts: Mapping[int, Samples], rate_hz: float, on_edge: bool) -> None:
        """With the outputs off. Each signal begins and ends at its resting level."""

    @abstractmethod
    def enable(self) -> None:
        """Outputs on, resting at the first sample."""

    @abstractmethod
    def fire(self) -> None:
        """Starts playing once, and returns at once."""

    @abstractmethod
    def make_safe(self) -> None: ...


class Digitiser(Instrument):
    SETTINGS: ClassVar[type[Settings]] = DigitiserSettings

    def longest_s(self, inputs: int, rate_hz: float) -> float:
        """The longest record of so many inputs at this rate or above."""
        return math.inf

    @abstractmethod
    def arm(self, ranges_v: Mapping[int, tuple[float, float]], duration_s: float, rate_hz: float) -> None:
        """Returns once it is ready to record from `BEFORE_S` before the source starts until `duration_s` after."""

    @abstractmethod
    def fetch(self) -> Record:
        """Waits for the end of the record."""


class Switch(Instrument):
    SETTINGS: ClassVar[type[Settings]] = SwitchSettings

    @abstractmethod
    def set(self, coil: str, closed: bool) -> None:
        """Confirmed by reading back. A closed relay must open by itself if this process dies."""

    @abstractmethod
    def read(self, name: str) -> bool:
        """One of its `inputs`."""

    @abstractmethod
    def verify(self) -> None:
        """Raises unless every relay has stayed as it was set."""

    @abstractmethod
    def make_safe(self) -> None: ...


class Supply(Instrument):
    SETTINGS: ClassVar[type[Settings]] = SupplySettings

    @abstractmethod
    def apply(self, voltage_v: float, frequency_hz: float) -> None: ...

    @abstractmethod
    def measure_v(self) -> float: ...

    @abstractmethod
    def make_safe(self) -> None: ...
