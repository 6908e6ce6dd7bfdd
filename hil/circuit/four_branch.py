"""The four-branch household network of the INGO-LogitBoost paper, with its six places for an arc.

The paper gives the places in a figure that was not available. Here they are the four branches, a feeder
to the last two, and the trunk.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

BRANCHES = ("resistive", "phase_controlled", "inductive", "switching_supply")
BEHIND = {**{name: (name,) for name in BRANCHES}, "feeder": BRANCHES[2:], "trunk": BRANCHES}
POSITIONS = tuple(BEHIND)
# The axes of its operating states: the size of each load, the firing angle and the power factor.
RANGES = ((2.5, 10.0), (1.0, 2.5), (2.5, 8.0), (0.8, 2.0), (30.0, 110.0), (0.6, 0.9))


def latin_hypercube(count: int, rng: np.random.Generator) -> NDArray[np.float64]:
    """Operating states, with one in each of `count` equal slices of every axis."""
    slices = rng.permuted(np.tile(np.arange(count), (len(RANGES), 1)), axis=1).T
    low, high = np.array(RANGES).T
    states: NDArray[np.float64] = low + (high - low) * (slices + rng.random(slices.shape)) / count
    return states


def network(
    state: Sequence[float],
    voltage_v: float,
    frequency_hz: float,
    arcs: dict[str, dict[str, Any]],
    running: Sequence[str] = BRANCHES,
) -> dict[str, Any]:
    """The trunk's branch, as a scenario's keys. `arcs` holds the arc at each position that has one."""
    resistive_a, lamps, inductive_a, supplies, angle_deg, power_factor = map(float, state)
    ohms, lag = voltage_v / inductive_a, math.acos(power_factor)
    triac = {"kind": "triac", "angle_deg": angle_deg, "jitter_deg": 0.25}
    controlled = {"resistance_ohm": voltage_v / (2.6 * lamps), "inductance_h": 0.0015, "behaviour": triac}
    loads = {
        "resistive": {"type": "resistor", "resistance_ohm": voltage_v / resistive_a},
        "phase_controlled": {"type": "network", "element": [{"nodes": ("line", "neutral"), **controlled}]},
        "inductive": {
            "type": "inductive",
            "resistance_ohm": ohms * power_factor,
            "inductance_h": ohms * math.sin(lag) / (2 * math.pi * frequency_hz),
        },
        "switching_supply": {"type": "switching_supply", "scale": supplies},
    }

    def at(position: str, **keys: Any) -> dict[str, Any]:
        return keys | ({"arc": arcs[position]} if position in arcs else {})

    near, far = ([at(n, load=loads[n]) for n in names if n in running] for names in (BRANCHES[:2], BRANCHES[2:]))
    return at("trunk", branch=[*near, at("feeder", resistance_ohm=0.1, branch=far)] if far else near)
