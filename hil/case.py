"""What is asked of a device: a case, and the stimulus of each of its shots."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from hil.waveform import Waveform

Expect = Literal["trip", "hold"]
Origin = Literal["simulated", "recorded"]
Band = tuple[float, float]


@dataclass(frozen=True)
class Limit:
    """A longest break time, or a largest count of arcing half-cycles in a sliding window."""

    time_s: float | None = None
    slope_s_per_a: float = 0.0  # how steeply the time follows the current, without its sign
    half_cycles: int | None = None
    window_s: float = 0.5


@dataclass(frozen=True, eq=False)
class Stimulus:
    """The primary current of one shot, and what the bench knows about it. A device gets samples only."""

    current: Waveform
    origin: Origin
    band_hz: Band  # the band in which it is true to life
    voltage: Waveform | None = None  # at the device's terminals, on the current's clock
    arc_onset_s: float | None = None
    onset_uncertainty_s: float = 0.0  # expanded, k = 2
    arcing_half_cycles_s: tuple[float, ...] = ()  # when each begins, for a shot judged by counting
    power_up: bool = False  # the device gets its supply at the first sample
    supply_ratio: float = 1.0  # of the rated voltage
    temperature_c: float | None = None  # asked for by the clause; only a bench can apply it
    notes: tuple[str, ...] = ()  # what was done to it, for the report
    seed: int = 0  # for the noise of a simulated sensor
    deadline_s: float | None = None  # the latest trip command that meets the limit

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(np.ascontiguousarray(self.current.samples, "<f4").data).hexdigest()


@dataclass(frozen=True, eq=False)
class Case:
    """One line of a plan. Its current, limit and waiver are fixed before any shot is made."""

    id: str
    clause: str
    title: str
    expect: Expect
    stimulus: Callable[[int], Stimulus]  # a pure function of the shot's seed
    repeats: int = 1
    origin: Origin = "simulated"
    test_current_a: float | None = None
    limit: Limit = Limit()
    waiver: str | None = None
    masking_load: str | None = None
    setting: str | None = None
    configuration: str | None = None
    circuit: str | None = None  # the name of its file in fixtures/circuits


def shot_seed(run_seed: int, case_id: str, repeat: int) -> int:
    """48 bits, which JSON readers and spreadsheets keep exactly."""
    return int.from_bytes(hashlib.sha256(f"{run_seed}/{case_id}/{repeat}".encode()).digest()[:6])
