"""Makes the case and the stimuli of a test circuit with the simulator."""

import math
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from hil.case import Case, Expect, Limit, Stimulus
from hil.circuit.scenario import Branch, Scenario, Supply
from hil.errors import InputError
from hil.measure.half_cycles import counts_as_arcing, most_in_window
from hil.plan.conditions import Conditions
from hil.plan.wiring import Wiring
from hil.project import Project
from hil.waveform import PASSBAND

if TYPE_CHECKING:
    from hil.circuit.solver import Solution

SETTLE_S = 0.1  # for a load that is already running
STRIKE_SLACK_S = 0.05  # an arc waits for current or voltage, so it begins a little after its time
START_UP_ARC_S = (0.02, 0.15)  # how long after a motor's switch-on its arc begins
STARTS, ON_S, OFF_S = 5, 5.0, (0.4, 0.6)
BOUNCE_S = 0.002
NEIGHBOUR_ARC_S = 2.0
COUNTED_ARC_S = 0.7
SPARE_HALF_CYCLES = 2
MAX_DRAWS = 50

# How the shot unfolds: the arc comes in a running circuit; the load is switched on with the gap there;
# supply, device and gap come on together; the arc comes while the load starts; the load starts and stops.
Sequence = Literal["sudden", "load_on", "power_up", "starting", "cycling"]


@dataclass(frozen=True)
class Simulated:
    """A circuit of fixtures/circuits, and what happens in it."""

    name: str  # follows the clause in the case's id
    circuit: str
    sequence: Sequence = "sudden"
    current_a: float | None = None  # in the resistor; the table's lowest if None
    masking_load: str | None = None
    setting: str | None = None
    configuration: str | None = None
    supply_ratio: float = 1.0
    temperature_c: float | None = None

    def case(self, conditions: Conditions, clause: str, title: str, expect: Expect, repeats: int) -> Case:
        current_a, limit, waiver = self._terms(conditions) if expect == "trip" else (self.current_a, Limit(), None)
        return Case(
            id=f"{clause}/{self.name}",
            clause=clause,
            title=title,
            expect=expect,
            stimulus=partial(self._stimulus, conditions, expect, limit),
            repeats=repeats,
            test_current_a=current_a,
            limit=limit,
            waiver=waiver,
            masking_load=self.masking_load,
            setting=self.setting,
            configuration=self.configuration,
            circuit=self.circuit,
        )

    def _terms(self, conditions: Conditions) -> tuple[float, Limit, str | None]:
        """The test current, its limit and any waiver, from the circuit alone."""
        behind = self._wiring(conditions).behind_arc()
        if behind is None or behind[0].side == "supply":
            raise InputError(f"the circuit `{self.circuit}` has no arc, so no trip can be expected of it")
        current_a = self.current_a or conditions.lowest_a
        if self._is_counted(conditions):
            assert conditions.standard.parallel
            return current_a, conditions.standard.parallel.limit(current_a), None
        branch, resistor_alone = behind
        if not resistor_alone:
            current_a = _steady_a(
                branch.model_dump_json(), conditions.nominal_supply().model_dump_json(), conditions.project
            )
        waiver = None
        if current_a < conditions.lowest_a:
            waiver = (
                f"the arc's branch carries {current_a:.2f} A, "
                f"under the lowest current of {conditions.table.name}, {conditions.lowest_a:g} A"
            )
        return current_a, conditions.time_limit(current_a), waiver

    def _is_counted(self, conditions: Conditions) -> bool:
        parallel = conditions.standard.parallel
        is_fault = self.circuit in ("parallel", "cable-cut", "earth")
        return bool(is_fault and parallel and (self.current_a or 0) >= parallel.currents_a[0])

    def _wiring(self, conditions: Conditions, arc: Any = None, switched: dict[str, Any] | None = None) -> Wiring:
        current_a = self.current_a or conditions.lowest_a
        if self._is_counted(conditions):
            resistor_ohm = _fault_ohm(conditions.nominal_supply(), current_a)
        else:
            resistor_ohm = conditions.resistor_ohm(current_a, self.supply_ratio)
        stand_ins: dict[str, dict[str, Any]] = {"R": {"load": {"type": "resistor", "resistance_ohm": resistor_ohm}}}
        if self.masking_load:
            setting = None if self.sequence == "starting" else self.setting
            stand_ins["M"] = {"load": {"type": self.masking_load, "setting": setting}}
        stand_ins["M" if self.masking_load else "R"] |= switched or {}
        arc_defaults = conditions.file.arc.get(conditions.arc_source, {})
        return Wiring(conditions.project, self.circuit, stand_ins, arc, arc_defaults)

    def _scenario(self, conditions: Conditions, limit: Limit, rng: np.random.Generator) -> Scenario:
        supply = conditions.drawn_supply(rng, self.supply_ratio)
        at_s = rng.uniform(*conditions.file.onset_s)
        if limit.time_s is not None:
            lasts_s = STRIKE_SLACK_S + limit.time_s + conditions.file.overrun_s
        else:
            lasts_s = NEIGHBOUR_ARC_S if limit.half_cycles is None else COUNTED_ARC_S
        arc: dict[str, Any] = {"onset_s": at_s}
        switched: dict[str, Any] = {}
        match self.sequence:
            case "load_on":
                arc, switched = {"gap": "open"}, {"on_s": [(at_s, 1e6)]}
            case "power_up":
                arc, at_s = {"gap": "open"}, 0.0
            case "starting":
                switched = {"on_s": [(at_s, 1e6)], "bounce_s": BOUNCE_S}
                arc["onset_s"] = at_s = at_s + rng.uniform(*START_UP_ARC_S)
            case "cycling":
                switched, lasts_s = {"on_s": [], "bounce_s": BOUNCE_S}, 0.0
                for _ in range(STARTS):
                    switched["on_s"].append((at_s, at_s + ON_S))
                    at_s += ON_S + rng.uniform(*OFF_S)
        return Scenario(
            duration_s=round(at_s + lasts_s, 3),
            sample_rate_hz=conditions.solver_rate_hz,
            step_s=1 / conditions.solver_rate_hz,
            settle_s=0.0 if self.sequence == "power_up" else SETTLE_S,
            seed=int(rng.integers(2**62)),
            supply=supply,
            branch=self._wiring(conditions, arc, switched).branches(),
        )

    def _stimulus(self, conditions: Conditions, expect: Expect, limit: Limit, seed: int) -> Stimulus:
        from hil.circuit.solver import solve  # numba is slow to import, and listing cases may not need it

        rng = np.random.default_rng(seed)
        for _ in range(MAX_DRAWS):
            scenario = self._scenario(conditions, limit, rng)
            solution = solve(scenario, conditions.project, voltage=conditions.device.input.needs_voltage)
            counted_s = self._counted_s(solution) if limit.half_cycles else ()
            if expect == "hold" or _has_enough_arcing(solution, counted_s, limit):
                return Stimulus(
                    current=solution.current,
                    voltage=solution.voltage,
                    origin="simulated",
                    band_hz=(0.0, PASSBAND * scenario.sample_rate_hz),
                    arc_onset_s=solution.arc_onset_s if expect == "trip" else None,
                    arcing_half_cycles_s=counted_s,
                    power_up=self.sequence == "power_up",
                    supply_ratio=self.supply_ratio,
                    temperature_c=self.temperature_c,
                )
        raise InputError(f"the circuit `{self.circuit}` did not sustain an arc in {MAX_DRAWS} draws")

    def _counted_s(self, solution: "Solution") -> tuple[float, ...]:
        return tuple(
            half.start_s
            for half in solution.arcing
            if counts_as_arcing(half.duration_s, half.peak_a, self.current_a or 0)
        )


def _has_enough_arcing(solution: "Solution", counted_s: tuple[float, ...], limit: Limit) -> bool:
    """Decided before the stimulus is played, and never by what a device does."""
    if limit.half_cycles is not None:
        return most_in_window(counted_s, limit.window_s) >= limit.half_cycles + SPARE_HALF_CYCLES
    onset_s = solution.arc_onset_s
    return onset_s is not None and solution.current.duration_s - onset_s > (limit.time_s or 0) + STRIKE_SLACK_S


def _fault_ohm(supply: Supply, prospective_a: float) -> float:
    """The resistor that brings a bolted fault on this supply down to the prospective current."""
    reactance_ohm = 2 * math.pi * supply.frequency_hz * supply.inductance_h
    total_ohm = math.sqrt(max((supply.voltage_v / prospective_a) ** 2 - reactance_ohm**2, 0.0))
    if total_ohm <= supply.resistance_ohm:
        raise InputError(f"the supply of fixtures/conditions.toml is too weak to deliver {prospective_a:g} A")
    return total_ohm - supply.resistance_ohm


@lru_cache(maxsize=256)
def _steady_a(branch_json: str, supply_json: str, project: Project) -> float:
    """The RMS current of a running branch with no arc, on a clean supply."""
    from hil.circuit.solver import solve

    scenario = Scenario(
        duration_s=0.3,  # whole cycles at 50 Hz and at 60 Hz
        settle_s=0.7,
        sample_rate_hz=50_000,
        step_s=2e-5,
        supply=Supply.model_validate_json(supply_json),
        branch=(Branch.model_validate_json(branch_json),),
    )
    return round(solve(scenario, project, voltage=False).current.rms, 2)
