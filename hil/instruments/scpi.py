"""SCPI over VISA, with a deadline on every exchange and a fresh connection after any that goes wrong."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, ClassVar

import pyvisa

from hil.bench.deadline import within
from hil.bench.roles import Identity, Instrument
from hil.errors import BenchError

SLOWEST_BYTES_PER_S = 200_000  # a block's deadline allows for this
MAX_BLOCK_BYTES = 200_000_000


class Scpi(Instrument):
    MODELS: ClassVar[str]  # a pattern for the second field of *IDN?
    JOINS: ClassVar[bool] = False  # it takes many commands in one line, each from the root
    resource: Any = None

    @property
    def name(self) -> str:
        return f"{self.settings.driver} at {self.settings.address}"

    def identify(self) -> Identity:
        reply = self.ask("*IDN?")
        fields = [field.strip() for field in reply.split(",")]
        if len(fields) < 3 or not re.fullmatch(self.MODELS, fields[1]):
            raise self.fault(f"says it is {reply!r:.80}, which this driver does not drive: check `address`")
        return Identity(f"{fields[0]} {fields[1]}", fields[2])

    def tell(self, *commands: str) -> None:
        """Each line ends with an error query, which also spares the stall that follows a lone write."""
        for command in [";".join(commands)] if self.JOINS else commands:
            self._accept(command, self.ask(f"{command};:SYST:ERR?"))

    def ask(self, query: str) -> str:
        with self._exchange(query) as resource:
            reply: str = resource.query(query).strip()
        self.traffic.note(self.settings.driver, query, reply)
        return reply

    def ask_number(self, query: str) -> float:
        return self.ask_numbers(query, 1)[0]

    def ask_numbers(self, query: str, count: int) -> list[float]:
        reply = self.ask(query)
        with suppress(ValueError):
            numbers = [float(field) for field in reply.split(",")]
            if len(numbers) == count and all(map(math.isfinite, numbers)):
                return numbers
        raise self.fault(f"answered `{query}` with {reply!r:.80}; expected {count} number{'s' * (count > 1)}")

    def expect(self, query: str, wanted: float) -> None:
        if not math.isclose(found := self.ask_number(query), wanted, rel_tol=1e-6):
            raise self.fault(f"answered `{query}` with {found:g}; expected {wanted:g}")

    def send_block(self, command: str, data: bytes) -> None:
        size = str(len(data))
        message = f"{command}#{len(size)}{size}".encode() + data + b";*OPC?\n"
        timeout_s = self.settings.timeout_s + len(data) / SLOWEST_BYTES_PER_S
        with self._exchange(command, timeout_s) as resource:
            # pyvisa-py's writes have no timeout.
            within(timeout_s, lambda: resource.write_raw(message), f"{self.name} did not take a waveform")
            reply = resource.read().strip()
        self.traffic.note(self.settings.driver, f"{command}<{size} bytes>;*OPC?", reply)
        self._accept(command, self.ask(":SYST:ERR?"))

    def ask_block(self, query: str, size: int) -> bytes:
        if size > MAX_BLOCK_BYTES:
            raise self.fault(f"announces {size:,} points, over the limit of {MAX_BLOCK_BYTES:,}")
        with self._exchange(query) as resource:
            resource.write(query)
            resource.read_termination = None  # with it, every line feed among the data costs a call
            mark, digits = resource.read_bytes(2).decode()
            if mark != "#" or (sent := int(resource.read_bytes(int(digits)))) != size:
                raise self.fault(f"answered `{query}` with {f'{sent:,}' if mark == '#' else 'no'} bytes of {size:,}")
            data: bytes = resource.read_bytes(size + 1, chunk_size=2**16)
            resource.read_termination = "\n"
        self.traffic.note(self.settings.driver, query, f"{size} bytes")
        if data[-1:] != b"\n":
            raise self.fault(f"did not end its answer to `{query}` where its header said")
        return data[:-1]

    def fault(self, what: str) -> BenchError:
        self.close()  # or the next query might get this one's reply
        return BenchError(f"{self.name} {what}")

    def close(self) -> None:
        resource, self.resource = self.resource, None
        if resource:
            with suppress(Exception):
                resource.close()

    def connect(self) -> Any:
        return pyvisa.ResourceManager("@py").open_resource(
            self.settings.address,
            open_timeout=round(self.settings.timeout_s * 1000),
            read_termination="\n",
            write_termination="\n",
        )

    def _accept(self, command: str, reply: str) -> None:
        if not re.match(r'\+?0\b|"?no error', reply, re.IGNORECASE):
            raise self.fault(f"refused `{command}`: {reply!r:.120}")

    @contextmanager
    def _exchange(self, sent: str, timeout_s: float | None = None) -> Iterator[Any]:
        timeout_s = timeout_s or self.settings.timeout_s
        try:
            self.resource = self.resource or self.connect()
            self.resource.timeout = timeout_s * 1000
            yield self.resource
        except BaseException as error:
            self.close()
            self.traffic.note(self.settings.driver, sent, f"{type(error).__name__}: {error}")
            # pyvisa-py raises a bare Exception where it cannot connect.
            if isinstance(error, BenchError) or not isinstance(error, Exception):
                raise
            if getattr(error, "abbreviation", "") == "VI_ERROR_TMO":
                raise BenchError(f"{self.name} did not answer `{sent}` within {timeout_s:.3g} s") from error
            raise BenchError(f"{self.name} failed at `{sent}`: {error}") from error
