"""The home of fixtures/household.toml, as a scenario's branches."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from hil.circuit.scenario import MAX_BRANCHES
from hil.config import File, Section

Keys = dict[str, Any]


class Appliance(Section):
    load: str
    scale: float = Field(1.0, gt=0, le=20)
    watts: float | None = Field(None, gt=0, le=30_000)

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
    cable_ohm: float = Field(ge=0, le=10)
    circuit: dict[str, Annotated[dict[str, Appliance], Field(min_length=1)]] = Field(min_length=1)

    @model_validator(mode="after")
    def _names_each_once(self) -> Self:
        names = Counter(name for circuit, appliances in self.circuit.items() for name in (circuit, *appliances))
        if twice := [name for name, count in names.items() if count > 1]:
            raise ValueError(f"`{twice[0]}` names two things: give each circuit and appliance a name of its own")
        if len(names) > MAX_BRANCHES:
            raise ValueError(f"over the limit of {MAX_BRANCHES} circuits and appliances")
        return self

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
