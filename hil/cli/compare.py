"""Compare two runs, shot by shot.

Exit status 1 means a regression: a worse verdict, a case that vanished, or trip times that grew by more than their
scatter explains. 2 means that the runs are not comparable.
"""

import argparse
from pathlib import Path


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", type=Path, metavar="OLD_RUN")
    parser.add_argument("new", type=Path, metavar="NEW_RUN")


def run(args: argparse.Namespace) -> int:
    from hil.results.comparison import compare
    from hil.results.folder import RunFolder

    comparison = compare(RunFolder(args.old).read(), RunFolder(args.new).read())
    for line in comparison.lines():
        print(line)
    print(f"{'Regression' if comparison.regressed else 'No regression'}; shots paired: {comparison.pairs}")
    return int(comparison.regressed)
