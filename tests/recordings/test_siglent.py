"""Siglent binaries, built here at the offsets of each format. No scope wrote them."""

import struct

import numpy as np
import pytest

from hil.errors import InputError
from hil.recordings.read import read_recording

MILLI, ONE, KILO = 7, 8, 9
VOLTS, AMPERES = (0, 1, 1, 0, 1, 0, 1), (0, 0, 1, 1, 1, 0, 1)
# CH2 and CH4 show these divisions, at 200 mV a division with an offset of -100 mV, through a 10:1 probe.
DIVISIONS = np.array([[0, 1, -2, 3], [4, 0, 0, -4]])
SHOWN = [[1, 3, -3, 7], [9, 1, 1, -7]]


def format_1(probe=10.0):
    head = bytearray(0x800)
    struct.pack_into("<4i", head, 0, 0, 1, 0, 1)
    for n in range(4):
        struct.pack_into("<dII", head, 0x10 + 16 * n, 200, MILLI, n == 3)
        struct.pack_into("<dII", head, 0x50 + 16 * n, -100, MILLI, n == 3)
    struct.pack_into("<IdII", head, 0xF4, 4, 50, KILO, 15)
    struct.pack_into("<4d", head, 0x11C, *[probe] * 4)
    return head + (128 + 25 * DIVISIONS).astype("u1").tobytes()


def later_format(version, kind, per_division):
    head, width = bytearray(0x1000 if version == 4 else 0x800), np.dtype(kind).itemsize
    struct.pack_into("<II", head, 0, version, len(head))
    body = memoryview(head)[4 * (version == 4) :]  # format 4 has one more word in front
    struct.pack_into("<4i", body, 4, 0, 1, 0, 1)
    for n, unit in enumerate([VOLTS, VOLTS, VOLTS, AMPERES]):
        struct.pack_into("<d8I", body, 0x14 + 40 * n, 200, MILLI, *unit)
        struct.pack_into("<d8I", body, 0xB4 + 40 * n, -0.1, ONE, *unit)
    struct.pack_into("<IdI", body, 0x1E8, 4, 50, KILO)
    struct.pack_into("<4d2B6x5i", body, 0x240, *[10] * 4, width - 1, kind[0] == ">", 10, *[per_division] * 4)
    return head + (2 ** (8 * width - 1) + per_division * DIVISIONS).astype(kind).tobytes()


FILES = {
    "1": format_1(),
    "2 in 8 bits": later_format(2, "u1", 30),
    "2 in 16 bits": later_format(2, "<u2", 7680),
    "3, high byte first": later_format(3, ">u2", 7680),
    "4": later_format(4, "<u2", 7680),
}


def read(tmp_path, data):
    (path := tmp_path / "SDS00001.bin").write_bytes(data)
    return read_recording(path)


@pytest.mark.parametrize("name", FILES)
def test_each_format_gives_what_the_screen_showed(tmp_path, name):
    channels = read(tmp_path, FILES[name]).channels
    assert [(c.name, c.unit, c.rate_hz) for c in channels] == [("CH2", "V", 50_000), ("CH4", "A", 50_000)]
    assert np.array([c.samples for c in channels]) == pytest.approx(np.array(SHOWN), abs=1e-5)
    with pytest.raises(InputError, match="cut short"):
        read(tmp_path, FILES[name][:-1])


def test_a_missing_probe_ratio_is_named(tmp_path):
    recording = read(tmp_path, format_1(probe=0))
    assert recording.channels[0].samples == pytest.approx([0.1, 0.3, -0.3, 0.7])
    assert "no probe ratio" in recording.notes[0] and "no probe ratio" in recording.channels[1].scale_fault


def test_a_scale_is_never_guessed(tmp_path):
    with pytest.raises(InputError, match="does not state its codes for each division"):
        read(tmp_path, later_format(2, "u1", 0))
    oldest = bytearray(0x2000)
    oldest[0x100] = 1
    with pytest.raises(InputError, match="`old` is not established: save it as CSV"):
        read(tmp_path, oldest)
