"""The bench file's common keys, and what a plan may ask of any bench."""

import importlib
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from pydantic import StringConstraints

from hil.case import Stimulus
from hil.config import File, read_toml, validate
from hil.duts.device import Device, DeviceFile
from hil.errors import InputError
from hil.measure.capture import Capture

KINDS = ("virtual", "instruments")  # each is the module of its name, with a `FILE` model

Level = Literal["virtual", "processor", "signal", "power"]
Reason = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Bench(ABC):
    """An open bench, with its device."""

    level: Level
    device: Device
    retries: int = 0  # further attempts at a shot after a `BenchError`

    @abstractmethod
    def replay(self, stimulus: Stimulus) -> Capture: ...

    @abstractmethod
    def close(self) -> None:
        """Makes the bench safe and closes the device."""

    def describe(self) -> dict[str, Any]:
        """For the record: `equipment`, a list of tables of text, and anything else worth keeping."""
        return {}

    def objections(self) -> list[str]:
        """Asked as the run ends: whatever bars it from passing, such as an expired calibration."""
        return []


class BenchFile(File):
    exclusive: ClassVar[bool] = False  # true if parallel workers cannot share it

    name: str
    kind: str = "instruments"
    exclusions: dict[str, Reason] = {}  # a clause, or the start of a case's id -> why this bench cannot do it

    def open(self, device: DeviceFile, log_folder: Path) -> Bench:
        raise NotImplementedError


def load_bench(path: Path) -> BenchFile:
    keys = read_toml(path)
    kind = keys["kind"] = str(keys.get("kind", "instruments")).lower()
    if kind not in KINDS:
        raise InputError(f"{path}: `kind` is {kind!r}; expected one of {', '.join(KINDS)}")
    file: BenchFile = validate(importlib.import_module(f"hil.bench.{kind}").FILE, keys, path)
    return file
