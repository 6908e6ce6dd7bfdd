"""Labelled shots to train and assess on, from the simulator."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rich.progress import track

from hil.circuit.scenario import Scenario
from hil.circuit.solver import solve
from hil.plan.conditions import solver_rate_hz
from hil.training.circuits import CLASS_OF, STANDARD_LOADS, Keys, LoadClass, draw_arc, draw_load, draw_supply
from hil.waveform import Waveform

Arrays = tuple[NDArray[Any], ...]
SPLIT_AT = (0.0, 0.75, 0.85, 1.0)
STREAM = 0x7EAC4  # keeps these seeds apart from a plan's


@dataclass(frozen=True, eq=False)
class LabelledShot:
    current: Waveform
    mains_hz: float
    arc_onset_s: float | None  # of an arc behind the device
    load: str
    load_class: LoadClass
    arc_peak_a: float = 0.0  # the median over its half-cycles


def shot_rng(number: int, seed: int = 0) -> np.random.Generator:
    return np.random.default_rng([STREAM, seed, number])


def examples_by_split(make: Callable[[np.random.Generator], Arrays], count: int, seed: int) -> list[Arrays]:
    """Training, validation and test arrays from `count` shots. The split is by shot, never by window."""
    with ThreadPoolExecutor(2) as pool:  # the solver releases the interpreter's lock
        made = list(track(pool.map(lambda n: make(shot_rng(n, seed)), range(count)), "Simulating shots", total=count))
    edges = [round(share * count) for share in SPLIT_AT]
    return [tuple(map(np.concatenate, zip(*made[a:b], strict=True))) for a, b in pairwise(edges)]


def simulate(
    rng: np.random.Generator, supply: Keys, branches: list[Keys], duration_s: float, rate_hz: float, load: str
) -> LabelledShot:
    """An arc on the supply side is a neighbour's, and leaves the shot a healthy one."""
    scenario = Scenario.model_validate(
        {
            "duration_s": duration_s,
            "sample_rate_hz": rate_hz,
            "step_s": 1 / solver_rate_hz(rate_hz),
            "settle_s": 0.1,
            "seed": int(rng.integers(2**62)),
            "supply": supply,
            "branch": branches,
        }
    )
    solution = solve(scenario, voltage=False)
    own = any(b.arc for top in scenario.branch if top.side == "load" for b in top.walk()) and solution.arcing
    return LabelledShot(
        solution.current,
        round(supply["frequency_hz"], -1),
        solution.arc_onset_s if own else None,
        load,
        CLASS_OF[load],
        float(np.median([half.peak_a for half in solution.arcing])) if own else 0.0,
    )


def laboratory_shot(rng: np.random.Generator, rate_hz: float, duration_s: float, spread: float = 0.1) -> LabelledShot:
    """As the papers took theirs: one of the standard's loads, healthy and then arcing, at times beside a resistor."""
    supply = draw_supply(rng, 230, 50)
    name = "resistor" if rng.random() < 0.3 else str(rng.choice(STANDARD_LOADS[1:]))
    arc = draw_arc(rng, 230) | {"onset_s": duration_s * rng.uniform(0.45, 0.6)}
    load: Keys = {"load": draw_load(rng, name, supply, spread)}
    if rng.random() < 0.25:
        load["on_s"] = [(1e-4, 1e6)]
    beside = {"load": {"type": "resistor", "resistance_ohm": supply["voltage_v"] / rng.uniform(2.8, 6)}}
    layouts: list[list[Keys]] = [
        [load | {"arc": arc}],
        [load, beside | {"arc": arc}],
        [load | {"arc": arc}, beside],
        [{"arc": arc, "branch": [load, beside]}],
    ]
    layout = 0 if name == "resistor" else rng.choice(4, p=[0.55, 0.15, 0.15, 0.15])
    return simulate(rng, supply, layouts[layout], duration_s, rate_hz, name)
