"""The agent's converters and trip line, against stand-ins for their libraries."""

import struct
import sys
from types import SimpleNamespace as Fake
from unittest.mock import Mock

import numpy as np
import pytest

from hil.agent import pins


def test_mcc118(monkeypatch):
    hat = Mock(a_in_scan_actual_rate=lambda channels, rate_hz: min(rate_hz, 100_000 / channels))
    monkeypatch.setitem(sys.modules, "daqhats", Fake(mcc118=lambda address: hat, OptionFlags=Fake(CONTINUOUS=0x10)))
    converter = pins.Mcc118(40_000, 2, inputs=[5, 1])
    hat.a_in_scan_start.assert_called_once_with(0b100010, 0, 40_000, 0x10)
    for overrun in (False, True):
        scan = Fake(hardware_overrun=False, buffer_overrun=overrun, data=np.array([1.0, 5.0, 1.1, 5.1]))
        hat.a_in_scan_read_numpy.return_value = scan
        assert converter.read(2).tolist() == [[5.0, 1.0], [5.1, 1.1]]
        assert converter.overruns == overrun
    converter.close()
    assert [call[0] for call in hat.method_calls[-2:]] == ["a_in_scan_stop", "a_in_scan_cleanup"]
    with pytest.raises(ValueError, match="can sample at 50000 S/s"):
        pins.Mcc118(60_000, 2)


def test_spi_bridge(monkeypatch):
    bridge = Fake(fifo=list(range(5000)), overflowed=True)

    def readbytes(size):
        assert size <= 4096
        words, header = size // 2 - 1, len(bridge.fifo) | bridge.overflowed << 15
        sent, bridge.fifo, bridge.overflowed = bridge.fifo[:words], bridge.fifo[words:], False
        return list(struct.pack(f">H{len(sent)}h", header, *sent).ljust(size, b"\xff"))

    monkeypatch.setitem(sys.modules, "spidev", Fake(SpiDev=lambda: Mock(readbytes=readbytes)))
    converter = pins.Spi(40_000, 2)
    assert (bridge.fifo, converter.overruns) == ([], 0)  # what came before the shot is dropped
    bridge.fifo = [-2048, 1, 2047, 2, 5, 3]
    assert converter.read(2).tolist() == [[-2048, 1], [2047, 2]]
    bridge.overflowed = True
    assert (converter.read(800).tolist(), converter.overruns) == ([[5, 3]], 1)


def test_alsa(monkeypatch):
    pcm = Mock(info=lambda: {"rate": 48_000, "channels": 2, "format": 2})
    pcm.read.side_effect = [(2, struct.pack("<4h", 1, 16384, 2, -32768)), (-32, b"")]
    library = Fake(PCM=lambda *_, **keys: pcm, PCM_CAPTURE=1, PCM_FORMAT_S16_LE=2, PCM_FORMAT_S32_LE=10)
    monkeypatch.setitem(sys.modules, "alsaaudio", library)
    converter = pins.Alsa(48_000, 1, inputs=[1])
    assert converter.read(960).tolist() == [[0.5], [-1.0]]
    assert (len(converter.read(960)), converter.overruns) == (0, 1)
    with pytest.raises(ValueError, match="not at 40000"):
        pins.Alsa(40_000, 1)
    with pytest.raises(ValueError, match="cannot give 2 channels of 32 bits"):
        pins.Alsa(48_000, 1, bits=32)


def test_gpio(monkeypatch):
    gpiod = Mock(LineSettings=dict)
    monkeypatch.setitem(sys.modules, "gpiod", gpiod)
    monkeypatch.setitem(sys.modules, "gpiod.line", Fake(Direction=Fake(OUTPUT="out"), Value=Fake(ACTIVE=1, INACTIVE=0)))
    pins.Gpio(17, active_low=True).set(True)
    settings = {"direction": "out", "output_value": 0, "active_low": True}
    gpiod.request_lines.assert_called_once_with("/dev/gpiochip0", config={17: settings}, consumer="afdd-hil")
    gpiod.request_lines.return_value.set_value.assert_called_once_with(17, 1)
