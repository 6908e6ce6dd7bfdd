"""An open Modbus module: its identity, reset, self-test and latch, and samples sent to it in lock step."""

import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

from hil.duts import registers
from hil.duts.device import STAND_IN, Device, Response, agree
from hil.duts.modbus import Link
from hil.duts.pace import Pace, Patience, retried
from hil.duts.registers import Register
from hil.errors import DeviceError, InputError
from hil.waveform import Samples

if TYPE_CHECKING:
    from hil.duts.stm32 import Stm32File
    from hil.emulators.module import Module


class ModuleDevice(Device):
    level = "processor"
    opened: ExitStack

    def __init__(self, file: "Stm32File", link: Link, flashed: dict[str, str], stand_in: "Module | None") -> None:
        self.file, self.map, self.link, self.flashed, self.stand_in = file, file.registers, link, flashed, stand_in
        self.patience = Patience(f"the module on {link.modbus}")
        self.in_step = True
        self.reported = retried(self._identify, file.ready_timeout_s)  # it may be booting
        if self.map.self_test and self.map.self_test_passed:
            link.write(self.map.self_test)
            self._await("pass its self-test", self.map.self_test_passed)

    def identity(self) -> dict[str, str]:
        return self.reported | self.flashed | (self.stand_in.firmware.identity() | STAND_IN if self.stand_in else {})

    def play(self, channels: Mapping[str, Samples]) -> Response:
        if self.map.stream is None:
            raise InputError(f"{self.file.path}: [registers] has no `stream`, so it needs a bench with instruments")
        with self._shot():
            return self._stream(self.map.stream, channels)

    def arm(self) -> None:
        with self._shot():
            # The bench may have just switched its power.
            retried(lambda: self.link.write(self.map.reset), self.file.ready_timeout_s)
            self._await("become ready", self.map.ready)
            retried(self._recognise, self.file.ready_timeout_s)
            if self.map.latch.is_true(self.link.read(self.map.latch)):
                raise DeviceError("the module's trip latch is still set after a reset")
            self.before = self._counters()

    def drive(self, channels: Mapping[str, Samples]) -> Response:
        if not self.stand_in:
            raise InputError("the emulated rack has no leads to a real module: use devices/stm32-emulated.toml")
        return self.stand_in.drive(channels)

    def confirm(self, tripped: bool) -> Mapping[str, Any]:
        with self._shot():
            latched, after = self.map.latch.is_true(self.link.read(self.map.latch)), self._counters()
            ready = latched or not self.map.ready or self.map.ready.is_true(self.link.read(self.map.ready))
        agree("the module's latch", latched, tripped)
        if not ready:
            raise DeviceError("the module was no longer ready at the end of the shot")
        if self.map.overruns and after["overruns"] != self.before["overruns"]:
            raise DeviceError(
                f"the module's count of overruns went from {self.before['overruns']} to {after['overruns']}"
            )
        if self.map.samples and after["samples"] == self.before["samples"]:
            raise DeviceError("the module's count of samples stood still during the shot, so it heard nothing")
        return after

    def close(self) -> None:
        self.opened.close()

    def _stream(self, address: int, channels: Mapping[str, Samples]) -> Response:
        rows = np.stack([channels[name] for name in self.file.input.channels], axis=1)
        if self.file.sample_format == "int16":
            rows = np.round(rows / self.file.step_a)
        rows = rows.astype(registers.SAMPLE_TYPES[self.file.sample_format])
        raw, width = rows.tobytes(), rows.itemsize * rows.shape[1]
        frame, block = 2 * registers.MAX_WRITE_WORDS // width, self.file.block
        status = Register(address=address + registers.STATUS_OFFSET, words=registers.STATUS.size // 2, format="hex")

        self.link.write(Register(address=address, value=registers.STREAM_START))
        self._await("become ready", self.map.ready)
        pace, busy_us = Pace(self.file.input.sample_rate_hz), 0

        def take(count: int, latch: int, received: int, trip_sample: int, total_us: int) -> int | None:
            nonlocal busy_us
            pace.add(count, (total_us - busy_us) % 2**32 / 1e6)
            busy_us = total_us
            if received != pace.heard:
                raise DeviceError(f"the module is out of step: it counts {received} samples of the {pace.heard} sent")
            if latch and trip_sample >= received:
                raise DeviceError(f"the module claims a trip at sample {trip_sample}, having been sent only {received}")
            return trip_sample if latch else None

        trip = None
        while trip is None and (start := pace.heard) < len(rows):
            count = min(frame, block - start % block, len(rows) - start)  # a frame ends with the firmware's block
            trip = take(count, *self.link.stream(address, raw[start * width : (start + count) * width]))
        if trip is None:
            self.link.write(Register(address=address, value=registers.STREAM_END))
            trip = take(0, *registers.STATUS.unpack(bytes.fromhex(status.text(self.link.read(status)))))
        return pace.response(trip, {name: r.number(self.link.read(r)) for name, r in self.map.counters.items()})

    @contextmanager
    def _shot(self) -> Iterator[None]:
        """After any error, a late reply may still come, or another module be there: so ask who it is, first."""
        self.patience.check()
        in_step, self.in_step, began_s = self.in_step, False, time.monotonic()
        try:
            if not in_step:
                retried(self._recognise, self.file.ready_timeout_s)
            yield
        except DeviceError as error:
            if self.stand_in and (fault := self.stand_in.take_fault()):
                error = DeviceError(f"{error}: {fault}")
            silent = time.monotonic() - began_s >= min(self.file.timeout_s, self.file.ready_timeout_s)
            raise (self.patience.lost(error) if silent else error) from None
        self.in_step = True
        self.patience.answered()

    def _identify(self) -> dict[str, str]:
        named = {"firmware version": self.map.version, "firmware hash": self.map.firmware_hash}
        named["serial number"] = self.map.serial_number
        return {name: register.text(self.link.read(register)) for name, register in named.items() if register}

    def _recognise(self) -> None:
        if (now := self._identify()) != self.reported:
            self.link.close()
            raise DeviceError(f"the module changed during the run: it was {self.reported}, and is now {now}")

    def _counters(self) -> dict[str, int]:
        named = {**self.map.counters, "samples": self.map.samples, "overruns": self.map.overruns}
        return {name: register.number(self.link.read(register)) for name, register in named.items() if register}

    def _await(self, what: str, flag: Register | None) -> None:
        def check() -> None:
            if flag and not flag.is_true(words := self.link.read(flag)):
                raise DeviceError(
                    f"the module did not {what} within {self.file.ready_timeout_s:g} s (`ready_timeout_s`): "
                    f"{flag.address:#06x} reads {flag.number(words)}"
                )

        retried(check, self.file.ready_timeout_s)
