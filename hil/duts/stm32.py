"""The `stm32` kind: a microcontroller module that speaks Modbus."""

from contextlib import ExitStack
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, JsonValue, PositiveFloat, model_validator

from hil.duts.device import Device, DeviceFile, claimed
from hil.duts.flash import Flash
from hil.duts.hosted import ENTRY
from hil.duts.modbus import Link, Modbus
from hil.duts.module import ModuleDevice
from hil.duts.registers import DEFAULT_MAP, RegisterMap


class Stm32File(DeviceFile):
    modbus: Modbus = Modbus()
    registers: RegisterMap = DEFAULT_MAP  # a file's map replaces all of ours: no guessed register is ever written
    sample_format: Literal["float32", "int16"] = "float32"
    ready_timeout_s: PositiveFloat = 5.0
    flash: Flash | None = None

    stand_in: bool = False  # an emulator on this computer, with `entry` for its firmware
    entry: str | None = Field(None, pattern=ENTRY)
    options: dict[str, JsonValue] = {}

    @property
    def step_a(self) -> float:
        """Of one int16 code."""
        assert self.input.full_scale_a and self.input.bits
        return float(2 * self.input.full_scale_a / 2**self.input.bits)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.stand_in != (self.entry is not None) or (self.options and not self.stand_in):
            raise ValueError("`stand_in = true` and `entry` go together: a real module runs its own firmware")
        if self.stand_in and (self.flash or self.modbus.serial_port or self.modbus.host):
            raise ValueError("a stand-in has no [flash], `serial_port` or `host`")
        if self.stand_in and self.registers != DEFAULT_MAP:
            raise ValueError("a stand-in has the default register map: leave out [registers]")
        needed, other = ("serial_port", "host") if self.modbus.link == "serial" else ("host", "serial_port")
        if not self.stand_in and (not getattr(self.modbus, needed) or getattr(self.modbus, other)):
            raise ValueError(f'[modbus] with `link = "{self.modbus.link}"` needs `{needed}`, and takes no `{other}`')
        if self.sample_format == "int16" and (self.input.needs_voltage or (self.input.bits or 32) > 16):
            raise ValueError(
                '`sample_format = "int16"` carries the current alone, and needs `input.bits` of 16 or fewer'
            )
        return self

    def open(self, log_folder: Path) -> Device:
        with ExitStack() as opened:
            modbus, stand_in = self.modbus, None
            if self.stand_in:
                from hil.emulators.modbus_server import ModbusServer
                from hil.emulators.module import Module

                stand_in = Module(self, log_folder)
                opened.callback(stand_in.close)
                modbus = opened.enter_context(ModbusServer(stand_in, modbus)).modbus
            else:
                opened.enter_context(claimed(f"the module on {modbus}"))
            flashed = self.flash.run() if self.flash else {}
            link = Link(modbus, self.timeout_s)
            opened.callback(link.close)
            device = ModuleDevice(self, link, flashed, stand_in)
            device.opened = opened.pop_all()
            return device


FILE = Stm32File
