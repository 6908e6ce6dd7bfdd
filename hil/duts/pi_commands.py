"""A board that runs the user's own software, by the user's own commands. Only its trip line is measured."""

from contextlib import ExitStack, suppress
from pathlib import PurePosixPath
from shlex import quote
from typing import TYPE_CHECKING

from hil.config import Section
from hil.duts.board import Board
from hil.duts.device import STAND_IN, Device, file_hashes, files_in
from hil.duts.pace import Patience, retried
from hil.errors import DeviceError

if TYPE_CHECKING:
    from hil.duts.pi import PiFile

START_FAILED = b"afdd-hil: start failed"


class Commands(Section):
    """Each is a shell command, run in our folder on the board."""

    start: str  # may return, or stay in the foreground
    stop: str
    ready: str  # exits 0 while it is watching the current
    reset: str | None = None  # left out, it is stopped and started
    version: str | None = None  # prints what is under test


class CommandDevice(Device):
    level = "processor"
    opened: ExitStack

    def __init__(self, file: "PiFile", board: Board) -> None:
        assert file.commands
        self.file, self.commands, self.board = file, file.commands, board
        self.patience = Patience(file.name)
        with suppress(DeviceError):  # it need not be running, but a running program cannot be overwritten
            self._run("stop")
        sent = {
            PurePosixPath(path.relative_to(named.parent).as_posix()): path
            for named in file.files
            for path in files_in([named])
        }
        board.send(sent)
        try:
            self._start()
            self.recorded = {"software version": self._run("version")[:500]} if self.commands.version else {}
        except BaseException:
            with suppress(DeviceError):
                self._run("stop")
            raise
        for place, path in sent.items():
            self.recorded[f"{place} sha256"] = file_hashes([path]).popitem()[1]

    def identity(self) -> dict[str, str]:
        return self.recorded | (STAND_IN if self.file.stand_in else {})

    def arm(self) -> None:
        self.patience.check()
        try:
            if self.commands.reset and self._is_ready():
                self._run("reset")
                self._await_ready()
            else:
                with suppress(DeviceError):
                    self._run("stop")
                self._start()
        except DeviceError as error:
            raise self.patience.lost(error) from None
        self.patience.answered()

    def confirm(self, tripped: bool) -> None:
        """Software may rest once it has tripped, but a hold proves nothing unless it was watching to the end."""
        if not tripped:
            self._run("ready")

    def close(self) -> None:
        with self.opened:
            self._run("stop")

    def _run(self, name: str) -> str:
        script = f"cd {quote(str(self.board.folder))} || exit\n{getattr(self.commands, name)}"
        return self.board.must(script, f"`commands.{name}`", self.file.ready_timeout_s)

    def _is_ready(self) -> bool:
        with suppress(DeviceError):
            self._run("ready")
            return True
        return False

    def _start(self) -> None:
        # Our input ends if the bench is killed, and the board then stops the software itself.
        script = (
            f"(sh -c {quote(self.commands.start)} </dev/null >&2 || echo {quote(START_FAILED.decode())}) &\n"
            f"cat >/dev/null; trap '' PIPE; sh -c {quote(self.commands.stop)} >/dev/null 2>&1; kill -KILL 0"
        )
        # The bench may have just switched the board's power.
        self.process = retried(lambda: self.board.launch(script), self.file.ready_timeout_s)
        self.said = b""
        self._await_ready()

    def _await_ready(self) -> None:
        def settled() -> None:
            if not self._start_failed():
                self._run("ready")

        retried(settled, self.file.ready_timeout_s)
        if self._start_failed():
            raise DeviceError("`commands.start` failed; see logs/device.log")

    def _start_failed(self) -> bool:
        while self.process.channel.recv_ready():
            self.said += self.process.channel.recv(4096)
        return START_FAILED in self.said
