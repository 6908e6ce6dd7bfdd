"""Serves one emulated instrument on a free port of loopback."""

import socket
import socketserver
import threading
from collections.abc import Callable
from contextlib import suppress
from io import BufferedReader
from typing import Protocol

HOST = "127.0.0.1"


class Emulator(Protocol):
    def receive(self, wire: BufferedReader) -> bytes:
        """One whole message; empty once the client has gone."""

    def answer(self, message: bytes) -> bytes: ...


class Server:
    def __init__(self, emulator: Emulator, lock: "threading.RLock") -> None:
        self.emulator, self.lock = emulator, lock
        # Stands between the wire and the instrument, for tests of faults. It may raise OSError to drop the link.
        self.tamper: Callable[[bytes, Callable[[bytes], bytes]], bytes] = lambda message, answer: answer(message)
        self.clients: set[socket.socket] = set()
        self.listener = socketserver.ThreadingTCPServer((HOST, 0), self._serve)  # type: ignore[arg-type]
        self.listener.daemon_threads = True
        self.port = self.listener.server_address[1]
        threading.Thread(target=self.listener.serve_forever, args=(0.02,), daemon=True).start()

    def close(self) -> None:
        self.listener.shutdown()
        self.listener.server_close()
        for client in list(self.clients):
            with suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)

    def _answer(self, message: bytes) -> bytes:
        with self.lock:
            return self.emulator.answer(message)

    def _serve(self, client: socket.socket, *_: object) -> None:
        self.clients.add(client)
        with suppress(OSError), client.makefile("rb") as wire:
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while message := self.emulator.receive(wire):
                client.sendall(self.tamper(message, self._answer))
                if hasattr(socket, "TCP_QUICKACK"):  # or the end of an upload waits 40 ms for an acknowledgement
                    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
        self.clients.discard(client)
