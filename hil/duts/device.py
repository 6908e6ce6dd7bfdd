"""The device file's common keys, and what a bench may ask of any device."""

import hashlib
import importlib
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, NonNegativeFloat, PrivateAttr, model_validator

from hil.config import File, read_toml, validate
from hil.duts.front_end import Input
from hil.duts.terminals import Terminals
from hil.errors import DeviceError, InputError
from hil.waveform import Samples

KINDS = ("python", "native", "pi", "stm32", "wired")
MAX_BLOCK_S = 0.02
STAND_IN = {"stand-in": "emulated on the computer that ran the plan; no board was tested"}


@dataclass(frozen=True)
class Response:
    """A device's answer to a run of samples."""

    trip_index: int | None = None
    block_end: int = 0  # the last sample that it had been given when it claimed the trip
    lag_s: float = 0.0  # from that trip's sample to the processor's answer, where the processor is real
    diagnostics: Mapping[str, Any] | None = None
    load: float = 0.0  # a real processor's seconds of computing for each second of signal


class Device:
    """An open device. Each method raises `DeviceError` if its software or link breaks."""

    level: ClassVar[Literal["virtual", "processor"]] = "virtual"  # of a run that streams samples to it

    def identity(self) -> dict[str, str]:
        """Exactly what is under test: versions, and hashes of firmware or models."""
        return {}

    def play(self, channels: Mapping[str, Samples]) -> Response:
        """Powers it up afresh and gives it samples at its own rate, until it trips."""
        raise InputError("this device takes no samples: give --hil-bench a bench with instruments")

    def is_backdated(self, channels: Mapping[str, Samples], response: Response) -> bool:
        """A trip is genuine if it comes again when the signal stops at the sample that it names."""
        index = response.trip_index
        # A processor's lag already reaches past the end of the block.
        if index is None or index == response.block_end or self.level == "processor":
            return False
        return self.play({name: samples[: index + 1] for name, samples in channels.items()}).trip_index != index

    def drive(self, channels: Mapping[str, Samples]) -> Response:
        """For the emulated rack: samples at its converter, not over its link, and when its trip line rises."""
        return self.play(channels)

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
    timeout_s: float = Field(5.0, ge=0.2, le=3600)  # silent for this long, its software counts as hung
    block_s: float = Field(MAX_BLOCK_S, ge=0.001, le=MAX_BLOCK_S)
    input: Input
    terminals: Terminals | None = None

    _path: Path = PrivateAttr(Path())

    @property
    def path(self) -> Path:
        return self._path

    @property
    def block(self) -> int:
        """The number of samples that it is given at a time."""
        return int(round(self.block_s * self.input.sample_rate_hz, 6))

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
    if (kind := str(keys.get("kind")).lower()) not in KINDS:
        given = repr(keys["kind"]) if "kind" in keys else "missing"
        raise InputError(f"{path}: `kind` is {given}; expected one of {', '.join(KINDS)}")
    file: DeviceFile = validate(importlib.import_module(f"hil.duts.{kind}").FILE, keys | {"kind": kind}, path)
    file._path = path.absolute()
    return file


def file_hashes(paths: Iterable[Path]) -> dict[str, str]:
    return {f"{path.name} sha256": hashlib.sha256(path.read_bytes()).hexdigest() for path in paths}


@contextmanager
def claimed(what: str, wait_s: float = 0.0) -> Iterator[None]:
    """Keeps this computer's other runs and workers off a board, a port or a build."""
    from filelock import FileLock, Timeout

    name = f"afdd-hil-{hashlib.sha256(what.encode()).hexdigest()[:16]}.lock"
    lock = FileLock(Path(tempfile.gettempdir()) / name, timeout=wait_s, mode=0o666, thread_local=False)
    try:
        held = lock.acquire()
    except Timeout:
        raise InputError(f"{what} is in use by another run or worker: wait for it, and leave out -n") from None
    with held:
        yield


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """For a device's library or logs. Windows cannot delete them while the process that had them is still dying."""
    with tempfile.TemporaryDirectory(prefix="afdd-hil-", ignore_cleanup_errors=True) as folder:
        yield Path(folder)


def agree(witness: str, latched: bool, tripped: bool) -> None:
    """The time comes from the trip line alone. What the device says of itself is a cross-check."""
    if latched != tripped:
        says, line = ("it tripped", "stayed idle") if latched else ("it did not trip", "showed a trip")
        raise DeviceError(f"{witness} says that {says}, but the trip line {line}: check its wiring and its levels")


def files_in(paths: Iterable[Path]) -> Iterator[Path]:
    """The files among `paths`, and those in the folders among them."""
    for path in paths:
        found = sorted(path.rglob("*")) if path.is_dir() else [path]
        yield from (file for file in found if file.is_file() and "__pycache__" not in file.parts)
