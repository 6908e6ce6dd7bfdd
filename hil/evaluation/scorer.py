"""Asks a Python detector about single windows, in a process of its own so that two detectors' modules never meet."""

import multiprocessing
import os
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from hil.agent.detector import create
from hil.duts.python import PythonFile
from hil.errors import DeviceError
from hil.waveform import Samples

_detector: Any = None  # in the worker


class Scorer:
    """`window` is None for a detector that has no `window` and `sees_arc`."""

    def __init__(self, file: PythonFile, log_folder: Path) -> None:
        self.entry = file.entry
        self.pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        self.window: int | None = self._ask(_load, file.path.parent, file.entry, file.options, log_folder.absolute())

    def flags(self, windows_a: Samples) -> list[bool]:
        return list(self._ask(_flags, windows_a))

    def close(self) -> None:
        self.pool.shutdown()

    def _ask(self, work: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return self.pool.submit(work, *arguments).result()
        except Exception as error:
            raise DeviceError(f"{self.entry} raised {error!r} when asked about a window") from error


def _load(folder: Path, entry: str, options: Mapping[str, Any], log_folder: Path) -> int | None:
    global _detector
    with (log_folder / "windows.log").open("ab") as log:
        for stream in (1, 2):
            os.dup2(log.fileno(), stream)
    os.chdir(folder)
    _detector = create(entry, **options)
    _detector.reset()
    return int(_detector.window) if hasattr(_detector, "sees_arc") else None


def _flags(windows_a: Samples) -> list[bool]:
    return [bool(_detector.sees_arc(window_a)) for window_a in windows_a]
