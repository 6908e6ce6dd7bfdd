"""A stereo sound card as source and digitiser. It is AC-coupled, and its latency differs on every call."""

from collections.abc import Mapping

import numpy as np
from pydantic import Field, PositiveFloat

from hil.bench.deadline import within
from hil.bench.roles import BEFORE_S, Identity, Record
from hil.errors import BenchError
from hil.instruments.card import Card, CardSettings

MAX_LATENCY_S = 0.5


class SoundCardSettings(CardSettings):
    sample_rate_hz: float = Field(48_000, ge=8_000, le=384_000)
    output_full_scale_v: PositiveFloat  # peak
    input_full_scale_v: float  # negative if the input inverts
    coupling_hz: tuple[PositiveFloat, PositiveFloat] = (2.0, 2.0)  # corners of the output and the input
    accuracy_percent: float = 5.0
    timebase_ppm: float = 100.0


class SoundCard(Card):
    SETTINGS = SoundCardSettings
    LIBRARY, EXTRA = "sounddevice", "soundcard"
    bandwidth_ratio = 0.42
    calibratable = False
    after_s = MAX_LATENCY_S

    @property
    def coupling_hz(self) -> tuple[float, ...]:
        return tuple(self.settings.coupling_hz)

    @property
    def peak_v(self) -> float:
        return float(self.settings.output_full_scale_v)

    def identify(self) -> Identity:
        with self.calling("identify itself"):
            return Identity(self.library.query_devices(self.settings.address or None, "output")["name"])

    def rate_for(self, top_hz: float) -> float:
        return float(self.settings.sample_rate_hz)

    def enable(self) -> None:
        """It is silent until it plays."""

    def arm(self, ranges_v: Mapping[int, tuple[float, float]], duration_s: float, rate_hz: float) -> None:
        self.inputs = list(ranges_v)

    def fire(self) -> None:
        with self.calling(f"play {self.volts.shape[1]} samples at {self.rate_hz:g} S/s"):
            # Both sides are always given: sounddevice would copy a lone signal to left and right.
            frames = np.zeros((self.volts.shape[1], max(2, *self.outputs)), np.float32)
            frames[:, np.array(self.outputs) - 1] = self.volts.T / self.peak_v
            self.heard = self.library.playrec(
                frames, samplerate=self.rate_hz, input_mapping=self.inputs, device=self.settings.address or None
            )

    def fetch(self) -> Record:
        with self.calling("record"):
            if dropouts := within(self.timeout_s, self.library.wait, "the sound card did not finish playing"):
                raise BenchError(f"the sound card dropped samples ({dropouts}): close other programs")
        volts = np.ascontiguousarray(self.heard.T) * np.float32(self.settings.input_full_scale_v)
        half_s = MAX_LATENCY_S / 2
        return Record(dict(zip(self.inputs, volts, strict=True)), self.rate_hz, BEFORE_S + half_s, half_s)

    def make_safe(self) -> None:
        with self.calling("stop"):
            self.library.stop()


DRIVER = SoundCard
