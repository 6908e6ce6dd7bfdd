"""Give verdicts to trip times that were measured elsewhere."""

import argparse
from pathlib import Path

from hil.recordings.options import positive


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a table with `current_a` and `trip_time_ms`")
    parser.add_argument("--standard", required=True, metavar="NAME", help="iec62606, gbt31143, ul1699 or a .toml file")
    parser.add_argument("--arc-source", choices=("cable", "generator"), default="cable")
    parser.add_argument("--voltage", type=positive, metavar="V", help="rated voltage (default: the first table's)")
    parser.add_argument("--rated-current", type=positive, metavar="A", help="for limits that depend on the rating")
    parser.add_argument("--uncertainty-ms", type=positive, default=0.0, metavar="U", help="of each time, at k = 2")
    parser.add_argument("--json", action="store_true")


def run(args: argparse.Namespace) -> int:
    import json

    from hil.standards.readings import Limits, judge_reading, overall, read_readings
    from hil.standards.standard import load_standard

    limits = Limits.of(load_standard(args.standard), args.arc_source, args.voltage, args.rated_current)
    shots = [judge_reading(reading, limits, args.uncertainty_ms / 1000) for reading in read_readings(args.file)]
    verdict = overall(shots)
    if args.json:
        head = {"verdict": verdict, "standard": limits.standard.name, "basis": limits.basis}
        print(json.dumps(head | {"shots": [shot.model_dump(mode="json") for shot in shots]}, indent=1))
    else:
        print(limits.basis)
        for shot in shots:
            print(f"{shot.case:<9} {shot.test_current_a:>7g} A  {shot.verdict.upper():<14}  {shot.reason}")
        print(f"Verdict: {verdict.upper()}, {sum(shot.verdict == 'pass' for shot in shots)} of {len(shots)} passed")
    return int(verdict != "pass")
