"""The emulated rack's leads to a stand-in board: samples to the agent's converter, and its trip line back."""

import secrets
from collections.abc import Mapping
from multiprocessing.connection import Listener
from typing import Any, Self

import numpy as np

from hil.agent.socket_pins import ANSWER
from hil.duts.device import DeviceFile, Response
from hil.duts.pace import Pace
from hil.errors import DeviceError
from hil.waveform import Samples


class Leads:
    def __init__(self, file: DeviceFile) -> None:
        # An abstract socket, since a path in a temporary folder can be too long for one.
        self.address = f"\0afdd-hil-{secrets.token_hex(8)}"
        self.file, self.listener = file, Listener(self.address)
        self.agent: Any = None  # its connection

    @property
    def pins(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """The keys of `[converter]` and of `[trip_line]`."""
        scale, options = dict.fromkeys(self.file.input.channels, 1.0), {"address": self.address}
        converter = {"entry": "hil.agent.socket_pins:Converter", "scale": scale, "options": options}
        return converter, {"entry": "hil.agent.socket_pins:Line"}

    def attach(self) -> None:
        """Once the agent has begun a shot."""
        if self.agent:
            self.agent.close()
        self.agent = self.listener.accept()

    def drive(self, channels: Mapping[str, Samples]) -> Response:
        assert self.agent
        rows = np.stack([channels[name] for name in self.file.input.channels], axis=1).astype(np.float32, copy=False)
        pace, tripped = Pace(self.file.input.sample_rate_hz), False
        while pace.heard < len(rows) and not tripped:
            block = rows[pace.heard : pace.heard + self.file.block]
            try:
                self.agent.send_bytes(block.tobytes())
                if not self.agent.poll(self.file.timeout_s):
                    raise TimeoutError
                tripped, busy_s = ANSWER.unpack(self.agent.recv_bytes())
            except (OSError, EOFError) as error:
                raise DeviceError("the agent stopped reading its converter") from error
            pace.add(len(block), busy_s)
        return pace.response(pace.heard - 1 if tripped else None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.agent:
            self.agent.close()
        self.listener.close()
