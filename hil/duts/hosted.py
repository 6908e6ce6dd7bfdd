"""A detector in an agent, where it sees no label and its crash or hang costs one shot: here or over SSH."""

import contextlib
import queue
import threading
from collections.abc import Callable, Mapping
from typing import IO, Any, Protocol

from hil.agent import wire
from hil.duts.device import Device, DeviceFile, Response
from hil.duts.pace import Pace, Patience
from hil.errors import DeviceError
from hil.waveform import Samples

ENTRY = r"^.+:\w+$"
LOAD_TIMEOUT_S = 60.0
LAST_WORDS_S = 1.0  # for a hung agent's watchdog to log where it hung
PIECE_SAMPLES = 2**18  # a megabyte for each channel, which a slow network carries within the timeout

Message = dict[str, Any]


class Process(Protocol):
    """An agent that has been started."""

    requests: IO[bytes]
    replies: IO[bytes]

    def stop(self) -> str:
        """Ends it for certain. Returns what had become of it, to follow its name in a sentence."""


class HostedDevice(Device):
    """`name` is what errors call the detector."""

    def __init__(
        self, file: DeviceFile, name: str, entry: str, options: Mapping[str, Any], launch: Callable[[], Process]
    ) -> None:
        self.file, self.name, self.launch = file, name, launch
        self.loading = {"entry": entry, "options": options, "block": file.block, "on_board": self.level == "processor"}
        self.patience = Patience(name)
        self.process: Process | None = None
        self.loaded = self._start()

    def identity(self) -> dict[str, str]:
        return self.loaded

    def play(self, channels: Mapping[str, Samples]) -> Response:
        length, piece = len(channels["current_a"]), max(PIECE_SAMPLES // self.file.block, 1) * self.file.block
        pace, index = Pace(self.file.input.sample_rate_hz), None
        for start in range(0, max(length, 1), piece):
            part = {name: samples[start : start + piece] for name, samples in channels.items()}
            reply = self.ask("feed", part, first=start == 0, last=start + piece >= length)
            for samples, busy_s in reply["blocks"]:
                pace.add(samples, busy_s)
            if reply["index"] is not None:
                index = start + reply["index"]
                break
        self.patience.answered()
        if self.level == "processor":
            return pace.response(index, reply["diagnostics"])
        return Response(index, pace.heard - 1, diagnostics=reply["diagnostics"])

    def close(self) -> None:
        self.stop()

    def ask(self, do: str, channels: Mapping[str, Samples] | None = None, **arguments: Any) -> Message:
        """One request of hil.agent, to a new agent if the last one was lost."""
        self.patience.check()
        if self.process is None:
            try:
                if self._start() != self.loaded:
                    self.stop()
                    raise DeviceError(f"{self.name} changed during the run: it is no longer what run.json records")
            except DeviceError as error:
                raise self.patience.lost(error) from None
        return self._exchange({"do": do, "timeout_s": self.file.timeout_s, **arguments}, channels)

    def stop(self) -> str:
        process, self.process = self.process, None
        if process is None:
            return ""
        self.requests.put(None)
        return process.stop()

    def _start(self) -> dict[str, str]:
        self.process = self.launch()
        # A thread for each direction, since a pipe to a frozen agent blocks both.
        self.requests: queue.SimpleQueue[tuple[Message, Mapping[str, Samples] | None] | None] = queue.SimpleQueue()
        self.replies: queue.SimpleQueue[Message | None] = queue.SimpleQueue()
        threading.Thread(target=_speak, args=(self.process.requests, self.requests), daemon=True).start()
        threading.Thread(target=_listen, args=(self.process.replies, self.replies), daemon=True).start()
        try:
            request = {"do": "load", "timeout_s": max(LOAD_TIMEOUT_S, self.file.timeout_s), **self.loading}
            identity: dict[str, str] = self._exchange(request, None)["identity"]
        except BaseException:
            self.stop()
            raise
        return identity

    def _exchange(self, request: Message, channels: Mapping[str, Samples] | None) -> Message:
        self.requests.put((request, channels))
        try:
            while (reply := self.replies.get(timeout=request["timeout_s"])) and "alive" in reply:
                pass
        except queue.Empty:
            with contextlib.suppress(queue.Empty):
                self.replies.get(timeout=LAST_WORDS_S)
            self.stop()
            hung = DeviceError(f"{self.name} hung: no answer for {request['timeout_s']:g} s (`timeout_s`)")
            raise self.patience.lost(hung) from None
        except BaseException:
            self.stop()  # or its answer would be taken for the next request's
            raise
        if reply is None:
            raise DeviceError(f"{self.name} {self.stop()}")
        if "error" in reply:
            raise DeviceError(f"{self.name} raised {reply['error']}")
        return reply


def _speak(pipe: IO[bytes], requests: "queue.SimpleQueue[tuple[Message, Mapping[str, Samples] | None] | None]") -> None:
    with contextlib.suppress(OSError, EOFError), pipe:  # it has gone, which its replies show
        while request := requests.get():
            wire.send(pipe, *request)


def _listen(pipe: IO[bytes], replies: "queue.SimpleQueue[Message | None]") -> None:
    with contextlib.suppress(OSError, ValueError, KeyError), pipe:
        while pipe.readline() not in (wire.HELLO, b""):
            pass
        while (reply := wire.receive(pipe)) is not None:
            replies.put(reply)
    replies.put(None)
