"""Writes the manifest of a recording, and a picture to confirm its onset by."""

import json
import math
import os
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from hil.case import Expect
from hil.config import read_toml, validate
from hil.errors import InputError
from hil.recordings.labelled import file_sha256, without_offset
from hil.recordings.mains import nominal_hz
from hil.recordings.manifest import Manifest
from hil.recordings.onset import Onset, proposed_onset
from hil.recordings.plots import overview
from hil.recordings.quality import clipping
from hil.recordings.source import Source

SAME_IMPORT = ("sha256", "channel", "segment", "start_s", "end_s")


@dataclass(frozen=True)
class Choices:
    """What the user has said of a recording."""

    channel: str | None = None
    arc_voltage_channel: str | None = None
    voltage_channel: str | None = None
    amps_per_unit: float | None = None
    volts_per_unit: float | None = None
    mains_hz: float | None = None
    expect: Expect | None = None
    arc_onset_s: float | None = None


def import_recording(source: Source, choices: Choices, folder: Path) -> str:
    """Returns a line for the user. The recording stays where it is, and no manifest is ever overwritten."""
    path, channel = source.recording.path, source.channel(choices.channel)
    current = source.scaled(channel, "A", choices.amps_per_unit)
    shown, supply = {}, None
    if choices.voltage_channel is not None:
        supply = source.beside(current, choices.voltage_channel, "voltage_channel")
        shown[supply.name] = source.scaled(supply, "V", choices.volts_per_unit)
    hz = source.mains_hz(next(iter(shown.values()), current), choices.mains_hz)
    gap = None
    if choices.arc_voltage_channel is not None:
        across = source.beside(current, choices.arc_voltage_channel, "arc_voltage_channel")
        shown[across.name] = gap = source.raw(across)
    current = without_offset(current, hz)

    onset = None
    if choices.arc_onset_s is not None:
        onset = Onset(choices.arc_onset_s - source.start_s, 0.0, "as given")
        if onset.at_s >= current.duration_s:
            raise InputError(f"{path} ends at {source.start_s + current.duration_s:g} s, before --arc-onset-s")
    elif choices.expect != "hold":
        # An arc that is missed here must not become a recording that a device passes by holding.
        onset = proposed_onset(current, hz, gap)
        if onset is None:
            raise InputError(f"{path}: no arc was found in it: give --arc-onset-s, or --expect hold if it has none")

    unique = sum(other.name == channel.name for other in source.recording.channels) == 1
    keys: dict[str, Any] = {
        "file": _reached_from(folder, path),
        "sha256": file_sha256(path),
        "channel": channel.name if unique else source.recording.channels.index(channel) + 1,
        "sample_rate_hz": source.sample_rate_hz,
        "amps_per_unit": choices.amps_per_unit,
        "voltage_channel": supply and supply.name,
        "volts_per_unit": choices.volts_per_unit,
        "remove_offset": True,
        "mains_hz": round(nominal_hz(hz)),
        "segment": source.segment,
        "start_s": source.start_s or None,
        "end_s": source.end_s,
        "expect": choices.expect or "trip",
        "arc_onset_s": onset and round(source.start_s + onset.at_s, 6),
    }
    if onset and onset.uncertainty_s:
        keys |= {"onset_uncertainty_s": math.ceil(onset.uncertainty_s * 1e5) / 1e5, "onset_proposed": True}
    keys = {key: value for key, value in keys.items() if value is not None}
    validate(Manifest, keys, path)

    target, is_new = _target(folder, path, keys)
    if not is_new:
        return f"{target}: already imported, and left as it is"
    folder.mkdir(parents=True, exist_ok=True)
    picture = target.with_suffix(".png")
    at_s, uncertainty_s = (onset.at_s, onset.uncertainty_s) if onset else (None, 0.0)
    overview(picture, path.name, {channel.name: current} | shown, hz, at_s, uncertainty_s, source.start_s)
    lines = [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in keys.items()]
    said = f"{current.duration_s:.3f} s, {current.between(at_s or 0).rms:.2f} A RMS, {keys['expect']}"
    if onset and onset.uncertainty_s:
        lines[-1] += f"  # {onset.basis}; delete this line once the picture has confirmed it"
        said += (
            f", onset proposed at {keys['arc_onset_s']:.4f} s ± {onset.uncertainty_s * 1000:.1f} ms: see {picture.name}"
        )
    with target.open("x", encoding="utf-8") as file:
        file.write("\n".join(lines) + "\n")
    return "\n  ".join(
        [f"{target}: {said}", *source.recording.notes, *filter(None, [clipping(source.raw(channel).samples)])]
    )


def _reached_from(folder: Path, path: Path) -> str:
    with suppress(ValueError):  # on another drive
        return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()
    return path.resolve().as_posix()


def _target(folder: Path, path: Path, keys: dict[str, Any]) -> tuple[Path, bool]:
    """A free name, or the manifest that already describes the same stretch."""
    for n in count(1):
        target = folder / f"{path.stem.lstrip('.')}{f'-{n}' * (n > 1)}.toml"
        if not target.exists() and not target.with_suffix(".png").exists():
            return target, True
        with suppress(InputError):
            there = read_toml(target)
            if all(there.get(key) == keys.get(key) for key in SAME_IMPORT):
                break
    return target, False
