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
from hil.training.circuits import CLASS_OF, Keys, LoadClass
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
    faulty: tuple[str, ...] = ()  # in the four-branch network, the branches behind the arc
    voltage: Waveform | None = None


def shot_rng(number: int, seed: int = 0) -> np.random.Generator:
    return np.random.default_rng([STREAM, seed, number])


def examples_by_split(make: Callable[[np.random.Generator], Arrays], count: int, seed: int) -> list[Arrays]:
    """Training, validation and test arrays from `count` shots. The split is by shot, never by window."""
    with ThreadPoolExecutor(2) as pool:  # the solver releases the interpreter's lock
        made = list(track(pool.map(lambda n: make(shot_rng(n, seed)), range(count)), "Simulating shots", total=count))
    edges = [round(share * count) for share in SPLIT_AT]
    return [tuple(map(np.concatenate, zip(*made[a:b], strict=True))) for a, b in pairwise(edges)]


def simulate(
    rng: np.random.Generator,
    supply: Keys,
    branches: list[Keys],
    duration_s: float,
    rate_hz: float,
    load: str,
    *,
    voltage: bool = False,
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
    solution = solve(scenario, voltage=voltage)
    own = any(b.arc for top in scenario.branch if top.side == "load" for b in top.walk()) and solution.arcing
    return LabelledShot(
        solution.current,
        round(supply["frequency_hz"], -1),
        solution.arc_onset_s if own else None,
        load,
        CLASS_OF[load],
        float(np.median([half.peak_a for half in solution.arcing])) if own else 0.0,
        voltage=solution.voltage,
    )
