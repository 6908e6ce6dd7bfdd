"""What the emulated oscilloscopes share: 8 bits, noise, and a clock of their own."""

import time
from concurrent.futures import Future
from functools import cache
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from hil.emulators.harness import Harness
from hil.emulators.scene import Scene
from hil.emulators.scpi import Refusal, ScpiEmulator, choice, number, switch
from hil.waveform import Samples

NOISE_CODES = 0.5  # RMS
NOISE_POINTS = 1_000_003
READ_BYTES_PER_S = 4e6  # an estimate


@cache
def _noise() -> Samples:
    return NOISE_CODES * np.random.default_rng(8).standard_normal(NOISE_POINTS, np.float32)


def _input(text: str) -> str:
    return str(choice(*(f"CHANnel{n}" for n in range(1, 5)), "EXTernal")(text))


class Scope(ScpiEmulator):
    CHANNELS = 4
    CODES_PER_DIVISION: ClassVar[int]
    MIDDLE_CODE: ClassVar[int]
    OFFSET_SIGN: ClassVar[int]
    FINE_V: ClassVar[float]  # for each division; up to here the offset is within 2 V
    SETTINGS = {
        "CHANnel#:DISPlay": ("shown", switch, True),
        "CHANnel#:PROBe": ("probe", number(0.01, 1000), 10.0),
        "CHANnel#:COUPling": ("coupling", choice("DC"), "DC"),
        "CHANnel#:INVert": ("inverted", switch, False),
        "CHANnel#:VERNier": ("vernier", switch, False),
        "CHANnel#:SCALe": ("scale_v", number(0.001, 10), 1.0),
        "CHANnel#:OFFSet": ("offset_v", number(-100, 100), 0.0),
        "ACQuire:TYPE": ("acquisition", choice("NORMal"), "NORM"),
        "TIMebase:MODE": ("mode", choice("MAIN"), "MAIN"),
        "TRIGger:MODE": ("trigger_mode", choice("EDGE"), "EDGE"),
        "TRIGger:SWEep": ("sweep", choice("AUTO", "NORMal", "SINGle"), "AUTO"),
        "TRIGger:EDGe:SOURce": ("trigger", _input, "CHAN1"),
        "TRIGger:EDGe:SLOPe": ("slope", choice("POSitive", "NEGative"), "POS"),
        "TRIGger:EDGe:LEVel": ("level_v", number(), 0.0),
        "WAVeform:SOURce": ("read", _input, "CHAN1"),
        "WAVeform:FORMat": ("format", choice("BYTE"), "BYTE"),
    }
    COMMANDS = {
        "RUN": "run",
        "STOP": "stop",
        "SINGle": "single",
        "WAVeform:PREamble?": "preamble",
        "WAVeform:DATA?": "data",
    }

    def __init__(self, harness: Harness, sync: object) -> None:
        super().__init__()
        self.harness, self.sync = harness, "EXT" if sync == "external" else f"CHAN{sync}"
        self.running, self.waiting = True, False
        self.scene: Future[Scene] | None = None
        self.full_at = 0.0
        self.codes: dict[tuple[int, int], NDArray[np.uint8]] = {}
        self.random = np.random.default_rng(0)
        harness.on_sync.append(self._trigger)

    @property
    def common(self) -> dict[str, Any]:
        return self.state[1]

    @property
    def sweep_s(self) -> float:
        raise NotImplementedError

    @property
    def points(self) -> int:
        raise NotImplementedError

    @property
    def origin_s(self) -> float:
        return float(self.common["centre_s"] - self.sweep_s / 2)

    @property
    def stopped(self) -> bool:
        """Accelerated, a sweep lasts as long as the rack takes to work out what it holds."""
        if self.scene:
            return self.scene.done() and (not self.harness.clock.real_time or time.monotonic() >= self.full_at)
        return not self.running

    def change(self, channel: int, name: str, value: Any) -> None:
        if name == "offset_v" and abs(value) > 2 and self.state[channel]["scale_v"] <= self.FINE_V:
            raise Refusal(-222, "Data out of range")
        super().change(channel, name, value)

    def run(self, *_: object) -> None:
        self.running, self.waiting, self.scene, self.codes = True, False, None, {}

    def stop(self, *_: object) -> None:
        self.running = self.waiting = False

    def single(self, *_: object) -> None:
        self.run()
        self.waiting = True

    def _trigger(self, scene: Future[Scene]) -> None:
        common = self.common
        if self.waiting and common["trigger"] == self.sync and common["slope"] == "POS" and 0 < common["level_v"] < 3.3:
            self.running = self.waiting = False
            self.scene, self.full_at = scene, time.monotonic() + self.origin_s + self.sweep_s

    def _read(self) -> tuple[int, float, float]:
        """The input chosen, its volts for each code, and those at the middle of the screen."""
        wire = int(self.common["read"][-1].replace("T", "1"))
        state = self.state[wire]
        return wire, state["scale_v"] / self.CODES_PER_DIVISION, self.OFFSET_SIGN * state["offset_v"]

    def _block(self, first: int, last: int) -> bytes:
        began = time.monotonic()
        wire, step_v, middle_v = self._read()
        if not (self.scene and self.stopped and self.state[wire]["shown"]):
            self.errors.append('+109,"No Data For Operation"')
            return b"#9000000000"
        if (wire, self.points) not in self.codes:
            settings, rate_hz = self.harness.settings, self.points / self.sweep_s
            start = round((settings.delay_s - self.origin_s) * rate_hz)
            rate_hz *= 1 + settings.clock_error_ppm * 1e-6
            codes = self.scene.result().sampled(wire, rate_hz, start, self.points)
            codes *= np.float32(self.state[wire]["probe"] / (-step_v if self.state[wire]["inverted"] else step_v))
            codes += np.resize(_noise()[self.random.integers(NOISE_POINTS // 2) :][: self.points], self.points)
            codes += np.float32(self.MIDDLE_CODE + 0.5 - middle_v / step_v)
            self.codes[wire, self.points] = codes.clip(0, 255, out=codes).astype(np.uint8)
        data = self.codes[wire, self.points][first:last].tobytes()
        self.harness.clock.transfer(len(data) / READ_BYTES_PER_S, time.monotonic() - began)
        return b"#9%09d" % len(data) + data

    def _preamble(self, points: int, y_step: float, y_origin: float) -> str:
        times = f"{self.sweep_s / self.points:.9e},{self.origin_s:.9e},0"
        return f"0,0,{points},1,{times},{y_step:.7e},{y_origin:.7g},{self.MIDDLE_CODE}"
