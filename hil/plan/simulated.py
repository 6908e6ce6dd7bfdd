"""The cases of a standard's test circuits."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np

from hil.case import Case, Expect, Limit
from hil.circuit.scenario import Scenario, Supply
from hil.errors import InputError
from hil.plan.conditions import Conditions, Variation
from hil.plan.staging import FOREVER_S, SETTLE_S, arc_lasts_s, drawn_case, framed, steady_a
from hil.plan.wiring import Wiring

START_UP_ARC_S = (0.02, 0.15)  # how long after a motor's switch-on its arc begins
STARTS, ON_S, OFF_S = 5, 5.0, (0.4, 0.6)
BOUNCE_S = 0.002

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
    fault: bool = False  # the arc is across the line, so at a prospective current its half-cycles are counted
    masking_load: str | None = None
    load_scale: float = 1.0
    setting: str | None = None
    configuration: str | None = None
    supply_ratio: float | None = None  # None where the clause does not fix it
    temperature_c: float | None = None

    def case(self, conditions: Conditions, clause: str, title: str, expect: Expect, repeats: int) -> Case:
        current_a, limit, waiver = self._terms(conditions) if expect == "trip" else (self.current_a, Limit(), None)
        case = drawn_case(
            conditions,
            partial(self._scenario, conditions, limit),
            self.name,
            clause,
            title=title,
            expect=expect,
            repeats=repeats,
            test_current_a=current_a,
            limit=limit,
            waiver=waiver,
            masking_load=self.masking_load,
            setting=self.setting,
            configuration=self.configuration,
            circuit=self.circuit,
        )
        asked: dict[str, Any] = {
            "power_up": self.sequence == "power_up",
            "supply_ratio": self.supply_ratio or 1.0,
            "temperature_c": self.temperature_c,
        }
        return replace(case, stimulus=lambda seed: replace(case.stimulus(seed), **asked))

    def _terms(self, conditions: Conditions) -> tuple[float, Limit, str | None]:
        """The test current, its limit and any waiver, from the circuit alone."""
        behind = self._wiring(conditions, self.supply_ratio or 1.0).behind_arc()
        if behind is None:
            raise InputError(f"the circuit `{self.circuit}` has no arc, so no trip can be expected of it")
        current_a = self.current_a or conditions.lowest_a
        if limit := self._count_limit(conditions):
            return current_a, limit, None
        branch, resistor_alone = behind
        if not resistor_alone:
            current_a = steady_a(conditions, branch)
        waiver = None
        if current_a < conditions.lowest_a:
            waiver = (
                f"the arc's branch carries {current_a:.2f} A, "
                f"under the lowest current of {conditions.table.name}, {conditions.lowest_a:g} A"
            )
        return current_a, conditions.time_limit(current_a), waiver

    def _count_limit(self, conditions: Conditions) -> Limit | None:
        table, current_a = conditions.standard.parallel, self.current_a or 0.0
        return table.limit(current_a) if self.fault and table and current_a >= table.currents_a[0] else None

    def _wiring(self, conditions: Conditions, supply_ratio: float, switched: dict[str, Any] | None = None) -> Wiring:
        current_a = self.current_a or conditions.lowest_a
        if self._count_limit(conditions):
            resistor_ohm = _fault_ohm(conditions.nominal_supply(supply_ratio), current_a)
        else:
            resistor_ohm = conditions.resistor_ohm(current_a, supply_ratio)
        stand_ins: dict[str, dict[str, Any]] = {"R": {"load": {"type": "resistor", "resistance_ohm": resistor_ohm}}}
        if self.masking_load:
            setting = None if self.sequence == "starting" else self.setting
            stand_ins["M"] = {"load": {"type": self.masking_load, "setting": setting, "scale": self.load_scale}}
        stand_ins["M" if self.masking_load else "R"] |= switched or {}
        return Wiring(conditions.project, self.circuit, stand_ins)

    def _scenario(self, conditions: Conditions, limit: Limit, rng: np.random.Generator, varied: Variation) -> Scenario:
        supply_ratio = self.supply_ratio or (1.0 if limit.half_cycles else varied.supply_ratio)
        supply = conditions.drawn_supply(rng, supply_ratio, varied.frequency_ratio)
        at_s, lasts_s = rng.uniform(*conditions.file.onset_s), arc_lasts_s(conditions, limit)
        arc: dict[str, Any] = {"onset_s": at_s}
        switched: dict[str, Any] = {}
        match self.sequence:
            case "load_on":
                arc, switched = {"gap": "open"}, {"on_s": [(at_s, FOREVER_S)]}
            case "power_up":
                arc, at_s = {"gap": "open"}, 0.0
            case "starting":
                switched = {"on_s": [(at_s, FOREVER_S)], "bounce_s": BOUNCE_S}
                arc["onset_s"] = at_s = at_s + rng.uniform(*START_UP_ARC_S)
            case "cycling":
                switched, lasts_s = {"on_s": [], "bounce_s": BOUNCE_S}, 0.0
                for _ in range(STARTS):
                    switched["on_s"].append((at_s, at_s + ON_S))
                    at_s += ON_S + rng.uniform(*OFF_S)
        wiring = self._wiring(conditions, supply_ratio, switched)
        branches = wiring.branches(lambda own: conditions.arc(own | arc, varied))
        settle_s = 0.0 if self.sequence == "power_up" else SETTLE_S
        return framed(conditions, rng, supply, branches, at_s + lasts_s, settle_s)


def _fault_ohm(supply: Supply, prospective_a: float) -> float:
    """The resistor that brings a bolted fault on this supply down to the prospective current."""
    reactance_ohm = 2 * math.pi * supply.frequency_hz * supply.inductance_h
    total_ohm = math.sqrt(max((supply.voltage_v / prospective_a) ** 2 - reactance_ohm**2, 0.0))
    if total_ohm <= supply.resistance_ohm:
        raise InputError(f"the supply of fixtures/conditions.toml is too weak to deliver {prospective_a:g} A")
    return total_ohm - supply.resistance_ohm
