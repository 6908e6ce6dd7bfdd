"""Serves the stand-in module as Modbus RTU on a pseudo-terminal, or as Modbus TCP on loopback.

pymodbus's own server spends several times longer on a frame than all the rest of a lock-step exchange.
"""

import os
import socket
import struct
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Self

from fastcrc import crc16

from hil.duts.modbus import READ_WRITE, REFUSED, TCP_HEADER, Modbus, with_crc
from hil.emulators.module import Module
from hil.errors import DeviceError, InputError

READ, WRITE_ONE, WRITE = 3, 6, 16
COUNT_AT = {WRITE: 6, READ_WRITE: 10}  # where an RTU request gives the number of bytes that follow


class ModbusServer:
    master: int  # of the pseudo-terminal

    def __init__(self, module: Module, modbus: Modbus) -> None:
        self.module, self.unit, self.opened = module, modbus.unit, ExitStack()
        serve: Callable[[], None]
        if modbus.link == "tcp":
            self.listener = self.opened.enter_context(socket.create_server(("127.0.0.1", 0)))
            self.opened.callback(self._stop_listening)
            address, serve = {"host": "127.0.0.1", "port": self.listener.getsockname()[1]}, self._serve_tcp
        elif sys.platform == "win32":
            raise InputError('Windows has no pseudo-terminals: set `link = "tcp"` under [modbus]')
        else:
            import tty

            self.master, terminal = os.openpty()
            tty.setraw(terminal)
            self.opened.callback(os.close, terminal)  # held, so that the client may close and open it
            address, serve = {"serial_port": os.ttyname(terminal), "silence_s": 0.0, "parity": "N"}, self._serve_rtu
        self.modbus = modbus.model_copy(update=address)
        threading.Thread(target=serve, daemon=True).start()

    def answer(self, request: bytes) -> bytes:
        """A request and its reply each begin with the unit and the function."""
        function = request[1]
        try:
            first, second = struct.unpack_from(">HH", request, 2)
            if function in (WRITE_ONE, WRITE):
                self.module.write(first, request[4:6] if function == WRITE_ONE else request[7:])
                return request[:6]
            if function == READ_WRITE:
                self.module.write(int.from_bytes(request[6:8]), request[11:])
            if function in (READ, READ_WRITE):
                found = self.module.read(first, second)
                return bytes([request[0], function, len(found)]) + found
            code = 1
        except LookupError:
            code = 2
        except (ValueError, struct.error):
            code = 3
        except DeviceError:
            code = 4
        return bytes([request[0], function | REFUSED, code])

    def answer_rtu(self, frame: bytes) -> bytes:
        """As on a bus, a frame that is corrupt or another unit's gets no reply."""
        return b"" if crc16.modbus(frame) or frame[0] != self.unit else with_crc(self.answer(frame[:-2]))

    def _serve_rtu(self) -> None:
        frame = b""
        with suppress(OSError):  # which is how the terminal's closing shows
            while more := os.read(self.master, 512):
                frame += more
                at = COUNT_AT.get(frame[1]) if len(frame) > 1 else None
                if len(frame) >= (8 if at is None else at + 3 + (frame[at] if len(frame) > at else 0)):
                    os.write(self.master, self.answer_rtu(frame))
                    frame = b""
        os.close(self.master)

    def _serve_tcp(self) -> None:
        with suppress(OSError):
            while True:
                link, _ = self.listener.accept()
                with link, link.makefile("rb") as requests, suppress(OSError, struct.error, IndexError):
                    while True:
                        transaction, _, length = TCP_HEADER.unpack(requests.read(TCP_HEADER.size))
                        reply = self.answer(requests.read(length))
                        link.sendall(TCP_HEADER.pack(transaction, 0, len(reply)) + reply)

    def _stop_listening(self) -> None:
        with suppress(OSError):  # Linux needs it to end an accept(); other systems refuse it
            self.listener.shutdown(socket.SHUT_RDWR)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.opened.close()
