"""Adds shots and their traces to a run folder. Several workers may each have a recorder on one folder."""

import os
from contextlib import ExitStack, nullcontext, suppress
from functools import cached_property
from io import FileIO
from itertools import count

from hil.results.folder import SHOTS, TRACES, RunFolder
from hil.results.records import Shot
from hil.results.trace import Trace


class Recorder:
    def __init__(self, folder: RunFolder) -> None:
        self.folder = folder
        self._open = ExitStack()
        self._shots = self._open.enter_context(FileIO(folder.path / SHOTS, "a"))

    def add(self, shot: Shot, trace: Trace | None = None) -> Shot:
        """Returns the shot as stored. Its line now outlives a power cut."""
        if trace:
            name, file = self._traces
            shot = shot.model_copy(update={"trace": name, "trace_at": _append(file, trace.to_bytes())})
        with self.folder.lock if self.folder.shared else nullcontext():
            _append(self._shots, shot.model_dump_json().encode() + b"\n")
        os.fsync(self._shots.fileno())  # waking a thread for this would cost as much as an SSD's flush
        return shot

    def close(self) -> None:
        self._open.close()

    @cached_property
    def _traces(self) -> tuple[str, FileIO]:
        """A file of its own: in one that a power cut had shortened, a new trace would take an old one's place."""
        numbers = count(1)
        while True:
            with suppress(FileExistsError):
                name = f"{TRACES}/{next(numbers)}.bin"
                return name, self._open.enter_context(FileIO(self.folder.path / name, "x"))


def _append(file: FileIO, content: bytes) -> int:
    """All of it or none, or the next would be joined to the stump. Returns where it begins."""
    start = file.seek(0, os.SEEK_END)
    try:
        while content:
            content = content[file.write(content) :]
    except OSError:
        file.truncate(start)
        raise
    return start
