"""What every simulated case shares: its scenario's frame, its test current, and solving it into a stimulus."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from hil.case import Case, Limit, Stimulus
from hil.circuit.scenario import Branch, Scenario, Supply
from hil.errors import InputError
from hil.measure.half_cycles import counts_as_arcing, most_in_window
from hil.plan.conditions import Conditions, Variation
from hil.project import Project
from hil.waveform import PASSBAND

SETTLE_S = 0.1  # for a load that is already running
STRIKE_SLACK_S = 0.05  # an arc waits for current or voltage, so it begins a little after its time
UNLIMITED_ARC_S = 2.0  # of a neighbour's arc
COUNTED_ARC_S = 0.7
SPARE_HALF_CYCLES = 2
MAX_DRAWS = 50
FOREVER_S = 1e6

Draw = Callable[[np.random.Generator, Variation], Scenario]


def arc_lasts_s(conditions: Conditions, limit: Limit) -> float:
    if limit.time_s is not None:
        return STRIKE_SLACK_S + limit.time_s + conditions.file.overrun_s
    return UNLIMITED_ARC_S if limit.half_cycles is None else COUNTED_ARC_S


def framed(
    conditions: Conditions,
    rng: np.random.Generator,
    supply: Supply,
    branches: Sequence[Branch],
    duration_s: float,
    settle_s: float = SETTLE_S,
) -> Scenario:
    return Scenario(
        duration_s=round(duration_s, 3),
        sample_rate_hz=conditions.solver_rate_hz,
        step_s=1 / conditions.solver_rate_hz,
        settle_s=settle_s,
        seed=int(rng.integers(2**62)),
        supply=supply,
        branch=tuple(branches),
    )


def drawn_case(conditions: Conditions, draw: Draw, name: str, clause: str, **terms: Any) -> Case:
    """A case whose every shot is a scenario from `draw`. `terms` are its other fields."""
    case: Case = Case(f"{clause}/{name}", clause, stimulus=lambda seed: _solved(conditions, case, draw, seed), **terms)
    return case


def _solved(conditions: Conditions, case: Case, draw: Draw, seed: int) -> Stimulus:
    """Draws until the arc is long enough to judge by: before the shot, and never by what a device does."""
    from hil.circuit.solver import solve  # numba is slow to import, and listing cases may not need it

    rng, limit = np.random.default_rng(seed), case.limit
    variation = conditions.drawn_variation(rng)
    for _ in range(MAX_DRAWS):
        scenario = draw(rng, variation)
        solution = solve(scenario, conditions.project, voltage=conditions.device.input.needs_voltage)
        onset_s, counted_s = solution.arc_onset_s, []
        if case.expect == "hold":
            onset_s = None
        elif limit.half_cycles is not None:
            prospective_a = case.test_current_a or 0.0
            counted_s = [h.start_s for h in solution.arcing if counts_as_arcing(h.duration_s, h.peak_a, prospective_a)]
            if most_in_window(counted_s, limit.window_s) < limit.half_cycles + SPARE_HALF_CYCLES:
                continue
        elif onset_s is None or scenario.duration_s - onset_s < (limit.time_s or 0) + STRIKE_SLACK_S:
            continue
        current = solution.current
        if variation.sensor_gain != 1:
            current = replace(current, samples=current.samples * np.float32(variation.sensor_gain))
        return Stimulus(
            current=current,
            voltage=solution.voltage,
            origin="simulated",
            band_hz=(0.0, PASSBAND * scenario.sample_rate_hz),
            arc_onset_s=onset_s,
            arcing_half_cycles_s=tuple(counted_s),
            notes=(str(variation),) if conditions.varied else (),
        )
    raise InputError(f"the circuit of {case.id} did not sustain an arc in {MAX_DRAWS} draws")


def steady_a(conditions: Conditions, *branches: Branch) -> float:
    """The RMS current of running branches with no arc, on a clean supply."""
    scenario = Scenario(
        duration_s=0.3,  # whole cycles at 50 Hz and at 60 Hz
        settle_s=0.7,
        sample_rate_hz=50_000,
        step_s=2e-5,
        supply=conditions.nominal_supply(),
        branch=branches,
    )
    return _rms_a(scenario.model_dump_json(), conditions.project)


def overload(conditions: Conditions, *branches: Branch) -> str | None:
    """The waiver of a circuit that draws more than the device is rated for."""
    total_a, rated_a = steady_a(conditions, *branches), conditions.device.rated_current_a
    return f"the loads draw {total_a:.0f} A, over the rated {rated_a:g} A" if total_a > rated_a else None


@lru_cache(maxsize=256)
def _rms_a(scenario_json: str, project: Project) -> float:
    from hil.circuit.solver import solve

    return round(solve(Scenario.model_validate_json(scenario_json), project, voltage=False).current.rms, 2)
