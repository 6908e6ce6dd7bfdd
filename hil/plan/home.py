"""The home of fixtures/household.toml, as a scenario's branches."""

from collections.abc import Collection, Mapping
from typing import Any, Self

from pydantic import NonNegativeFloat, PositiveFloat, model_validator

from hil.config import File, Section

Keys = dict[str, Any]


class Appliance(Section):
    load: str
    scale: PositiveFloat = 1.0
    watts: PositiveFloat | None = None

    @model_validator(mode="after")
    def _has_its_size(self) -> Self:
        if (self.load == "resistor") != (self.watts is not None):
            raise ValueError("a resistor has `watts`, and any other load a `scale`")
        return self

    def keys(self, voltage_v: float) -> Keys:
        if self.watts:
            return {"type": "resistor", "resistance_ohm": voltage_v**2 / self.watts}
        return {"type": self.load, "scale": self.scale}


class Home(File):
    cable_ohm: NonNegativeFloat
    circuit: dict[str, dict[str, Appliance]]

    @property
    def appliances(self) -> dict[str, Appliance]:
        return {name: appliance for circuit in self.circuit.values() for name, appliance in circuit.items()}

    def branches(self, voltage_v: float, running: Collection[str], extras: Mapping[str, Keys]) -> list[Keys]:
        """`extras` holds further keys, such as an arc or switching times, by circuit or appliance."""
        branches = []
        for circuit, appliances in self.circuit.items():
            on = [
                {"load": a.keys(voltage_v), **extras.get(name, {})} for name, a in appliances.items() if name in running
            ]
            if on:
                branches.append({"resistance_ohm": self.cable_ohm, "branch": on, **extras.get(circuit, {})})
        return branches
