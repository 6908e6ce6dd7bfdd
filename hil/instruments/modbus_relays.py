"""Modbus relay modules, over TCP or RTU. A closed relay is on a lease, which ends if this process does."""

import logging
import re
import struct
import threading
from collections.abc import Callable
from typing import Any, Literal

from pydantic import Field, field_validator
from pymodbus import FramerType
from pymodbus.client import ModbusSerialClient, ModbusTcpClient
from pymodbus.exceptions import ModbusException
from pymodbus.pdu.data_message import PDUwriteSingleCoil

from hil.bench.roles import Identity, Switch, SwitchSettings
from hil.bench.traffic import Traffic
from hil.errors import BenchError

TIMED_ON = 0x0200  # Waveshare: written here, a coil closes for so many tenths of a second
NETWORK = re.compile(r"(rtu\+)?tcp://(.+):(\d+)")


class RelaySettings(SwitchSettings):
    fail_safe: Literal["timer", "watchdog"]
    lease_s: float = Field(10.0, ge=0.5, le=600)  # with `watchdog`, the time set in the module
    unit: int = Field(1, ge=0, le=247)
    baud: int = Field(9600, gt=0)

    @field_validator("address")
    @classmethod
    def _is_an_address(cls, address: str) -> str:
        if "tcp" in address.lower() and not NETWORK.fullmatch(address):
            raise ValueError("expected tcp://HOST:PORT, rtu+tcp://HOST:PORT or the name of a serial port")
        return address


class _TimedOn(PDUwriteSingleCoil):
    tenths = 0

    def to_bytes(self) -> bytes:
        return self.preamble() + struct.pack(">HH", self.address, self.tenths)


class ModbusRelays(Switch):
    SETTINGS = RelaySettings

    def __init__(self, settings: RelaySettings, traffic: Traffic) -> None:
        super().__init__(settings, traffic)
        logging.getLogger("pymodbus").addHandler(logging.NullHandler())  # it would print what we raise
        self.name = f"modbus_relays at {settings.address}"
        common: dict[str, Any] = {"timeout": settings.timeout_s, "retries": 0, "trace_packet": self._trace}
        self.client: Any
        if network := NETWORK.fullmatch(settings.address):
            framer = FramerType.RTU if network[1] else FramerType.SOCKET
            self.client = ModbusTcpClient(network[2], port=int(network[3]), framer=framer, **common)
        else:
            self.client = ModbusSerialClient(settings.address, baudrate=settings.baud, **common)
        self.lock = threading.RLock()
        self.closed: set[str] = set()
        self.lapse: BenchError | None = None
        self.packets = {True: b"", False: b""}
        self.leaving = threading.Event()
        threading.Thread(target=self._renew, daemon=True).start()

    def identify(self) -> Identity:
        self._is_closed(next(iter(self.settings.coils)))
        return Identity(f"Modbus relays, unit {self.settings.unit}")

    def set(self, coil: str, closed: bool) -> None:
        address, unit = self.settings.coils[coil], self.settings.unit
        with self.lock:
            self.closed.discard(coil)
            if closed and self.settings.fail_safe == "timer":
                request = _TimedOn(True, unit, address=TIMED_ON + address, bits=[True])
                request.tenths = round(self.settings.lease_s * 10)
                self._call(f"close `{coil}`", lambda: self.client.execute(False, request), echo=request.to_bytes())
            else:
                self._call(f"set `{coil}`", lambda: self.client.write_coil(address, closed, device_id=unit))
            if self._is_closed(coil) != closed:
                raise BenchError(f"{self.name}: `{coil}` did not {'close' if closed else 'open'}")
            if closed:
                self.closed.add(coil)

    def read(self, name: str) -> bool:
        address, unit = self.settings.inputs[name], self.settings.unit
        return bool(self._call(f"read `{name}`", lambda: self.client.read_discrete_inputs(address, device_id=unit))[0])

    def verify(self) -> None:
        with self.lock:
            if self.lapse:
                raise self.lapse
            for coil in sorted(self.closed):
                if not self._is_closed(coil):
                    raise BenchError(f"{self.name}: `{coil}` opened by itself")

    def make_safe(self) -> None:
        faults = []
        with self.lock:
            self.closed.clear()
            self.lapse = None
            for coil in self.settings.coils:
                try:
                    self.set(coil, False)
                except BenchError as fault:
                    faults.append(fault)
        if faults:
            raise faults[0]

    def close(self) -> None:
        self.leaving.set()
        with self.lock:
            self.closed.clear()
            self.client.close()

    def _renew(self) -> None:
        """Never closes a relay that has opened: the device would have been dead for a while, unnoticed."""
        while not self.leaving.wait(self.settings.lease_s / 3):
            with self.lock:
                try:
                    self.verify()
                    for coil in sorted(self.closed):
                        self.set(coil, True)
                except BenchError as lapse:
                    self.lapse = lapse

    def _is_closed(self, coil: str) -> bool:
        address, unit = self.settings.coils[coil], self.settings.unit
        return bool(self._call(f"read `{coil}`", lambda: self.client.read_coils(address, device_id=unit))[0])

    def _call(self, what: str, call: Callable[[], Any], echo: bytes = b"") -> Any:
        with self.lock:
            self.packets = {True: b"", False: b""}
            try:
                reply = call()
                if echo and echo in self.packets[False]:  # pymodbus takes any value but on and off for an error
                    return None
                if echo or reply.isError() or not reply.bits:
                    raise ModbusException(f"it answered {reply}; check `unit`, `coils` and `fail_safe`")
                return reply.bits
            except BaseException as error:
                self.client.close()
                if isinstance(error, ModbusException | OSError):
                    raise BenchError(f"{self.name} failed to {what}: {error}") from error
                raise
            finally:
                self.traffic.note("modbus_relays", f"{what}: {self.packets[True].hex()}", self.packets[False].hex())

    def _trace(self, sending: bool, packet: bytes) -> bytes:
        self.packets[sending] = packet
        return packet


DRIVER = ModbusRelays
