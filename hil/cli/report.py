"""Build a run's reports again from what is stored.

It works on a run that was killed, too. Exit status 1 means that the run's evidence was changed after it ended.
"""

import argparse
from pathlib import Path


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", type=Path, metavar="RUN", help="a run's folder")
    parser.add_argument(
        "--lab",
        type=Path,
        metavar="FILE",
        help="the laboratory's file, for new details, a sign-off or a signature (default: the details stored)",
    )


def run(args: argparse.Namespace) -> int:
    from hil.report.publish import PDF, report_again
    from hil.results.folder import RunFolder, is_signed
    from hil.results.laboratory import read_laboratory

    laboratory = read_laboratory(args.lab) if args.lab else None
    was_signed = is_signed(args.run / PDF)
    record, changes = report_again(RunFolder(args.run), laboratory)
    print(f"Verdict: {record.verdict_in_words.upper()}")
    for shortfall in record.shortfalls:
        print(f"  {shortfall}")
    print(f"Report:  {args.run / PDF}")
    if was_signed:
        unsigned = "" if is_signed(args.run / PDF) else " The new one is not signed: give --lab to sign it."
        print(f"The signed PDF before it is kept as report.superseded-*.pdf.{unsigned}")
    return 1 if changes else 0
