"""Flattens a scenario's tree of branches into one list of elements on shared nodes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from hil.circuit.elements import CassieArc, Core, DynamicArc, Element, Interference, Switch
from hil.circuit.loads import elements_of
from hil.circuit.scenario import Branch, Scenario
from hil.errors import InputError
from hil.project import Project

SUPPLY, DEVICE = 0, 1  # their places in every netlist
WINDING_H = 0.005  # a load with this much inductance has a winding that rings
WINDING_F = 22e-9
WINDING_Q = 6.0


@dataclass(frozen=True)
class Part:
    """An element in its place."""

    element: Element
    arc: CassieArc | DynamicArc | None = None
    on_s: tuple[tuple[float, float], ...] | None = None  # when its load is on; None if it always was


def netlist(scenario: Scenario, project: Project) -> list[Part]:
    supply = scenario.supply
    impedance = {"resistance_ohm": supply.resistance_ohm, "inductance_h": supply.inductance_h}
    parts = [
        Part(Element(nodes=("neutral", "supply"), **impedance)),
        Part(Element(nodes=("supply", "load"))),
    ]
    for number, branch in enumerate(scenario.branch):
        parts += _branch(branch, branch.side, str(number), None, scenario, project)
    return parts


def _branch(
    branch: Branch,
    upstream: str,
    path: str,
    on_s: tuple[tuple[float, float], ...] | None,
    scenario: Scenario,
    project: Project,
) -> list[Part]:
    switch = None
    if branch.on_s is not None:
        on_s, switch = branch.on_s, Switch(closed_s=branch.on_s, bounce_s=branch.bounce_s)
    line = f"{path}/line"
    cable = Element(
        nodes=(upstream, line),
        resistance_ohm=branch.resistance_ohm,
        inductance_h=branch.inductance_h,
        behaviour=switch,
    )
    behind = []
    if branch.load is not None:
        behind += [Part(e, on_s=on_s) for e in _placed(elements_of(branch.load, scenario.supply, project), path)]
    for number, child in enumerate(branch.branch):
        behind += _branch(child, line, f"{path}.{number}", on_s, scenario, project)
    if isinstance(branch.arc, DynamicArc) and any(p.element.inductance_h >= WINDING_H for p in behind):
        behind.append(Part(_winding(line, branch.arc.ring_hz)))
    return [Part(cable, arc=branch.arc), *behind]


def _placed(elements: tuple[Element, ...], path: str) -> Iterator[Element]:
    """Gives a load's nodes and names a prefix of their own, so that two copies stay apart."""
    names = {element.name for element in elements}
    for element in elements:
        behaviour = element.behaviour
        if isinstance(behaviour, Interference | Core):
            if behaviour.follows not in names:
                raise InputError(f"an element follows `{behaviour.follows}`, which its load does not have")
            behaviour = behaviour.model_copy(update={"follows": f"{path}/{behaviour.follows}"})
        nodes = tuple(node if node == "neutral" else f"{path}/{node}" for node in element.nodes)
        yield element.model_copy(update={"name": f"{path}/{element.name}", "nodes": nodes, "behaviour": behaviour})


def _winding(node: str, ring_hz: float) -> Element:
    """A winding's own resonance, which each strike of the arc sets ringing."""
    reactance_ohm = 1 / (2 * math.pi * ring_hz * WINDING_F)
    return Element(
        nodes=(node, "neutral"),
        resistance_ohm=reactance_ohm / WINDING_Q,
        inductance_h=reactance_ohm / (2 * math.pi * ring_hz),
        capacitance_f=WINDING_F,
    )
