"""Describes a recording: what each channel holds, and all that would stand in the way of a replay."""

from typing import Any

import numpy as np

from hil.errors import InputError
from hil.recordings import mains
from hil.recordings.onset import proposed_onset
from hil.recordings.quality import clipping, usable_bandwidth_hz
from hil.recordings.recording import Channel
from hil.recordings.source import OUT_OF_RANGE, Source
from hil.waveform import Waveform


def describe(source: Source, chosen: Channel | None, arc_voltage: str | int | None) -> dict[str, Any]:
    """Values are in each channel's own unit. The top-level figures are the chosen channel's, or else the first's."""
    recording = source.recording
    channels = [_channel(source, channel, chosen in (None, channel), arc_voltage) for channel in recording.channels]
    lead = channels[recording.channels.index(chosen)] if chosen in recording.channels else channels[0]
    warnings = [*recording.notes]
    for channel in channels:
        warnings += [f"`{channel['name']}`: {warning}" for warning in channel.pop("warnings")]
    if len(channels) > 1 and not lead["sample_rate_hz"]:  # one cause, said once
        warnings = list({warning.partition("`: ")[2] or warning: warning for warning in warnings[::-1]}.values())[::-1]
    return {
        "file": str(recording.path),
        "format": recording.format,
        "sample_rate_hz": lead["sample_rate_hz"],
        "samples": lead["samples"],
        "duration_s": lead["sample_rate_hz"] and lead["samples"] / lead["sample_rate_hz"],
        "t0_s": recording.start_s,
        "segments": recording.segments,
        "mains_hz": lead["mains_hz"] or next((c["mains_hz"] for c in channels if c["mains_hz"]), None),
        "arc_onset_s": lead["arc_onset_s"] if chosen else None,
        "channels": channels,
        "status_channels": [channel.name for channel in recording.status],
        "warnings": warnings,
    }


def _channel(source: Source, channel: Channel, is_current: bool, arc_voltage: str | int | None) -> dict[str, Any]:
    warnings = [channel.scale_fault] if channel.scale_fault else []
    wave = None
    try:
        wave = source.raw(channel)
    except InputError as error:
        warnings.append(str(error).partition(f"`{channel.name}`")[2].lstrip(": "))
    samples = channel.samples if wave is None else wave.samples
    valid = samples if wave else samples[np.abs(samples) < OUT_OF_RANGE]
    if len(valid) < len(samples) and not any("NaN" in warning for warning in warnings):
        warnings.append(f"has {len(samples) - len(valid):,} samples that are missing (NaN) or out of range")
    warnings += filter(None, [clipping(valid)])

    hz = wave and mains.mains_hz(wave)
    onset = None
    if wave and hz and is_current:
        gap = None if arc_voltage is None else source.raw(source.beside(wave, arc_voltage, "arc_voltage_channel"))
        onset = proposed_onset(wave, hz, gap)
    some = len(valid) > 0
    return {
        "name": channel.name,
        "unit": channel.unit,
        "rms": float(np.sqrt(np.einsum("i,i", valid, valid, dtype=float) / len(valid))) if some else None,
        "mean": float(valid.mean(dtype=float)) if some else None,
        "min": float(valid.min()) if some else None,
        "max": float(valid.max()) if some else None,
        "samples": len(samples),
        "sample_rate_hz": source.sample_rate_hz or channel.rate_hz,
        "mains_hz": hz,
        "bandwidth_hz": wave and usable_bandwidth_hz(wave),
        "arc_onset_s": onset and source.start_s + onset.at_s,
        "onset_uncertainty_s": onset and onset.uncertainty_s,
        "onset_basis": onset and onset.basis,
        "warnings": warnings,
    }


def plottable(source: Source, chosen: Channel | None) -> dict[str, Waveform]:
    """The chosen channel first. Missing samples stay in, as seeing them is the point."""
    channels = sorted(source.recording.channels, key=lambda channel: channel is not chosen)[:6]
    return {channel.name: source.stretch(channel) for channel in channels}
