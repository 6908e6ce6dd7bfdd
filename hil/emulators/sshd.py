"""A stand-in for a board: a real OpenSSH sshd on loopback, with keys that last as long as it does."""

import getpass
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat

from hil.errors import InputError

CONFIG = """
HostKey "{keys}/host"
AuthorizedKeysFile "{keys}/user.pub"
AuthenticationMethods publickey
StrictModes no
UsePAM no
PermitUserRC no
DisableForwarding yes
SetEnv "HOME={home}"
Subsystem sftp internal-sftp
"""


def write_key(path: Path) -> str:
    """A new key pair. Returns the public one."""
    key = Ed25519PrivateKey.generate()
    path.touch(0o600)
    path.write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.OpenSSH, NoEncryption()))
    public = key.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH).decode()
    path.with_suffix(".pub").write_text(public + "\n")
    return public


class Sshd:
    """Each connection gets an `sshd -i`, which ends with it: no daemon is left, even if this process is killed."""

    def __init__(self) -> None:
        program = shutil.which("sshd", path=os.pathsep.join([*os.get_exec_path(), "/usr/sbin"]))
        if program is None or not Path("/proc/self").exists():
            raise InputError("the stand-in for a board needs Linux and OpenSSH's sshd (Debian: openssh-server)")
        if sys.platform == "linux" and os.geteuid() == 0:
            Path("/run/sshd").mkdir(0o755, exist_ok=True)  # for its privilege separation
        self.temporary = tempfile.TemporaryDirectory(prefix="afdd-hil-")
        self.keys = Path(self.temporary.name)
        self.home = self.keys / "home"
        self.home.mkdir()
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port: int = self.listener.getsockname()[1]
        write_key(self.keys / "user")
        (self.keys / "known_hosts").write_text(f"[127.0.0.1]:{self.port} {write_key(self.keys / 'host')}\n")
        (self.keys / "config").write_text(CONFIG.format(keys=self.keys, home=self.home), encoding="utf-8")
        self.command = [program, "-i", "-f", str(self.keys / "config"), "-E", str(self.keys / "sshd.log")]
        self.sessions: list[tuple[socket.socket, subprocess.Popen[bytes]]] = []
        self.thread = threading.Thread(target=self._serve, daemon=True)
        self.thread.start()

    @property
    def login(self) -> dict[str, Any]:
        """The keys of `[ssh]`."""
        files = {"key_file": str(self.keys / "user"), "known_hosts": str(self.keys / "known_hosts")}
        return {"host": "127.0.0.1", "port": self.port, "user": getpass.getuser(), "timeout_s": 30, **files}

    def drop_connections(self) -> None:
        dropped, self.sessions = self.sessions, []
        for connection, child in dropped:
            with connection, suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
            with suppress(subprocess.TimeoutExpired):
                child.wait(5)
            child.kill()
            child.wait()

    def _serve(self) -> None:
        with suppress(OSError):
            while True:
                link, _ = self.listener.accept()
                link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                child = subprocess.Popen(
                    self.command,
                    stdin=link.fileno(),
                    stdout=link.fileno(),
                    stderr=subprocess.DEVNULL,
                    start_new_session=True,
                )
                self.sessions.append((link, child))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self.temporary, self.listener:
            self.listener.shutdown(socket.SHUT_RDWR)
            self.thread.join()
            self.drop_connections()
