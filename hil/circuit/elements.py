"""The one kind of circuit element, and the behaviours that make it a diode, a lamp or an arc."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat

from hil.config import Section

Fraction = Annotated[float, Field(ge=0, le=1)]
Window = tuple[NonNegativeFloat, NonNegativeFloat]


class Diode(Section):
    kind: Literal["diode"] = "diode"
    drop_v: NonNegativeFloat = 0.8


class Triac(Section):
    """Fires at an angle after each zero of the supply, and drops out under its holding current."""

    kind: Literal["triac"]
    angle_deg: float = Field(ge=0, lt=175)
    jitter_deg: NonNegativeFloat = 0.0
    asymmetry_deg: NonNegativeFloat = 0.0  # a diac breaks over later in one direction
    hold_a: NonNegativeFloat = 0.03


class Starter(Section):
    """Conducts only in these windows after its load is switched on."""

    kind: Literal["starter"]
    during_s: tuple[Window, ...]


class Switch(Section):
    """Closed in these windows. It opens at a zero of the current, as contacts do."""

    kind: Literal["switch"] = "switch"
    closed_s: tuple[tuple[float, float], ...]
    bounce_s: NonNegativeFloat = 0.0


class Filament(Section):
    """Tungsten: a tenth of its hot resistance when cold, and heated by its own current."""

    kind: Literal["filament"]
    hot_ohm: PositiveFloat
    rated_a: PositiveFloat
    thermal_s: PositiveFloat = 0.25


class SeriesMotor(Section):
    """Back-EMF from speed times a field that saturates, against a fan's torque."""

    kind: Literal["series_motor"]
    emf_ohm: PositiveFloat  # volts per ampere at rated speed, before saturation
    saturation_a: PositiveFloat
    rated_a: PositiveFloat
    run_up_s: PositiveFloat
    wander: Fraction = 0.0  # of the mechanical load


class Rotor(Section):
    """An induction motor's rotor resistance over its slip, with the beat of a piston."""

    kind: Literal["rotor"]
    rotor_ohm: PositiveFloat
    slip: float = Field(gt=0, lt=1)
    run_up_s: PositiveFloat
    beat: float = Field(0.0, ge=0, lt=1)
    beat_hz: PositiveFloat = 24.0


class Discharge(Section):
    """The nearly square voltage of a gas discharge lamp."""

    kind: Literal["discharge"]
    lamp_v: PositiveFloat
    knee_a: PositiveFloat = 0.02


class Interference(Section):
    """A current source in proportion to another element's current: a tone, hiss and sparks."""

    kind: Literal["interference"]
    follows: str
    tone: Fraction = 0.0
    tone_hz: PositiveFloat = 40_000.0
    hiss: Fraction = 0.0  # RMS over 1 to 100 kHz, falling as 1/f
    sparks: Fraction = 0.0  # mean height
    sparks_hz: NonNegativeFloat = 0.0  # mean rate


class Core(Section):
    """An iron core in saturation: conducts while the magnetising element's current is past its knee."""

    kind: Literal["core"]
    follows: str
    knee_a: PositiveFloat


class CassieArc(Section):
    """d(ln g)/dt = (u²/Uc² - 1)/τ from g0 at the onset, and a short circuit before it."""

    model: Literal["cassie"]
    onset_s: NonNegativeFloat = 0.0
    voltage_v: PositiveFloat = 50.0
    tau_s: PositiveFloat = 225e-6
    g0_s: PositiveFloat = 1.7e-4


class DynamicArc(Section):
    """A Cassie arc that goes out at each zero of its current and has to strike again."""

    model: Literal["dynamic"] = "dynamic"
    onset_s: NonNegativeFloat = 0.0
    gap: Literal["parting", "open"] = "parting"  # before the onset it is closed, or it insulates
    voltage_v: PositiveFloat = 45.0
    tau_s: PositiveFloat = 150e-6
    g0_s: PositiveFloat = 1.7e-4  # of the gap while the arc is out
    length_spread: float = Field(0.14, ge=0, le=0.3)  # standard deviation of the arc's length over its mean
    burst_share: Fraction = 0.27  # of half-cycles, in which the gap strikes late
    lost_share: Fraction = 0.002  # of half-cycles, in which it does not strike
    noise: Fraction = 0.007  # typical RMS over 1 to 100 kHz, as a fraction of a resistor's current
    ring_hz: float = Field(12_000.0, ge=1_000, le=100_000)  # the resonance of an inductive load's winding


Arc = Annotated[CassieArc | DynamicArc, Field(discriminator="model")]
Behaviour = Diode | Triac | Starter | Switch | Filament | SeriesMotor | Rotor | Discharge | Interference | Core


class Element(Section):
    """R, L, C and one behaviour in series. Current is positive from the first node to the second."""

    name: str = ""
    nodes: tuple[str, str]
    resistance_ohm: NonNegativeFloat = 0.0
    inductance_h: NonNegativeFloat = 0.0
    capacitance_f: PositiveFloat | None = None
    charged_v: float = 0.0  # the capacitor's voltage when its load is already running
    behaviour: Annotated[Behaviour, Field(discriminator="kind")] | None = None
