"""A module's register map: the device file's `[registers]`, and ours where it has none."""

import struct
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from hil.config import Section

Address = Annotated[int, Field(ge=0, le=0xFFFF)]

# The stream's registers, from its address: one of control, the status, then the samples.
STATUS_OFFSET, SAMPLES_OFFSET = 1, 8
STATUS = struct.Struct(">HIII")  # latch, samples received, trip sample, microseconds of computing
STREAM_START, STREAM_END = 1, 2
MAX_WRITE_WORDS = 121  # of function 23
SAMPLE_TYPES = {"float32": ">f4", "int16": ">i2"}


class Register(Section):
    address: Address  # as on the wire, from 0
    table: Literal["holding", "input", "coil", "discrete"] = "holding"
    words: int = Field(1, ge=1, le=64)  # the high one first
    mask: int | None = Field(None, ge=1)
    value: Address | None = None  # what a command writes (else 1), or what a flag reads when true (else not 0)
    format: Literal["number", "text", "hex"] = "number"

    def number(self, words: list[int]) -> int:
        return int.from_bytes(_packed(words)) & (self.mask or -1)

    def is_true(self, words: list[int]) -> bool:
        return self.number(words) != 0 if self.value is None else self.number(words) == self.value

    def text(self, words: list[int]) -> str:
        if self.format == "text":
            return _packed(words).partition(b"\0")[0].decode("ascii", "replace").strip()
        return _packed(words).hex() if self.format == "hex" else ".".join(map(str, words))


def _packed(words: list[int]) -> bytes:
    return struct.pack(f">{len(words)}H", *words)


def _bare_address(value: Any) -> Any:
    return {"address": value} if isinstance(value, int) else value


Place = Annotated[Register, BeforeValidator(_bare_address)]


class RegisterMap(Section):
    version: Place
    reset: Place
    latch: Place
    firmware_hash: Place | None = None
    serial_number: Place | None = None
    ready: Place | None = None
    self_test: Place | None = None
    self_test_passed: Place | None = None
    samples: Place | None = None  # must move during a shot
    overruns: Place | None = None  # must not
    counters: dict[str, Place] = {}  # stored with each shot
    stream: int | None = Field(None, ge=0, le=0xFFFF - SAMPLES_OFFSET - MAX_WRITE_WORDS)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if (self.self_test is None) != (self.self_test_passed is None):
            raise ValueError("`self_test` and `self_test_passed` go together")
        for name, command in (("reset", self.reset), ("self_test", self.self_test)):
            if command and (command.table not in ("holding", "coil") or command.words > 1):
                raise ValueError(f"`{name}` is written, so it must be one holding register or one coil")
        return self


DEFAULT_MAP = RegisterMap(
    version=Register(address=0x00, words=8, format="text"),
    serial_number=Register(address=0x08, words=8, format="text"),
    firmware_hash=Register(address=0x10, words=16, format="hex"),
    reset=Register(address=0x20, value=1),
    self_test=Register(address=0x20, value=2),
    ready=Register(address=0x21, value=1),
    latch=Register(address=0x22),
    self_test_passed=Register(address=0x23, value=1),
    samples=Register(address=0x24, words=2),
    overruns=Register(address=0x26, words=2),
    counters={"trips": Register(address=0x28, words=2)},
    stream=0x100,
)
