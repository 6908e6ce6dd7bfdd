"""The household plan's arcs: in a home of twelve appliances, and in a network of four branches."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np

from hil.case import Case, Expect
from hil.circuit import four_branch
from hil.circuit.scenario import Branch, Scenario
from hil.plan.conditions import Conditions, Variation
from hil.plan.home import Home, Keys
from hil.plan.staging import arc_lasts_s, drawn_case, framed, overload, steady_a

STATES, STATES_SEED = 4, 5768  # the four-branch network's operating states are part of the plan, not of a run


@dataclass(frozen=True)
class Fault:
    """Arcs at named places of a circuit. An arc under the table's lowest current is played, against its limit."""

    name: str
    places: tuple[str, ...]
    wired: Callable[[dict[str, Keys]], list[Keys]]  # the circuit, given the arc at each place

    def case(self, conditions: Conditions, clause: str, title: str, expect: Expect, repeats: int) -> Case:
        def branches(arcs: dict[str, Keys]) -> list[Branch]:
            return [Branch.model_validate(keys) for keys in self.wired(arcs)]

        marked = branches({place: {"model": "dynamic"} for place in self.places})
        arcing = [b.model_copy(update={"arc": None}) for top in marked for b in top.walk() if b.arc]
        current_a = max(steady_a(conditions, branch) for branch in arcing)
        limit = conditions.time_limit(current_a)

        def draw(rng: np.random.Generator, varied: Variation) -> Scenario:
            supply = conditions.drawn_supply(rng, varied.supply_ratio, varied.frequency_ratio)
            at_s = rng.uniform(*conditions.file.onset_s)
            arcs = dict.fromkeys(self.places, conditions.arc({"onset_s": at_s}, varied))
            return framed(conditions, rng, supply, branches(arcs), at_s + arc_lasts_s(conditions, limit))

        terms = {"title": title, "expect": expect, "repeats": repeats, "waiver": overload(conditions, *branches({}))}
        return drawn_case(conditions, draw, self.name, clause, test_current_a=current_a, limit=limit, **terms)


def faults(home: Home, conditions: Conditions) -> Iterator[tuple[str, str, Fault]]:
    """Each with its condition's name and title. The first six are those of the VMD-LightGBM paper's Table 9."""
    volts, hertz = conditions.device.rated_voltage_v, conditions.device.mains_hz
    everything, circuits = tuple(home.appliances), tuple(home.circuit)

    def in_home(running: tuple[str, ...], *places: str) -> Fault:
        def wired(arcs: dict[str, Keys]) -> list[Keys]:
            return home.branches(volts, running, {place: {"arc": arc} for place, arc in arcs.items()})

        return Fault("+".join(places), places, wired)

    for name in everything:
        yield "load-alone", "One appliance runs, and arcs", in_home((name,), name)
    for appliances in home.circuit.values():
        for name in appliances:
            yield "load-in-circuit", "One circuit runs, and an appliance arcs", in_home(tuple(appliances), name)
    for circuit, appliances in home.circuit.items():
        yield "circuit-alone", "One circuit runs, and its cable arcs", in_home(tuple(appliances), circuit)
    for name in everything:
        yield "load-in-home", "Everything runs, and an appliance arcs", in_home(everything, name)
    for circuit in circuits:
        yield "circuit-in-home", "Everything runs, and a circuit's cable arcs", in_home(everything, circuit)
    for count in range(2, len(circuits) + 1):
        for several in combinations(circuits, count):
            yield "circuits-in-home", "Everything runs, and several cables arc", in_home(everything, *several)

    def in_network(state: list[float], arcs: dict[str, Keys]) -> list[Keys]:
        return [four_branch.network(state, volts, hertz, arcs)]

    states = four_branch.latin_hypercube(STATES * len(four_branch.POSITIONS), np.random.default_rng(STATES_SEED))
    for number, state in enumerate(states.tolist()):
        position = four_branch.POSITIONS[number // STATES]
        fault = Fault(f"{position}-{number % STATES + 1}", (position,), partial(in_network, state))
        yield "four-branch", "An arc at one of six places in a network of four kinds of load", fault
