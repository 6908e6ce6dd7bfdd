"""Keysight AC6800 AC sources, as the device's own supply."""

from hil.bench.roles import Supply
from hil.instruments.scpi import Scpi

RANGES_V = (155, 310)


class KeysightAc6800(Scpi, Supply):
    MODELS = r"AC68\d\d[AB]"

    def apply(self, voltage_v: float, frequency_hz: float) -> None:
        if not self.ask_number(":OUTP?"):  # the range cannot change with the output on
            self.tell(
                ":SOUR:VOLT 0",
                ":OUTP:COUP AC",  # a DC offset left on would not show in the AC reading
                f":SOUR:VOLT:RANGE {RANGES_V[self.settings.max_v > RANGES_V[0]]}",
                f":CURR {self.settings.max_a:g}",
                ":CURR:PROT:STATE ON",
            )
        self.tell(f":SOUR:FREQ {frequency_hz:g}", f":SOUR:VOLT {voltage_v:.1f}", ":OUTP ON")

    def measure_v(self) -> float:
        return self.ask_number(":MEAS:VOLT:AC?")

    def make_safe(self) -> None:
        self.expect("*CLS;:OUTP OFF;:OUTP?", 0)


DRIVER = KeysightAc6800
