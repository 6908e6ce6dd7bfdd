"""What the cards share, which are source and digitiser together and are reached through a library."""

import importlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from hil.bench.roles import BEFORE_S, Digitiser, DigitiserSettings, Source, SourceSettings
from hil.errors import BenchError, HilError, missing_extra
from hil.waveform import Samples


class CardSettings(SourceSettings, DigitiserSettings):
    pass


class Card(Source, Digitiser):
    LIBRARY: ClassVar[str]
    EXTRA: ClassVar[str]
    after_s: ClassVar[float] = 0.0  # rest to play after the signal
    outputs: list[int]
    inputs: list[int]
    volts: Samples  # a row for each output
    rate_hz: float

    @cached_property
    def library(self) -> Any:
        try:
            return importlib.import_module(self.LIBRARY)
        except (ImportError, OSError) as error:
            raise missing_extra(self.settings.driver, self.EXTRA, error) from error

    def load(self, volts: Mapping[int, Samples], rate_hz: float, on_edge: bool) -> None:
        rests = (round(BEFORE_S * rate_hz), round(self.after_s * rate_hz))
        self.outputs, self.rate_hz = list(volts), rate_hz
        self.volts = np.stack([np.pad(samples, rests, "edge") for samples in volts.values()])

    @property
    def timeout_s(self) -> float:
        return float(self.volts.shape[1] / self.rate_hz + self.settings.timeout_s)

    @contextmanager
    def calling(self, what: str) -> Iterator[None]:
        self.traffic.note(self.settings.driver, what)
        try:
            yield
        except HilError:
            raise
        except Exception as error:  # each library has several families of error, and its native driver adds more
            self.traffic.note(self.settings.driver, what, f"{type(error).__name__}: {error}")
            raise BenchError(f"{self.settings.driver} `{self.settings.address}` failed to {what}: {error}") from error
