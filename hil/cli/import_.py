"""Write manifests for recordings, each with its file's hash and a picture to confirm the onset by."""

import argparse
import sys
from pathlib import Path

from hil.cli import BAD_INPUT
from hil.errors import InputError
from hil.recordings.options import add_reading_options, chosen, non_zero, source_of


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE")
    parser.add_argument("--into", type=Path, required=True, metavar="DIR", help="the folder for --hil-recordings")
    parser.add_argument("--expect", choices=("trip", "hold"), help="default: trip, where an arc is found")
    parser.add_argument("--voltage-channel", metavar="NAME", help="the supply's voltage, for a device that reads it")
    parser.add_argument("--volts-per-unit", type=non_zero, metavar="V")
    add_reading_options(parser)


def run(args: argparse.Namespace) -> int:
    from hil.recordings.importing import Choices, import_recording

    status = 0
    for path in args.files:
        try:
            print(import_recording(source_of(path, args), chosen(Choices, args), args.into))
        except InputError as error:  # one bad file does not hold up the rest
            print(f"hil: {error}", file=sys.stderr)
            status = BAD_INPUT
    return status
