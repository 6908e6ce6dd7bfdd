"""The `python` kind: a class in a child process, where it can see no label and its hang stalls nothing."""

import contextlib
import queue
import subprocess
import sys
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

from pydantic import Field, JsonValue

from hil.duts import host
from hil.duts.device import Device, DeviceFile, Response, file_hashes
from hil.errors import DeviceError
from hil.waveform import Samples

BLOCK_S = 0.02
LOAD_TIMEOUT_S = 60.0
MAX_HANGS = 3  # after these the device is given up, or a nightly run would wait on every shot


class PythonFile(DeviceFile):
    entry: str = Field(pattern=r"^.+:\w+$")
    options: dict[str, JsonValue] = {}

    def open(self, log_folder: Path) -> Device:
        return PythonDevice(self, log_folder)


FILE = PythonFile


class PythonDevice(Device):
    def __init__(self, file: PythonFile, log_folder: Path) -> None:
        self.file, self.log_folder = file, log_folder
        self.hangs = 0
        self.child: subprocess.Popen[bytes] | None = None
        self.source = self._start()

    def identity(self) -> dict[str, str]:
        named = [self.file.path.parent / v for v in self.file.options.values() if isinstance(v, str) and len(v) < 200]
        return file_hashes(path for path in (self.source, *named) if path and path.is_file())

    def play(self, channels: Mapping[str, Samples]) -> Response:
        if self.hangs >= MAX_HANGS:
            raise DeviceError(f"{self.file.entry} was not played to: it had hung {self.hangs} times in this run")
        if self.child is None:
            self._start()
        block = int(BLOCK_S * self.file.input.sample_rate_hz)
        reply = self._ask({"block": block}, channels, self.file.timeout_s)
        return Response(reply.get("trip_index"), reply.get("block_end", 0), diagnostics=reply["diagnostics"])

    def close(self) -> None:
        if child := self.child:
            self.child = None
            child.kill()
            with contextlib.suppress(OSError):
                assert child.stdin
                child.stdin.close()
            child.wait()

    def _start(self) -> Path | None:
        self.log_folder.mkdir(parents=True, exist_ok=True)
        with (self.log_folder / "device.log").open("ab") as log:
            self.child = subprocess.Popen(
                [sys.executable, "-P", host.__file__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=self.file.path.parent,  # so that paths in `options` are relative to the device file
            )
        self.replies: queue.SimpleQueue[dict[str, Any] | None] = queue.SimpleQueue()
        threading.Thread(target=_listen, args=(self.child.stdout, self.replies), daemon=True).start()
        try:
            source = self._ask({"entry": self.file.entry, "options": self.file.options}, {}, LOAD_TIMEOUT_S)["source"]
        except BaseException:
            self.close()
            raise
        return Path(source) if source else None

    def _ask(self, request: dict[str, Any], channels: Mapping[str, Samples], timeout_s: float) -> dict[str, Any]:
        child = self.child
        assert child and child.stdin
        with contextlib.suppress(OSError):  # it has died, which its replies show
            host.send(child.stdin, request, channels)
        try:
            while (reply := self.replies.get(timeout=timeout_s)) and "alive" in reply:
                pass
        except queue.Empty:
            self.hangs += 1
            self.close()
            raise DeviceError(f"{self.file.entry} hung: no answer for {timeout_s:g} s (`timeout_s`)") from None
        if reply is None:
            self.close()
            raise DeviceError(f"{self.file.entry} crashed with exit status {child.returncode}; see logs/device.log")
        if "error" in reply:
            raise DeviceError(f"{self.file.entry} raised {reply['error']}")
        return reply


def _listen(pipe: IO[bytes], replies: "queue.SimpleQueue[dict[str, Any] | None]") -> None:
    with pipe:
        while reply := host.receive(pipe):
            replies.put(reply)
    replies.put(None)
