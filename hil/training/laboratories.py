"""Shots as each paper took its own: healthy and then arcing, on a test rig, in a home or in a four-branch network.

With `beyond`, the arc and the loads are drawn from outside the ranges that any model trains on.
"""

from dataclasses import replace
from functools import cache

import numpy as np

from hil.circuit import four_branch
from hil.config import load
from hil.plan.home import Home
from hil.project import Project
from hil.training.circuits import (
    CLASS_OF,
    STANDARD_LOADS,
    Keys,
    draw_arc,
    draw_load,
    draw_supply,
    log_uniform,
    resistor,
)
from hil.training.shots import LabelledShot, simulate

Mains = tuple[float, float]  # volts, hertz
EUROPE: Mains = (230, 50)
OTHER_LOADS = tuple(name for name in CLASS_OF if name not in STANDARD_LOADS)
MASKED = " + resistor"
# Each of the arc's values beyond the training range lies in one of its two spans, below or above.
BEYOND = {
    "voltage_v": ((13, 18), (58, 75)),
    "tau_s": ((30e-6, 60e-6), (400e-6, 700e-6)),
    "noise": ((0.0005, 0.001), (0.015, 0.025)),
    "ring_hz": ((3_000, 5_000), (30_000, 40_000)),
}


def rig_shot(
    rng: np.random.Generator,
    rate_hz: float,
    duration_s: float,
    beyond: bool = False,
    mains: Mains = EUROPE,
    *,
    voltage: bool = False,
) -> LabelledShot:
    """One of the standard's loads, at times starting up, and at times beside a resistor as in the masking tests."""
    supply, arc = _supply_and_arc(rng, duration_s, beyond, mains)
    name = "resistor" if rng.random() < 0.25 else str(rng.choice(STANDARD_LOADS[1:]))
    if beyond and name == "resistor":
        name = str(rng.choice(OTHER_LOADS))
    appliance: Keys = {"load": draw_load(rng, name, supply, 0.2 if beyond else 0.1)}
    if rng.random() < 0.25:
        appliance["on_s"] = [(1e-4, 1e6)]
    beside = {"load": resistor(supply["voltage_v"], 230 / mains[0] * rng.uniform(2.8, 6))}
    layouts: list[list[Keys]] = [
        [appliance | {"arc": arc}],
        [appliance, beside | {"arc": arc}],
        [appliance | {"arc": arc}, beside],
        [{"arc": arc, "branch": [appliance, beside]}],
    ]
    layout = 0 if name == "resistor" else rng.choice(4, p=[0.55, 0.15, 0.15, 0.15])
    shot = simulate(rng, supply, layouts[layout], duration_s, rate_hz, name, voltage=voltage)
    return replace(shot, load=name + MASKED) if layout else shot


def home_shot(rng: np.random.Generator, rate_hz: float, duration_s: float, beyond: bool = False) -> LabelledShot:
    """The conditions of the VMD-LightGBM paper's Table 2, with every appliance at a size of its own."""
    supply, arc = _supply_and_arc(rng, duration_s, beyond, EUROPE)
    keys = _home().model_dump()
    for appliances in keys["circuit"].values():
        for appliance in appliances.values():
            size = rng.uniform(0.8, 1.25) if not beyond else rng.uniform(1.25, 1.6) ** rng.choice([-1, 1])
            appliance["watts" if appliance["watts"] else "scale"] *= size
    home = Home.model_validate(keys)
    circuit = str(rng.choice(list(home.circuit)))
    name = str(rng.choice(list(home.circuit[circuit])))
    several = [str(c) for c in rng.choice(list(home.circuit), rng.integers(2, len(home.circuit) + 1), replace=False)]
    conditions: list[tuple[str, list[str], list[str]]] = [
        ("home, one appliance", [name], [name]),
        ("home, one circuit", list(home.circuit[circuit]), [name]),
        ("home, one circuit", list(home.circuit[circuit]), [circuit]),
        ("home, everything", list(home.appliances), [name]),
        ("home, everything", list(home.appliances), [circuit]),
        ("home, everything", list(home.appliances), several),
    ]
    groups = np.array([12, 11, 4, 12, 4, 26])  # the paper's experiments in each
    title, running, places = conditions[rng.choice(len(groups), p=groups / groups.sum())]
    branches = home.branches(EUROPE[0], running, {place: {"arc": arc} for place in places})
    return replace(simulate(rng, supply, branches, duration_s, rate_hz, "resistor"), load=title)


def four_branch_shot(rng: np.random.Generator, rate_hz: float, duration_s: float, beyond: bool = False) -> LabelledShot:
    """One to four branches running, and one arc at one of the six places."""
    supply, arc = _supply_and_arc(rng, duration_s, beyond, EUROPE)
    state = four_branch.latin_hypercube(1, rng)[0]
    if beyond:
        low, high = np.array(four_branch.RANGES).T
        over = rng.uniform(1, 1.1, len(state))
        state = np.where(rng.random(len(state)) < 0.5, low / over**3, high * over)
    chosen = rng.choice(four_branch.BRANCHES, rng.integers(1, len(four_branch.BRANCHES) + 1), replace=False)
    running = [name for name in four_branch.BRANCHES if name in chosen]
    behind = {place: tuple(n for n in names if n in running) for place, names in four_branch.BEHIND.items()}
    # The trunk is the only place for ten of the sixteen classes, so it is drawn more often.
    place = "trunk" if rng.random() < 0.4 else str(rng.choice([place for place in behind if behind[place]]))
    trunk = four_branch.network(state.tolist(), *EUROPE, {place: arc}, running)
    shot = simulate(rng, supply, [trunk], duration_s, rate_hz, "resistor")
    return replace(shot, load=f"{len(running)} running", faulty=behind[place])


def _supply_and_arc(rng: np.random.Generator, duration_s: float, beyond: bool, mains: Mains) -> tuple[Keys, Keys]:
    supply = draw_supply(rng, *mains)
    arc = draw_arc(rng, mains[0]) | {"onset_s": duration_s * rng.uniform(0.45, 0.55)}
    if beyond:
        arc |= {key: log_uniform(rng, *spans[rng.integers(2)]) for key, spans in BEYOND.items()}
    return supply, arc


@cache
def _home() -> Home:
    return load(Home, Project().find("fixtures/household.toml"))
