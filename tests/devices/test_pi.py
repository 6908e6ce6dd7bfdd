"""The `pi` kind against a real sshd."""

import hashlib
import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import closing

import pytest

from hil.duts.device import load_device
from hil.emulators.sshd import write_key
from hil.errors import DeviceError, InputError
from tests.devices.kit import ABOVE, HANG, current, ends, eventually, none_left

FOLDER = "it's a $(touch x) földer"


@pytest.fixture
def open_pi(open_device, sshd):
    """As a real board is reached: through [ssh]."""

    def open_(source=ABOVE, tables="", ssh=(), **keys):
        login = "".join(f"{key} = {json.dumps(value)}\n" for key, value in {**sshd.login, **dict(ssh)}.items())
        keys = {"stand_in": None, "python": sys.executable, "folder": str(sshd.home / FOLDER), **keys}
        return open_device(source, "pi", f"[ssh]\n{login}{tables}", **keys)

    return open_


def test_code_and_models_run_from_their_copies_on_the_board(sshd, logs, tmp_path):
    (tmp_path / "my devices").mkdir()
    (tmp_path / "a 'model'.bin").write_bytes(b"weights")
    (tmp_path / "my devices/limits.py").write_text("LIMIT_A = 50")
    (tmp_path / "my devices/d.py").write_text(
        "import sys, limits, hil\n"
        "class D:\n"
        "    def __init__(self, models): self.read = open(models[0]).read()\n"
        "    def reset(self): open('../../../notes.txt', 'w').write('noted'); print('reset!')\n"
        "    def feed(self, current_a): pass\n"
        "    def diagnostics(self): return {'read': self.read, 'files': [__file__, limits.__file__, hil.__file__]}\n"
    )
    keys = {"name": "n", "kind": "pi", "entry": "d.py:D", "python": sys.executable, "folder": str(sshd.home / FOLDER)}
    keys |= {"files": ["limits.py"], "logs": ["notes.txt", "absent.txt"], "options.models": ["../a 'model'.bin"]}
    keys |= {"rated_voltage_v": 230, "rated_current_a": 16, "mains_hz": 50, "opening_time_s": 0}
    keys |= {"input.sample_rate_hz": 40_000, **{f"ssh.{key}": value for key, value in sshd.login.items()}}
    path = tmp_path / "my devices/pi.toml"
    path.write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items()))
    (sshd.home / ".bashrc").write_text("echo Welcome; printf 'no line end'")

    with closing(load_device(path).open(logs)) as device:
        seen = device.play(current()).diagnostics
        assert device.identity()["a 'model'.bin sha256"] == hashlib.sha256(b"weights").hexdigest()
    assert seen["read"] == "weights"
    assert all(file.startswith(str(sshd.home / FOLDER)) for file in seen["files"])
    assert "reset!" in (logs / "device.log").read_text()
    assert (logs / "board-notes.txt").read_text() == "noted"
    assert "not fetched" in (logs / "board-absent.txt").read_text()
    assert none_left(sshd.home)


def test_an_agent_killed_mid_shot_is_an_error(open_pi, sshd):
    device = open_pi(timeout_s=60)
    pid = device.play(current()).diagnostics["pid"]
    threading.Timer(0.3, os.kill, (pid, signal.SIGKILL)).start()
    with pytest.raises(DeviceError, match="was killed"):
        device.play(current(at=800, value=HANG))
    assert device.play(current(at=5)).trip_index == 5
    device.close()
    assert none_left(sshd.home)


def test_a_dropped_connection_is_an_error_and_the_next_shot_reconnects(open_pi, sshd):
    device = open_pi(timeout_s=60)
    pid = device.play(current()).diagnostics["pid"]
    threading.Timer(0.3, sshd.drop_connections).start()
    with pytest.raises(DeviceError, match=r"connection to .* was lost"):
        device.play(current(at=800, value=HANG))
    assert ends(pid)
    assert device.play(current(at=5)).trip_index == 5


def test_a_frozen_agent_is_stopped_for_certain(open_pi):
    device = open_pi(timeout_s=1)
    pid = device.play(current()).diagnostics["pid"]
    os.kill(pid, signal.SIGSTOP)  # it can neither read its input nor see that close
    with pytest.raises(DeviceError, match="hung"):
        device.play(current(2_000_000))
    assert ends(pid)


def test_another_programs_pid_is_left_alone(open_pi, sshd):
    with subprocess.Popen(["sleep", "600"], start_new_session=True) as other:
        (sshd.home / FOLDER).mkdir()
        (sshd.home / FOLDER / ".afdd-hil.pid").write_text(str(other.pid))
        open_pi().close()
        survived = other.poll() is None
        other.kill()
    assert survived


def test_an_unknown_host_key_is_refused_with_a_remedy_that_works(open_pi, sshd, tmp_path):
    fingerprint = subprocess.check_output(["ssh-keygen", "-lf", sshd.keys / "host.pub"], text=True).split()[1]
    strange = {"known_hosts": str(tmp_path / "absent")}
    with pytest.raises(DeviceError) as refusal:
        open_pi(ssh=strange)
    assert f'host_key = "{fingerprint}"' in str(refusal.value)
    with pytest.raises(DeviceError, match="has changed"):
        open_pi(ssh={"host_key": "SHA256:" + "A" * 43})
    assert not (sshd.home / FOLDER).exists()
    assert open_pi(ssh={**strange, "host_key": fingerprint}).play(current(at=5)).trip_index == 5


def test_a_host_key_that_changes_ends_the_runs_shots(open_pi, sshd):
    device = open_pi()
    write_key(sshd.keys / "host")
    sshd.drop_connections()
    with pytest.raises(DeviceError, match="was lost"):
        device.play(current())
    with pytest.raises(DeviceError, match=r"host key of .* has changed.*ssh-keygen"):
        device.play(current())
    with pytest.raises(DeviceError, match="has changed"):
        device.close()
    assert none_left(sshd.home)


def test_what_stops_a_login_or_a_start_is_named(open_pi, tmp_path, monkeypatch):
    write_key(tmp_path / "other")
    monkeypatch.setenv("PI_PASSWORD", "hunter2")
    with pytest.raises(DeviceError, match=r"cannot log in.*`key_file`") as refusal:
        open_pi(ssh={"key_file": "other", "password_env": "PI_PASSWORD"})
    assert "hunter2" not in str(refusal.value)
    with pytest.raises(InputError, match="names no environment variable") as refusal:
        open_pi(ssh={"password_env": "hunter2"})
    assert "hunter2" not in str(refusal.value)
    with pytest.raises(DeviceError, match=r"status 127.*python9: not found"):
        open_pi(python="python9")
    with pytest.raises(DeviceError, match="No module named 'limits'"):
        open_pi("import limits")


def test_two_runs_cannot_share_a_board(open_pi):
    open_pi()
    with pytest.raises(InputError, match="in use by another run"):
        open_pi()


PINS = """
import time
import numpy as np

class Converter:
    '''1.65 V at rest, and 2.65 V from sample `step`, handed over in runs of 333.'''

    def __init__(self, rate_hz, channels, script):
        self.__dict__.update(eval(open(script).read()))
        self.rate_hz, self.given, self.began_s = rate_hz, 0, time.monotonic()

    def read(self, count):
        self.given += 333
        time.sleep(max(0, self.began_s + self.given / self.rate_hz * self.slowness - time.monotonic()))
        return 1.65 + (np.arange(self.given - 333, self.given) >= self.step)

    def close(self): pass

class Line:
    def __init__(self, path): self.path = path
    def set(self, tripped): open(self.path, "w").write(str(tripped))
"""


def test_the_agent_on_a_converter_of_the_users(open_pi, tmp_path):
    (tmp_path / "pins.py").write_text(PINS)
    script, line = tmp_path / "script", tmp_path / "line"
    device = open_pi(
        tables=f"""
        [converter]
        entry = "pins.py:Converter"
        scale.current_a = 51
        zero.current_a = 1.65
        options.script = "{script}"
        [trip_line]
        entry = "pins.py:Line"
        options.path = "{line}"
        """
    )

    def arm(**facts):
        script.write_text(repr({"step": 1e9, "slowness": 1, "overruns": 0, **facts}))
        device.arm()

    arm(step=2345)
    assert eventually(lambda: line.read_text() == "True")
    assert device.confirm(True)["trip_sample"] == 2345
    arm(overruns=2)
    assert line.read_text() == "False"
    with pytest.raises(DeviceError, match="overran 2 times"):
        device.confirm(False)
    arm(slowness=4)
    threading.Event().wait(0.5)
    with pytest.raises(DeviceError, match="cannot keep up, or its converter"):
        device.confirm(False)
    with pytest.raises(InputError, match="no leads"):
        device.drive(current())


def test_arming_survives_a_power_cycle(open_device):
    device = open_device(kind="pi")
    os.kill(device.play(current()).diagnostics["pid"], signal.SIGKILL)
    device.arm()
    assert device.drive(current(at=5)).trip_index == 799


COMMANDS = """
[commands]
start = "./afdd.sh"
stop = "echo stop >>calls; rm -f up"
ready = "test -e up"
version = "echo 3.4"
"""


@pytest.fixture
def open_own(open_pi, tmp_path):
    (tmp_path / "afdd.sh").write_text("#!/bin/sh\necho $$ >pid; echo starting; touch up; exec sleep 600\n")
    (tmp_path / "afdd.sh").chmod(0o755)
    return lambda commands=COMMANDS, **keys: open_pi(tables=commands, entry=None, files=["afdd.sh"], **keys)


def test_the_users_own_commands(open_own, sshd, logs):
    device, folder = open_own(), sshd.home / FOLDER
    assert device.identity().keys() == {"software version", "afdd.sh sha256"}
    assert device.identity()["software version"] == "3.4"
    first = (folder / "pid").read_text().strip()
    device.arm()
    second = (folder / "pid").read_text().strip()
    assert first != second and ends(first)
    device.confirm(False)
    (folder / "up").unlink()
    with pytest.raises(DeviceError, match=r"`commands.ready` ended with status 1"):
        device.confirm(False)
    with pytest.raises(InputError, match="takes no samples"):
        device.play(current())
    device.close()
    assert ends(second)
    assert "starting" in (logs / "device.log").read_text()


def test_the_board_stops_the_users_software_if_the_bench_goes(open_own, sshd):
    open_own(COMMANDS + 'reset = "echo reset >>calls"').arm()
    folder = sshd.home / FOLDER
    sshd.drop_connections()
    assert ends((folder / "pid").read_text().strip())
    assert (folder / "calls").read_text().split() == ["stop", "reset", "stop"]


def test_a_failed_start_is_an_error_that_keeps_the_commands_secret(open_own):
    with pytest.raises(DeviceError, match=r"`commands.start` failed") as failure:
        open_own(COMMANDS.replace("./afdd.sh", "TOKEN=hunter2 false"))
    assert "hunter2" not in str(failure.value)
