"""A Keysight AC6800 and a Chroma 61500, feeding the emulated device."""

from typing import Any

from hil.emulators.harness import Harness
from hil.emulators.scpi import Refusal, ScpiEmulator, choice, number, switch

RANGES_V = {"155": 157.5, "310": 315.0, "LOW": 150.0, "HIGH": 300.0}


class _Supply(ScpiEmulator):
    def __init__(self, harness: Harness) -> None:
        super().__init__()
        self.harness = harness

    def change(self, channel: int, name: str, value: Any) -> None:
        state = self.state[channel]
        if name == "volts" and value > min(RANGES_V[state["range"]], state["limit_v"]):
            raise Refusal(-222, "Data out of range")
        if name == "range" and state["on"]:
            raise Refusal(-221, "Settings conflict")
        state[name] = value
        self.harness.supply_on = state["on"] and state["volts"] > 0
        self.harness.update()

    def measure(self, *_: object) -> str:
        return f"{self.state[1]['volts'] * self.state[1]['on'] * 0.999:.2f}"

    def remote(self, *_: object) -> None:
        pass


class Ac6800(_Supply):
    MAKER_AND_MODEL = "Keysight,AC6801B"
    SETTINGS = {
        "OUTPut[:STATe]": ("on", switch, False),
        "OUTPut:COUPling": ("coupling", choice("AC"), "AC"),
        "[SOURce:]VOLTage": ("volts", number(0), 0.0),
        "[SOURce:]VOLTage:RANGe": ("range", choice("155", "310"), "155"),
        "[SOURce:]VOLTage:LIMit:UPPer": ("limit_v", number(0, 315), 315.0),
        "[SOURce:]FREQuency": ("frequency_hz", number(40, 500), 60.0),
        "[SOURce:]CURRent": ("limit_a", number(0.1, 5.25), 5.25),
        "[SOURce:]CURRent:PROTection:STATe": ("protected", switch, True),
    }
    COMMANDS = {"MEASure:VOLTage:AC?": "measure"}


class Chroma61500(_Supply):
    MAKER_AND_MODEL = "Chroma ATE,61502"
    SETTINGS = {
        "OUTPut[:STATe]": ("on", switch, False),
        "OUTPut:COUPling": ("coupling", choice("AC"), "AC"),
        "[SOURce:]VOLTage:AC": ("volts", number(0), 0.0),
        "[SOURce:]VOLTage:RANGe": ("range", choice("LOW", "HIGH"), "LOW"),
        "[SOURce:]VOLTage:LIMit:AC": ("limit_v", number(0, 300), 300.0),
        "[SOURce:]FREQuency": ("frequency_hz", number(15, 1000), 60.0),
        "[SOURce:]CURRent:LIMit": ("limit_a", number(0, 8), 0.0),
    }
    COMMANDS = {"FETCh:VOLTage:ACDC?": "measure", "SYSTem:REMote": "remote"}

    def shown(self, value: Any) -> str:
        return ("ON" if value else "OFF") if isinstance(value, bool) else super().shown(value)
