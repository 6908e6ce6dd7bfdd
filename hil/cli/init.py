"""Write editable test plans, fixtures and device files into a folder."""

import argparse
from pathlib import Path

FOLDERS = ("testplans", "fixtures", "devices", "reports")


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR")


def run(args: argparse.Namespace) -> int:
    import shutil

    from hil.project import SHIPPED

    sources = [path for name in FOLDERS[:3] for path in (SHIPPED / name).rglob("*")]
    sources += (SHIPPED / "reports").glob("*.toml")
    written = kept = 0
    for source in sources:
        if source.is_file() and "__pycache__" not in source.parts:
            target = args.folder / source.relative_to(SHIPPED)
            if target.exists():
                kept += 1
            else:
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, target)
                written += 1
    (args.folder / "reports").mkdir(exist_ok=True)
    print(f"{args.folder}: wrote {written} files" + (f", and left {kept} that were there as they are" if kept else ""))
    print("Next, in that folder: pytest testplans/iec62606")
    return 0
