"""What holds wherever a detector runs: in a child process, over SSH and over Modbus."""

import hashlib

import numpy as np
import pytest

from hil.errors import DeviceError
from tests.devices.kit import ABOVE, CRASH, HANG, KILLED, RAISE, current

KINDS = ["python", "pi", "stm32"]

CHECKSUM = """
import zlib

class Detector:
    '''Trips at a place that depends on every bit of every channel, and on where the blocks end.'''

    def reset(self):
        self.crc, self.blocks = 0, 0

    def feed(self, current_a, voltage_v, zero_cross):
        self.blocks += 1
        for samples in (current_a, voltage_v, zero_cross):
            self.crc = zlib.crc32(samples.tobytes(), self.crc)
        return self.crc % len(current_a) if self.blocks == 7 else None
"""


@pytest.mark.parametrize("kind", KINDS)
def test_the_trip_is_right_to_the_sample_and_each_shot_starts_afresh(open_device, kind, tmp_path):
    device = open_device(kind=kind)
    for at in (0, 59, 60, 799, 800, 2345, 4099, None):
        assert device.play(current(4100, at)).trip_index == at
    assert device.play(current(0)).trip_index is None
    assert device.identity()["device.py sha256"] == hashlib.sha256((tmp_path / "device.py").read_bytes()).hexdigest()
    assert ("stand-in" in device.identity()) == (kind != "python")


@pytest.mark.parametrize("kind", KINDS)
def test_every_channel_arrives_bit_for_bit(open_device, kind):
    names = ["current_a", "voltage_v", "zero_cross"]
    channels = dict(zip(names, np.random.default_rng(1).standard_normal((3, 8000), np.float32), strict=True))
    scope = {}
    exec(CHECKSUM, scope)
    direct = scope["Detector"]()
    direct.reset()
    indices = [direct.feed(*(channels[name][n * 800 :][:800] for name in names)) for n in range(7)]

    assert open_device(CHECKSUM, kind, f"channels = {names}").play(channels).trip_index == 6 * 800 + indices[-1]


@pytest.mark.parametrize("kind", KINDS)
def test_a_fault_costs_one_shot(open_device, kind):
    device = open_device(kind=kind, timeout_s=3, ready_timeout_s=None if kind == "python" else 30)
    faults = {RAISE: r"ArithmeticError: as asked \(device.py, line \d+\)", CRASH: "crashed", KILLED: "[Kk]illed"}
    for code, message in {**faults, HANG: r"3 s \(`timeout_s`\)"}.items():
        with pytest.raises(DeviceError, match=message):
            device.play(current(at=1600, value=code))
        assert device.play(current(at=900)).trip_index == 900


@pytest.mark.parametrize("kind", ["pi", "stm32"])
def test_a_processors_time_and_backlog_are_added(open_device, kind):
    slow = ABOVE.replace("self.seen += len(current_a)", "time.sleep(0.05)")
    response = open_device(slow, kind).play(current(8000, at=7300))
    # Ten blocks of 50 ms, from the end of the first at 20 ms: done at 520 ms, for a sample at 182.5 ms.
    assert response.trip_index == response.diagnostics["trip_sample"] == 7300
    assert response.lag_s >= 0.5199 - 0.1825
    assert response.load >= 2.5


@pytest.mark.parametrize("kind", ["pi", "stm32"])
def test_the_trip_line_and_the_devices_own_word_must_agree(open_device, kind):
    device = open_device(kind=kind)
    for at, line, message in [(900, True, None), (None, False, None), (900, False, "idle"), (None, True, "a trip")]:
        device.arm()
        response = device.drive(current(at=at))
        assert (response.trip_index is None) == (at is None)
        assert at is None or response.trip_index / 40_000 + response.lag_s >= 1599 / 40_000  # not before its block ends
        if message:
            with pytest.raises(DeviceError, match=f"but the trip line .*{message}"):
                device.confirm(line)
        else:
            assert device.confirm(line)

    device.arm()
    with pytest.raises(DeviceError, match="as asked"):
        device.drive(current(at=800, value=RAISE))
    device.arm()
    assert device.drive(current(at=5)).trip_index is not None
