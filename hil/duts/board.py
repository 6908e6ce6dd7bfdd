"""Our folder on a board: the files sent to it, and the one process that we run there."""

import hashlib
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath
from shlex import quote
from typing import IO, cast

from hil.duts.ssh import Connection, Ssh
from hil.errors import DeviceError

PID_FILE = ".afdd-hil.pid"
LAST_LOG_S = 2.0


class Board:
    """Opening it ends whatever a killed run left running there."""

    def __init__(self, ssh: Ssh, folder: str, log_folder: Path) -> None:
        self.connection, self.log_folder = Connection(ssh), log_folder
        try:
            path = quote(folder.removeprefix("~/"))  # a command starts in the user's home
            self.folder = PurePosixPath(self.must(f"mkdir -p -- {path} && cd -- {path} && pwd", f"making {folder}"))
            self.pid_file = quote(str(self.folder / PID_FILE))
            self.mark = "afdd-hil-" + hashlib.sha256(str(self.folder).encode()).hexdigest()[:16]
            self.kill()
        except BaseException:
            self.connection.close()
            raise

    def must(self, script: str, what: str, timeout_s: float | None = None) -> str:
        """`what` stands for the script in errors, since a user's command may hold a secret."""
        status, output = self.connection.run(script, timeout_s, what)
        if status:
            raise DeviceError(f"{self.connection.ssh}: {what} ended with status {status}: {output[-500:]}".rstrip(": "))
        return output

    def send(self, files: Mapping[PurePosixPath, Path]) -> None:
        """Each to its place under our folder, with its permissions. Windows cannot say which are programs."""
        folders = {quote(str((self.folder / place).parent)) for place in files}
        self.must(f"mkdir -p -- {' '.join(folders or ['.'])}", "making folders")
        with self.connection.files("sending files") as sftp:
            for place, path in files.items():
                sftp.put(str(path), str(self.folder / place))
                sftp.chmod(str(self.folder / place), 0o755 if sys.platform == "win32" else path.stat().st_mode & 0o755)

    def fetch(self, name: str) -> None:
        """Into the run's logs. One that is missing is noted there."""
        self.log_folder.mkdir(parents=True, exist_ok=True)
        target = self.log_folder / f"board-{name.strip('/').replace('/', '-')}"
        with self.connection.files(f"fetching {name}") as sftp:
            try:
                sftp.get(str(self.folder / name), str(target), prefetch=False)
            except (FileNotFoundError, PermissionError) as error:
                target.write_text(f"not fetched: {error.strerror}\n", encoding="utf-8")

    def launch(self, script: str) -> "Remote":
        """sshd makes it the leader of a process group. If it execs, it must keep `mark` in its command line."""
        self.kill()
        return Remote(
            self, f"# {self.mark}\necho $$ >{self.pid_file} && cd {quote(str(self.folder))} || exit\n{script}"
        )

    def kill(self) -> None:
        # After a reboot that number may be another program's, hence the look at its command line.
        ours = f'grep -qsF {self.mark} "/proc/$pid/cmdline"'
        self.must(
            f"pid=$(cat {self.pid_file} 2>/dev/null) || exit 0\n"
            f'if {ours}; then kill -KILL "-$pid" 2>/dev/null; fi\n'
            f"while {ours}; do sleep 0.01; done\nrm -f {self.pid_file}",
            "stopping the device's software",
        )

    def close(self) -> None:
        try:
            self.kill()
        finally:
            self.connection.close()


class Remote:
    """A process on the board. Its standard error goes to the run's logs as it comes."""

    def __init__(self, board: Board, script: str) -> None:
        self.board, self.channel = board, board.connection.start(script)
        self.requests = cast(IO[bytes], self.channel.makefile_stdin("wb"))
        self.replies = cast(IO[bytes], self.channel.makefile("rb"))
        self.last_words = b""
        board.log_folder.mkdir(parents=True, exist_ok=True)
        self.logger = threading.Thread(target=self._log, args=((board.log_folder / "device.log").open("ab", 0),))
        self.logger.daemon = True
        self.logger.start()

    def stop(self) -> str:
        ssh = self.board.connection.ssh
        with suppress(DeviceError):  # it is tried again before the next start, and as the run ends
            self.board.kill()
        self.logger.join(LAST_LOG_S)
        if not self.channel.get_transport().is_active():
            return f"was cut off: the connection to {ssh} was lost"
        status = self.channel.recv_exit_status() if self.channel.status_event.wait(LAST_LOG_S) else -1
        if status <= 0:
            return f"was killed, or crashed, on {ssh}; see logs/device.log"
        said = self.last_words.decode(errors="replace").strip().rpartition("\n")[2]
        return f"ended with status {status} on {ssh}: {said}; see logs/device.log"

    def _log(self, log: IO[bytes]) -> None:
        with log, suppress(OSError, EOFError):
            while text := self.channel.recv_stderr(65536):
                log.write(text)
                self.last_words = (self.last_words + text)[-500:]
