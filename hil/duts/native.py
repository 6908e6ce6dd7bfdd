"""The `native` kind: a shared library with the interface of devices/afdd.h, in a child process."""

import os
import re
import subprocess
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Self

from pydantic import model_validator

from hil.agent.detector import named_files
from hil.config import RelativePath
from hil.duts.device import Device, DeviceFile, claimed, file_hashes, scratch_folder
from hil.duts.hosted import HostedDevice
from hil.duts.python import Child, kill_tree
from hil.errors import DeviceError, InputError
from hil.shell import command_line

BUILD_TIMEOUT_S = 600.0
PLACEHOLDER = "{library}"
SHOWN_LINES = 20


class NativeFile(DeviceFile):
    library: RelativePath | None = None  # left out, it is built afresh in a temporary folder
    build: str | None = None  # a shell command, run in the device file's folder
    options: dict[str, float] = {}

    @model_validator(mode="after")
    def _has_library(self) -> Self:
        if self.library is None and PLACEHOLDER not in (self.build or ""):
            raise ValueError(
                f"give `library`, the shared library's path, or a `build` command that writes {PLACEHOLDER}"
            )
        return self

    def open(self, log_folder: Path) -> Device:
        return NativeDevice(self, log_folder)


FILE = NativeFile


class NativeDevice(HostedDevice):
    def __init__(self, file: NativeFile, log_folder: Path) -> None:
        with ExitStack() as opened, ExitStack() as building:
            if file.library:
                library = file.library
                building.enter_context(claimed(str(library.resolve()), BUILD_TIMEOUT_S))  # workers build in turn
            else:
                folder = opened.enter_context(scratch_folder())
                library = folder / f"{file.path.stem}.{'dll' if os.name == 'nt' else 'so'}"
            self.sources = _build(file.build, file.path.parent, library, log_folder) if file.build else {}
            if not library.is_file():
                raise InputError(f"{file.path}: there is no library {library}" + " after `build`" * bool(file.build))
            options = {
                "path": str(library),
                "sample_rate_hz": file.input.sample_rate_hz,
                "mains_hz": file.mains_hz,
                "options": file.options,
            }
            launch = partial(Child, file.path.parent, log_folder)
            super().__init__(file, library.name, "hil.agent.library:Library", options, launch)
            self.opened = opened.pop_all()

    def identity(self) -> dict[str, str]:
        return super().identity() | self.sources

    def close(self) -> None:
        with self.opened:
            super().close()


def _build(command: str, folder: Path, library: Path, log_folder: Path) -> dict[str, str]:
    """Returns the hashes of the files that the command names."""
    log_folder.mkdir(parents=True, exist_ok=True)
    with (log_folder / "build.log").open("a+b") as log:
        start = log.tell()
        child = subprocess.Popen(
            command.replace(PLACEHOLDER, command_line([str(library)])),
            shell=True,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        try:
            failure = f"ended with status {status}" if (status := child.wait(BUILD_TIMEOUT_S)) else None
        except subprocess.TimeoutExpired:
            failure = f"had not ended after {BUILD_TIMEOUT_S:g} s"
        finally:
            kill_tree(child)
        if failure:
            log.seek(start)
            said = log.read().decode(errors="replace").splitlines()[-SHOWN_LINES:]
            raise DeviceError("\n".join([f"the `build` command {failure}:", *said]))
    words = [word.strip("'\"") for word in re.findall(r"""'[^']*'|"[^"]*"|\S+""", command)]
    return file_hashes(folder / path for path in named_files(words, folder))
