"""A device file's `[ssh]`, and a connection on which the host key is verified and nothing waits without end."""

import os
import shlex
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import paramiko
from paramiko.hostkeys import InvalidHostKey
from pydantic import Field, PositiveFloat

from hil.config import RelativePath, Section
from hil.errors import DeviceError, InputError
from hil.shell import command_line

TRANSFER_TIMEOUT_S = 300.0
KEEPALIVE_S = 5


class Ssh(Section):
    host: str = Field(min_length=1)
    port: int = Field(22, ge=1, le=65535)
    user: str
    key_file: RelativePath | None = None  # left out, ssh-agent and the keys in ~/.ssh are tried
    password_env: str | None = None  # the environment variable that holds the password, or the key's passphrase
    host_key: str | None = Field(None, pattern=r"^SHA256:[A-Za-z0-9+/]{43}$")  # in place of `known_hosts`
    known_hosts: RelativePath = Field(Path("~/.ssh/known_hosts"), validate_default=True)
    timeout_s: PositiveFloat = 10.0

    def __str__(self) -> str:
        return self.host if self.port == 22 else f"[{self.host}]:{self.port}"  # as known_hosts spells it


class _Pinned(paramiko.MissingHostKeyPolicy):
    def __init__(self, ssh: Ssh) -> None:
        self.ssh = ssh

    def missing_host_key(self, client: paramiko.SSHClient, hostname: str, key: paramiko.PKey) -> None:
        if self.ssh.host_key is None:
            raise DeviceError(
                f"the host key of {self.ssh} is not in {self.ssh.known_hosts}. It offers {key.get_name()} "
                f"{key.fingerprint}. If `ssh-keygen -lf` shows the same for one of the board's /etc/ssh/*.pub, add "
                f'host_key = "{key.fingerprint}" under [ssh], or log in once with ssh'
            )
        if key.fingerprint != self.ssh.host_key:
            raise _changed(self.ssh, key, self.ssh.host_key, "correct `host_key`")


def _changed(ssh: Ssh, offered: paramiko.PKey, expected: str, remedy: str) -> DeviceError:
    return DeviceError(
        f"the host key of {ssh} has changed: it offers {offered.fingerprint}, not {expected}. "
        f"This may be another machine, so nothing was sent to it. If the board was reinstalled, {remedy}"
    )


class Connection:
    """Connects when first used, and again after the connection is lost."""

    def __init__(self, ssh: Ssh) -> None:
        self.ssh = ssh
        self.client = paramiko.SSHClient()

    @property
    def connected(self) -> bool:
        transport = self.client.get_transport()
        return bool(transport and transport.is_active())

    def start(self, script: str) -> paramiko.Channel:
        """Runs a POSIX shell script, whatever the user's login shell."""
        with self._within(self.ssh.timeout_s, "starting a command") as transport:
            channel = transport.open_session()
            channel.exec_command(f"exec sh -c {shlex.quote(script)}")
            return channel

    def run(self, script: str, timeout_s: float | None = None, what: str = "a command") -> tuple[int, str]:
        """Its exit status and its output."""
        channel = self.start(f"exec 2>&1 </dev/null\necho begin-of-output\n{script}")
        with self._within(timeout_s or self.ssh.timeout_s, what), channel:
            output = channel.makefile("rb").read().decode(errors="replace")
            if (status := channel.recv_exit_status()) < 0 and not self.connected:
                raise EOFError
        return status, output.partition("begin-of-output\n")[2].strip()  # without what a login script printed

    @contextmanager
    def files(self, what: str) -> Iterator[paramiko.SFTPClient]:
        with self._within(TRANSFER_TIMEOUT_S, what), self.client.open_sftp() as sftp:
            yield sftp

    def close(self) -> None:
        self.client.close()

    @contextmanager
    def _within(self, timeout_s: float, what: str) -> Iterator[paramiko.Transport]:
        """Several of paramiko's waits take no timeout. Closing the connection ends them all."""
        if not self.connected:
            self._connect()
        transport, expired = self.client.get_transport(), threading.Event()
        assert transport

        def expire() -> None:
            expired.set()
            transport.close()

        timer = threading.Timer(timeout_s, expire)
        timer.daemon = True
        timer.start()
        try:
            yield transport
        except (paramiko.SSHException, OSError, EOFError) as error:
            why = f"no answer for {timeout_s:g} s" if expired.is_set() else str(error) or "the connection was lost"
            raise DeviceError(f"{self.ssh}: {what}: {why}") from error
        finally:
            timer.cancel()

    def _connect(self) -> None:
        ssh = self.ssh
        if ssh.password_env and ssh.password_env not in os.environ:
            raise InputError(
                "`ssh.password_env` names no environment variable that is set: give a name, not a password"
            )
        if ssh.key_file and not ssh.key_file.is_file():
            raise InputError(f"`ssh.key_file`: there is no file {ssh.key_file}")
        self.client.close()
        self.client = client = paramiko.SSHClient()
        client.set_missing_host_key_policy(_Pinned(ssh))
        try:
            if ssh.host_key is None:
                with suppress(FileNotFoundError):
                    client.load_system_host_keys(str(ssh.known_hosts))
            link = socket.create_connection((ssh.host, ssh.port), ssh.timeout_s)
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            client.connect(
                ssh.host,
                ssh.port,
                ssh.user,
                password=ssh.password_env and os.environ[ssh.password_env],
                key_filename=ssh.key_file and str(ssh.key_file),
                allow_agent=not (ssh.key_file or ssh.password_env),
                look_for_keys=not (ssh.key_file or ssh.password_env),
                sock=link,
                timeout=ssh.timeout_s,
                banner_timeout=ssh.timeout_s,
                auth_timeout=ssh.timeout_s,
            )
        except Exception as error:
            client.close()  # or it would count as connected
            raise self._explained(error) from error
        transport = client.get_transport()
        assert transport
        transport.set_keepalive(KEEPALIVE_S)

    def _explained(self, error: Exception) -> DeviceError:
        ssh = self.ssh
        if isinstance(error, DeviceError):
            return DeviceError(str(error))
        if isinstance(error, paramiko.BadHostKeyException):
            remedy = f"run `{command_line(['ssh-keygen', '-f', str(ssh.known_hosts), '-R', str(ssh)])}`"
            return _changed(ssh, error.key, error.expected_key.fingerprint, remedy)
        if isinstance(error, InvalidHostKey):
            return DeviceError(f"{ssh.known_hosts} has a line that is no plain host key: give `ssh.host_key` instead")
        hint = "check `host` and `port`" if isinstance(error, OSError) else "check `user`, `key_file`, `password_env`"
        return DeviceError(f"cannot log in to {ssh} as {ssh.user}: {str(error) or 'it closed the connection'}; {hint}")
