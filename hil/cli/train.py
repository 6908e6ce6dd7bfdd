"""Rebuild a reference detector's model from simulated shots."""

import argparse
import importlib
import pkgutil
from pathlib import Path

from hil.training import recipes


def arguments(parser: argparse.ArgumentParser) -> None:
    names = [found.name.replace("_", "-") for found in pkgutil.iter_modules(recipes.__path__)]
    parser.add_argument("name", choices=names)
    parser.add_argument("--into", type=Path, default=Path("devices/models"), metavar="DIR", help="default: %(default)s")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--effort", type=float, default=1.0, help="scales shots and epochs; 0.05 is a quick try")


def run(args: argparse.Namespace) -> int:
    from hil.training.job import Job

    recipe = importlib.import_module(f"{recipes.__name__}.{args.name.replace('-', '_')}")
    recipe.train(Job(args.into, args.seed, args.effort))
    return 0
