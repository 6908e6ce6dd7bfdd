"""A stand-in for a Modbus module: the default register map, with any detector for its firmware."""

import hashlib
import struct
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from hil.duts import registers
from hil.duts.device import Response
from hil.duts.hosted import HostedDevice
from hil.duts.pace import Pace
from hil.duts.python import Child
from hil.errors import DeviceError
from hil.waveform import Samples

if TYPE_CHECKING:
    from hil.duts.stm32 import Stm32File

# Spelt out as a firmware author would, from docs/devices.md#the-register-map.
COMMAND, STREAM_CONTROL, STREAM_STATUS, STREAM_SAMPLES = 0x20, 0x100, 0x101, 0x108
RESET, SELF_TEST, START, END = 1, 2, 1, 2
STATE = struct.Struct(">HHHHIII")  # command, ready, latch, self-test, samples, overruns, trips


class Module:
    """`read` and `write` raise `LookupError` for a wrong address, `ValueError` for a wrong value."""

    fault: str | None

    def __init__(self, file: "Stm32File", log_folder: Path) -> None:
        assert file.entry
        self.file, self.sample_type = file, np.dtype(registers.SAMPLE_TYPES[file.sample_format])
        self.width = self.sample_type.itemsize * len(file.input.channels)
        self.block_bytes = file.block * self.width
        launch = partial(Child, file.path.parent, log_folder)
        self.firmware = HostedDevice(file, file.entry, file.entry, file.options, launch)
        image = hashlib.sha256("".join(self.firmware.identity().values()).encode()).digest()
        self.label = struct.pack("16s16s32s", (file.version or "stand-in").encode(), b"0", image)
        self.self_test = self.overruns = self.trips = 0
        self._reset(streaming=False)

    def read(self, address: int, words: int) -> bytes:
        if self.firmware.process is None:
            self.firmware.ask("ping")  # it boots again after a crash
        latch, received = self.trip_sample is not None, self.judged + len(self.pending) // self.width
        if address >= STREAM_STATUS:
            status = registers.STATUS.pack(latch, received, self.trip_sample or 0, round(self.busy_s * 1e6) % 2**32)
            found = status[2 * (address - STREAM_STATUS) :][: 2 * words]
        else:
            state = STATE.pack(0, 1, latch, self.self_test, received, self.overruns, self.trips)
            found = (self.label + state)[2 * address :][: 2 * words]
        if len(found) < 2 * words:
            raise LookupError
        return found

    def write(self, address: int, raw: bytes) -> None:
        if address == STREAM_SAMPLES:
            if not self.streaming or len(raw) % self.width:
                raise ValueError
            self.pending += raw
            while len(self.pending) >= self.block_bytes:
                self._judge_pending()
            return
        if address not in (COMMAND, STREAM_CONTROL) or len(raw) != 2:
            raise LookupError
        command = (address, int.from_bytes(raw))
        if command in ((COMMAND, RESET), (STREAM_CONTROL, START)):
            self._reset(streaming=address == STREAM_CONTROL)
            self._feed({name: np.zeros(0, np.float32) for name in self.file.input.channels}, first=True)
        elif command == (COMMAND, SELF_TEST):
            self.firmware.ask("ping")
            self.self_test = 1
        elif command == (STREAM_CONTROL, END):
            self._judge_pending()
        else:
            raise ValueError

    def drive(self, channels: Mapping[str, Samples]) -> Response:
        """Samples at its converter."""
        pace = Pace(self.file.input.sample_rate_hz)
        for samples, busy_s in self._feed(channels):
            pace.add(samples, busy_s)
        return pace.response(self.trip_sample)

    def take_fault(self) -> str | None:
        """What a debugger on a real module would show."""
        fault, self.fault = self.fault, None
        return fault

    def close(self) -> None:
        self.firmware.close()

    def _reset(self, *, streaming: bool) -> None:
        self.streaming, self.pending = streaming, bytearray()
        self.judged, self.busy_s = 0, 0.0
        self.fault = None
        self.trip_sample: int | None = None

    def _judge_pending(self) -> None:
        raw, self.pending = self.pending[: self.block_bytes], self.pending[self.block_bytes :]
        rows = np.frombuffer(raw, self.sample_type).astype(np.float32).reshape(-1, len(self.file.input.channels))
        if self.file.sample_format == "int16":
            rows *= self.file.step_a
        if self.trip_sample is None:
            self._feed(dict(zip(self.file.input.channels, rows.T, strict=True)))
        else:
            self.judged += len(rows)

    def _feed(self, channels: Mapping[str, Samples], *, first: bool = False) -> list[tuple[int, float]]:
        try:
            reply = self.firmware.ask("feed", channels, first=first, last=False)
        except DeviceError as error:
            self.fault = str(error)
            raise
        if not first:
            self.firmware.patience.answered()
        if reply["index"] is not None:
            self.trip_sample, self.trips = self.judged + reply["index"], self.trips + 1
        blocks: list[tuple[int, float]] = reply["blocks"]
        self.judged += sum(samples for samples, _ in blocks)
        self.busy_s += sum(busy_s for _, busy_s in blocks)
        return blocks
