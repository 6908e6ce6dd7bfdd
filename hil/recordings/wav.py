"""Reads and writes WAV files. Ours state in their comment what full scale stands for."""

import re
import struct
import warnings
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from scipy.io import wavfile

from hil.errors import InputError
from hil.recordings.recording import Channel, Recording, check_channels, check_size, parsing
from hil.waveform import Samples, Waveform

_SCALE = re.compile(rb"(\w+): full scale (\d{1,9}) ([AV]);")
COMMENT_BYTES = 512


def full_scale(samples: Samples) -> float:
    """The power of two above the peak, so that dividing by it loses nothing."""
    return float(2 ** np.ceil(np.log2(max(float(np.abs(samples).max()), 1.0))))


def write_wav(path: Path, channels: Mapping[str, Waveform]) -> None:
    """Floating point within ±1, which is all that players and generators accept."""
    rate_hz = round(next(iter(channels.values())).rate_hz)
    waves = [wave.resampled(rate_hz).samples for wave in channels.values()]
    scales = [full_scale(samples) for samples in waves]
    wavfile.write(path, rate_hz, np.stack([w / np.float32(s) for w, s in zip(waves, scales, strict=True)], axis=1))
    comment = " ".join(
        f"{name}: full scale {s:.0f} {name[-1].upper()};" for name, s in zip(channels, scales, strict=True)
    )
    text = comment.encode() + b"\0" * (2 - len(comment) % 2)
    with path.open("r+b") as file:
        file.seek(0, 2)
        file.write(struct.pack("<4sI4s4sI", b"LIST", 12 + len(text), b"INFO", b"ICMT", len(text)) + text)
        size = file.tell() - 8
        file.seek(4)
        file.write(struct.pack("<I", size))


def read_wav(path: Path) -> Recording:
    with parsing("WAV"), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        rate_hz, frames = wavfile.read(path)
    if any("EOF" in str(warning.message) for warning in caught):
        raise InputError("it is cut short: it ends before the length that its header declares")
    check_size(frames.size)
    check_channels(len(np.atleast_2d(frames.T)))
    columns = np.atleast_2d(frames.T).astype(np.float32, order="C")
    if frames.dtype.kind != "f":
        columns = columns / np.float32(2.0 ** (8 * frames.dtype.itemsize - 1)) - np.float32(frames.dtype.kind == "u")
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - COMMENT_BYTES))
        stated = [(n.decode(), float(scale), unit.decode()) for n, scale, unit in _SCALE.findall(file.read())]
    if len(stated) != len(columns):
        stated = [(f"ch{n}", 1.0, "full scale") for n in range(1, len(columns) + 1)]
    channels = tuple(
        Channel(name, unit, samples * np.float32(scale), float(rate_hz) or None)
        for (name, scale, unit), samples in zip(stated, columns, strict=True)
    )
    return Recording(path, "WAV", channels)
