"""Takes one channel of a recording into amperes or volts on a known clock, or says what stands in the way."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from hil.errors import InputError
from hil.recordings import units
from hil.recordings.mains import known_mains_hz
from hil.recordings.recording import Channel, Recording
from hil.waveform import Waveform

MAX_AMPLITUDE = 1e6  # beyond any current or voltage here
OUT_OF_RANGE = 1e18  # scopes write 9.9e37 for such a sample
MIN_SAMPLES = 16


@dataclass(frozen=True)
class Source:
    """A stretch of a recording. Times are from the first sample of the file, or of its segment."""

    recording: Recording
    sample_rate_hz: float | None = None  # overrides the file's
    segment: int | None = None
    start_s: float = 0.0
    end_s: float | None = None
    from_command_line: bool = False

    def option(self, key: str) -> str:
        return "--" + key.replace("_", "-") if self.from_command_line else f"`{key}`"

    def channel(self, which: str | int | None, key: str = "channel") -> Channel:
        """With none named, the only one there is, or the only one in amperes."""
        amperes = [channel for channel in self.recording.channels if units.factor(channel.unit, "A")]
        return amperes[0] if which is None and len(amperes) == 1 else self.recording.channel(which, self.option(key))

    def where(self, channel: Channel) -> str:
        return f"{self.recording.path}, channel `{channel.name}`"

    def stretch(self, channel: Channel) -> Waveform:
        where = self.where(channel)
        rate_hz = self.sample_rate_hz or channel.rate_hz
        if rate_hz is None:
            raise InputError(
                f"{where}: {channel.time_fault}; if the samples are evenly spaced, give {self.option('sample_rate_hz')}"
            )
        segments = self.recording.segments
        if (self.segment or (1 if segments == 1 else 0)) not in range(1, segments + 1):
            raise InputError(f"{where} holds {segments} segments: give {self.option('segment')}, from 1 to {segments}")
        whole = Waveform(
            np.array_split(channel.samples, segments)[(self.segment or 1) - 1], rate_hz, channel.unit or ""
        )
        if (self.end_s or 0) > whole.duration_s + 1 / rate_hz:
            raise InputError(f"{where} ends at {whole.duration_s:g} s, before {self.option('end_s')}")
        wave = whole.between(min(self.start_s, whole.duration_s), self.end_s)
        if len(wave.samples) < MIN_SAMPLES:
            raise InputError(f"{where} has only {len(wave.samples)} samples from {self.start_s:g} s on, too few to use")
        return wave

    def raw(self, channel: Channel) -> Waveform:
        """In the file's own unit, with every sample a true one."""
        where = self.where(channel)
        if channel.envelope:
            raise InputError(f"{where} is an envelope of min/max pairs, not samples: record in sample mode")
        if channel.sample_fault:
            raise InputError(f"{where} {channel.sample_fault}")
        wave = self.stretch(channel)
        if not -OUT_OF_RANGE < wave.samples.min() <= wave.samples.max() < OUT_OF_RANGE:
            bad = ~(np.abs(wave.samples) < OUT_OF_RANGE)
            raise InputError(
                f"{where} has {bad.sum():,} samples that are missing (NaN) or out of range, the first at "
                f"{self.start_s + bad.argmax() / wave.rate_hz:.6g} s: choose a stretch without them by "
                f"{self.option('start_s')} and {self.option('end_s')}"
            )
        return wave

    def scaled(self, channel: Channel, unit: Literal["A", "V"], per_unit: float | None) -> Waveform:
        """`per_unit` is per volt or per ampere, whatever prefix the file's unit has."""
        option = self.option("amps_per_unit" if unit == "A" else "volts_per_unit")
        where = self.where(channel)
        own = units.factor(channel.unit, unit)
        if per_unit is None and own is None:
            raise InputError(f"{where} is in {channel.unit or 'no stated unit'}, not in {unit}: give {option}")
        if per_unit is None and channel.scale_fault:
            raise InputError(f"{where} {channel.scale_fault}: give {option}")
        prefix = units.factor(channel.unit, "A") or units.factor(channel.unit, "V") or 1.0
        if per_unit is None or abs(per_unit) == own:  # 0.001 for a channel in mA only says the prefix again
            per_unit = float(np.sign(per_unit or 1))
        wave = self.raw(channel)
        peak = float(np.abs(wave.samples).max()) * abs(per_unit) * prefix
        if not peak < MAX_AMPLITUDE or (prefix < 1 and own is None and peak < 0.1):
            raise InputError(
                f"{where} would peak at {peak:.3g} {unit}: check {option}, which is per V or A even for mV or mA"
            )
        return Waveform(wave.samples * np.float32(per_unit * prefix), wave.rate_hz, unit)

    def mains_hz(self, wave: Waveform, stated_hz: float | None) -> float:
        try:
            return known_mains_hz(wave, stated_hz, self.option("sample_rate_hz"), self.option("mains_hz"))
        except InputError as error:
            raise InputError(f"{self.recording.path}: {error}") from error

    def beside(self, current: Waveform, which: str | int, key: str) -> Channel:
        """Another channel, which must share the current's clock."""
        channel = self.channel(which, key)
        wave = self.raw(channel)
        if (wave.rate_hz, len(wave.samples)) != (current.rate_hz, len(current.samples)):
            raise InputError(f"{self.recording.path}: {self.option(key)} is not on the current's clock")
        return channel
