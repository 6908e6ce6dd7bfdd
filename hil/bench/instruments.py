"""The file of a bench with instruments: their addresses, wiring, ceilings and calibration dates."""

from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    SerializeAsAny,
    ValidationInfo,
    model_validator,
)

from hil.bench import roles
from hil.bench.actions import Action
from hil.bench.bench import Bench, BenchFile
from hil.config import RelativePath, Section
from hil.duts.device import DeviceFile
from hil.instruments import find_driver
from hil.measure.fidelity import Tolerances


def _filling(role: type[roles.Instrument]) -> BeforeValidator:
    """A table has the keys of the driver that it names."""

    def settings(keys: Any, info: ValidationInfo) -> Any:
        if not isinstance(keys, dict) or not isinstance(name := keys.get("driver"), str):
            raise ValueError("expected a table with the key `driver`")
        if ".py:" in name:
            name = str((info.context or {}).get("folder", Path.cwd()) / name)
        if not issubclass(driver := find_driver(name), role):
            raise ValueError(f"the driver `{keys['driver']}` is no {role.__name__.lower()}")
        return driver.SETTINGS.model_validate({**keys, "driver": name}, context=info.context)

    return BeforeValidator(settings)


class Amplifier(Section):
    amperes_per_v: float
    monitor_v_per_a: float  # of the current probe that the digitiser reads
    max_a: PositiveFloat  # peak

    @model_validator(mode="after")
    def _passes_a_signal(self) -> Self:
        if not self.amperes_per_v or not self.monitor_v_per_a:
            raise ValueError("neither scale may be zero")
        return self


class RackSettings(Section):
    """With this table no address in the file is opened: emulators on loopback take the instruments' places."""

    real_time: bool = False
    device: RelativePath | None = None  # what answers for a `wired` device; the reference device if left out
    generator_points: PositiveInt = 16_000_000
    delay_s: NonNegativeFloat = Field(35e-6, le=0.003)  # from the trigger to the signal
    clock_error_ppm: float = Field(12.0, ge=-1000, le=1000)  # of the scope against the generator


class InstrumentsFile(BenchFile):
    exclusive: ClassVar[bool] = True

    level: Literal["signal", "power"] = "signal"
    retries: int = Field(2, ge=0, le=5)
    isolation: str | None = Field(None, min_length=1)  # what stands between the mains and the instruments
    always_powered: bool = False  # the device has a supply of its own, which the bench cannot switch

    source: Annotated[SerializeAsAny[roles.SourceSettings], _filling(roles.Source)]
    digitiser: Annotated[SerializeAsAny[roles.DigitiserSettings], _filling(roles.Digitiser)] | None = None
    switch: Annotated[SerializeAsAny[roles.SwitchSettings], _filling(roles.Switch)] | None = None
    supply: Annotated[SerializeAsAny[roles.SupplySettings], _filling(roles.Supply)] | None = None
    amplifier: Amplifier | None = None

    reset: Action | None = None
    reclose: Action | None = None
    climate: Action | None = None
    ambient_c: float = 23.0
    tolerances: Tolerances = Tolerances()
    rack: RackSettings | None = None

    @property
    def instruments(self) -> dict[str, roles.Settings]:
        """In the order in which they are made safe: the signal goes before the device's power does."""
        named = {role: getattr(self, role) for role in ("source", "switch", "supply", "digitiser")}
        return {role: settings for role, settings in named.items() if settings}

    @property
    def recording(self) -> roles.DigitiserSettings:
        settings = self.digitiser or self.source
        assert isinstance(settings, roles.DigitiserSettings)
        return settings

    @property
    def switches_power(self) -> bool:
        return self.switch is not None and "power" in self.switch.coils

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if isinstance(self.source, roles.DigitiserSettings) == (self.digitiser is not None):
            raise ValueError("a generator needs a [digitiser] table; a card is its own digitiser, and takes none")
        if "current_a" not in self.source.outputs or "current_a" not in self.recording.inputs:
            raise ValueError("`outputs` and `inputs` must both include current_a")
        for role, settings in self.instruments.items():
            if not (settings.address or self.rack or (role == "source" and not self.digitiser)):
                raise ValueError(f"the key `{role}.address` is required")
        if (self.level == "power") != (self.amplifier is not None):
            raise ValueError('`level = "power"` and an [amplifier] table go together')
        if self.switches_power == self.always_powered:
            raise ValueError("give either a coil named `power` in [switch], or `always_powered = true`")
        coils, inputs = (self.switch.coils, self.switch.inputs) if self.switch else ({}, {})
        if self.switch and len(set(coils.values())) < max(len(coils), 1):
            raise ValueError("`switch.coils` must name at least one coil, and each only once")
        for name, action in (("reset", self.reset), ("reclose", self.reclose), ("climate", self.climate)):
            if action and action.relay and name != "climate" and action.relay not in set(coils) - {"power"}:
                raise ValueError(f"`{name}.relay` is {action.relay!r}; expected one of `switch.coils` but `power`")
            if action and action.confirm and action.confirm not in inputs:
                raise ValueError(f"`{name}.confirm` is {action.confirm!r}, which `switch.inputs` lacks")
        if self.climate and self.climate.relay and not self.climate.confirm:
            raise ValueError("a relay says nothing of the temperature: give `climate.confirm`")
        return self

    def open(self, device: DeviceFile, log_folder: Path) -> Bench:
        from hil.bench.instrument_bench import InstrumentBench

        return InstrumentBench(self, device, log_folder)


FILE = InstrumentsFile
