"""Keysight InfiniiVision oscilloscopes."""

import math
import re
from collections.abc import Mapping

import numpy as np
from pydantic import PositiveInt

from hil.bench.deadline import wait_until
from hil.bench.roles import BEFORE_S, Identity
from hil.instruments.scope import SYNC_V, Preamble, Scope, ScopeSettings
from hil.waveform import Samples

RUNNING = 8  # in the operation condition register
# A record is thinned by a whole factor to at most the points asked for, so it may come back with half as many.
SPARE = 2


class InfiniiVisionSettings(ScopeSettings):
    memory_points: PositiveInt = 2_000_000  # for each input, with its neighbour on


class InfiniiVision(Scope):
    SETTINGS = InfiniiVisionSettings
    MODELS = r"(DSO|MSO|EDU)[- ]?X? ?\d{4}[A-Z]*"
    JOINS = True
    inputs = 2
    points = 0

    def identify(self) -> Identity:
        identity = super().identify()
        self.inputs = 4 if re.search(r"4[A-Z]*$", identity.model) else 2
        return identity

    def longest_s(self, inputs: int, rate_hz: float) -> float:
        return float(self.settings.memory_points / rate_hz / 1.01 - BEFORE_S)

    def arm(self, ranges_v: Mapping[int, tuple[float, float]], duration_s: float, rate_hz: float) -> None:
        self.sweep_s = float(f"{(BEFORE_S + duration_s) * 1.005:.4g}")
        self.points = min(math.ceil(self.sweep_s * rate_hz * SPARE), self.settings.memory_points)
        self.tell("*CLS", ":STOP")
        self.range_inputs(ranges_v, self.inputs, offset_sign=1)
        sync = self.settings.sync
        self.tell(
            ":ACQ:MODE RTIM",  # not segmented
            ":ACQ:TYPE NORM",
            ":TIM:MODE MAIN",
            ":TIM:REF CENT",
            f":TIM:RANG {self.sweep_s:g}",
            f":TIM:POS {self.sweep_s / 2 - BEFORE_S:.6g}",
            ":TRIG:MODE EDGE",
            ":TRIG:SWE NORM",
            f":TRIG:EDGE:SOUR {'EXT' if sync == 'external' else f'CHAN{sync}'}",
            ":TRIG:EDGE:SLOP POS",
            f":TRIG:EDGE:LEV {SYNC_V / 2:g}",
        )
        self.ask_number(":AER?")  # clears it, so that the last shot's does not count
        self.tell(":SING")
        wait_until(lambda: self.ask_number(":AER?") == 1, self.settings.timeout_s, f"{self.name} did not arm")

    def wait(self) -> None:
        wait_until(
            lambda: not int(self.ask_number(":OPER:COND?")) & RUNNING,
            self.sweep_s + self.settings.timeout_s,
            f"{self.name} (is the source's Sync wired to it?) did not finish a record",
        )

    def read(self, channel: int) -> tuple[Preamble, Samples]:
        self.tell(
            f":WAV:SOUR CHAN{channel}", ":WAV:FORM BYTE", ":WAV:UNS 1", ":WAV:POIN:MODE RAW", f":WAV:POIN {self.points}"
        )
        p = self.preamble()
        codes = np.frombuffer(self.ask_block(":WAV:DATA?", int(p.points)), np.uint8)
        return p, codes * np.float32(p.y_step) + np.float32(p.y_origin - p.y_reference * p.y_step)


DRIVER = InfiniiVision
