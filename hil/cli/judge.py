"""Give verdicts to tests made elsewhere: a table of trip times, or scope captures of real arcs.

A table has the columns `current_a` and `trip_time_ms` (or `trip_time_s`). With --arc-voltage-channel or
--trip-channel the files are captures, and the run is stored with its report.
"""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from hil.errors import InputError
from hil.recordings.options import add_reading_options, chosen, non_negative, positive, source_of

if TYPE_CHECKING:
    from hil.results.records import Shot
    from hil.standards.readings import Limits

CAPTURE_OPTIONS = ("channel", "amps_per_unit", "arc_onset_s", "test_current", "prospective_current", "opening_time_ms")


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE")
    parser.add_argument("--standard", required=True, metavar="NAME", help="iec62606, gbt31143, ul1699 or a .toml file")
    parser.add_argument("--arc-source", choices=("cable", "generator"), default="cable")
    parser.add_argument("--voltage", type=positive, metavar="V", help="rated voltage (default: the first table's)")
    parser.add_argument("--rated-current", type=positive, metavar="A", help="for limits that depend on the rating")
    parser.add_argument("--uncertainty-ms", type=non_negative, default=0.0, metavar="U", help="of each time, at k = 2")
    parser.add_argument("--json", action="store_true")
    add_reading_options(parser)
    add = parser.add_argument_group("scope captures").add_argument
    add("--trip-channel", metavar="NAME", help="the device's trip line")
    add("--test-current", type=positive, metavar="A", help="in the arc's own branch (default: measured)")
    add("--prospective-current", type=positive, metavar="A", help="of a parallel arc, whose half-cycles are counted")
    add("--opening-time-ms", type=non_negative, metavar="MS", help="for a device whose trip line opens no contacts")
    add("--device", default="Not stated", metavar="NAME", help="for the report")
    add("--out", type=Path, default=Path("reports/runs"), metavar="DIR", help="default: %(default)s")


def run(args: argparse.Namespace) -> int:
    import json

    from hil.standards.readings import Limits, overall
    from hil.standards.standard import load_standard

    limits = Limits.of(load_standard(args.standard), args.arc_source, args.voltage, args.rated_current)
    are_captures = args.trip_channel is not None or args.arc_voltage_channel is not None
    shots, report = _captures(args, limits) if are_captures else (_readings(args, limits), None)
    verdict = overall(shots)
    if args.json:
        head = {"verdict": verdict, "standard": limits.standard.name, "basis": limits.basis, "report": report}
        print(json.dumps(head | {"shots": [shot.model_dump(mode="json") for shot in shots]}, indent=1))
    else:
        print(limits.basis)
        width = max(len(shot.case) for shot in shots)
        for shot in shots:
            print(f"{shot.case:<{width}} {shot.test_current_a:>7g} A  {shot.verdict.upper():<14}  {shot.reason}")
        print(f"Verdict: {verdict.upper()}, {sum(shot.verdict == 'pass' for shot in shots)} of {len(shots)} passed")
        if report:
            print(f"Report:  {report}")
    return int(verdict != "pass")


def _readings(args: argparse.Namespace, limits: "Limits") -> list["Shot"]:
    from hil.standards.readings import judge_reading, read_readings

    if stray := [name for name in CAPTURE_OPTIONS if getattr(args, name) is not None]:
        option = stray[0].replace("_", "-")
        raise InputError(f"--{option} is for a scope capture, which needs --trip-channel or --arc-voltage-channel")
    shots = []
    for path in args.files:
        for reading in read_readings(path):
            shot = judge_reading(reading, limits, args.uncertainty_ms / 1000)
            shots.append(shot.model_copy(update={"case": f"{path}, {shot.case}"}) if args.files[1:] else shot)
    return shots


def _captures(args: argparse.Namespace, limits: "Limits") -> tuple[list["Shot"], str]:
    from hil.recordings.real_run import store_run
    from hil.recordings.real_test import Setup, judge_capture
    from hil.report.publish import PDF

    setup = chosen(Setup, args)
    judged = [judge_capture(source_of(path, args), setup, limits) for path in dict.fromkeys(args.files)]
    device = {
        "name": args.device,
        "rated_voltage_v": args.voltage,
        "rated_current_a": args.rated_current,
        "contacts_measured": args.opening_time_ms is None,
    } | ({} if args.opening_time_ms is None else {"opening_time_s": args.opening_time_ms / 1000})
    return [shot for shot, _ in judged], str(store_run(args.out, judged, limits, device) / PDF)
