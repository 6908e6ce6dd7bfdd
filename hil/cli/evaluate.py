"""Compare devices on the same shots, plans and recordings, in one table and one PDF."""

import argparse
import json
import secrets
from pathlib import Path

from hil.errors import InputError

MAX_SHOTS, MAX_DEVICES = 100_000, 10  # more devices would not fit across a page


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("devices", nargs="+", type=Path, metavar="DEVICE", help="a device file")
    add("--shots", type=int, default=200, metavar="N", help="held-out shots (default: %(default)s)")
    add("--seed", type=int, default=0, metavar="N", help="of those shots")
    add("--plans", nargs="*", default=["iec62606", "household"], metavar="PLAN", help="default: iec62606 household")
    add("--repeat", type=int, metavar="N", help="play only this repeat of each case of the plans")
    add("--recordings", type=Path, metavar="DIR", help="a folder of recording manifests")
    add("--out", type=Path, default=Path("reports/evaluations"), metavar="DIR", help="default: %(default)s")
    add("--json", action="store_true")


def run(args: argparse.Namespace) -> int:
    from hil.duts.device import load_device
    from hil.evaluation.contest import Course, contest
    from hil.evaluation.pdf import comparison_pdf
    from hil.evaluation.summary import plain, show
    from hil.results.folder import now, run_id

    if not 1 <= args.shots <= MAX_SHOTS:
        raise InputError(f"--shots is {args.shots}; expected 1 to {MAX_SHOTS:,}")
    if args.seed < 0 or (args.repeat is not None and args.repeat < 1):
        raise InputError("--seed counts from 0, and --repeat from 1")
    if len(args.devices) > MAX_DEVICES:
        raise InputError(f"{len(args.devices)} devices are over the limit of {MAX_DEVICES}")
    if args.recordings and not args.recordings.is_dir():
        raise InputError(f"--recordings: {args.recordings} is not a folder")
    files = [load_device(path) for path in args.devices]
    plans = {plan.name: plan for plan in map(_plan, [*args.plans, *["recorded"] * bool(args.recordings)])}
    course = Course(args.shots, args.seed, tuple(plans.values()), args.repeat, args.recordings)

    folder = args.out / run_id(now(), "evaluation", secrets.token_hex(4))
    folder.mkdir(parents=True)
    devices = contest(files, course, folder)
    figures = json.dumps({"schema": 1, "folder": str(folder), "devices": list(map(plain, devices))}, indent=1)
    (folder / "evaluation.json").write_text(figures, encoding="utf-8")
    (folder / "evaluation.pdf").write_bytes(comparison_pdf(devices, course, folder.name))
    if args.json:
        print(figures)
    else:
        show(devices)
        print(f"Report: {folder / 'evaluation.pdf'}")
    return 0


def _plan(name: str) -> Path:
    from hil.project import Project

    for folder in (Path(name), Project.around(Path.cwd()).find(f"testplans/{name}")):
        if (folder / "plan.toml").is_file():
            return folder.resolve()
    raise InputError(f"--plans: `{name}` is neither a plan's folder nor the name of one in testplans/")
