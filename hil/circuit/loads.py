"""Turns a scenario's load into elements between `line` and `neutral`."""

from functools import lru_cache
from typing import Any, Self

from pydantic import Field, PositiveFloat, model_validator

from hil.circuit import scenario as spec
from hil.circuit.elements import Diode, Element
from hil.config import File, load
from hil.errors import InputError
from hil.project import Project

ACROSS = ("line", "neutral")
DRAWN_FOR_V, DRAWN_FOR_HZ = 230.0, 50.0


class LoadFile(File):
    """An appliance, drawn for 230 V and 50 Hz."""

    title: str
    rating: str
    provenance: str
    current_ratio_120v: PositiveFloat = DRAWN_FOR_V / 120  # the same power, unless the rating says otherwise
    # Name -> element -> keys of its behaviour that the setting changes. The first is the default.
    settings: dict[str, dict[str, dict[str, float]]] = {}
    element: tuple[Element, ...] = Field(min_length=1, max_length=64)

    @model_validator(mode="after")
    def _settings_name_elements(self) -> Self:
        adjustable = {element.name for element in self.element if element.behaviour}
        for setting, changes in self.settings.items():
            if unknown := changes.keys() - adjustable:
                raise ValueError(f"the setting `{setting}` names `{min(unknown)}`, which has no behaviour")
        return self


@lru_cache(maxsize=256)
def read_load(project: Project, name: str) -> LoadFile:
    path = project.find(f"fixtures/loads/{name}.toml")
    if not path.exists():
        known = [
            "resistor",
            "inductive",
            "capacitor",
            "rectifier",
            "network",
            *project.names("fixtures/loads"),
        ]
        raise InputError(f"unknown load type `{name}`: expected one of {', '.join(known)}")
    return load(LoadFile, path)


def elements_of(item: spec.Load, supply: spec.Supply, project: Project) -> tuple[Element, ...]:
    match item:
        case spec.Network():
            return item.element
        case spec.Appliance():
            low_voltage, sixty_hz = supply.voltage_v < 165, supply.frequency_hz > 55
            return _appliance(project, item.type, item.setting, item.scale, low_voltage, sixty_hz)
        case spec.Rectifier():
            arms = [("ac", "plus"), ("neutral", "plus"), ("minus", "ac"), ("minus", "neutral")]
            diode = Diode(drop_v=item.drop_v)
            return (
                Element(nodes=("line", "ac"), resistance_ohm=item.series_ohm),
                *(Element(nodes=arm, resistance_ohm=0.01, behaviour=diode) for arm in arms),
                Element(nodes=("plus", "minus"), capacitance_f=item.capacitance_f),
                Element(nodes=("plus", "minus"), resistance_ohm=item.resistance_ohm),
            )
        case _:
            return (Element(nodes=ACROSS, **item.model_dump(exclude={"type"})),)


@lru_cache(maxsize=256)
def _appliance(
    project: Project, name: str, setting: str | None, scale: float, low_voltage: bool, sixty_hz: bool
) -> tuple[Element, ...]:
    """The model of the appliance that is sold for this supply: the same waveform at another size."""
    file = read_load(project, name)
    if setting is not None and setting not in file.settings:
        raise InputError(f"`{name}` has no setting `{setting}`; it has: {', '.join(file.settings) or 'none'}")
    changes = file.settings.get(setting or next(iter(file.settings), ""), {})
    volts = 120 / DRAWN_FOR_V if low_voltage else 1.0
    amps = scale * (file.current_ratio_120v if low_voltage else 1.0)
    period = DRAWN_FOR_HZ / 60 if sixty_hz else 1.0
    ohms = volts / amps
    by_unit = {"v": volts, "a": amps, "ohm": ohms, "h": ohms * period, "f": period / ohms}

    def fitted(keys: dict[str, Any]) -> dict[str, Any]:
        return {
            key: value * by_unit.get(key.rpartition("_")[2], 1.0) if isinstance(value, float) else value
            for key, value in keys.items()
        }

    elements = []
    for element in file.element:
        keys = fitted(element.model_dump())
        if element.behaviour:
            keys["behaviour"] = fitted(keys["behaviour"] | changes.get(element.name, {}))
        elements.append(Element.model_validate(keys))
    return tuple(elements)
