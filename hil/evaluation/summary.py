"""The one table that sets devices side by side, and the same figures as plain data."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from statistics import fmean, median
from typing import Any

from hil.columns import aligned
from hil.evaluation.figures import BEYOND, HELD_OUT, RECORDED, Figures, PlanResult, Trial
from hil.training.metrics import SCORE_TITLES, SCORES, Confusion

NONE = "–"
CAVEAT = (
    "The shots are simulated, and the shipped models learnt from the same simulator: "
    "their scores here say little about real arcs."
)

Section = tuple[str, list[list[str]]]  # a title, and rows of a name and a cell for each device


def sections(devices: Sequence[Figures]) -> Iterator[Section]:
    for title in (HELD_OUT, BEYOND, RECORDED):
        if rows := _side_by_side([_trial_cells(device.trials.get(title, Trial())) for device in devices]):
            yield title, rows
    for plan in devices[0].plans:
        yield f"Plan: {plan}", _side_by_side([_plan_cells(device.plans[plan]) for device in devices])
    yield "Cost", _side_by_side([_cost_cells(device) for device in devices])


def show(devices: Sequence[Figures]) -> None:
    """At its full width, whatever the terminal's, so that no figure is cut short."""
    lines = [["", *(device.name for device in devices)]]
    for title, rows in sections(devices):
        lines += [[title, *[""] * len(devices)], *([f"  {name}", *cells] for name, *cells in rows)]
    for line in aligned(lines):
        print(line.rstrip())
    print(f"\n{CAVEAT}")


def _side_by_side(columns: Sequence[dict[str, str]]) -> list[list[str]]:
    names = dict.fromkeys(name for column in sorted(columns, key=len, reverse=True) for name in column)
    return [[name, *(column.get(name, NONE) for column in columns)] for name in names]


def _trial_cells(trial: Trial) -> dict[str, str]:
    cells = dict(zip(SCORE_TITLES, trial.all_windows.percentages(), strict=True)) if trial.windows else {}
    if trial.shots:
        cells["Tripped on the arc"] = f"{len(trial.trip_times_s)}/{trial.shots}"
        cells["Tripped before it"] = f"{trial.early}/{trial.shots}"
    return cells | _time_cells(trial.trip_times_s)


def _plan_cells(plan: PlanResult) -> dict[str, str]:
    passed = {f"{expect.capitalize()}s passed": "{}/{}".format(*plan.passed(expect)) for expect in ("trip", "hold")}
    return {"Verdict": plan.verdict, **passed, **_time_cells(plan.trip_times_s)}


def _time_cells(times_s: Sequence[float]) -> dict[str, str]:
    measures = {"Median": median(times_s), "Mean": fmean(times_s), "Slowest": max(times_s)} if times_s else {}
    return {f"{name} trip": f"{1000 * time_s:.0f} ms" for name, time_s in measures.items()}


def _cost_cells(device: Figures) -> dict[str, str]:
    return {
        "Model": f"{device.model_bytes / 1000:,.0f} kB" if device.model_bytes else NONE,
        "Against real time": f"{device.signal_s / device.computing_s:,.1f}×" if device.computing_s else NONE,
    }


def plain(device: Figures) -> dict[str, Any]:
    def scored(confusion: Confusion) -> dict[str, float | None]:
        return asdict(confusion) | {s: None if math.isnan(v := getattr(confusion, s)) else v for s in SCORES}

    trials = {
        title: {
            "windows": scored(trial.all_windows),
            "windows_by_load": {load: scored(confusion) for load, confusion in sorted(trial.windows.items())},
            "shots": trial.shots,
            "tripped_early": trial.early,
            "trip_times_s": trial.trip_times_s,
        }
        for title, trial in device.trials.items()
    }
    plans = {
        name: {"verdict": p.verdict, "folder": p.folder, "trips": p.passed("trip"), "holds": p.passed("hold")}
        for name, p in device.plans.items()
    }
    return vars(device) | {"trials": trials, "plans": plans}
