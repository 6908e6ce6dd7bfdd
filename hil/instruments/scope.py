"""What the oscilloscope drivers share: the trigger from the source's Sync, ranging, and the preamble."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Literal, NamedTuple, Self

from pydantic import model_validator

from hil.bench.roles import Digitiser, DigitiserSettings, Record
from hil.instruments.scpi import Scpi
from hil.waveform import Samples

DIVISIONS = 8
LEAST_V_PER_DIVISION = 0.001
SYNC_V = 3.3
FINE_OFFSET_V = 2.0  # the most that either make allows on its finer scales
COARSE_V_PER_DIVISION = 0.5  # from here up both allow tens of volts


class ScopeSettings(DigitiserSettings):
    sync: Literal[1, 2, 3, 4, "external"]  # the input that gets the source's Sync

    @model_validator(mode="after")
    def _sync_has_its_own_input(self) -> Self:
        if self.sync in self.inputs.values():
            raise ValueError(f"input {self.sync} is both `sync` and one of `inputs`")
        return self


class Preamble(NamedTuple):
    format: float
    type: float
    points: float
    averages: float
    x_step: float
    x_origin: float
    x_reference: float
    y_step: float
    y_origin: float
    y_reference: float


class Scope(Scpi, Digitiser):
    armed: tuple[int, ...] = ()
    sweep_s = 0.0

    def range_inputs(self, ranges_v: Mapping[int, tuple[float, float]], inputs: int, offset_sign: int) -> None:
        self.armed = tuple(ranges_v)
        shown = dict(ranges_v) | ({} if self.settings.sync == "external" else {self.settings.sync: (-2.0, 6.0)})
        self.tell(*(f":CHAN{n}:DISP {'ON' if n in shown else 'OFF'}" for n in sorted({*range(1, inputs + 1), *shown})))
        for n, (low, high) in shown.items():
            scale_v, centre_v = _screen(low, high)
            self.tell(
                f":CHAN{n}:PROB 1",
                f":CHAN{n}:COUP DC",
                f":CHAN{n}:INV OFF",
                f":CHAN{n}:VERN ON",
                f":CHAN{n}:SCAL {scale_v:.3g}",
                f":CHAN{n}:OFFS {offset_sign * centre_v + 0:.4g}",
            )

    def preamble(self) -> Preamble:
        preamble = Preamble(*self.ask_numbers(":WAV:PRE?", len(Preamble._fields)))
        if preamble.x_step <= 0 or preamble.y_step <= 0 or preamble.points < 2:
            raise self.fault(f"holds no record: {preamble}")
        return preamble

    def fetch(self) -> Record:
        self.wait()
        read = {n: self.read(n) for n in self.armed}
        clocks = {(p.points, p.x_step, p.x_origin, p.x_reference) for p, _ in read.values()}
        if len(clocks) > 1:
            raise self.fault(f"gives its inputs different time bases: {sorted(clocks)}")
        _, step_s, origin_s, reference = clocks.pop()
        return Record({n: volts for n, (_, volts) in read.items()}, 1 / step_s, reference * step_s - origin_s)

    @abstractmethod
    def wait(self) -> None: ...

    @abstractmethod
    def read(self, channel: int) -> tuple[Preamble, Samples]: ...


def _screen(low_v: float, high_v: float) -> tuple[float, float]:
    """The finest scale that shows this span with an offset that the scope has, and the volts at its middle."""
    centre_v = min(max((low_v + high_v) / 2, -FINE_OFFSET_V), FINE_OFFSET_V)
    scale_v = max(high_v - centre_v, centre_v - low_v) / (DIVISIONS / 2)
    if scale_v < COARSE_V_PER_DIVISION:
        return max(scale_v, LEAST_V_PER_DIVISION), centre_v
    return max((high_v - low_v) / DIVISIONS, COARSE_V_PER_DIVISION), (low_v + high_v) / 2
