"""A device's `[input]`: the sensor and the converter between the primary current and its samples."""

from dataclasses import replace
from typing import Literal, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from hil.case import Stimulus
from hil.config import Section
from hil.errors import InputError
from hil.waveform import Samples, Waveform

Channel = Literal["current_a", "voltage_v", "zero_cross"]
Point = Literal["primary", "sensor_output", "converter_pin"]  # where a bench injects the current

CT_LOW_HZ = 5.0  # a small current transformer's corner, where the file gives none
ROGOWSKI_UNITY_HZ = 50.0
MIN_BAND_TOP_HZ = 60.0  # a band typed in kilohertz would let any slow recording count as covering it


class Input(Section):
    sample_rate_hz: float = Field(ge=1_000, le=10_000_000)
    band_hz: tuple[NonNegativeFloat, PositiveFloat] | None = None
    channels: tuple[Channel, ...] = ("current_a",)

    sensor: Literal["ideal", "shunt", "current_transformer", "rogowski", "band_pass"] = "ideal"
    sensor_low_hz: PositiveFloat | None = None
    sensor_high_hz: PositiveFloat | None = None
    saturation_a: PositiveFloat | None = None
    gain: float = 1.0  # negative for reversed polarity

    offset_a: float = 0.0
    noise_a: NonNegativeFloat = 0.0
    full_scale_a: PositiveFloat | None = None
    bits: int | None = Field(None, ge=2, le=32)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.band_hz and self.band_hz[0] >= self.band_hz[1]:
            raise ValueError("`band_hz` must be [low, high]")
        if self.band_hz and self.band_hz[1] < MIN_BAND_TOP_HZ:
            raise ValueError(f"`band_hz` ends under {MIN_BAND_TOP_HZ:g} Hz, too low to hear an arc: give it in hertz")
        if not self.gain:
            raise ValueError("`gain` is a ratio, and at 0 the device would get no signal")
        if "current_a" not in self.channels:
            raise ValueError("`channels` must include current_a")
        if self.sensor == "band_pass" and not (self.sensor_low_hz and self.sensor_high_hz):
            raise ValueError("a band_pass sensor needs `sensor_low_hz` and `sensor_high_hz`")
        if (self.sensor_low_hz or 0) >= (self.sensor_high_hz or np.inf):
            raise ValueError("`sensor_low_hz` must be under `sensor_high_hz`")
        if self.bits and not self.full_scale_a:
            raise ValueError("`bits` needs `full_scale_a`")
        return self

    @property
    def needs_voltage(self) -> bool:
        return self.channels != ("current_a",)

    def sensed(self, primary: Waveform) -> Waveform:
        """The sensor's output, in amperes referred to the primary."""
        samples, rate_hz = primary.samples, primary.rate_hz
        if self.saturation_a:
            # Linear to within 1 % up to half of the saturation current, then bending over.
            squared = np.square(samples / np.float32(self.saturation_a))
            samples = samples / np.sqrt(np.sqrt(np.sqrt(1 + np.square(np.square(squared)))))
        if self.sensor == "rogowski":
            # With no integrator its output rises with frequency.
            samples = np.gradient(samples) * np.float32(rate_hz / (2 * np.pi * ROGOWSKI_UNITY_HZ))
        low_hz = self.sensor_low_hz or (CT_LOW_HZ if self.sensor == "current_transformer" else None)
        for corner_hz, side in ((low_hz, "highpass"), (self.sensor_high_hz, "lowpass")):
            if corner_hz and corner_hz < rate_hz / 2:
                from scipy import signal  # a second to import, which an ideal sensor is spared

                order = 2 if self.sensor == "band_pass" else 1
                samples = signal.sosfilt(signal.butter(order, corner_hz, side, fs=rate_hz, output="sos"), samples)
            elif corner_hz and side == "highpass":
                samples = np.zeros_like(samples)
        if self.gain != 1:
            samples = samples * self.gain
        return replace(primary, samples=samples.astype(np.float32, copy=False))

    def up_to(self, point: Point, primary: Waveform, rate_hz: float) -> Waveform:
        """The stages that injecting at `point` bypasses, which the bench must simulate."""
        if point == "primary":
            return primary.resampled(rate_hz)
        sensed = self.sensed(primary.resampled(max(primary.rate_hz, rate_hz)))
        if point == "sensor_output":
            return sensed.resampled(rate_hz)
        # The anti-aliasing filter, and the rails of the amplifier.
        samples = sensed.resampled(self.sample_rate_hz).resampled(rate_hz).samples
        return Waveform(samples.clip(-self.full_scale_a, self.full_scale_a) if self.full_scale_a else samples, rate_hz)

    def onward_from(self, point: Point, injected: Waveform, seed: int) -> Samples:
        """The remaining stages, which an emulated device applies itself."""
        return self.converted(self.sensed(injected) if point == "primary" else injected, seed)

    def converted(self, sensed: Waveform, seed: int) -> Samples:
        """What the converter reads of the sensor's output."""
        samples = sensed.resampled(self.sample_rate_hz).samples + np.float32(self.offset_a)
        if self.noise_a:
            samples += self.noise_a * np.random.default_rng(seed).standard_normal(len(samples), np.float32)
        if self.full_scale_a:
            step_a = 2 * self.full_scale_a / 2**self.bits if self.bits else 0.0
            if step_a:
                samples = np.round(samples / step_a) * step_a
            samples = samples.clip(-self.full_scale_a, self.full_scale_a - step_a)
        return samples

    def voltage_channels(self, voltage: Waveform | None, rate_hz: float | None = None) -> dict[str, Samples]:
        """`zero_cross` is a comparator's output: 1 while the voltage is positive, else 0."""
        if not self.needs_voltage:
            return {}
        if voltage is None:
            raise InputError(f"the device reads {', '.join(self.channels)}, but this stimulus has no voltage")
        volts = voltage.resampled(rate_hz or self.sample_rate_hz).samples
        made = {"voltage_v": volts, "zero_cross": (volts > 0).astype(np.float32)}
        return {name: made[name] for name in self.channels if name in made}

    def read(self, stimulus: Stimulus) -> dict[str, Samples]:
        """Every channel, through every stage."""
        # At the device's rate or above, so that a slow recording does not bend the sensor's corners.
        primary = stimulus.current.resampled(max(stimulus.current.rate_hz, self.sample_rate_hz))
        return {"current_a": self.converted(self.sensed(primary), stimulus.seed)} | self.voltage_channels(
            stimulus.voltage
        )
