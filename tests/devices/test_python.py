"""The `python` kind, and the agent's guards."""

import ast
import subprocess
import sys

import pytest

from hil.duts.device import load_device
from hil.errors import DeviceError, InputError
from tests.conftest import ROOT
from tests.devices.kit import ABOVE, CRASH, HANG, SPIN, current, ends, eventually

AGENT = ROOT / "hil/agent"
RETURNS = """
import os
VALUES = [True, np.True_, 1.0, -1, 800, "0", np.array([3, 4]), np.int64(7)]

class Detector:
    def reset(self): pass
    def feed(self, current_a):
        print("chatter")
        os.write(1, b"more chatter")
        return VALUES[int(current_a[0])]
"""


def test_only_an_index_in_the_block_is_a_trip(open_device, logs):
    device = open_device(RETURNS)
    for number in range(7):
        with pytest.raises(DeviceError, match=r"raised (ValueError|TypeError)"):
            device.play(current(at=0, value=number))
    assert device.play(current(at=0, value=7)).trip_index == 7
    assert "chatter\nmore chatter" in (logs / "device.log").read_text()


def test_what_a_detector_prints_is_logged_whatever_the_code_page(open_device, logs, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")  # what a log gets on Windows
    assert open_device(RETURNS.replace('"chatter"', r'"5 \u03a9"')).play(current(at=0, value=7)).trip_index == 7
    assert "5 Ω" in (logs / "device.log").read_text(encoding="utf-8")


def test_a_block_shows_nothing_of_what_is_to_come(open_device):
    source = """
    class Detector:
        def reset(self): self.blocks = []
        def feed(self, current_a): self.blocks.append([len(current_a), current_a.base is None, current_a.dtype.name])
        def diagnostics(self): return {"blocks": self.blocks, "odd": np.float32("nan")}
    """
    response = open_device(source, block_s=0.01).play(current(1000))
    assert response.diagnostics == {"blocks": [[n, True, "float32"] for n in (400, 400, 200)], "odd": "NaN"}


def test_a_shot_longer_than_one_message_is_one_shot(open_device):
    response = open_device().play(current(600_000, at=599_000))
    assert (response.trip_index, response.block_end, response.diagnostics["seen"]) == (599_000, 599_199, 599_200)


def test_a_hang_is_located_in_the_log_and_leaves_no_process(open_device, logs):
    device = open_device(timeout_s=1)
    pid = device.play(current()).diagnostics["pid"]
    with pytest.raises(DeviceError, match="hung"):
        device.play(current(at=0, value=SPIN))
    assert ends(pid)
    assert eventually(lambda: 'device.py", line' in (logs / "device.log").read_text())


def test_a_slow_detector_is_not_a_hung_one(open_device):
    slow = ABOVE.replace("self.seen += len(current_a)", "time.sleep(0.15)")
    assert open_device(slow, timeout_s=1.5).play(current(12_000, at=11_999)).trip_index == 11_999


def test_a_device_that_keeps_hanging_is_given_up(open_device):
    device = open_device(timeout_s=0.2)
    for _ in range(4):
        with pytest.raises(DeviceError, match=r"^device.py:Detector hung"):
            device.play(current(at=0, value=HANG))
    with pytest.raises(DeviceError, match=r"not played.*given up"):
        device.play(current(at=0))


def test_code_edited_during_a_run_is_refused(open_device, tmp_path):
    (tmp_path / "limits.py").write_text("LIMIT_A = 50")
    device = open_device("import limits\n" + ABOVE)
    with pytest.raises(DeviceError, match="Segmentation fault"):
        device.play(current(at=0, value=CRASH))
    (tmp_path / "limits.py").write_text("LIMIT_A = 5.0")
    with pytest.raises(DeviceError, match="changed during the run"):
        device.play(current())


@pytest.mark.parametrize("kind", ["python", "pi"])
def test_a_killed_bench_leaves_nothing_running(write_device, tmp_path, monkeypatch, kind):
    forks = ABOVE.replace('"seen": self.seen', '"child": subprocess.Popen(["sleep", "600"]).pid')
    path = write_device("import subprocess\n" + forks, kind=kind, stand_in=kind == "pi" or None)
    script = """if True:
        import os, pathlib, sys
        from hil.duts.device import load_device
        from tests.devices.kit import current
        path = pathlib.Path(sys.argv[1])
        device = load_device(path).open(path.parent)
        seen = device.play(current()).diagnostics
        print(seen["pid"], seen["child"], flush=True)
        os.kill(os.getpid(), 9)
    """
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    pids = subprocess.run([sys.executable, "-c", script, path], cwd=ROOT, stdout=subprocess.PIPE, text=True).stdout
    assert [ends(pid) for pid in pids.split()] == [True, True]


@pytest.mark.parametrize(
    ("entry", "message"), [("absent.py:Detector", "absent.py"), ("device.py:Absent", "no attribute 'Absent'")]
)
def test_a_wrong_entry_is_named(open_device, entry, message):
    with pytest.raises(DeviceError, match=message):
        open_device(entry=entry)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"kind": "arduino"}, "expected one of python, native"),
        ({"opening_time_s": None}, "`opening_time_s` is required"),
        ({"block_s": 0.1}, "block_s"),
        ({"input": "bits = 12"}, "`bits` needs `full_scale_a`"),
        ({"kind": "native", "entry": None}, "give `library`"),
        ({"kind": "pi"}, r"either \[ssh\] or `stand_in"),
        ({"kind": "pi", "input": '[ssh]\nhost = "h"\nuser = "u"\npassword = "x"'}, "unknown key `ssh.password`"),
        ({"kind": "stm32", "entry": None}, "needs `serial_port`"),
        ({"kind": "stm32", "stand_in": True, "sample_format": "int16"}, "`input.bits` of 16 or fewer"),
    ],
)
def test_a_wrong_device_file_is_explained(write_device, keys, message):
    with pytest.raises(InputError, match=message):
        load_device(write_device("", **keys))


@pytest.mark.parametrize("name", ["pi", "stm32"])
def test_the_files_for_real_boards_are_valid(name):
    assert load_device(ROOT / f"devices/{name}.toml").terminals


@pytest.mark.parametrize("path", sorted(set(AGENT.glob("*.py")) - {AGENT / "__init__.py"}), ids=lambda path: path.name)
def test_the_agent_is_written_for_python_3_9(path):
    tree = ast.parse(path.read_text(encoding="utf-8"), feature_version=(3, 9))
    assert ast.unparse(tree.body[1]) == "from __future__ import annotations"
