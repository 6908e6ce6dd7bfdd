"""The `python` kind: a class in a child process."""

import contextlib
import os
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

from pydantic import Field, JsonValue

from hil.duts.device import Device, DeviceFile
from hil.duts.hosted import ENTRY, HostedDevice


class PythonFile(DeviceFile):
    entry: str = Field(pattern=ENTRY)
    options: dict[str, JsonValue] = {}

    def open(self, log_folder: Path) -> Device:
        return HostedDevice(self, self.entry, self.entry, self.options, partial(Child, self.path.parent, log_folder))


FILE = PythonFile


class Child:
    """An agent on this computer. It runs in `folder`, so that paths in `options` are relative to the device file."""

    def __init__(self, folder: Path, log_folder: Path) -> None:
        log_folder.mkdir(parents=True, exist_ok=True)
        with (log_folder / "device.log").open("ab") as log:
            self.child = subprocess.Popen(
                [sys.executable, "-P", "-u", "-m", "hil.agent"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=folder,
                env=os.environ | {"PYTHONIOENCODING": "utf-8:backslashreplace"},  # so that no print can fail a shot
                start_new_session=True,
            )
        assert self.child.stdin and self.child.stdout
        self.requests, self.replies = self.child.stdin, self.child.stdout

    def stop(self) -> str:
        status = kill_tree(self.child)
        number = f"0x{status:X}" if status > 255 else status  # as Windows lists its own, such as 0xC0000005
        how = f"exit status {number}" if status >= 0 else signal.strsignal(-status)
        return f"crashed ({how}); see logs/device.log"


def kill_tree(child: "subprocess.Popen[bytes]") -> int:
    """Ends a child that leads its own session and, except on Windows, all that it started. Returns its status."""
    if sys.platform == "win32":
        child.kill()
    else:
        with contextlib.suppress(OSError):
            os.killpg(child.pid, signal.SIGKILL)
    return child.wait()
