"""Rebuild a detector's model and its card, from simulated shots and your own recordings."""

import argparse
import importlib
import pkgutil
from pathlib import Path

from hil.errors import InputError, missing_extra
from hil.training import recipes

MODELS = Path("devices/models")
MAX_EFFORT = 100


def arguments(parser: argparse.ArgumentParser) -> None:
    names = [found.name.replace("_", "-") for found in pkgutil.iter_modules(recipes.__path__)]
    parser.add_argument("name", choices=names)
    parser.add_argument("--into", type=Path, metavar="DIR", help=f"default: {MODELS}, for a plain rebuild only")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--effort", type=float, default=1.0, help="scales shots and epochs; 0.05 is a quick try")
    parser.add_argument("--recordings", type=Path, metavar="DIR", help="manifests of labelled recordings to learn from")
    parser.add_argument("--no-simulated", action="store_true", help="learn from the recordings alone")


def run(args: argparse.Namespace) -> int:
    from hil.training.job import Job, keep_freed_memory

    if not 0 < args.effort <= MAX_EFFORT:
        raise InputError(f"--effort is {args.effort:g}; expected over 0 and at most {MAX_EFFORT}")
    if not 0 <= args.seed < 2**31:
        raise InputError(f"--seed is {args.seed}; expected from 0 to {2**31 - 1}")
    if args.no_simulated and not args.recordings:
        raise InputError("--no-simulated leaves nothing to learn from: give --recordings")
    if args.recordings and not args.recordings.is_dir():
        raise InputError(f"--recordings: {args.recordings} is not a folder")
    if args.recordings and args.name == "reference":
        raise InputError("the reference detector learns from simulated shots only: leave out --recordings")
    if not args.into and (args.recordings or args.effort != 1):
        raise InputError(f"this would replace the model in {MODELS} with a different one: say where it goes by --into")
    job = Job(args.into or MODELS, args.seed, args.effort, args.recordings, not args.no_simulated)
    job.folder.mkdir(parents=True, exist_ok=True)  # now, and not after the training
    keep_freed_memory()
    try:
        recipe = importlib.import_module(f"{recipes.__name__}.{args.name.replace('-', '_')}")
    except ImportError as error:
        raise missing_extra("training", "train", error) from error
    recipe.train(job)
    return 0
