"""A device file's `[flash]`: programs a module through pyOCD, and reads every byte back."""

import hashlib
import io
from contextlib import suppress
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from hil.config import RelativePath, Section
from hil.errors import DeviceError, HilError, InputError, missing_extra

FORMATS = (".elf", ".axf", ".hex", ".bin")


class Flash(Section):
    image: RelativePath
    target: str = "stm32h723xx"
    probe: str | None = None  # its unique id, needed where several are attached
    address: int = Field(0x0800_0000, ge=0)  # of a .bin image
    connect: Literal["halt", "pre-reset", "under-reset"] = "halt"

    @model_validator(mode="after")
    def _has_format(self) -> Self:
        if self.image.suffix.lower() not in FORMATS:
            raise ValueError(f"`image` must end in one of {', '.join(FORMATS)}")
        return self

    def run(self) -> dict[str, str]:
        """Returns the hash of what is now in the module."""
        try:
            from pyocd.core.helpers import ConnectHelper
            from pyocd.core.session import Session
        except ImportError as error:
            raise missing_extra("[flash]", "flash", error) from error
        try:
            raw = self.image.read_bytes()
            segments = self._segments(raw)
        except Exception as error:  # each format's reader has errors of its own
            raise InputError(f"`flash.image`: cannot read {self.image}: {error}") from error
        if not any(data for _, data in segments):
            raise InputError(f"`flash.image`: {self.image} holds nothing to flash")
        try:
            # Asked to choose for itself, pyOCD would wait for a probe, or prompt.
            probes = ConnectHelper.get_all_connected_probes(blocking=False, unique_id=self.probe)
            if len(probes) != 1:
                ids = ", ".join(probe.unique_id for probe in probes)
                raise DeviceError(f"set `probe` to one of {ids}" if probes else "no debug probe was found")
            options = {"target_override": self.target, "connect_mode": self.connect, "hide_programming_progress": True}
            with Session(probes[0], options=options, no_config=True) as session:
                _program(session, segments)
        except Exception as error:  # USB libraries' errors come through pyOCD as they are
            why = error if isinstance(error, HilError) else f"{type(error).__name__}: {error}"
            raise DeviceError(f"flashing {self.image.name} failed: {why}") from error
        return {f"{self.image.name} sha256": hashlib.sha256(raw).hexdigest()}

    def _segments(self, raw: bytes) -> list[tuple[int, bytes]]:
        """Read here, since pyOCD's own reader skips with a warning what lies outside the target's memory."""
        from elftools.elf.elffile import ELFFile
        from intelhex import IntelHex

        suffix = self.image.suffix.lower()
        if suffix == ".bin":
            return [(self.address, raw)]
        if suffix == ".hex":
            image = IntelHex(io.StringIO(raw.decode("ascii")))
            return [(start, image.gets(start, end - start)) for start, end in image.segments()]
        loaded = ELFFile(io.BytesIO(raw)).iter_segments("PT_LOAD")
        return [(segment["p_paddr"], segment.data()) for segment in loaded if segment["p_filesz"]]


def _program(session: Any, segments: list[tuple[int, bytes]]) -> None:
    from pyocd.core.exceptions import TransferError
    from pyocd.flash.loader import FlashLoader

    session.target.reset_and_halt()
    loader = FlashLoader(session, chip_erase="sector")
    for address, data in segments:
        loader.add_data(address, list(data))
    loader.commit()
    session.target.reset_and_halt()  # so that what is read is the flash, not a cache or the flash algorithm's state
    for address, data in segments:
        found = bytes(session.target.read_memory_block8(address, len(data)))
        if found != data:
            offset = next(n for n, (a, b) in enumerate(zip(found, data, strict=True)) if a != b)
            raise DeviceError(f"{address + offset:#010x} reads back {found[offset]:#04x}, not {data[offset]:#04x}")
    with suppress(TransferError):  # a reset may drop the debug link; the module is asked who it is next
        session.target.reset()
