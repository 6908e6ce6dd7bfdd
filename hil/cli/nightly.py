"""Check the bench, deploy, run the plans, compare with a baseline, and tell someone.

Exit status: 0 all is well; 1 a failure or a regression; 2 bad input; 3 the bench is broken or busy; 4 not deployed.
"""

import argparse
from pathlib import Path


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", type=Path, metavar="CONFIG", help="the nightly file: see examples/nightly.toml")


def run(args: argparse.Namespace) -> int:
    from hil.config import load
    from hil.nightly.night import Night
    from hil.nightly.settings import NightlyFile

    return Night(load(NightlyFile, args.config), args.config.absolute().parent).run()
