"""Set a recorded arc beside the simulated one at the same current: shoulders, re-ignition, spread and spectrum."""

import argparse
from pathlib import Path

from hil.errors import InputError
from hil.recordings.options import positive


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("manifest", type=Path, metavar="MANIFEST.toml", help="of a series arc on a resistive load")
    parser.add_argument("--plot", type=Path, metavar="OUT.png")
    parser.add_argument("--voltage", type=positive, metavar="V", help="default: 230 at 50 Hz, 120 at 60 Hz")
    parser.add_argument("--arc-source", choices=("cable", "generator"), default="cable")
    parser.add_argument("--seed", type=int, default=1, metavar="N")
    parser.add_argument("--json", action="store_true")


def run(args: argparse.Namespace) -> int:
    import json

    from hil.recordings.compose import until_current_stops
    from hil.recordings.labelled import load_labelled
    from hil.recordings.likeness import Traits, plot_side_by_side, simulated_like

    take = until_current_stops(load_labelled(args.manifest))
    if take.arc_onset_s is None:
        raise InputError(f'{args.manifest} has `expect = "hold"`, so it holds no arc to compare')
    arcing = take.current.between(take.arc_onset_s + take.onset_uncertainty_s)
    recorded = Traits.of(arcing, take.mains_hz)
    simulated = Traits.of(
        simulated_like(arcing, take.mains_hz, args.voltage, args.arc_source, args.seed), take.mains_hz
    )
    top_hz = min(take.band_hz[1], simulated.top_hz)
    figures = {"recorded": recorded.figures(top_hz), "simulated": simulated.figures(top_hz)}
    if args.plot:
        plot_side_by_side(args.plot, f"{args.manifest.stem} and the simulator", recorded, simulated, top_hz)
    if args.json:
        print(json.dumps(figures, indent=1))
    else:
        print(f"{'':<42}{'recorded':>10}{'simulated':>11}")
        for name, value in figures["recorded"].items():
            print(f"{name:<42}{value:>10.2f}{figures['simulated'][name]:>11.2f}")
    return 0
