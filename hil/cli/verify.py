"""Check a run's files against its manifest, and its PDF's signature.

Exit status 1 means that a file was changed, added or removed.
"""

import argparse
from pathlib import Path


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", type=Path, metavar="RUN", help="a run's folder")
    parser.add_argument(
        "--trust", type=Path, metavar="CERT", help="require a signature that this certificate vouches for"
    )


def run(args: argparse.Namespace) -> int:
    from hil.errors import InputError
    from hil.results import manifest
    from hil.results.folder import RUN, is_signed

    if not any((args.run / name).is_file() for name in (RUN, manifest.MANIFEST)):
        raise InputError(f"{args.run} is not a run folder: it holds neither {RUN} nor {manifest.MANIFEST}")
    found = manifest.hash_files(args.run)
    if changes := manifest.changes(args.run, found):
        print("\n".join(changes))
        return 1
    print(f"{len(found)} files match the manifest")
    pdf = args.run / "report.pdf"
    if not (args.trust or is_signed(pdf)):
        print(f"{pdf.name} is not signed, so this does not rule out a rewritten manifest")
        return 0
    from hil.report.signature import check_signature

    holds, meaning = check_signature(pdf, manifest.evidence_sha256(found), args.trust)
    print(meaning)
    return 0 if holds else 1
