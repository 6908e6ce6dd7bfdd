"""The device file's common keys, and what a bench may ask of any device."""

import hashlib
import importlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PrivateAttr, model_validator

from hil.config import File, read_toml, validate
from hil.duts.front_end import Input
from hil.errors import InputError
from hil.waveform import Samples

KINDS = ("python", "native", "pi", "stm32", "wired")


@dataclass(frozen=True)
class Response:
    """A device's answer to a run of samples."""

    trip_index: int | None = None
    block_end: int = 0  # the last sample that it had been given when it claimed the trip
    lag_s: float = 0.0  # from that trip's sample to the processor's answer, where the processor is real
    diagnostics: Mapping[str, Any] | None = None


class Device:
    """An open device. Each method raises `DeviceError` if its software or link breaks."""

    level: ClassVar[Literal["virtual", "processor"]] = "virtual"  # of a run that streams samples to it

    def identity(self) -> dict[str, str]:
        """Exactly what is under test: versions, and hashes of firmware or models."""
        return {}

    def play(self, channels: Mapping[str, Samples]) -> Response:
        """Powers it up afresh and gives it samples at its own rate, until it trips."""
        raise InputError("this device takes no samples: give --hil-bench a bench with instruments")

    def arm(self) -> None:
        """On an instrument bench, before each shot: reset, and confirm that it is ready."""

    def confirm(self, tripped: bool) -> Mapping[str, Any] | None:
        """On an instrument bench, after each shot: check its health against its trip line. Returns diagnostics."""
        return None

    def close(self) -> None:
        """Stops all that opening it started."""


class DeviceFile(File):
    name: str = Field(min_length=1, max_length=200)
    kind: str
    serial_number: str | None = None
    version: str | None = None
    rated_voltage_v: float = Field(ge=50, le=500)
    rated_current_a: float = Field(gt=0, le=125)
    mains_hz: float = Field(ge=45, le=65)
    opening_time_s: NonNegativeFloat | None = Field(None, le=1)
    startup_time_s: NonNegativeFloat = Field(0.0, le=10)
    timeout_s: PositiveFloat = 5.0  # silent for this long, its software counts as hung
    input: Input

    _path: Path = PrivateAttr(Path())

    @property
    def path(self) -> Path:
        return self._path

    @property
    def contacts_measured(self) -> bool:
        return False

    @model_validator(mode="after")
    def _has_opening_time(self) -> Self:
        if self.opening_time_s is None and not self.contacts_measured:
            raise ValueError("the key `opening_time_s` is required: the contacts' time to open, or 0")
        return self

    def open(self, log_folder: Path) -> Device:
        """`log_folder` is the run's, for the device's logs; it may not exist yet."""
        raise NotImplementedError


def load_device(path: Path) -> DeviceFile:
    keys = read_toml(path)
    if keys.get("kind") not in KINDS:
        raise InputError(f"{path}: `kind` is {keys.get('kind')!r}; expected one of {', '.join(KINDS)}")
    file: DeviceFile = validate(importlib.import_module(f"hil.duts.{keys['kind']}").FILE, keys, path)
    file._path = path.absolute()
    return file


def file_hashes(paths: Iterable[Path]) -> dict[str, str]:
    return {f"{path.name} sha256": hashlib.sha256(path.read_bytes()).hexdigest() for path in paths}
