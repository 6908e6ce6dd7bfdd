"""The scenario file: a supply, and a tree of branches with their loads, switches and arcs."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, NonNegativeFloat, PositiveFloat, Tag, model_validator

from hil.circuit.elements import Arc, Element, Fraction, Window
from hil.config import File, Section

MAX_STEPS = 200_000_000
MAX_BRANCHES = 64


class Dip(Section):
    start_s: NonNegativeFloat
    duration_s: PositiveFloat
    remaining: float = Field(ge=0, le=2)  # of the voltage; it changes at the supply's zeros


class Supply(Section):
    voltage_v: float = Field(230.0, gt=0, le=1000)
    frequency_hz: float = Field(50.0, ge=10, le=1000)
    resistance_ohm: NonNegativeFloat = 0.0
    inductance_h: NonNegativeFloat = 0.0
    phase_deg: float = 0.0
    # Order -> fraction of the fundamental, in phase with it at its rising zero; negative inverts.
    harmonics: dict[Annotated[int, Field(ge=2, le=50)], Annotated[float, Field(ge=-1, le=1)]] = {}
    flicker: float = Field(0.0, ge=0, le=0.2)  # standard deviation of the amplitude's slow wander
    dips: tuple[Dip, ...] = ()


class Resistor(Section):
    type: Literal["resistor"] = "resistor"
    resistance_ohm: PositiveFloat


class Inductive(Section):
    type: Literal["inductive"] = "inductive"
    resistance_ohm: NonNegativeFloat
    inductance_h: PositiveFloat


class Capacitor(Section):
    type: Literal["capacitor"] = "capacitor"
    capacitance_f: PositiveFloat
    resistance_ohm: PositiveFloat = 0.1


class Rectifier(Section):
    """A diode bridge into a capacitor and a resistor."""

    type: Literal["rectifier"] = "rectifier"
    resistance_ohm: PositiveFloat
    capacitance_f: PositiveFloat
    series_ohm: PositiveFloat = 1.0
    drop_v: NonNegativeFloat = 0.8


class Network(Section):
    """Any circuit between the nodes `line` and `neutral`."""

    type: Literal["network"] = "network"
    element: tuple[Element, ...] = Field(min_length=1, max_length=64)


class Appliance(Section):
    """A file in fixtures/loads, fitted to the supply."""

    type: str = Field(pattern=r"^[\w-]+$")
    setting: str | None = None
    scale: PositiveFloat = 1.0  # of its current


def _load_tag(load: Any) -> str:
    kind = str(load.get("type") if isinstance(load, dict) else getattr(load, "type", None)).lower()
    return kind if kind in ("resistor", "inductive", "capacitor", "rectifier", "network") else "appliance"


Load = Annotated[
    Annotated[Resistor, Tag("resistor")]
    | Annotated[Inductive, Tag("inductive")]
    | Annotated[Capacitor, Tag("capacitor")]
    | Annotated[Rectifier, Tag("rectifier")]
    | Annotated[Network, Tag("network")]
    | Annotated[Appliance, Tag("appliance")],
    Discriminator(_load_tag),
]


class Branch(Section):
    """In series: a cable, a switch, an arc, and then a load or further branches."""

    side: Literal["load", "supply"] = "load"  # of the device
    resistance_ohm: NonNegativeFloat = 0.0
    inductance_h: NonNegativeFloat = 0.0
    on_s: tuple[Window, ...] | None = None  # left out, the load is already running
    bounce_s: float = Field(0.0, ge=0, le=0.05)
    arc: Arc | None = None
    load: Load | None = None
    branch: tuple["Branch", ...] = ()

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if (self.load is None) == (not self.branch):
            raise ValueError("a branch holds either a `load` or further `branch` tables")
        if any(child.side == "supply" for child in self.branch):
            raise ValueError("only a branch at the top can lie on the supply side")
        if any(a >= b for a, b in pairwise(t for window in self.on_s or () for t in window)):
            raise ValueError("`on_s` must be [on, off] pairs in rising order")
        return self

    def walk(self) -> Iterator["Branch"]:
        yield self
        for child in self.branch:
            yield from child.walk()


class Scenario(File):
    duration_s: PositiveFloat
    sample_rate_hz: float = Field(100_000.0, ge=100, le=10_000_000)
    step_s: float = Field(1e-6, ge=1e-8, le=2e-5)
    settle_s: Fraction = 0.0  # solved before time zero and thrown away
    seed: int = Field(0, ge=0)
    supply: Supply = Field(default_factory=Supply)
    branch: tuple[Branch, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _is_within_limits(self) -> Self:
        if self.duration_s * max(1 / self.step_s, self.sample_rate_hz) > MAX_STEPS:
            raise ValueError(f"`duration_s` needs over {MAX_STEPS:,} steps or samples: shorten it")
        if self.duration_s * min(1 / self.step_s, self.sample_rate_hz) < 2:
            raise ValueError("`duration_s` is shorter than two samples")
        if sum(1 for top in self.branch for _ in top.walk()) > MAX_BRANCHES:
            raise ValueError(f"over the limit of {MAX_BRANCHES} branches")
        if any(b.arc and b.arc.tau_s < 4 * self.step_s for top in self.branch for b in top.walk()):
            raise ValueError("an arc's `tau_s` must be at least four times `step_s`: shorten the step")
        if all(branch.side == "supply" for branch in self.branch):
            raise ValueError("no branch lies on the device's load side")
        return self
