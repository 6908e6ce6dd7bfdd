"""Play hundreds of varied shots a case, and tell how likely the device is to pass.

Exit status 1 if any shot did not pass, or if the campaign is unfinished.
"""

import argparse
from pathlib import Path

from hil.errors import InputError

MAX_SHOTS = 100_000


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("plan", nargs="?", default="testplans/iec62606", help="a plan's folder (default: %(default)s)")
    add("--dut", metavar="FILE", help="the device file (default: the plan's)")
    add("--bench", metavar="FILE", help="the bench file (default: the virtual bench)")
    add("--shots", type=int, default=300, metavar="N", help="of each case (default: %(default)s)")
    add("--seed", type=int, default=1, metavar="N")
    add("-k", dest="matching", default="", metavar="TEXT", help="only cases with this in their id, and no edge search")
    add("--no-edges", action="store_true", help="leave out the search for the lowest arc and the largest loads")
    add("-n", dest="workers", default="auto", metavar="N", help="worker processes (default: one a core)")
    add("--tx", action="append", default=[], metavar="SPEC", help="a pytest-xdist gateway, such as ssh=HOST//chdir=DIR")
    add("--budget-minutes", type=float, metavar="M", help="start no further shots after this long")
    add("--out", type=Path, default=Path("reports/margin"), metavar="DIR", help="default: %(default)s")
    add("--resume", type=Path, metavar="FOLDER", help="go on with an unfinished campaign")
    add("--replay", nargs=2, metavar=("CASE", "N"), help="play one shot again, into a run folder with its report")
    add("--json", action="store_true")


def run(args: argparse.Namespace) -> int:
    from hil.margin import front

    if not 1 <= args.shots <= MAX_SHOTS:
        raise InputError(f"--shots is {args.shots}; expected 1 to {MAX_SHOTS:,}")
    return front.replay(args) if args.replay else front.campaign(args)
