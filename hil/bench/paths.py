"""The way from a source's output to each input of the device, and on to the digitiser."""

from dataclasses import dataclass

import numpy as np

from hil.bench.instruments import InstrumentsFile
from hil.bench.roles import Source
from hil.duts.device import DeviceFile
from hil.duts.front_end import Channel
from hil.duts.terminals import Terminals
from hil.errors import InputError
from hil.waveform import Samples

# For a device file with no [terminals], on emulated instruments only. The peak of 500 A just fits.
EMULATED_TERMINALS = Terminals.model_validate(
    {
        "mains_referenced": False,
        "current_a": {"point": "sensor_output", "volts_per_a": 0.01, "limits_v": (-10, 10)},
        "voltage_v": {"volts_per_v": 0.01, "limits_v": (-10, 10)},
        "zero_cross": {"high_v": 3.3, "limits_v": (0, 3.3)},
        "trip": {},
    }
)


@dataclass(frozen=True)
class Path:
    channel: Channel
    output: int
    bias_v: float
    scale: float  # volts for each unit of the channel
    ceilings_v: dict[str, tuple[float, float]]  # by what sets them
    monitor_scale: float

    def volts(self, values: Samples) -> Samples:
        """Refuses what does not fit: a clamped stimulus would be another stimulus."""
        volts = values * np.float32(self.scale) + np.float32(self.bias_v)
        low, high = float(volts.min()), float(volts.max())
        for name, (floor, ceiling) in self.ceilings_v.items():
            if not floor - 1e-6 <= low <= high <= ceiling + 1e-6:
                raise InputError(
                    f"{self.channel} would swing from {low:.3g} to {high:.3g} V, but {name} allows {floor:.3g} to "
                    f"{ceiling:.3g} V: choose another injection point, or declare the case among the bench's exclusions"
                )
        return volts

    @property
    def headroom(self) -> float:
        """The largest value, of either sign, that fits."""
        room_v = min(min(self.bias_v - low, high - self.bias_v) for low, high in self.ceilings_v.values())
        return room_v / abs(self.scale)


def terminals_of(device: DeviceFile, emulated: bool) -> Terminals:
    if device.terminals is None and not emulated:
        raise InputError(f"{device.path}: a bench with instruments needs a [terminals] table: see docs/bench.md#wiring")
    return device.terminals or EMULATED_TERMINALS


def check_fit(file: InstrumentsFile, device: DeviceFile, terminals: Terminals) -> None:
    """All that makes a bench and a device unfit for each other, before any output is enabled."""
    current, trip, wires = terminals.current_a, terminals.trip, file.recording.inputs
    outputs = [file.source.outputs.get(channel) for channel in device.input.channels]
    inputs = [wires[line] for line in wires if line in (*device.input.channels, "trip", "power")]
    resets = file.reset or file.reclose or file.switches_power or device.kind != "wired" or trip.signal == "pulse"
    for unfit, reason in (
        (
            terminals.mains_referenced and not file.isolation,
            "the device is referenced to the mains, so the bench file must declare its `isolation`",
        ),
        (not device.input.band_hz, "the device file needs `band_hz`, the band that detection depends on"),
        (
            None in outputs or len(set(outputs)) < len(outputs),
            f"the device reads {', '.join(device.input.channels)}, and `source.outputs` must give each its own output",
        ),
        (len(set(inputs)) < len(inputs), "two of the lines in `inputs` share one input"),
        (
            not all(map(terminals.injection, device.input.channels)),
            f"[terminals] must describe each of {', '.join(device.input.channels)}",
        ),
        (
            file.amplifier and (current.point != "primary" or current.volts_per_a or current.bias_v),
            'at level `power` the current goes to `point = "primary"`, with no `volts_per_a` or `bias_v`',
        ),
        (
            not file.amplifier and not current.volts_per_a,
            "at level `signal`, `terminals.current_a` needs `volts_per_a`",
        ),
        (
            trip.signal == "current" and not (file.amplifier and file.reclose),
            "a trip seen by the current stopping needs level `power`, and a [reclose] table",
        ),
        (trip.signal != "current" and "trip" not in wires, "`inputs` must include the trip line"),
        (not resets, "nothing resets the device: give the bench a [reset] table, or a coil named `power`"),
    ):
        if unfit:
            raise InputError(f"the bench `{file.name}` cannot test `{device.name}`: {reason}")


def paths(file: InstrumentsFile, device: DeviceFile, terminals: Terminals, source: Source) -> dict[Channel, Path]:
    found = {}
    for channel in device.input.channels:
        pin = terminals.injection(channel)
        assert pin
        if source.coupling_hz and (pin.bias_v or channel == "zero_cross"):
            raise InputError(f"the source is AC-coupled, so it cannot give {channel} a bias or a logic level")
        ceilings_v = {
            "`source.max_v`": (-file.source.max_v, file.source.max_v),
            "the source": (-source.peak_v, source.peak_v),
        }
        scale = monitor_scale = pin.scale or 0.0
        if channel == "current_a" and (amplifier := file.amplifier):
            scale, monitor_scale = 1 / amplifier.amperes_per_v, amplifier.monitor_v_per_a
            ceilings_v["`amplifier.max_a`"] = (-amplifier.max_a * abs(scale), amplifier.max_a * abs(scale))
        elif pin.limits_v:
            ceilings_v["the device's `limits_v`"] = pin.limits_v
        found[channel] = Path(channel, file.source.outputs[channel], pin.bias_v, scale, ceilings_v, monitor_scale)
    return found
