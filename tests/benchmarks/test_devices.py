"""How fast samples reach each kind of device, and what a reset costs."""

from contextlib import closing

import numpy as np
import pytest
from pymodbus.client import ModbusSerialClient

from hil.duts.device import load_device
from hil.duts.registers import Register
from tests.benchmarks.timing import fastest_s
from tests.conftest import ROOT

IDLE = "class Detector:\n    def reset(self): pass\n    def feed(self, current_a): pass"


def opened(path, tmp_path):
    return closing(load_device(path).open(tmp_path))


def sine(duration_s, rate_hz=40_000):
    phase = 2 * np.pi * 50 * np.arange(round(duration_s * rate_hz)) / rate_hz
    return {"current_a": (10 * np.sin(phase)).astype(np.float32)}


def speed(device, duration_s, rate_hz=40_000):
    """Seconds of signal for each second of wall time."""
    channels = sine(duration_s, rate_hz)
    assert device.play(channels).trip_index is None
    return duration_s / fastest_s(lambda: device.play(channels))


@pytest.mark.parametrize("duration_s", [0.5, 30])
@pytest.mark.parametrize(("name", "target"), [("pi-emulated", 10), ("threshold-c", 100)])
def test_streaming(tmp_path, name, target, duration_s):
    with opened(ROOT / f"devices/{name}.toml", tmp_path) as device:
        ratio = speed(device, duration_s)
    print(f"\n{name}, shots of {duration_s} s, with its detector: {ratio:.0f}x real time (target {target}x)")
    assert ratio >= target


@pytest.mark.parametrize("name", ["reference", "threshold-c", "pi-emulated", "stm32-emulated"])
def test_reset(tmp_path, name):
    def shot_on_its_converter():
        device.arm()
        device.drive(nothing)
        device.confirm(False)

    nothing = sine(1 / 40_000)
    with opened(ROOT / f"devices/{name}.toml", tmp_path) as device:
        streamed_ms, armed_ms = (
            fastest_s(lambda work=work: [work() for _ in range(20)]) / 20 * 1000
            for work in (lambda: device.play(nothing), shot_on_its_converter)
        )
    print(f"\n{name}, an empty shot: {streamed_ms:.1f} ms streamed, {armed_ms:.1f} ms on a rack (target 20 ms)")
    assert max(streamed_ms, armed_ms) < 20


@pytest.mark.parametrize(("rate_hz", "sample_format"), [(40_000, "float32"), (250_000, "int16")])
def test_modbus_stream_against_pymodbus(write_device, tmp_path, rate_hz, sample_format):
    keys = {"kind": "stm32", "stand_in": True, "sample_format": sample_format, "sample_rate_hz": rate_hz}
    words = 120
    with opened(write_device(IDLE, input="full_scale_a = 100\nbits = 16", **keys), tmp_path) as device:
        ours = speed(device, 2, rate_hz)
        device.link.write(Register(address=0x100, value=1))
        device.link.close()
        with ModbusSerialClient(device.link.modbus.serial_port, baudrate=921_600) as peer:
            frame = {"read_address": 0x101, "read_count": 7, "write_address": 0x108, "values": [0] * words}
            frame_s = fastest_s(lambda: [peer.readwrite_registers(**frame).registers[6] for _ in range(100)]) / 100
    theirs = 2 * words / np.dtype(sample_format).itemsize / rate_hz / frame_s
    print(f"\nModbus RTU, {rate_hz} S/s: {ours:.1f}x real time, {ours / theirs:.0f}x pymodbus (target 2x)")
    assert ours >= 2 * theirs
