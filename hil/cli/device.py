"""Open a device as a run would, and print what it is.

It builds, flashes or deploys, so it is the quickest check of a new device file.
"""

import argparse
from pathlib import Path


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="DEVICE.toml")


def run(args: argparse.Namespace) -> int:
    import sys
    from contextlib import closing

    from hil.duts.device import load_device, scratch_folder
    from hil.errors import HilError

    file = load_device(args.file)
    with scratch_folder() as logs:
        try:
            with closing(file.open(logs)) as device:
                facts = {"name": file.name, "kind": file.kind, **device.identity()}
        except HilError as error:
            if "logs/device.log" in str(error):  # there is no run folder to keep it in
                print((logs / "device.log").read_text(encoding="utf-8", errors="replace"), end="", file=sys.stderr)
            raise
    for name, fact in facts.items():
        print(f"{name:{max(map(len, facts))}}  {fact}")
    return 0
