"""Writes a waveform for other programs and equipment."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from hil.errors import InputError
from hil.waveform import Waveform

ROWS_AT_ONCE = 1_000_000
COMTRADE_FULL_SCALE = 32767

# current, voltage, mains frequency, arc onset
Export = Callable[[Waveform, Waveform | None, float, float | None], None]
Channels = dict[str, Waveform]


def exporter(path: Path) -> Export:
    """Checks the path at once, so that a wrong one is refused before the waveform is made."""
    if path.suffix.lower() not in WRITERS:
        raise InputError(f"{path}: cannot write `{path.suffix}`; expected one of {', '.join(WRITERS)}")
    return partial(_export, path)


def _export(path: Path, current: Waveform, voltage: Waveform | None, mains_hz: float, onset_s: float | None) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    channels = {"current_a": current} | ({"voltage_v": voltage} if voltage else {})
    WRITERS[path.suffix.lower()](path, channels, mains_hz, onset_s)


def _npz(path: Path, channels: Channels, mains_hz: float, onset_s: float | None) -> None:
    scalars = {"sample_rate_hz": channels["current_a"].rate_hz, "mains_hz": mains_hz, "arc_onset_s": onset_s}
    arrays = {name: wave.samples for name, wave in channels.items()}
    with path.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays, **{k: np.array(v) for k, v in scalars.items() if v is not None})


def _csv(path: Path, channels: Channels, mains_hz: float, onset_s: float | None) -> None:
    import polars as pl

    count, rate_hz = len(channels["current_a"].samples), channels["current_a"].rate_hz
    with path.open("wb") as file:
        for start in range(0, count, ROWS_AT_ONCE):
            end = min(start + ROWS_AT_ONCE, count)
            values = {name: wave.samples[start:end] for name, wave in channels.items()}
            pl.DataFrame({"time_s": np.arange(start, end) / rate_hz} | values).write_csv(file, include_header=not start)


def _wav(path: Path, channels: Channels, mains_hz: float, onset_s: float | None) -> None:
    from hil.recordings.wav import write_wav

    write_wav(path, channels)


def _comtrade(path: Path, channels: Channels, mains_hz: float, onset_s: float | None) -> None:
    """IEEE C37.111-1999, binary. The trigger is the arc's onset."""
    current = channels["current_a"]
    count = len(current.samples)
    rows = np.zeros(count, [("number", "<u4"), ("time", "<u4"), ("values", "<i2", (len(channels),))])
    rows["number"], rows["time"] = np.arange(1, count + 1), np.arange(count)
    lines = ["afdd-hil,stimulus,1999", f"{len(channels)},{len(channels)}A,0D"]
    for n, (name, wave) in enumerate(channels.items()):
        step = float(np.abs(wave.samples).max() or 1) / COMTRADE_FULL_SCALE
        rows["values"][:, n] = np.round(wave.samples / step)
        limits = f"{-COMTRADE_FULL_SCALE},{COMTRADE_FULL_SCALE}"
        lines.append(f"{n + 1},{name},,,{name[-1].upper()},{step:.9e},0,0,{limits},1,1,P")
    minutes, seconds = divmod(round(onset_s or 0.0, 6), 60)
    lines += [f"{mains_hz:g}", "1", f"{current.rate_hz:.12g},{count}", "01/01/2000,00:00:00.000000"]
    lines += [f"01/01/2000,00:{minutes:02.0f}:{seconds:09.6f}", "BINARY", f"{1e6 / current.rate_hz:.12g}"]
    path.write_text("\n".join(lines) + "\n", encoding="ascii", newline="\r\n")
    rows.tofile(path.with_suffix(".DAT" if path.suffix.isupper() else ".dat"))


def _png(path: Path, channels: Channels, mains_hz: float, onset_s: float | None) -> None:
    from hil.recordings.plots import overview

    overview(path, path.stem, channels, mains_hz, onset_s)


WRITERS = {".npz": _npz, ".csv": _csv, ".wav": _wav, ".cfg": _comtrade, ".png": _png}
