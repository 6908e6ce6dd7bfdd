"""Loads what a manifest describes: the primary current as it was recorded, with its label and onset."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from hil.case import Band, Expect
from hil.config import load
from hil.errors import InputError
from hil.recordings.manifest import Manifest
from hil.recordings.quality import clipping
from hil.recordings.read import check_file, files_of, read_recording
from hil.recordings.source import Source
from hil.waveform import PASSBAND, Waveform


@dataclass(frozen=True, eq=False)
class Labelled:
    """Times are from the first sample of `current`."""

    current: Waveform
    expect: Expect
    arc_onset_s: float | None
    onset_uncertainty_s: float
    mains_hz: float  # as measured, where it can be
    band_hz: Band
    voltage: Waveform | None = None
    notes: tuple[str, ...] = ()  # where it came from, and all that was done to it

    def noting(self, note: str) -> "Labelled":
        return replace(self, notes=(*self.notes, note))


def load_labelled(path: Path) -> Labelled:
    """The excerpt that the manifest at `path` names, in amperes. Nothing is looped, rescaled or added."""
    manifest = load(Manifest, path)
    digest = file_sha256(manifest.file)
    if manifest.sha256 and manifest.sha256.lower() != digest:
        raise InputError(f"{manifest.file} has changed since {path.name} was written: its `sha256` is now {digest}")
    recording = read_recording(manifest.file)
    source = Source(recording, manifest.sample_rate_hz, manifest.segment, manifest.start_s, manifest.end_s)
    channel = source.channel(manifest.channel)
    current = source.scaled(channel, "A", manifest.amps_per_unit)
    if not np.ptp(current.samples):
        raise InputError(f"{manifest.file}, channel `{channel.name}` is flat, so it tests nothing")
    voltage = None
    if manifest.voltage_channel is not None:
        supply = source.beside(current, manifest.voltage_channel, "voltage_channel")
        voltage = source.scaled(supply, "V", manifest.volts_per_unit)

    notes = [f"recorded in {manifest.file.name} (sha256 {digest[:16]}), `{channel.name}`, at {current.rate_hz:g} Hz"]
    notes += recording.notes
    if channel.rate_hz is None or abs(channel.rate_hz / current.rate_hz - 1) > 1e-3:
        own = f"the file gives {channel.rate_hz:g} Hz" if channel.rate_hz else channel.time_fault
        notes.append(f"the rate is the manifest's: {own}")
    if manifest.start_s or manifest.end_s:
        notes.append(f"an excerpt, from {manifest.start_s:g} s to {manifest.start_s + current.duration_s:g} s")
    notes += filter(None, [clipping(current.samples)])
    hz = source.mains_hz(voltage or current, manifest.mains_hz)
    if manifest.remove_offset:
        current, voltage = without_offset(current, hz), voltage and without_offset(voltage, hz)
        notes.append("its offset was removed")

    onset_s = None if manifest.arc_onset_s is None else manifest.arc_onset_s - manifest.start_s
    if onset_s is not None and onset_s > current.duration_s - 0.5 / hz:
        end_s = manifest.start_s + current.duration_s
        raise InputError(f"{path}: `arc_onset_s` is {manifest.arc_onset_s:g}, but the recording ends at {end_s:g} s")
    if manifest.onset_proposed:
        notes.append(f"the onset is proposed, ± {manifest.onset_uncertainty_s * 1000:.1f} ms, and not confirmed")
    low_hz, high_hz = manifest.band_hz or (0.0, np.inf)
    band_hz = (low_hz, min(high_hz, PASSBAND * current.rate_hz))
    return Labelled(current, manifest.expect, onset_s, manifest.onset_uncertainty_s, hz, band_hz, voltage, tuple(notes))


def file_sha256(path: Path) -> str:
    """Of the file; where the format has two, of the settings followed by the samples."""
    digest = hashlib.sha256()
    for part in files_of(path):
        check_file(part)
        try:
            with part.open("rb") as file:
                hashlib.file_digest(file, lambda: digest)
        except OSError as error:
            raise InputError(f"{part}: {error.strerror}") from error
    return digest.hexdigest()


def without_offset(wave: Waveform, hz: float) -> Waveform:
    """The median of the cycles' means, which neither a part cycle nor a one-sided inrush or arc can pull."""
    period = round(wave.rate_hz / hz)
    cycles = wave.samples[: len(wave.samples) // period * period].reshape(-1, period) if period else wave.samples[:0]
    offset = np.median(cycles.mean(axis=1, dtype=float)) if len(cycles) else wave.samples.mean()
    return replace(wave, samples=wave.samples - np.float32(offset))
