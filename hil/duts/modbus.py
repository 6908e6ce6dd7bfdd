"""A device file's `[modbus]`, and the link to a module. Nothing is sent twice: a repeat could double its samples."""

import logging
import struct
import time
from collections.abc import Callable
from typing import Any, Literal

from fastcrc import crc16
from pydantic import Field, NonNegativeFloat, PositiveInt
from pymodbus.client import ModbusSerialClient, ModbusTcpClient
from pymodbus.exceptions import ConnectionException, ModbusException

from hil.config import Section
from hil.duts.registers import SAMPLES_OFFSET, STATUS, STATUS_OFFSET, Register
from hil.errors import DeviceError

READ_WRITE = 23
REFUSED = 0x80  # added to the function's code in an exception reply
EXCEPTIONS = {1: "illegal function", 2: "illegal address", 3: "illegal value", 4: "device failure", 6: "busy"}
STREAM_REQUEST = struct.Struct(">BBHHHHB")  # unit, function, what to read, what to write, its bytes
TCP_HEADER = struct.Struct(">HHH")  # transaction, protocol, length

# Or it would print, with no handler, what our errors say.
logging.getLogger("pymodbus").addHandler(logging.NullHandler())


class Modbus(Section):
    link: Literal["serial", "tcp"] = "serial"
    unit: int = Field(1, ge=1, le=255)
    serial_port: str | None = None
    baud: PositiveInt = 115_200
    parity: Literal["N", "E", "O"] = "N"
    stop_bits: Literal[1, 2] = 1
    silence_s: NonNegativeFloat | None = Field(None, le=1)  # before each request; left out, as the RTU standard asks
    host: str | None = None
    port: int = Field(502, ge=1, le=65535)

    def __str__(self) -> str:
        return str(self.serial_port) if self.link == "serial" else f"{self.host}:{self.port}"


def with_crc(frame: bytes) -> bytes:
    return frame + crc16.modbus(frame).to_bytes(2, "little")


class _SerialClient(ModbusSerialClient):
    """pymodbus polls for a reply each millisecond or more. This waits on the port."""

    def recv(self, size: int | None) -> bytes:
        assert self.socket
        received: bytes = self.socket.read(size or max(self.socket.in_waiting, 1))
        return received


class _TcpClient(ModbusTcpClient):
    _run_async = False  # on a plain socket, as pymodbus's own TLS client is, not through an event loop's thread


class Link:
    def __init__(self, modbus: Modbus, timeout_s: float) -> None:
        self.modbus, self.timeout_s, self.serial = modbus, timeout_s, modbus.link == "serial"
        self.transaction = 0
        self.client: Any
        if self.serial:
            settings: dict[str, Any] = {"baudrate": modbus.baud, "parity": modbus.parity, "stopbits": modbus.stop_bits}
            self.client = _SerialClient(str(modbus.serial_port), timeout=timeout_s, retries=0, **settings)
        else:
            self.client = _TcpClient(str(modbus.host), port=modbus.port, timeout=timeout_s, retries=0)
        standard_s = max(3.5 * 11 / modbus.baud, 0.00175) if self.serial else 0.0
        self.silence_s = standard_s if modbus.silence_s is None else modbus.silence_s

    def read(self, register: Register) -> list[int]:
        client, bits = self.client, register.table in ("coil", "discrete")
        read = {
            "holding": client.read_holding_registers,
            "input": client.read_input_registers,
            "coil": client.read_coils,
            "discrete": client.read_discrete_inputs,
        }[register.table]
        reply = self._ask(f"reading {_named(register)}", read, register.address, count=register.words)
        words: list[int] = [*map(int, reply.bits[: register.words])] if bits else reply.registers
        if len(words) != register.words:
            raise self._broken(f"reading {_named(register)}", "the reply is to another request")
        return words

    def write(self, register: Register) -> None:
        value, what = 1 if register.value is None else register.value, f"writing {_named(register)}"
        if register.table == "coil":
            reply = self._ask(what, self.client.write_coil, register.address, bool(value))
        else:
            reply = self._ask(what, self.client.write_register, register.address, value)
        if reply.function_code not in (5, 6) or reply.address != register.address:
            raise self._broken(what, "the reply is to another request")

    def stream(self, address: int, samples: bytes) -> tuple[int, ...]:
        """Writes samples and reads the stream's status, in one exchange.

        A plan makes a million of these, so the frame is packed here, not word by word as pymodbus would.
        """
        what, unit = "sending samples", self.modbus.unit
        where = (address + STATUS_OFFSET, STATUS.size // 2, address + SAMPLES_OFFSET, len(samples) // 2)
        request = STREAM_REQUEST.pack(unit, READ_WRITE, *where, len(samples)) + samples
        self.transaction = (self.transaction + 1) & 0xFFFF
        header = b"" if self.serial else TCP_HEADER.pack(self.transaction, 0, len(request))
        skip, tail = len(header), 2 * self.serial
        try:
            if self.silence_s:
                time.sleep(self.silence_s)
            self.client.send(with_crc(request) if self.serial else header + request)
            reply = self.client.recv(shortest := skip + 3 + tail)
            expected = shortest + STATUS.size if len(reply) == shortest and reply[skip + 1] < REFUSED else shortest
            reply += self.client.recv(STATUS.size) if expected > shortest else b""
        except (ModbusException, OSError) as error:
            raise self._broken(what, "the link was lost") from error
        if not reply:
            raise self._broken(what, f"no reply within {self.timeout_s:g} s (`timeout_s`)")
        if len(reply) < expected or (crc16.modbus(reply) if self.serial else reply[:4] != header[:4]):
            raise self._broken(what, f"a corrupt reply: {reply.hex(' ')}")
        if reply[skip + 1] == READ_WRITE + REFUSED:
            raise self._broken(what, _refusal(reply[skip + 2]))
        if reply[skip : skip + 3] != bytes([unit, READ_WRITE, STATUS.size]):
            raise self._broken(what, "the reply is to another request")
        return STATUS.unpack_from(reply, skip + 3)

    def close(self) -> None:
        self.client.close()

    def _ask(self, what: str, request: Callable[..., Any], *arguments: Any, **keys: Any) -> Any:
        if not self.client.connect():
            raise self._broken(what, "cannot open the link: check [modbus], the cable, and that nothing else has it")
        time.sleep(self.silence_s)
        try:
            reply = request(*arguments, device_id=self.modbus.unit, **keys)
        except (ConnectionException, OSError) as error:
            raise self._broken(what, "the link was lost") from error
        except ModbusException as error:
            raise self._broken(
                what, f"no reply, or a corrupt one, within {self.timeout_s:g} s (`timeout_s`)"
            ) from error
        if reply.isError():
            raise self._broken(what, _refusal(reply.exception_code))
        return reply

    def _broken(self, what: str, why: str) -> DeviceError:
        self.close()  # opening it again drops what is left of the reply
        return DeviceError(f"the module on {self.modbus}: {what}: {why}")


def _named(register: Register) -> str:
    return f"{register.table} {register.address:#06x}"


def _refusal(code: int) -> str:
    return f"refused with Modbus exception {code} ({EXCEPTIONS.get(code, 'see its manual')})"
