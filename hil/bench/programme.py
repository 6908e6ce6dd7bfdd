"""What a source plays in one burst: each of the device's inputs in its own unit, from rest and back to rest."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hil.case import Stimulus
from hil.duts.front_end import Channel, Input, Point
from hil.errors import InputError
from hil.waveform import Samples, Waveform

LEAD = 2  # samples at rest, since an idle source holds its first
FADE_S = 0.005
TAIL_S = 0.03  # longer than a trip line may bounce
PAUSE_S = 0.05  # a stimulus is cut into pieces only where no current flows for this long
NO_CURRENT = 0.02  # of its swing


@dataclass(frozen=True, eq=False)
class Programme:
    signals: Mapping[Channel, Samples]
    rate_hz: float

    @classmethod
    def of(cls, stimulus: Stimulus, front_end: Input, point: Point, rate_hz: float) -> "Programme":
        signals: dict[Channel, Samples] = {"current_a": front_end.up_to(point, stimulus.current, rate_hz).samples}
        further = front_end.voltage_channels(stimulus.voltage, rate_hz)
        return cls(signals | {name: further[name] for name in front_end.channels if name in further}, rate_hz)

    @property
    def duration_s(self) -> float:
        return len(self.signals["current_a"]) / self.rate_hz

    @property
    def lead_s(self) -> float:
        return LEAD / self.rate_hz

    @cached_property
    def framed(self) -> dict[Channel, Waveform]:
        """With its lead, a fade from its last sample, and a tail."""
        fade = np.cos(np.linspace(0, np.pi / 2, round(FADE_S * self.rate_hz), dtype=np.float32)) ** 2
        lead, tail = np.zeros(LEAD, np.float32), np.zeros(round(TAIL_S * self.rate_hz), np.float32)
        return {
            name: Waveform(np.concatenate([lead, samples, samples[-1] * fade, tail]), self.rate_hz)
            for name, samples in self.signals.items()
        }

    def pieces(self, longest_s: float, *, divisible: bool) -> list["Programme"]:
        room = (longest_s - FADE_S - TAIL_S) * self.rate_hz - LEAD - 2
        current = self.signals["current_a"]
        if len(current) <= room:
            return [self]
        block = round(PAUSE_S * self.rate_hz)
        swings = np.ptp(current[: len(current) // block * block].reshape(-1, block), axis=1)
        pauses = np.flatnonzero(swings <= NO_CURRENT * np.ptp(current)) * block + block // 2
        cuts = [0]
        while len(current) - cuts[-1] > room:
            reached = pauses[(pauses > cuts[-1]) & (pauses <= cuts[-1] + room)]
            if not divisible or not len(reached):
                raise InputError(
                    f"the stimulus lasts {self.duration_s:.1f} s, but the memory of source and digitiser holds "
                    f"{max(longest_s, 0):.1f} s at {self.rate_hz:g} S/s, and "
                    + ("it has no pause to cut at" if divisible else "an arc is never cut into pieces")
                )
            cuts.append(int(reached[-1]))
        return [
            Programme({name: samples[start:end] for name, samples in self.signals.items()}, self.rate_hz)
            for start, end in zip(cuts, [*cuts[1:], None], strict=True)
        ]
