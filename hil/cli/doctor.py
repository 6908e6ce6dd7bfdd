"""Check a bench: identity, wiring, gain, bandwidth, timing and the trip line."""

import argparse
from pathlib import Path


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--bench", type=Path, required=True, metavar="FILE")
    parser.add_argument(
        "--dut", type=Path, metavar="FILE", help="the device on it, whose pins' limits bound the test signals"
    )
    parser.add_argument("--logs", type=Path, metavar="DIR", help="keep the instruments' traffic here")


def run(args: argparse.Namespace) -> int:

    from hil.bench.bench import load_bench
    from hil.bench.doctor import examine
    from hil.bench.instruments import InstrumentsFile
    from hil.duts.device import load_device, scratch_folder
    from hil.errors import BenchError
    from hil.project import Project

    file = load_bench(args.bench)
    if not isinstance(file, InstrumentsFile):
        print(f"{file.name} has no instruments to check")
        return 0
    device = load_device(args.dut or Project.around(Path.cwd()).find("devices/reference.toml"))
    print(f"{file.name}, with {device.name}" + ("" if args.dut else " (name your own with --dut)"))
    fit = True
    with scratch_folder() as scratch:
        try:
            for finding in examine(file, device, args.logs or scratch):
                print(f"{'ok' if finding.sound else 'FIX':4}{finding.check:12} {finding.text}", flush=True)
                fit &= finding.sound
        except BenchError as error:
            print(f"{'FIX':4}{'safety':12} {error}")
            fit = False
    print("The bench is fit to use." if fit else "The bench is not fit to use.")
    return 0 if fit else 1
