"""Solves a scenario: builds the kernel's arrays from its netlist and reads the result back."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hil.circuit import kernel
from hil.circuit.actors import INTERFERENCE_OHM, Clock, actor_fields, arc_fields
from hil.circuit.arc import draw_half_cycles, wander
from hil.circuit.elements import Core, DynamicArc, Interference
from hil.circuit.kernel import Floats
from hil.circuit.netlist import DEVICE, SUPPLY, Part, netlist
from hil.circuit.scenario import Scenario, Supply
from hil.errors import InputError
from hil.project import Project
from hil.waveform import Waveform

CYCLE_POINTS = 4096
MAX_ELEMENTS = 400


@dataclass(frozen=True)
class ArcingHalfCycle:
    start_s: float
    duration_s: float
    peak_a: float


@dataclass(frozen=True)
class Solution:
    current: Waveform  # through the device
    voltage: Waveform | None  # at the device
    arcing: tuple[ArcingHalfCycle, ...]  # from the arcs' own state

    @property
    def arc_onset_s(self) -> float | None:
        return self.arcing[0].start_s if self.arcing else None


def solve(scenario: Scenario, project: Project = Project(), *, voltage: bool = True) -> Solution:  # noqa: B008
    """The waveforms at the scenario's sample rate. They depend on the scenario alone."""
    parts = netlist(scenario, project)
    if len(parts) > MAX_ELEMENTS:
        raise InputError(f"the circuit has {len(parts)} elements, over the limit of {MAX_ELEMENTS}")
    supply, step_s = scenario.supply, scenario.step_s
    skipped = round(scenario.settle_s / step_s)
    phase = (supply.phase_deg / 360 - skipped * step_s * supply.frequency_hz) % 1
    half_cycles = math.ceil(2 * supply.frequency_hz * (scenario.duration_s + scenario.settle_s)) + 4
    clock = Clock(step_s, supply.frequency_hz, -skipped * step_s - phase / supply.frequency_hz, half_cycles)
    supply_rng, noise_rng, *part_rngs = np.random.default_rng(scenario.seed).spawn(2 + len(parts))

    loops, chain_of, sign_of = _chains(parts)
    chains, admittance = _discretise(parts, loops, chain_of, sign_of, step_s)
    actors, events = _actors(parts, chain_of, sign_of, clock, part_rngs)
    with_arc = [(n, part.arc) for n, part in enumerate(parts) if part.arc]
    arcs = _records(kernel.ARC, [{"chain": chain_of[n], **arc_fields(arc, step_s)} for n, arc in with_arc])
    draws = np.ones((len(arcs), half_cycles, 3))
    for row, (n, arc) in enumerate(with_arc):
        if isinstance(arc, DynamicArc):
            draws[row] = draw_half_cycles(arc, supply.voltage_v, half_cycles, part_rngs[n].spawn(1)[0])

    size, steps = len(chains), round(scenario.duration_s / step_s)
    current_a, voltage_v = np.zeros(steps, np.float32), np.zeros(steps if voltage else 0, np.float32)
    arcing = np.zeros((half_cycles, 3))
    kernel.run(
        step_s,
        skipped,
        admittance,
        chains,
        actors,
        arcs,
        events,
        draws,
        _cycle(supply),
        _envelope(supply, clock, supply_rng),
        phase,
        supply.frequency_hz,
        (chain_of[SUPPLY], sign_of[SUPPLY], supply.resistance_ohm, supply.inductance_h / (2 * step_s)),
        (chain_of[DEVICE], sign_of[DEVICE]),
        _pink_poles(step_s),
        noise_rng.integers(1, 2**63, 2, dtype=np.uint64),
        (
            np.zeros((size, size)),
            np.zeros(size),
            np.zeros(size),
            np.zeros(size),
            np.zeros((len(arcs), len(arcs) + 1)),
        ),
        current_a,
        voltage_v,
        arcing,
    )
    if not np.isfinite(current_a[-1]):
        raise InputError("the circuit has no finite solution: check its values, or shorten `step_s`")

    def sampled(samples: NDArray[np.float32], unit: str) -> Waveform:
        return Waveform(samples, round(1 / step_s, 6), unit).resampled(scenario.sample_rate_hz)

    return Solution(
        sampled(current_a, "A"),
        sampled(voltage_v, "V") if voltage else None,
        tuple(ArcingHalfCycle(first * step_s, n * step_s, peak) for first, n, peak in arcing.tolist() if n),
    )


def _chains(parts: list[Part]) -> tuple[Floats, list[int], list[float]]:
    """Groups the elements that carry one current.

    Returns each chain's share of each independent loop current, and each element's chain and direction.
    """
    nodes = {node: n for n, node in enumerate(dict.fromkeys(n for p in parts for n in p.element.nodes))}
    incidence = np.zeros((len(nodes), len(parts)))
    for n, part in enumerate(parts):
        incidence[nodes[part.element.nodes[0]], n] += 1
        incidence[nodes[part.element.nodes[1]], n] -= 1
    _, singular, basis = np.linalg.svd(incidence)
    shares = basis[np.count_nonzero(singular > 1e-9) :].T  # the currents that obey Kirchhoff's law
    overlap = shares @ shares.T
    own = np.diag(overlap)
    if own.min() < 1e-9:
        loose = parts[int(own.argmin())].element
        raise InputError(f"no current can flow between {' and '.join(loose.nodes)}: check the nodes' names")
    first = (own[:, None] + own[None, :] - 2 * np.abs(overlap) < 1e-9).argmax(axis=1)
    leaders, chain_of = np.unique(first, return_inverse=True)
    return shares[leaders], chain_of.tolist(), np.sign(overlap[np.arange(len(parts)), first]).tolist()


def _discretise(
    parts: list[Part], loops: Floats, chain_of: list[int], sign_of: list[float], step_s: float
) -> tuple[NDArray[Any], Floats]:
    """The chains' records, and their admittance matrix with every actor and arc shorted."""
    chains = np.zeros(len(loops), kernel.CHAIN)
    ohms = np.zeros(len(loops))
    for part, k, sign in zip(parts, chain_of, sign_of, strict=True):
        element = part.element
        ohms[k] += element.resistance_ohm + INTERFERENCE_OHM * isinstance(element.behaviour, Interference)
        chains["inertia"][k] += element.inductance_h / (2 * step_s)
        if element.capacitance_f:
            chains["elastance"][k] += 2 * step_s / (3 * element.capacitance_f)
            chains["v1"][k] += sign * element.charged_v * (part.on_s is None)
    chains["v2"] = chains["v1"]
    ohms += 3 * chains["inertia"] + chains["elastance"]
    impedance = loops.T @ (ohms[:, None] * loops)
    if np.linalg.eigvalsh(impedance)[0] < 1e-7:
        raise InputError("the circuit has a loop with no impedance: give one of its elements a resistance")
    # As a product of a factor with itself it is exactly symmetric. An open diode conducts so little that
    # the asymmetry left by a plain solve would decide its state.
    factor = np.linalg.solve(np.linalg.cholesky(impedance), loops.T)
    return chains, factor.T @ factor


def _actors(
    parts: list[Part],
    chain_of: list[int],
    sign_of: list[float],
    clock: Clock,
    rngs: list[np.random.Generator],
) -> tuple[NDArray[Any], Floats]:
    place = {part.element.name: n for n, part in enumerate(parts)}
    rows: list[dict[str, Any]] = []
    events: list[tuple[float, float]] = []
    for n, part in enumerate(parts):
        if behaviour := part.element.behaviour:
            fields, own_events = actor_fields(part, clock, rngs[n])
            fields |= {"chain": chain_of[n], "sign": sign_of[n], "event": len(events)}
            if isinstance(behaviour, Interference | Core):
                followed = place[behaviour.follows]
                fields |= {"follows": chain_of[followed], "sign": sign_of[n] * sign_of[followed]}
            rows.append(fields)
            events += [*own_events, (1e30, 0.0)]
    table = np.array(events).reshape(-1, 2)
    table[:, 0] = np.round(table[:, 0] / clock.step_s)
    return _records(kernel.ACTOR, sorted(rows, key=lambda row: row["kind"])), table


def _records(dtype: np.dtype[Any], rows: list[dict[str, Any]]) -> NDArray[Any]:
    records = np.zeros(len(rows), dtype)
    for n, row in enumerate(rows):
        for name, value in row.items():
            records[name][n] = value
    return records


def _cycle(supply: Supply) -> Floats:
    angle = np.linspace(0, 2 * np.pi, CYCLE_POINTS + 1)
    shape = np.sin(angle)
    for order, size in supply.harmonics.items():
        shape += size * np.sin(order * angle)
    return supply.voltage_v * math.sqrt(2) * shape


def _envelope(supply: Supply, clock: Clock, rng: np.random.Generator) -> Floats:
    envelope = 1 + supply.flicker * wander(rng, clock.half_cycles, 0.95)
    middles_s = clock.first_zero_s + (np.arange(clock.half_cycles) + 0.5) / (2 * clock.frequency_hz)
    for dip in supply.dips:
        envelope[(middles_s >= dip.start_s) & (middles_s < dip.start_s + dip.duration_s)] *= dip.remaining
    return envelope


def _pink_poles(step_s: float) -> Floats:
    """Each band's pole and gain, for a sum of unit RMS whose density does not depend on the step."""
    turn = 2 * np.pi * np.array(kernel.PINK_HZ) * step_s
    pole = np.exp(-turn)
    return np.stack([pole, (1 - pole) * np.sqrt(8 / turn)])
