"""Messages between bench and agent: a line of JSON, then the float32 samples of each channel that it names."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import IO, TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Channels = Mapping[str, NDArray[np.float32]]

HELLO = b"afdd-hil agent\n"  # the agent's first words; what comes before them is a login script's


def send(pipe: IO[bytes], message: Mapping[str, Any], channels: Channels | None = None) -> None:
    channels = channels or {}
    line = json.dumps({**message, "lengths": {name: len(samples) for name, samples in channels.items()}}) + "\n"
    pipe.write(b"".join([line.encode(), *(np.ascontiguousarray(samples, "<f4").data for samples in channels.values())]))
    pipe.flush()


def receive(pipe: IO[bytes]) -> dict[str, Any] | None:
    """None once the other end has gone."""
    line = pipe.readline()
    if not line.endswith(b"\n"):
        return None
    message: dict[str, Any] = json.loads(line)
    for name, length in message.pop("lengths").items():
        raw = pipe.read(4 * length)
        if len(raw) < 4 * length:
            return None
        message.setdefault("channels", {})[name] = np.frombuffer(raw, "<f4")
    return message
