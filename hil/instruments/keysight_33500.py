"""Keysight 33500B and 33600A waveform generators: a binary upload, played as one triggered burst."""

from collections.abc import Mapping
from typing import Literal

import numpy as np

from hil.bench.roles import Identity, Source, SourceSettings
from hil.instruments.scpi import Scpi
from hil.waveform import Samples

FULL_CODE = 32767
LEAST_VPP = 0.002
BLOCK_POINTS = 128  # memory is given out in these


class GeneratorSettings(SourceSettings):
    load_ohm: Literal[50] | None = None  # left out, the outputs see a high impedance
    timebase_ppm: float = 2.0


class Keysight33500(Scpi, Source):
    SETTINGS = GeneratorSettings
    MODELS = r"33[56]\d\d[AB]"
    JOINS = True
    bandwidth_ratio = 0.27  # of the NORMal filter
    starts_on_edge = True
    loaded: tuple[int, ...] = ()
    has_two_outputs = False

    def identify(self) -> Identity:
        identity = super().identify()
        self.has_two_outputs = identity.model[-2] in "02"
        return identity

    @property
    def peak_v(self) -> float:
        return 5.0 if self.settings.load_ohm else 10.0

    def capacity(self) -> float:
        output = self.settings.outputs["current_a"]
        self.tell(f":SOUR{output}:BURS:STAT OFF", f":SOUR{output}:DATA:VOL:CLE")
        return self.ask_number(f":SOUR{output}:DATA:VOL:FREE?") - BLOCK_POINTS

    def load(self, volts: Mapping[int, Samples], rate_hz: float, on_edge: bool) -> None:
        self.tell(":FORM:BORD SWAP")
        for output, samples in volts.items():
            source = f":SOUR{output}"
            low, high = float(samples.min()), float(samples.max())
            centre, vpp = (low + high) / 2, max(high - low, LEAST_VPP)
            codes = np.rint((samples - centre) * (2 * FULL_CODE / vpp)).clip(-FULL_CODE, FULL_CODE).astype("<i2")
            self.tell(
                f"{source}:BURS:STAT OFF",
                f"{source}:VOLT:OFFS 0",  # or the last shot's offset may leave no room for this amplitude
                f":OUTP{output}:LOAD {self.settings.load_ohm or 'INF'}",
                f":OUTP{output}:POL NORM",
                f"{source}:DATA:VOL:CLE",
            )
            self.send_block(f"{source}:DATA:ARB:DAC shot,", codes.tobytes())
            self.tell(
                f"{source}:FUNC:ARB shot",
                f"{source}:FUNC ARB",
                f"{source}:FUNC:ARB:FILT NORM",
                f"{source}:FUNC:ARB:ADV SRAT",
                f"{source}:FUNC:ARB:SRAT {rate_hz:.9g}",
                f"{source}:VOLT:UNIT VPP",
                f"{source}:VOLT {vpp:.6g}",
                f"{source}:VOLT:OFFS {centre:.6g}",
                f"{source}:BURS:MODE TRIG",
                f"{source}:BURS:NCYC 1",
                f":TRIG{output}:SOUR {'EXT' if on_edge else 'BUS'}",
                f":TRIG{output}:SLOP POS",
                f":TRIG{output}:DEL 0",
                f"{source}:BURS:STAT ON",
            )
            self.expect(f"{source}:FUNC:ARB:POIN?", len(codes))
            self.expect(f"{source}:FUNC:ARB:SRAT?", rate_hz)
        first = self.settings.outputs["current_a"]
        self.tell(
            f":OUTP{first}:SYNC:MODE NORM",
            f":OUTP{first}:SYNC:POL NORM",
            *[f":OUTP:SYNC:SOUR CH{first}"] * self.has_two_outputs,
            ":OUTP:SYNC ON",
        )
        self.loaded = tuple(volts)

    def enable(self) -> None:
        self.tell(*(f":OUTP{output} ON" for output in self.loaded))

    def fire(self) -> None:
        self.tell("*TRG")

    def make_safe(self) -> None:
        for output in sorted(set(self.settings.outputs.values())):
            self.expect(f"*CLS;:OUTP{output} OFF;:OUTP{output}?", 0)


DRIVER = Keysight33500
