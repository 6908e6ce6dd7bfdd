"""Searches for the edge of what a device can do: the smallest arc, and the largest masking load."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from hil.case import Case
from hil.circuit.scenario import Appliance, Branch
from hil.errors import HilError
from hil.margin.records import Edge, Trial
from hil.plan import setups
from hil.plan.plan import Plan
from hil.plan.simulated import Simulated
from hil.plan.staging import steady_a

SHOTS = 10  # a point counts as passed only if all of these pass
RESOLUTION = 1.1  # the search ends when a passed and a failed point are this close, as a ratio
SMALLEST_ARC_A = 0.5
SMALLEST_LOAD_A = 0.5

Play = Callable[[Case, int], Trial]


def bisect(passes: Callable[[float], bool], easy: float, hard: float) -> float | None:
    """The hardest value seen to pass, taking it that harder ones only do worse."""
    if passes(hard):
        return hard
    if not passes(easy):
        return None
    while abs(math.log(easy / hard)) > math.log(RESOLUTION):
        middle = math.sqrt(easy * hard)
        easy, hard = (middle, hard) if passes(middle) else (easy, middle)
    return easy


def searches(plan: Plan, play: Play) -> Iterator[tuple[str, Callable[[], Edge]]]:
    conditions = plan.conditions
    rated_a = conditions.device.rated_current_a

    def passes(setup: Simulated) -> bool:
        case = setup.case(conditions, "edge", "", "trip", SHOTS)
        for number in range(1, SHOTS + 1):
            trial = play(case, number)
            if trial.verdict == "error":
                raise HilError(trial.reason)
            if trial.verdict != "pass":
                return False
        return True

    def lowest_arc() -> Edge:
        # Under the table's lowest current the limit stays that current's.
        found_a = bisect(lambda current_a: passes(setups.series_arc(current_a)), rated_a, SMALLEST_ARC_A)
        return Edge(title="Lowest arc current detected", value=found_a, unit="A", at_end=found_a == SMALLEST_ARC_A)

    def largest_load(name: str) -> Edge:
        """In configuration B, where the load runs beside the smallest arc, up to the device's rating."""
        own_a, room_a = steady_a(conditions, Branch(load=Appliance(type=name))), rated_a - conditions.lowest_a
        setup = setups.masked_arc(name, "B")
        hardest_a = max(room_a, SMALLEST_LOAD_A)
        found_a = bisect(lambda load_a: passes(replace(setup, load_scale=load_a / own_a)), SMALLEST_LOAD_A, hardest_a)
        title = f"Largest {name.replace('_', ' ')} withstood (the plan's draws {own_a:.1f} A)"
        return Edge(title=title, value=found_a, unit="A", at_end=found_a == hardest_a)

    yield "lowest-arc", lowest_arc
    for name in dict.fromkeys(name for test in conditions.standard.test for name in test.loads):
        yield name, partial(largest_load, name)
