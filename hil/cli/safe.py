"""Switch a bench's outputs off and open its relays, even while a run holds it."""

import argparse
from pathlib import Path


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--bench", type=Path, required=True, metavar="FILE")


def run(args: argparse.Namespace) -> int:
    from contextlib import closing

    from hil.bench.bench import load_bench
    from hil.bench.instruments import InstrumentsFile
    from hil.bench.lock import call_halt
    from hil.bench.rig import Rig
    from hil.bench.traffic import Traffic

    file = load_bench(args.bench)
    if not isinstance(file, InstrumentsFile) or file.rack:
        print(f"{file.name} has no real instruments, so nothing was switched off")
        return 0
    with closing(Rig(file, Traffic())) as rig:
        try:
            call_halt(file)  # or a run would take this for a fault, and try again
        finally:
            faults = rig.make_safe()
    for role in ("source", "switch", "supply"):
        if role in file.instruments:
            print(f"{role:8}" + (f"NOT SAFE, so switch it off by hand: {faults[role]}" if role in faults else "off"))
    return 1 if faults else 0
