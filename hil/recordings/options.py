"""The command-line options that say how to read a recording. Each is the manifest's key of the same name."""

import argparse
import math
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from hil.recordings.source import Source

T = TypeVar("T")


def positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"expected a number above zero, not {text}")
    return float(text)


def non_negative(text: str) -> float:
    return float(text) and positive(text)


def non_zero(text: str) -> float:
    positive(text.removeprefix("-"))
    return float(text)


def add_reading_options(parser: argparse.ArgumentParser, *, scaled: bool = True) -> None:
    add = parser.add_argument_group("how to read a recording").add_argument
    add("--channel", metavar="NAME", help="the current: a name, or a number counted from 1")
    add("--arc-voltage-channel", metavar="NAME", help="the voltage across the arc, which gives the onset")
    add("--sample-rate-hz", type=positive, metavar="HZ", help="where the file has no usable time base")
    add("--segment", type=int, metavar="N", help="one of several acquisitions in the file, counted from 1")
    add("--start-s", type=non_negative, default=0.0, metavar="S", help="an excerpt, counted from the first sample")
    add("--end-s", type=positive, metavar="S")
    if scaled:
        add("--amps-per-unit", type=non_zero, metavar="A", help="the probe's scale: per volt, or per count")
        add("--mains-hz", type=float, choices=(50, 60), help="default: measured")
        add("--arc-onset-s", type=non_negative, metavar="S", help="where the onset is known")


def source_of(path: Path, args: argparse.Namespace) -> "Source":
    from hil.recordings.read import read_recording
    from hil.recordings.source import Source

    recording = read_recording(path)
    return Source(recording, args.sample_rate_hz, args.segment, args.start_s, args.end_s, from_command_line=True)


def chosen(model: type[T], args: argparse.Namespace) -> T:
    """A dataclass, filled with the options that bear its fields' names."""
    return model(**{name: getattr(args, name) for name in model.__annotations__})
