"""A board's hardware-clocked converters, and its trip line. Each imports its library only when it is used.

A converter samples from when it is made until `close()`. `read(count)` waits briefly, and returns about `count` rows
or fewer, with the channels interleaved. `overruns` counts the times that samples were lost.
"""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import Any

import numpy as np

RATE_TOLERANCE = 0.001


def _check_rate(actual_hz: float, rate_hz: float) -> None:
    if abs(actual_hz / rate_hz - 1) > RATE_TOLERANCE:
        raise ValueError(f"the converter can sample at {actual_hz:g} S/s, but not at {rate_hz:g} (`sample_rate_hz`)")


class Mcc118:
    """The MCC 118 HAT, in volts."""

    def __init__(self, rate_hz: float, channels: int, address: int = 0, inputs: Sequence[int] | None = None) -> None:
        from daqhats import OptionFlags, mcc118

        inputs = list(inputs or range(channels))
        if len(set(inputs)) != channels:
            raise ValueError(f"`inputs` is {inputs}; expected {channels}, one for each channel")
        self.columns = [sorted(inputs).index(n) for n in inputs]  # it scans its inputs in rising order
        self.overruns = 0
        self.hat = mcc118(address)
        _check_rate(self.hat.a_in_scan_actual_rate(channels, rate_hz), rate_hz)
        self.hat.a_in_scan_start(sum(1 << n for n in inputs), 0, rate_hz, OptionFlags.CONTINUOUS)

    def read(self, count: int) -> Any:
        scan = self.hat.a_in_scan_read_numpy(count, 0.1)
        if scan.hardware_overrun or scan.buffer_overrun:
            self.overruns = 1  # the flags stay up, for the scan has stopped
        return scan.data.reshape(-1, len(self.columns))[:, self.columns]

    def close(self) -> None:
        self.hat.a_in_scan_stop()
        self.hat.a_in_scan_cleanup()


class Spi:
    """Codes from a bridge that clocks a converter into a FIFO: see docs/devices.md#the-boards-own-converter."""

    MAX_WORDS = 2047  # with the header, the 4096 bytes that spidev allows in a transfer
    MAX_DRAINING_READS = 1000
    OVERFLOW = 0x8000

    def __init__(
        self, rate_hz: float, channels: int, bus: int = 0, device: int = 0, speed_hz: int = 8_000_000, mode: int = 0
    ) -> None:
        import spidev

        self.rate_hz, self.channels, self.most = rate_hz, channels, self.MAX_WORDS // channels
        self.spi = spidev.SpiDev()
        self.spi.open(bus, device)
        self.spi.max_speed_hz, self.spi.mode = speed_hz, mode
        self.overruns = 0
        # The FIFO has been overflowing since the last shot.
        if all(len(self._transfer(self.most)) == self.most for _ in range(self.MAX_DRAINING_READS)):
            raise ValueError("the bridge's FIFO never empties: raise `speed_hz`, or check its wiring")
        self.overruns = 0

    def read(self, count: int) -> Any:
        count = min(count, self.most)
        rows = self._transfer(count)
        time.sleep((count - len(rows)) / self.rate_hz)
        return rows

    def _transfer(self, count: int) -> Any:
        raw = bytes(self.spi.readbytes(2 + 2 * count * self.channels))
        header = int.from_bytes(raw[:2], "big")
        self.overruns += bool(header & self.OVERFLOW)
        waiting = header & ~self.OVERFLOW
        return np.frombuffer(raw, ">i2", offset=2).reshape(-1, self.channels)[: waiting // self.channels]

    def close(self) -> None:
        self.spi.close()


class Alsa:
    """A sound card or an I2S HAT, as a fraction of its full scale."""

    def __init__(
        self,
        rate_hz: float,
        channels: int,
        device: str = "hw:0",
        card_channels: int = 2,
        inputs: Sequence[int] | None = None,
        bits: int = 16,
    ) -> None:
        import alsaaudio

        self.columns, self.card_channels, self.bits = list(inputs or range(channels)), card_channels, bits
        if len(self.columns) != channels:
            raise ValueError(f"`inputs` is {self.columns}; expected {channels}, one for each channel")
        self.overruns = 0
        asked = {"channels": card_channels, "format": getattr(alsaaudio, f"PCM_FORMAT_S{bits}_LE")}
        self.pcm = alsaaudio.PCM(
            alsaaudio.PCM_CAPTURE,
            rate=round(rate_hz),
            periodsize=round(rate_hz / 200),
            periods=32,
            device=device,
            **asked,
        )
        # ALSA takes the nearest setting that the card has, and says nothing.
        granted = self.pcm.info()
        _check_rate(granted["rate"], rate_hz)
        if bits not in (16, 32) or any(granted[key] != value for key, value in asked.items()):
            raise ValueError(f"{device} cannot give {card_channels} channels of {bits} bits; `bits` is 16 or 32")

    def read(self, count: int) -> Any:
        frames, raw = self.pcm.read()
        if frames < 0:
            self.overruns += 1
            raw = b""
        codes = np.frombuffer(raw, f"<i{self.bits // 8}").reshape(-1, self.card_channels)
        return codes[:, self.columns] / 2 ** (self.bits - 1)

    def close(self) -> None:
        self.pcm.close()


class Gpio:
    """The trip line, through version 2 of gpiod."""

    def __init__(self, line: int, chip: str = "/dev/gpiochip0", active_low: bool = False) -> None:
        import gpiod
        from gpiod.line import Direction, Value

        self.line, self.levels = line, {False: Value.INACTIVE, True: Value.ACTIVE}
        settings = gpiod.LineSettings(direction=Direction.OUTPUT, output_value=Value.INACTIVE, active_low=active_low)
        self.request = gpiod.request_lines(chip, config={line: settings}, consumer="afdd-hil")

    def set(self, tripped: bool) -> None:
        self.request.set_value(self.line, self.levels[tripped])
