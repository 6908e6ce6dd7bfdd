"""What each wire of the emulated rack carries during one burst, the device's answer included."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import soxr

from hil.bench.programme import LEAD
from hil.duts.front_end import Channel
from hil.errors import HilError
from hil.waveform import Samples, Waveform

if TYPE_CHECKING:
    from hil.emulators.harness import Faults, Harness

BOUNCES = (0.2, 0.35, 0.6, 0.7)  # when the trip line falls back and returns, as shares of `bounce_s`


@dataclass(frozen=True, eq=False)
class Scene:
    """Times are from the burst's first sample."""

    volts: Mapping[int, Waveform]  # by the digitiser's input; each rests at its first sample
    steps: Mapping[int, list[tuple[float, float]]]  # logic lines: from when, what level

    def sampled(self, wire: int, rate_hz: float, start: int, count: int) -> Samples:
        """As a clock of `rate_hz` sees a wire, with the burst starting at sample `start`."""
        out = np.zeros(count, np.float32)
        for from_s, level_v in self.steps.get(wire, ()):
            out[math.ceil(min(max(start + from_s * rate_hz, 0), count)) :] = level_v
        if signal := self.volts.get(wire):
            rest = signal.samples[0]
            moving = soxr.resample(signal.samples - rest, signal.rate_hz, rate_hz)[max(-start, 0) :]
            moving = moving[: max(count - max(start, 0), 0)]
            out[max(start, 0) :][: len(moving)] = moving
            out += rest
        return out


def scene_of(harness: "Harness", outputs: Mapping[int, Waveform], deaf_s: float, on_edge: bool) -> Scene:
    file, terminals, amplifier = harness.file, harness.terminals, harness.file.amplifier
    harness.tripped &= harness.latches
    was_tripped = harness.tripped
    volts = {name: outputs[n] for name in harness.channels if (n := file.source.outputs[name]) in outputs}
    if "current_a" in volts:
        volts["current_a"] = _bent(volts["current_a"], harness.faults)
    values = {name: _at_device(harness, name, signal) for name, signal in volts.items()}

    trip_s = None
    deaf = not harness.powered or was_tripped or harness.resetting or harness.faults.input_wire_open
    if "current_a" in values and not deaf:
        try:
            trip_s = _trip_s(harness, values, deaf_s)
        except HilError as error:
            harness.error = error
            return Scene({}, {})  # dead wires, which a bench in another process cannot take for a hold
    harness.tripped |= trip_s is not None

    if amplifier and (current := values.get("current_a")):
        monitor = current.samples * np.float32(amplifier.monitor_v_per_a)
        if harness.tripped:
            break_s = 0.0 if trip_s is None else trip_s + (harness.behind.opening_time_s or 0.0)
            monitor[math.ceil(break_s * current.rate_hz) :] = 0
        volts["current_a"] = replace(current, samples=monitor)
    steps = {
        "trip": _trip_steps(harness, was_tripped, trip_s),
        "power": [(-harness.settings.delay_s if on_edge else -math.inf, terminals.supply_v * harness.powered)],
    }
    analogue, logic = {}, {}
    for line, wire in file.recording.inputs.items():
        divider = file.recording.dividers.get(line, 1.0)
        if line == "trip" or line == "power":
            logic[wire] = [(from_s, level_v / divider) for from_s, level_v in steps[line]]
        elif line in volts:
            analogue[wire] = replace(volts[line], samples=volts[line].samples / np.float32(divider))
    return Scene(analogue, logic)


def _bent(signal: Waveform, faults: "Faults") -> Waveform:
    if faults == replace(type(faults)(), stuck=faults.stuck):
        return signal
    rest = signal.samples[0]
    moving = replace(signal, samples=signal.samples - rest)
    peak = float(np.abs(moving.samples).max())
    if faults.bandwidth_hz < signal.rate_hz / 2:
        moving = moving.resampled(2 * faults.bandwidth_hz).resampled(signal.rate_hz)
    samples = moving.samples * faults.gain
    samples += faults.noise_ratio * peak * np.random.default_rng(0).standard_normal(len(samples), np.float32)
    samples = samples.clip(-(most := min(faults.clip_ratio, 100) * peak), most)
    samples[round(min(faults.cut_at_s * signal.rate_hz, len(samples))) :] = samples[0] = 0
    return replace(signal, samples=samples + rest)


def _at_device(harness: "Harness", channel: Channel, signal: Waveform) -> Waveform:
    pin, amplifier = harness.terminals.injection(channel), harness.file.amplifier
    assert pin
    if channel == "current_a" and amplifier:
        return replace(signal, samples=signal.samples * np.float32(amplifier.amperes_per_v))
    low, high = float(signal.samples.min()), float(signal.samples.max())
    if not harness.powered and max(high, -low) > 0.01:
        harness.abuse.append(f"{channel} was driven on a device with no power")
    assert pin.limits_v and pin.scale
    overshoot_v = 0.15 * (high - low)  # of the generator's filter
    if low < pin.limits_v[0] - overshoot_v or high > pin.limits_v[1] + overshoot_v:
        harness.abuse.append(f"{channel} swung from {low:.2f} to {high:.2f} V")
    return replace(signal, samples=(signal.samples - np.float32(pin.bias_v)) / np.float32(pin.scale))


def _trip_s(harness: "Harness", values: Mapping[Channel, Waveform], deaf_s: float) -> float | None:
    if harness.device is None:
        return None
    device, front_end, current = harness.device, harness.behind.input, values["current_a"]
    rate_hz, lead_s = front_end.sample_rate_hz, LEAD / current.rate_hz
    channels: dict[str, Samples] = {}
    for name in front_end.channels:
        # Its converter's clock starts with the stimulus, as on the virtual bench.
        signal = (values.get(name) or replace(current, samples=0 * current.samples)).between(lead_s)
        if name == "current_a":
            samples = front_end.onward_from(harness.terminals.current_a.point, signal, harness.bursts)
        else:
            samples = signal.resampled(rate_hz).samples
        samples = (samples > 0.5).astype(np.float32) if name == "zero_cross" else samples
        channels[name] = samples[(deaf := math.ceil(deaf_s * rate_hz)) :]
    if harness.arms_device:
        device.arm()
    response = device.drive(channels)
    if response.trip_index is None:
        return None
    index = response.block_end if device.is_backdated(channels, response) else response.trip_index
    return lead_s + (deaf + index) / rate_hz + response.lag_s


def _trip_steps(harness: "Harness", was_tripped: bool, trip_s: float | None) -> list[tuple[float, float]]:
    trip = harness.terminals.trip
    if harness.faults.trip_wire_open or not harness.powered:
        return []
    steps = [(-math.inf, trip.tripped_v if was_tripped and not trip.pulse_s else trip.idle_v)]
    if trip_s is not None:
        edges_s = (0.0, trip.pulse_s) if trip.pulse_s else (0.0, *(share * trip.bounce_s for share in BOUNCES))
        steps += [(trip_s + edge_s, (trip.tripped_v, trip.idle_v)[n % 2]) for n, edge_s in enumerate(edges_s)]
    return steps
