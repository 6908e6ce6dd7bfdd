"""Show what a recording holds: channels, rate, mains frequency, RMS, bandwidth and a proposed arc onset."""

import argparse
from contextlib import suppress
from pathlib import Path
from typing import Any

from hil.columns import aligned
from hil.errors import InputError
from hil.recordings.options import add_reading_options, source_of


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--plot", type=Path, metavar="OUT.png", help="draw the waveform and its spectrogram")
    add_reading_options(parser, scaled=False)


def run(args: argparse.Namespace) -> int:
    import json

    from hil.recordings.inspection import describe, plottable

    source, current = source_of(args.file, args), None
    if args.channel is None and args.arc_voltage_channel is None:
        with suppress(InputError):  # with several channels and no way to tell, each speaks for itself
            current = source.channel(None)
    else:
        current = source.channel(args.channel)
    about = describe(source, current, args.arc_voltage_channel)
    if args.plot:
        from hil.recordings.plots import overview

        waves = plottable(source, current)
        first = next(channel for channel in about["channels"] if channel["name"] == next(iter(waves)))
        onset_s = None if first["arc_onset_s"] is None else first["arc_onset_s"] - source.start_s
        uncertainty_s = first["onset_uncertainty_s"] or 0.0
        overview(args.plot, args.file.name, waves, about["mains_hz"], onset_s, uncertainty_s, source.start_s)
    print(json.dumps(about, indent=1) if args.json else "\n".join(_lines(about)))
    return 0


def _lines(about: dict[str, Any]) -> list[str]:
    def figure(value: float | None, form: str = ".5g") -> str:
        return "-" if value is None else format(value, form)

    rows = [["channel", "unit", "RMS", "mean", "min", "max", "mains Hz", "usable to Hz", "proposed arc onset"]]
    for n, c in enumerate(about["channels"], 1):
        onset = c["onset_basis"] and f"{c['arc_onset_s']:.4f} s ± {c['onset_uncertainty_s'] * 1000:.1f} ms"
        levels = [figure(c[key]) for key in ("rms", "mean", "min", "max")]
        rates = [figure(c["mains_hz"], ".2f"), figure(c["bandwidth_hz"], ",.0f")]
        rows.append([f"{n} {c['name']}", c["unit"] or "-", *levels, *rates, onset or "-"])
    clock = " at an unknown rate"
    if about["sample_rate_hz"]:
        clock = f" at {about['sample_rate_hz']:,.12g} Hz, {about['duration_s']:.6g} s"
    return [
        f"{about['file']}: {about['format']}, {about['samples']:,} samples{clock}",
        *aligned(rows),
        *[f"Status channels: {', '.join(about['status_channels'])}"] * bool(about["status_channels"]),
        *(f"Warning: {warning}" for warning in about["warnings"]),
    ]
