"""A device's `[terminals]`: where an instrument bench drives each of its inputs, and how its trip shows."""

from typing import Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from hil.config import Section
from hil.duts.front_end import Channel, Point


class Injection(Section):
    """An input is driven with `bias_v + scale * value`."""

    bias_v: float = 0.0
    limits_v: tuple[float, float] | None = None

    @property
    def scale(self) -> float | None:
        raise NotImplementedError

    @model_validator(mode="after")
    def _rests_within_limits(self) -> Self:
        if self.scale is not None and self.limits_v is None:
            raise ValueError("the key `limits_v` is required: the lowest and highest voltage that the pin may get")
        if self.scale == 0:
            raise ValueError("its scale is zero, so it would get no signal")
        if self.limits_v and not self.limits_v[0] <= min(0, self.bias_v) <= max(0, self.bias_v) <= self.limits_v[1]:
            raise ValueError("`limits_v` must include `bias_v`, and the 0 V of an output that is off")
        return self


class CurrentInjection(Injection):
    point: Point
    volts_per_a: float | None = None  # left out at level `power`, where the amplifier sets it

    @property
    def scale(self) -> float | None:
        return self.volts_per_a


class VoltageInjection(Injection):
    volts_per_v: float

    @property
    def scale(self) -> float:
        return self.volts_per_v


class ZeroCrossInjection(Injection):
    """At `bias_v` while the mains is negative."""

    high_v: float

    @property
    def scale(self) -> float:
        return self.high_v - self.bias_v


class TripSignal(Section):
    signal: Literal["level", "pulse", "current"] = "level"  # `current`: no line, the current stops
    idle_v: float = 0.0
    tripped_v: float = 3.3
    bounce_s: float = Field(0.002, ge=0, le=0.02)
    pulse_s: float | None = Field(None, ge=1e-5, le=10)  # the shortest that it gives

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.idle_v == self.tripped_v:
            raise ValueError("`idle_v` and `tripped_v` must differ")
        if (self.signal == "pulse") != (self.pulse_s is not None):
            raise ValueError('`signal = "pulse"` and `pulse_s` go together')
        return self


class Terminals(Section):
    mains_referenced: bool  # true if any of these pins is not isolated from the mains
    current_a: CurrentInjection
    voltage_v: VoltageInjection | None = None
    zero_cross: ZeroCrossInjection | None = None
    trip: TripSignal
    supply_v: PositiveFloat = 3.3  # on the rail that shows the device is powered

    def injection(self, channel: Channel) -> Injection | None:
        injection: Injection | None = getattr(self, channel)
        return injection
