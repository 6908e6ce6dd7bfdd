"""Solve one scenario and write its waveform."""

import argparse
from pathlib import Path


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("scenario", type=Path, metavar="SCENARIO.toml")
    parser.add_argument(
        "-o", "--out", type=Path, required=True, help="a .npz, .csv, .wav, .cfg (COMTRADE) or .png file"
    )


def run(args: argparse.Namespace) -> int:
    from hil.circuit.scenario import Scenario
    from hil.circuit.solver import solve
    from hil.config import load
    from hil.project import Project
    from hil.recordings.export import exporter

    export = exporter(args.out)
    scenario = load(Scenario, args.scenario)
    solution = solve(scenario, Project.around(args.scenario))
    export(solution.current, solution.voltage, scenario.supply.frequency_hz, solution.arc_onset_s)
    arc = "no arc" if solution.arc_onset_s is None else f"arc from {solution.arc_onset_s:.4f} s"
    print(f"{args.out}: {len(solution.current.samples):,} samples, {solution.current.rms:.3f} A RMS, {arc}")
    return 0
