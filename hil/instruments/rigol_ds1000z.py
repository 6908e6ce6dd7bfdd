"""Rigol DS1000Z oscilloscopes."""

from collections.abc import Mapping
from typing import Literal

import numpy as np

from hil.bench.deadline import wait_until
from hil.bench.roles import BEFORE_S
from hil.instruments.scope import SYNC_V, Preamble, Scope, ScopeSettings
from hil.waveform import Samples

ACROSS = 12  # divisions
SCALES_S = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50)
DEPTHS = (12_000, 120_000, 1_200_000, 12_000_000)  # shared among the inputs that are on
CHUNK_POINTS = 250_000


class RigolSettings(ScopeSettings):
    sync: Literal[1, 2, 3, 4]  # it has no trigger input


def _depths(inputs: int) -> list[int]:
    """With the input for Sync, three count as four."""
    return [depth // (2 if inputs == 1 else 4) for depth in DEPTHS]


class RigolDs1000z(Scope):
    SETTINGS = RigolSettings
    MODELS = r"(DS|MSO)1\d\d4Z.*"
    depth = 0

    def longest_s(self, inputs: int, rate_hz: float) -> float:
        sweeps_s = (ACROSS * scale for scale in SCALES_S if ACROSS * scale * rate_hz <= _depths(inputs)[-1])
        return max(sweeps_s, default=0.0) - BEFORE_S

    def arm(self, ranges_v: Mapping[int, tuple[float, float]], duration_s: float, rate_hz: float) -> None:
        scale_s = next(scale for scale in SCALES_S if ACROSS * scale >= BEFORE_S + duration_s)
        self.sweep_s = ACROSS * scale_s
        self.depth = next(depth for depth in _depths(len(ranges_v)) if depth >= self.sweep_s * rate_hz)
        self.tell("*CLS")
        self.range_inputs(ranges_v, 4, offset_sign=-1)
        self.tell(
            ":ACQ:TYPE NORM",
            ":TIM:MODE MAIN",
            f":TIM:SCAL {scale_s:g}",
            f":TIM:OFFS {self.sweep_s / 2 - BEFORE_S:.6g}",
            ":TRIG:MODE EDGE",
            f":TRIG:EDG:SOUR CHAN{self.settings.sync}",
            ":TRIG:EDG:SLOP POS",
            f":TRIG:EDG:LEV {SYNC_V / 2:g}",
            ":RUN",  # the depth can be set only while it runs
            f":ACQ:MDEP {self.depth}",
            ":SING",
        )
        # The STOP of the last shot may linger after :SING, and a slow sweep is slow to arm.
        self._await("WAIT", "did not arm")
        self.expect(":ACQ:MDEP?", self.depth)

    def wait(self) -> None:
        self._await("STOP", "(is the source's Sync wired to it?) did not finish a record")

    def read(self, channel: int) -> tuple[Preamble, Samples]:
        self.tell(f":WAV:SOUR CHAN{channel}", ":WAV:MODE RAW", ":WAV:FORM BYTE")
        p = self.preamble()._replace(points=self.depth)  # some firmware gives the screen's 1,200 even in RAW mode
        data = bytearray()
        while len(data) < self.depth:
            size = min(CHUNK_POINTS, self.depth - len(data))
            self.tell(f":WAV:STAR {len(data) + 1}", f":WAV:STOP {len(data) + size}")
            data += self.ask_block(":WAV:DATA?", size)
        return p, (np.frombuffer(data, np.uint8) - np.float32(p.y_origin + p.y_reference)) * np.float32(p.y_step)

    def _await(self, status: str, complaint: str) -> None:
        timeout_s = self.sweep_s + self.settings.timeout_s
        wait_until(lambda: self.ask(":TRIG:STAT?") == status, timeout_s, f"{self.name} {complaint}")


DRIVER = RigolDs1000z
