"""The process that a detector runs in. It needs numpy and nothing else of this package.

A message is a line of JSON, followed by the float32 samples of each channel that it names.
"""

import importlib
import importlib.util
import json
import operator
import os
import queue
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

HEARTBEAT_S = 0.1
MAX_DIAGNOSTICS_BYTES = 100_000

Channels = Mapping[str, NDArray[np.float32]]


def send(pipe: IO[bytes], message: Mapping[str, Any], channels: Channels | None = None) -> None:
    channels = channels or {}
    pipe.write(json.dumps({**message, "lengths": {k: len(v) for k, v in channels.items()}}).encode() + b"\n")
    for samples in channels.values():
        pipe.write(samples.astype("<f4", copy=False).tobytes())
    pipe.flush()


def receive(pipe: IO[bytes]) -> dict[str, Any] | None:
    """None once the other end has gone."""
    line = pipe.readline()
    if not line.endswith(b"\n"):
        return None
    message: dict[str, Any] = json.loads(line)
    message["channels"] = {k: np.frombuffer(pipe.read(4 * n), "<f4") for k, n in message.pop("lengths").items()}
    return message


def create(entry: str, options: Mapping[str, Any]) -> tuple[Any, str | None]:
    """The detector of `file.py:Class` or `package.module:Class`, and its source file."""
    source, _, name = entry.rpartition(":")
    if source.endswith(".py"):
        path = Path(source).absolute()
        sys.path.insert(0, str(path.parent))
        spec = importlib.util.spec_from_file_location(path.stem, path)
        assert spec and spec.loader
        module = importlib.util.module_from_spec(spec)
        sys.modules.setdefault(path.stem, module)
        spec.loader.exec_module(module)
    else:
        sys.path.append(str(Path.cwd()))
        module = importlib.import_module(source)
    return getattr(module, name)(**options), module.__file__


def play(detector: Any, channels: Channels, block: int, alive: Callable[[], None]) -> dict[str, Any]:
    """Feeds consecutive blocks until the detector trips. Each is a copy, so that none shows what is to come."""
    detector.reset()
    current_a = channels["current_a"]
    further = {name: samples for name, samples in channels.items() if name != "current_a"}
    for start in range(0, len(current_a), block):
        end = min(start + block, len(current_a))
        index = detector.feed(current_a[start:end].copy(), **{k: v[start:end].copy() for k, v in further.items()})
        if index is not None:
            if isinstance(index, bool) or not hasattr(index, "__index__") or not 0 <= index < end - start:
                raise ValueError(f"feed() returned {index!r}; expected None or an index from 0 to {end - start - 1}")
            return {"trip_index": start + operator.index(index), "block_end": end - 1}
        alive()
    return {}


def diagnostics(detector: Any) -> dict[str, Any] | None:
    if not hasattr(detector, "diagnostics"):
        return None
    text = json.dumps(dict(detector.diagnostics()), default=lambda v: v.tolist() if hasattr(v, "tolist") else str(v))
    if len(text) > MAX_DIAGNOSTICS_BYTES:
        return {"left_out": f"{len(text):,} bytes of JSON, over the limit of {MAX_DIAGNOSTICS_BYTES:,}"}
    plain: dict[str, Any] = json.loads(text, parse_constant=str)
    return plain


def serve() -> None:
    # The detector's own prints and reads must not touch the pipes.
    requests_in, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    requests: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while request := receive(requests_in):
                requests.put(request)
        finally:
            os._exit(0)  # the bench has gone, perhaps killed: do not outlive it

    threading.Thread(target=listen, daemon=True).start()
    last_beat = time.monotonic()

    def alive() -> None:
        nonlocal last_beat
        if time.monotonic() - last_beat > HEARTBEAT_S:
            last_beat = time.monotonic()
            send(replies, {"alive": True})

    detector = None
    while request := requests.get():
        try:
            if "entry" in request:
                detector, source = create(request["entry"], request["options"])
                reply: dict[str, Any] = {"source": source}
            else:
                reply = play(detector, request["channels"], request["block"], alive)
                reply["diagnostics"] = diagnostics(detector)
        except (Exception, SystemExit) as error:
            traceback.print_exc()
            frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename != __file__ and f.line]
            place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
            reply = {"error": f"{type(error).__name__}: {error}"[:1000] + place}
        sys.stdout.flush()
        send(replies, reply)


if __name__ == "__main__":
    serve()
