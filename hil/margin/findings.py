"""A campaign's findings in words and tables, for the terminal and the PDF alike."""

import math

import numpy as np

from hil.margin.records import Edge, Job
from hil.margin.statistics import CaseMargin, Margins
from hil.shell import command_line

HEADER = ("Case", "Shots", "A shot passes", "The case passes", "Median", "Slowest")


def headlines(margins: Margins) -> dict[str, str]:
    campaign = margins.campaign
    lines = {"Device": f"{campaign.device}, level {margins.fingerprint.get('level', 'unknown')}"}
    tried = sum(own.tried for own in margins.cases)
    lines["Shots"] = f"{tried:,} of {len(campaign.cases) * campaign.job.shots:,}, over {len(campaign.cases)} cases"
    if margins.errors:
        lines["Errors"] = f"{margins.errors:,} shots broke, and count as not passed"
    lines["The whole plan passes" if campaign.whole_plan else "These cases all pass"] = (
        f"{margins.plan} in {margins.rounds} sittings" if margins.plan else "not known: no sitting is complete"
    )
    if rate := margins.nuisance_per_h:
        seen, most = (f"{per_h:,.0f}" if per_h >= 100 else f"{per_h:.3g}" for per_h in rate)
        lines["Nuisance trips"] = (
            f"{seen} an hour, and at most {most} "
            f"({margins.nuisance_trips:,} in {margins.healthy_h:.3g} h of disturbing loads)"
        )
    return lines | {edge.title: _edge(edge) for edge in margins.edges}


def _edge(edge: Edge) -> str:
    if edge.value is None:
        return "none: it failed at the easy end of the search"
    return f"{edge.value:.3g} {edge.unit}" + (", where the search ends" if edge.at_end else "")


def row(own: CaseMargin) -> tuple[str, ...]:
    """Trip times are shares of the limit."""
    times = [f"{np.median(own.shares):.0%}", f"{math.ceil(max(own.shares) * 100)}%"] if own.shares else ["-", "-"]
    return own.case.case, str(own.tried), str(own.shot), str(own.whole), *times


def replay_command(job: Job, own: CaseMargin) -> str:
    assert own.worst
    files = [f"--{name}={value}" for name in ("dut", "bench") if (value := getattr(job, name))]
    shot = [f"--seed={job.seed}", "--replay", own.case.case, str(own.worst.number)]
    return command_line(["hil", "margin", job.plan, *files, *shot])
