"""An InfiniiVision and a Rigol DS1000Z: the commands in which they differ."""

import math
from typing import Any

from hil.emulators.scope import Scope
from hil.emulators.scpi import Refusal, choice, number, switch


class InfiniiVision(Scope):
    MAKER_AND_MODEL = "KEYSIGHT TECHNOLOGIES,DSO-X 3024T"
    CODES_PER_DIVISION, MIDDLE_CODE, OFFSET_SIGN, FINE_V = 32, 128, 1, 0.2
    MEMORY_POINTS = 2_000_000
    SETTINGS = Scope.SETTINGS | {
        "ACQuire:MODE": ("memory", choice("RTIMe"), "RTIM"),
        "TIMebase:RANGe": ("range_s", number(2e-8, 500), 1e-3),
        "TIMebase:POSition": ("centre_s", number(-250, 500), 0.0),
        "TIMebase:REFerence": ("reference", choice("CENTer"), "CENT"),
        "WAVeform:UNSigned": ("unsigned", switch, True),
        "WAVeform:POINts:MODE": ("points_mode", choice("NORMal", "MAXimum", "RAW"), "NORM"),
        "WAVeform:POINts": (
            "points",
            lambda text: 8e6 if text.upper().startswith("MAX") else number(100, 8e6)(text),
            1e3,
        ),
    }
    COMMANDS = Scope.COMMANDS | {"AER?": "arm_event", "OPERegister:CONDition?": "condition"}
    has_armed = False

    @property
    def sweep_s(self) -> float:
        return float(self.common["range_s"])

    @property
    def points(self) -> int:
        most = min(self.common["points"], 62_500 if self.common["points_mode"] == "NORM" else math.inf)
        return self.MEMORY_POINTS // math.ceil(self.MEMORY_POINTS / most)

    def single(self, *_: object) -> None:
        super().single()
        self.has_armed = True

    def arm_event(self, *_: object) -> str:
        was, self.has_armed = self.has_armed, False
        return f"{was:+d}"

    def condition(self, *_: object) -> str:
        return f"{8 * (not self.stopped) + 32 * self.waiting:+d}"

    def preamble(self, *_: object) -> str:
        return self._preamble(self.points, *self._read()[1:])

    def data(self, *_: object) -> bytes:
        return self._block(0, self.points)


class Rigol(Scope):
    MAKER_AND_MODEL = "RIGOL TECHNOLOGIES,DS1054Z"
    CODES_PER_DIVISION, MIDDLE_CODE, OFFSET_SIGN, FINE_V = 25, 127, -1, 0.499
    SCALES_S = tuple(step * 10.0**power for power in range(-9, 2) for step in (1, 2, 5))
    SETTINGS = Scope.SETTINGS | {
        "TIMebase[:MAIN]:SCALe": ("scale_s", number(5e-9, 50), 1e-6),
        "TIMebase[:MAIN]:OFFSet": ("centre_s", number(-300, 5000), 0.0),
        "ACQuire:MDEPth": ("depth", number(), 3000.0),
        "WAVeform:MODE": ("points_mode", choice("NORMal", "MAXimum", "RAW"), "NORM"),
        "WAVeform:STARt": ("first", number(1), 1.0),
        "WAVeform:STOP": ("last", number(1), 1200.0),
    }
    COMMANDS = Scope.COMMANDS | {"TRIGger:STATus?": "status"}
    stale = False

    @property
    def sweep_s(self) -> float:
        return float(12 * self.common["scale_s"])

    @property
    def points(self) -> int:
        return 1200 if self.common["points_mode"] == "NORM" else int(self.common["depth"])

    def change(self, channel: int, name: str, value: Any) -> None:
        shares = (1, 1, 2, 4, 4)[sum(state["shown"] for state in self.state.values())]
        if name == "depth" and not self.running:
            raise Refusal(-221, "Settings conflict")
        if (name == "depth" and value * shares not in (12e3, 12e4, 12e5, 12e6)) or value == "EXT":
            raise Refusal(-224, "Illegal parameter value")
        if name == "scale_s":
            value = next(scale for scale in self.SCALES_S if scale >= value * 0.999)
        super().change(channel, name, value)

    def single(self, *_: object) -> None:
        super().single()
        self.stale = True

    def status(self, *_: object) -> str:
        """The first answer after :SING is a stale STOP."""
        stale, self.stale = self.stale, False
        return "STOP" if stale or self.stopped else "WAIT" if self.waiting else "RUN"

    def _read(self) -> tuple[int, float, float]:
        wire, step_v, middle_v = super()._read()
        return wire, step_v, round(middle_v / step_v) * step_v  # its preamble gives the offset in whole codes

    def preamble(self, *_: object) -> str:
        _wire, step_v, middle_v = self._read()
        return self._preamble(1200, step_v, -round(middle_v / step_v))  # as some firmware does, in any mode

    def data(self, *_: object) -> bytes:
        first, last = int(self.common["first"]), int(self.common["last"])
        if not 0 <= last - first < 250_000 or last > self.points:
            self.errors.append('-222,"Data out of range"')
            return b"#9000000000"
        return self._block(first - 1, last)
