"""The `hil` command. Each module here is the subcommand of its name.

A module has a docstring, which is its help; `arguments(parser)`; and `run(args)`, which returns the exit
status. It imports what it needs inside `run`, so that `hil --help` loads nothing heavy.
"""

import argparse
import importlib
import io
import os
import pkgutil
import sys
from collections.abc import Sequence

from hil.errors import HilError

BAD_INPUT = 2
INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # on Windows a pipe or a file would get a code page that has no Ω
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    parser = argparse.ArgumentParser(
        prog="hil",
        description="Test arc fault detection devices. The main job is `pytest testplans/iec62606`.",
        epilog="Exit status: 0 for success, 1 for a negative answer, 2 for bad input.",
    )
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for found in pkgutil.iter_modules(__path__):
        module = importlib.import_module(f"{__name__}.{found.name}")
        about = module.__doc__ or ""
        command = commands.add_parser(found.name.rstrip("_"), help=about.partition("\n")[0], description=about)
        module.arguments(command)
        command.set_defaults(command=module.run)
    args = parser.parse_args(argv)
    try:
        status: int = args.command(args)
    except BrokenPipeError:  # `hil ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (HilError, OSError) as error:
        print(f"hil: {error}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    return status
