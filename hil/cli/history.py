"""List runs, and write a page of each case's margin over time."""

import argparse
import sys
from pathlib import Path


def arguments(parser: argparse.ArgumentParser) -> None:
    about = "a folder of runs, or of nights (default: %(default)s)"
    parser.add_argument("folder", type=Path, nargs="?", default=Path("reports/runs"), metavar="DIR", help=about)
    parser.add_argument("-o", "--out", type=Path, metavar="PAGE", help="the trend page (default: DIR/history.html)")


def run(args: argparse.Namespace) -> int:
    from hil.errors import InputError
    from hil.report.trend import trend_page
    from hil.results.history import read_history, series_of

    runs, unread = read_history(args.folder)
    for message in unread:
        print(f"hil: left out: {message}", file=sys.stderr)
    if not runs:
        raise InputError(f"{args.folder} holds no runs")
    for series in (found := series_of(runs)):
        changes = set(series.firmware_changes)
        print(series.name)
        for place, each in enumerate(series.runs):
            shares = [share for _, share in each.cases.values() if share is not None]
            margin = f"{1 - max(shares):4.0%}" if shares else "   -"
            changed = " (changed)" * (place in changes)
            print(f"  {each.id}  {each.verdict:10}  least margin {margin}  firmware {each.firmware[:8]}{changed}")
        for case, how in series.flaky.items():
            print(f"  flaky: {case} {how}")
    page = args.out or args.folder / "history.html"
    page.write_bytes(trend_page(found))
    print(f"Trend: {page}")
    return 0
