"""A two-channel Keysight 33500B. What it puts out is what was uploaded, through its filter and its 50 Ω."""

import math
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hil.emulators.harness import Harness
from hil.emulators.scpi import Refusal, ScpiEmulator, choice, number, switch
from hil.waveform import Samples, Waveform

FULL_CODE = 32767
BLOCK_POINTS = 128
LEAST_POINTS, MOST_AS_TEXT = 8, 65_536
DEFAULT_ARB = "EXP_RISE"
CUT_OFF = {"NORM": 0.28, "STEP": 0.14}  # of the sample rate, at half amplitude
UPLOAD_BYTES_PER_S = 2e6  # an estimate


def _load(text: str) -> float:
    return math.inf if re.fullmatch("INF(INITY)?|9.9E\\+?37", text.upper()) else float(number(1, 10_000)(text))


class Generator(ScpiEmulator):
    MAKER_AND_MODEL = "Agilent Technologies,33522B"
    CHANNELS = 2
    SETTINGS = {
        "OUTPut#[:STATe]": ("on", switch, False),
        "OUTPut#:LOAD": ("load_ohm", _load, 50.0),
        "OUTPut#:POLarity": ("polarity", choice("NORMal", "INVerted"), "NORM"),
        "OUTPut#:SYNC:POLarity": ("sync_polarity", choice("NORMal"), "NORM"),
        "OUTPut:SYNC": ("sync", switch, True),
        "OUTPut:SYNC:SOURce": ("sync_source", choice("CH1", "CH2"), "CH1"),
        "OUTPut#:SYNC:MODE": ("sync_mode", choice("NORMal", "CARRier", "MARKer"), "NORM"),
        "OUTPut:TRIGger": ("trigger_out", switch, False),
        "FORMat:BORDer": ("byte_order", choice("NORMal", "SWAPped"), "NORM"),
        "[SOURce#:]FUNCtion": (
            "shape",
            choice("SINusoid", "SQUare", "RAMP", "PULSe", "NOISe", "DC", "ARBitrary"),
            "SIN",
        ),
        "[SOURce#:]FREQuency": ("frequency_hz", number(1e-6, 30e6), 1e3),
        "[SOURce#:]FUNCtion:ARBitrary": ("arb", lambda name: name.strip('"').upper(), DEFAULT_ARB),
        "[SOURce#:]FUNCtion:ARBitrary:FILTer": ("filter", choice("NORMal", "STEP", "OFF"), "STEP"),
        "[SOURce#:]FUNCtion:ARBitrary:ADVance": ("advance", choice("TRIGger", "SRATe"), "SRAT"),
        "[SOURce#:]FUNCtion:ARBitrary:SRATe": ("rate_hz", number(1e-6, 250e6), 40e3),
        "[SOURce#:]VOLTage": ("vpp", number(0.001), 0.1),
        "[SOURce#:]VOLTage:OFFSet": ("offset_v", number(), 0.0),
        "[SOURce#:]VOLTage:UNIT": ("unit", choice("VPP"), "VPP"),
        "[SOURce#:]BURSt:STATe": ("burst", switch, False),
        "[SOURce#:]BURSt:MODE": ("burst_mode", choice("TRIGgered", "GATed"), "TRIG"),
        "[SOURce#:]BURSt:NCYCles": ("cycles", number(1, 1e8), 1.0),
        "TRIGger#:SOURce": ("trigger", choice("IMMediate", "EXTernal", "TIMer", "BUS"), "IMM"),
        "TRIGger#:DELay": ("delay_s", number(0, 0), 0.0),
        "TRIGger#:SLOPe": ("slope", choice("POSitive", "NEGative"), "POS"),
    }
    COMMANDS = {
        "*TRG": "bus_trigger",
        "[SOURce#:]DATA:VOLatile:CLEar": "forget",
        "[SOURce#:]DATA:VOLatile:FREE?": "free",
        "[SOURce#:]DATA:ARBitrary:DAC": "upload",
        "[SOURce#:]FUNCtion:ARBitrary:POINts?": "points",
    }

    def __init__(self, harness: Harness, memory_points: int) -> None:
        super().__init__()
        self.harness, self.memory_points = harness, memory_points
        self.arbs: dict[int, dict[str, NDArray[np.int16]]] = {}
        for channel in self.state:
            self.forget(channel)
        harness.on_power.append(lambda: self._burst("EXT"))

    def change(self, channel: int, name: str, value: Any) -> None:
        state = self.state[channel]
        if name == "arb" and value not in self.arbs[channel]:
            raise Refusal(785, "Specified arb waveform does not exist")
        if name == "load_ohm":  # the output stays as it is: only the figures change
            for key in ("vpp", "offset_v"):
                state[key] *= _share(value) / _share(state["load_ohm"])
        state[name] = value
        peak_v = 10 * _share(state["load_ohm"])
        if abs(state["offset_v"]) + state["vpp"] / 2 > peak_v * (1 + 1e-9):
            clamped = state["vpp"] > 2 * peak_v or name == "offset_v"
            state["vpp"] = min(state["vpp"], 2 * peak_v)
            state["offset_v"] = math.copysign(peak_v - state["vpp"] / 2, state["offset_v"])
            raise Refusal(-222, "Data out of range") if clamped else Refusal(-221, "Settings conflict;offset changed")
        if name == "on" and value:
            self.harness.note_rest(channel, float(self._volts(channel, self.arbs[channel][state["arb"]][:1])[0]))

    def forget(self, channel: int, *_: object) -> None:
        self.arbs[channel] = {DEFAULT_ARB: (FULL_CODE * np.geomspace(0.01, 1, 250)).astype(np.int16)}
        self.state[channel]["arb"] = DEFAULT_ARB

    def free(self, channel: int, *_: object) -> str:
        used = sum(math.ceil(len(arb) / BLOCK_POINTS) * BLOCK_POINTS for arb in self.arbs[channel].values())
        return f"{self.memory_points - used:+d}"

    def points(self, channel: int, *_: object) -> str:
        return f"{len(self.arbs[channel][self.state[channel]['arb']]):+d}"

    def upload(self, channel: int, argument: str) -> None:
        name, *values = (field.strip() for field in argument.upper().split(","))
        if not re.fullmatch(r"[A-Z]\w{0,11}", name):
            raise Refusal(-224, "Illegal parameter value")
        if name in self.arbs[channel]:
            raise Refusal(786, "Specified arb waveform already exists")
        if len(self.block) % 2:
            raise Refusal(-161, "Invalid block data")
        if len(values) > MOST_AS_TEXT:
            raise Refusal(-223, "Too much data")
        if values == ["#"]:
            codes = np.frombuffer(self.block, "<i2" if self.state[1]["byte_order"] == "SWAP" else ">i2")
            self.harness.clock.transfer(len(self.block) / UPLOAD_BYTES_PER_S)
        else:
            codes = np.array([number(-FULL_CODE, FULL_CODE)(value) for value in values], np.int16)
        if len(codes) < LEAST_POINTS or codes.min() < -FULL_CODE:
            raise Refusal(-222, "Data out of range")
        if len(codes) > int(self.free(channel)):
            raise Refusal(781, "Not enough memory to store new arb waveform")
        self.arbs[channel][name] = codes

    def wait(self, *_: object) -> None:
        self.harness.clock.pause(self.harness.busy_for_s)

    def bus_trigger(self, *_: object) -> None:
        if not self._burst("BUS"):
            raise Refusal(-211, "Trigger ignored")

    def _burst(self, trigger: str) -> bool:
        wanted = {"burst": True, "burst_mode": "TRIG", "shape": "ARB", "trigger": trigger, "slope": "POS"}
        waiting = [n for n, state in self.state.items() if wanted.items() <= state.items()]
        if not waiting:
            return False
        playing = {n: (dict(self.state[n]), self.arbs[n][self.state[n]["arb"]]) for n in waiting if self.state[n]["on"]}
        duration_s = max(
            len(self.arbs[n][s["arb"]]) * s["cycles"] / s["rate_hz"] for n in waiting for s in [self.state[n]]
        )
        sync = self.state[1]["sync"] and int(self.state[1]["sync_source"][-1]) in waiting
        self.harness.burst(lambda: {n: self._played(n, *playing[n]) for n in playing}, duration_s, sync=sync)
        return True

    def _played(self, channel: int, state: dict[str, Any], codes: NDArray[np.int16]) -> Waveform:
        volts = self._volts(channel, np.tile(codes, min(int(state["cycles"]), self.memory_points // len(codes))))
        if cut_off := CUT_OFF.get(state["filter"]):
            taps = np.sinc(2 * cut_off * np.arange(-15, 16)) * np.kaiser(31, 7)
            padded = np.pad(volts, (16, 15), "edge")
            filtered = np.convolve(padded, (taps / taps.sum()).astype(np.float32), "valid")[1:]
            filtered[0], volts = volts[0], filtered  # it rests at its first sample
        return Waveform(volts, state["rate_hz"], "V")

    def _volts(self, channel: int, codes: NDArray[np.int16]) -> Samples:
        """Into the rack's high impedance: twice what is shown, if the load is set to 50 Ω."""
        state = self.state[channel]
        share = _share(state["load_ohm"])
        peak_v = state["vpp"] / (-2 if state["polarity"] == "INV" else 2)
        return codes * np.float32(peak_v / FULL_CODE / share) + np.float32(state["offset_v"] / share)


def _share(load_ohm: float) -> float:
    return 1 / (1 + 50 / load_ohm)
