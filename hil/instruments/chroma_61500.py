"""Chroma 61500 and 61600 AC sources, as the device's own supply."""

from hil.bench.roles import Supply
from hil.instruments.scpi import Scpi

LOW_RANGE_V = 150


class Chroma61500(Scpi, Supply):
    MODELS = r"61[56]\d\d"

    def apply(self, voltage_v: float, frequency_hz: float) -> None:
        if self.ask(":OUTP?") != "ON":
            self.tell(
                ":SOUR:VOLT:AC 0",
                ":OUTP:COUP AC",  # 20 % of DC left on would add only 2 % to the reading
                f":VOLT:RANG {'HIGH' if self.settings.max_v > LOW_RANGE_V else 'LOW'}",
                f":SOUR:VOLT:LIM:AC {self.settings.max_v:.1f}",
                f":SOUR:CURR:LIM {self.settings.max_a:g}",
            )
        self.tell(f":SOUR:FREQ {frequency_hz:.2f}", f":SOUR:VOLT:AC {voltage_v:.1f}", ":OUTP ON")

    def measure_v(self) -> float:
        return self.ask_number(":FETC:VOLT:ACDC?")

    def make_safe(self) -> None:
        remote = ":SYST:REM;" if self.settings.address.upper().startswith("ASRL") else ""  # RS-232 needs it
        if (state := self.ask(f"{remote}*CLS;:OUTP OFF;:OUTP?")) != "OFF":
            raise self.fault(f"answered {state!r:.40} after `OUTP OFF`")


DRIVER = Chroma61500
