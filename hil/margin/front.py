"""`hil margin` itself: begins or resumes a campaign and shows what it found, or replays one of its shots."""

import json
import secrets
import sys
from argparse import Namespace
from contextlib import closing
from dataclasses import asdict, replace
from typing import Any

from hil.columns import aligned
from hil.errors import InputError
from hil.margin import controller
from hil.margin.findings import HEADER, headlines, replay_command, row
from hil.margin.pdf import margin_pdf
from hil.margin.records import Job, MarginFolder
from hil.margin.statistics import Margins, summarise
from hil.margin.work import Work
from hil.plan.run_record import run_record
from hil.plan.runner import Runner
from hil.report.publish import end_run
from hil.results.folder import RunFolder, now, run_id
from hil.results.laboratory import LABORATORY_FILE, read_laboratory
from hil.shell import command_line

SHOWN = 8


def _job(args: Namespace) -> Job:
    given = {name: getattr(args, name) for name in ("plan", "dut", "bench", "seed", "shots", "matching")}
    return Job(**given, edges=not (args.no_edges or args.matching))


def campaign(args: Namespace) -> int:
    if args.resume:
        folder = MarginFolder(args.resume)
    else:
        work = Work(_job(args), args.out)
        begun = work.campaign()
        folder = MarginFolder(args.out / run_id(begun.started_at, work.plan.name, secrets.token_hex(4)))
        folder.begin(begun)
    resume = f"To go on: {command_line(['hil', 'margin', '--resume', str(folder.path)])}"
    try:
        budget_s = None if args.budget_minutes is None else 60 * args.budget_minutes
        controller.play(folder, args.workers, args.tx, budget_s)
    except KeyboardInterrupt:
        print(f"Interrupted. {resume}", file=sys.stderr)
        raise

    margins = summarise(folder.campaign(), folder.pieces())
    pdf = folder.path / "margin.pdf"
    pdf.write_bytes(margin_pdf(margins, folder.path.name))
    if args.json:
        print(json.dumps({"folder": str(folder.path), **_plain(margins)}, indent=1))
    else:
        _show(margins)
        print(f"\nReport: {pdf}" + ("" if margins.complete else f"\nUnfinished. {resume}"))
    return int(not margins.complete or any(own.missed for own in margins.cases))


def _show(margins: Margins) -> None:
    for name, value in headlines(margins).items():
        print(f"{name}: {value}")
    weakest = margins.cases[:SHOWN]
    print("\nWeakest first, with 95 % bounds; times are shares of the limit.")
    print(*aligned([HEADER, *map(row, weakest)]), sep="\n")
    print("\nTheir worst shots:", *(replay_command(margins.campaign.job, own) for own in weakest), sep="\n  ")


def _plain(margins: Margins) -> dict[str, Any]:
    rate = margins.nuisance_per_h
    return {
        "complete": margins.complete,
        "sittings": margins.rounds,
        "plan": margins.plan and asdict(margins.plan),
        "nuisance_trips_per_h": rate and {"estimate": rate[0], "high": rate[1]},
        "edges": [edge.model_dump() for edge in margins.edges],
        "cases": [
            {
                "case": own.case.case,
                "shots": own.tried,
                "passed": own.tried - len(own.missed),
                "shot": asdict(own.shot),
                "whole": asdict(own.whole),
                "slowest_share": max(own.shares, default=None),
                "replay": replay_command(margins.campaign.job, own),
            }
            for own in margins.cases
        ],
    }


def replay(args: Namespace) -> int:
    case_id, number = args.replay
    started_at = now()
    folder = RunFolder(args.out / run_id(started_at, "replay", secrets.token_hex(4)))
    work = Work(_job(args), folder.logs)
    if case_id not in work.plan.entries or not number.isdecimal() or int(number) < 1:
        raise InputError(f"--replay takes the id of a case of {args.plan} and a shot's number, not {case_id} {number}")
    laboratory = read_laboratory(work.plan.conditions.project.find(LABORATORY_FILE))
    try:
        folder.begin(run_record(folder.path.name, work.plan, work.bench_file, work.bench, args.seed))
        with closing(Runner(work.plan, work.bench, folder, keep_failures=True)) as runner:
            [shot] = runner.play(replace(work.plan.entries[case_id], repeats=int(number)), only=int(number))
    finally:
        objections = work.close()
    end_run(folder, laboratory, objections=objections)
    print(f"{shot.verdict.upper()}: {shot.reason}", *shot.notes, f"Report: {folder.path / 'report.pdf'}", sep="\n")
    return int(shot.verdict != "pass")
