"""A Modbus relay module: Waveshare's, with its timed relays, or one with a watchdog. Timers run in real time."""

import struct
import threading
import time
from io import BufferedReader
from typing import Any

from pymodbus.framer.base import FramerRTU

from hil.emulators.harness import Harness

READ_COILS, READ_INPUTS, WRITE_COIL = 1, 2, 5
ILLEGAL_FUNCTION, ILLEGAL_ADDRESS, ILLEGAL_VALUE = 1, 2, 3
TIMED_ON = 0x0200
ON, OFF = 0xFF00, 0
COILS = 32


class Relays:
    def __init__(self, harness: Harness, settings: Any, lock: "threading.RLock") -> None:
        self.harness, self.settings, self.lock = harness, settings, lock
        self.rtu = not settings.address.startswith("tcp://")
        self.closed_until: dict[int, float] = {}
        self.heard_at = time.monotonic()
        self.leaving = threading.Event()
        threading.Thread(target=self._keep_time, daemon=True).start()

    def close(self) -> None:
        self.leaving.set()

    def receive(self, wire: BufferedReader) -> bytes:
        if self.rtu:
            return message if len(message := wire.read(8)) == 8 else b""  # the size of every request that it knows
        head = wire.read(6)
        return head + wire.read(int.from_bytes(head[4:])) if len(head) == 6 else b""

    def answer(self, message: bytes) -> bytes:
        request = message[:-2] if self.rtu else message[6:]
        if len(request) < 2 or request[0] != self.settings.unit or (self.rtu and _checked(request) != message):
            return b""
        self.heard_at = time.monotonic()
        reply = self._obey(*struct.unpack(">BHH", request[1:])) if len(request) == 6 else ILLEGAL_FUNCTION
        reply = request[:1] + (bytes([request[1] | 0x80, reply]) if isinstance(reply, int) else reply)
        return _checked(reply) if self.rtu else message[:4] + len(reply).to_bytes(2) + reply

    def _obey(self, function: int, address: int, value: int) -> bytes | int:
        if function in (READ_COILS, READ_INPUTS):
            if not 0 < value <= COILS - address:
                return ILLEGAL_ADDRESS
            read = self.closed_until.__contains__ if function == READ_COILS else self._input
            size = (value + 7) // 8
            return bytes([function, size]) + sum(read(address + n) << n for n in range(value)).to_bytes(size, "little")
        if function != WRITE_COIL:
            return ILLEGAL_FUNCTION
        if self.settings.fail_safe == "timer" and 0 <= address - TIMED_ON < COILS and value < 0x8000:
            self.closed_until[address - TIMED_ON] = time.monotonic() + value / 10
        elif address >= COILS:
            return ILLEGAL_ADDRESS
        elif value == ON:
            self.closed_until[address] = float("inf")
        elif value == OFF:
            self.closed_until.pop(address, None)
        else:
            return ILLEGAL_VALUE
        self._switch()
        return struct.pack(">BHH", function, address, value)

    def _input(self, address: int) -> bool:
        """`powered` follows the device's supply, and one that confirms a reset its trip. The others are on."""
        name = next((name for name, at in self.settings.inputs.items() if at == address), None)
        file = self.harness.file
        if any(action and action.confirm == name for action in (file.reset, file.reclose)):
            return not self.harness.tripped
        return self.harness.powered if name == "powered" else name is not None

    def _switch(self) -> None:
        self.harness.coils = {name: at in self.closed_until for name, at in self.settings.coils.items()}
        self.harness.update()

    def _keep_time(self) -> None:
        while not self.leaving.wait(0.05):
            with self.lock:
                now = time.monotonic()
                starved = self.settings.fail_safe == "watchdog" and now - self.heard_at > self.settings.lease_s
                left = {at: until for at, until in self.closed_until.items() if until > now and not starved}
                if left != self.closed_until:
                    self.closed_until = left
                    self._switch()


def _checked(frame: bytes) -> bytes:
    return frame + FramerRTU.compute_CRC(frame).to_bytes(2)
