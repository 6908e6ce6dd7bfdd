"""`hil evaluate`, on devices whose figures are known beforehand."""

import json
from pathlib import Path

import numpy as np
import pytest
from pypdf import PdfReader

from hil.cli import main

# Every window is an arc to it, and it trips 1 s after power-up, which is after each shot's onset.
EAGER = """
from answer import ANSWER

class Detector:
    window = 800
    def reset(self): self.seen = 0
    def sees_arc(self, window_a): return ANSWER
    def feed(self, current_a):
        self.seen += len(current_a)
        return len(current_a) - 1 if self.seen == (40_000 if ANSWER else -1) else None
"""
HASTY = """
class Detector:
    def reset(self): pass
    def feed(self, current_a, voltage_v): return 0
"""


def evaluate(capsys, tmp_path, *words):
    status = main(["evaluate", "--out", str(tmp_path / "out"), *map(str, words)])
    return status, *capsys.readouterr()


def test_three_devices_side_by_side(write_device, tmp_path, capsys):
    devices = []
    for answer in (True, False):  # with modules of the same names, which must not be mixed up
        write_device(EAGER)
        (folder := tmp_path / str(answer)).mkdir()
        (folder / "answer.py").write_text(f"ANSWER = {answer}")
        devices.append([(tmp_path / name).rename(folder / name) for name in ("device.py", "device.toml")][1])
    voltage = 'channels = ["current_a", "voltage_v"]'
    devices.append(write_device(HASTY, "hasty", voltage, rated_voltage_v=120, mains_hz=60))
    (own := tmp_path / "own").mkdir()
    sine = np.sin(2 * np.pi * np.arange(5000) / 100)
    np.savetxt(own / "lamp.csv", np.c_[4 * sine, 325 * sine], "%.3f", ",", header="i (A),u (V)", comments="")
    keys = 'file = "lamp.csv"\nchannel = 1\nvoltage_channel = 2\nsample_rate_hz = 5000\nexpect = "hold"\nduration_s = 2'
    (own / "lamp.toml").write_text(keys)

    status, out, _ = evaluate(capsys, tmp_path, *devices, "--shots", 4, "--recordings", own, "--json", "--plans")
    assert status == 0
    figures = json.loads(out)
    eager, deaf, hasty = (device["trials"]["Held-out shots"] for device in figures["devices"])
    assert (eager["windows"]["recall"], eager["windows"]["specificity"], eager["windows"]["kappa"]) == (1, 0, 0)
    assert (deaf["windows"]["missed"], deaf["windows"]["precision"]) == (eager["windows"]["caught"], None)
    assert sum(load["caught"] + load["false_alarms"] for load in eager["windows_by_load"].values()) == 4 * 12
    assert len(eager["trip_times_s"]) == 4
    assert all(1.01 - 0.68 < time_s < 1.01 - 0.54 for time_s in eager["trip_times_s"])
    assert (deaf["trip_times_s"], deaf["tripped_early"]) == ([], 0)
    assert (hasty["trip_times_s"], hasty["tripped_early"], hasty["windows"]["accuracy"]) == ([], 4, None)
    plans = [device["plans"]["recorded"] for device in figures["devices"]]
    assert [(p["verdict"], p["holds"]) for p in plans[:2]] == [("fail", [0, 1]), ("incomplete", [1, 1])]

    text = " ".join(page.extract_text() for page in PdfReader(Path(figures["folder"]) / "evaluation.pdf").pages)
    for expected in ("device (1)", "device (2)", "hasty", "little about real arcs", "Kappa", "lamp", "All windows"):
        assert expected in text


def test_the_table_has_a_column_a_device(write_device, tmp_path, capsys):
    device = write_device(HASTY, "hasty", 'channels = ["current_a", "voltage_v"]')
    status, out, _ = evaluate(capsys, tmp_path, device, "--shots", 1, "--plans")
    assert status == 0
    assert ["Tripped", "before", "it", "1/1"] in [line.split() for line in out.splitlines()]


@pytest.mark.parametrize(
    ("words", "message"),
    [("--shots 0", "--shots is 0"), ("--plans iec", "`iec` is neither"), ("--recordings gone", "not a folder")],
)
def test_bad_input_is_named(words, message, write_device, tmp_path, capsys):
    status, _, error = evaluate(capsys, tmp_path, write_device(HASTY), *words.split())
    assert status == 2
    assert message in error


def test_a_device_that_breaks_is_named(write_device, tmp_path, capsys):
    status, _, error = evaluate(capsys, tmp_path, write_device(HASTY), "--shots", 1, "--plans")
    assert status == 2
    assert "device.py:Detector raised TypeError" in error
