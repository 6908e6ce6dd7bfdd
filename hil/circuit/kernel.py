"""The compiled inner loop that solves every circuit.

Elements in series form one chain. The second-order backward difference turns each chain into a
resistance and an EMF, so a step is `current = admittance @ emf`. A switch or a filament changes the
admittance matrix by a rank-one update, and only when it moves. An arc moves at every step, so it is
solved beside the matrix, as a voltage that opposes its chain's current.
"""

import math
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

Floats = NDArray[np.float64]

OPEN_OHM = 1e8
SLOW_STEP_S = 200e-6  # speeds and temperatures move at this step
STRIKE_S = 0.05  # the conductance of the spark that strikes an arc
STRIKE_HOLD_S = 100e-6  # a new spark outlasts the ringing that it starts
CHOP_A = 0.03  # an arc goes out under this current
PARTING_A = 0.5  # contacts that part under less draw no arc, so they wait for current
SPARK_S = 30e-6  # how long a brush's spark lasts
PINK_HZ = (2_000.0, 12_000.0, 70_000.0)  # three equal first-order bands make 1/f over 1 to 100 kHz
CLOSE, OPEN_AT_ZERO, OPEN_NOW = 1.0, 0.0, -1.0
DIODE, SWITCH, TRIAC, SATURATING, INTERFERENCE, FILAMENT, ROTOR = range(7)
SHORTED, BURNING, OUT = range(3)


def _record(integers: str, floats: str) -> np.dtype[Any]:
    fields = [(name, "i8") for name in integers.split()] + [(name, "f8") for name in floats.split()]
    return np.dtype([*fields, ("pink", "f8", (3,))])


CHAIN = np.dtype([(name, "f8") for name in ("inertia", "elastance", "i1", "i2", "v1", "v2", "held_v", "emf")])
# `event` is a place in the table of events; `state` is a speed, a temperature or a spark's height.
ACTOR = _record(
    "kind chain follows event",
    "sign ohm command state drive last_a hold_a volts knee_a rated_a time_s wander "
    "tone tone_hz cos sin turn_cos turn_sin hiss sparks sparks_hz",
)
ARC = _record("chain dynamic mode onset struck", "g g0 pace heating voltage_v last_a volts")

# The loop allocates nothing, so it can do without reference counting.
COMPILED: dict[str, Any] = {"fastmath": True, "error_model": "numpy", "_nrt": False}
# A helper that is not inlined is compiled twice, and the first run would call the copy that the cache lacks.
# With fastmath the two round differently.
HELPER: dict[str, Any] = COMPILED | {"forceinline": True}


@njit(inline="always", **COMPILED)
def _uniform(rng: NDArray[np.uint64]) -> float:
    """Marsaglia's xorshift: the same numbers on every machine, in a nanosecond."""
    x = rng[0]
    x ^= x << np.uint64(13)
    x ^= x >> np.uint64(7)
    x ^= x << np.uint64(17)
    rng[0] = x
    return float(np.int64(x >> np.uint64(11))) * 2.0**-53


@njit(inline="always", **COMPILED)
def _pink(bands: Floats, poles: Floats, rng: NDArray[np.uint64]) -> float:
    total = 0.0
    for n in range(3):
        bands[n] = poles[0, n] * bands[n] + poles[1, n] * (_uniform(rng) - 0.5)
        total += bands[n]
    return total


@njit(**HELPER)
def _add_resistance(admittance: Floats, chain: int, ohm: float, column: Floats) -> None:
    count = len(column)
    for r in range(count):
        column[r] = admittance[chain, r]
    share = ohm / (1.0 + ohm * column[chain])
    for r in range(count):
        row, factor = admittance[r], share * column[r]
        for c in range(count):
            row[c] -= factor * column[c]


@njit(**HELPER)
def _refresh(admittance: Floats, closed: Floats, actors: Any, column: Floats) -> None:
    """From the matrix with every actor shorted: taking an open switch's resistance off again would lose digits."""
    for r in range(len(column)):
        for c in range(len(column)):
            admittance[r, c] = closed[r, c]
    for actor in actors:
        if actor.ohm != 0.0:
            _add_resistance(admittance, actor.chain, actor.ohm, column)


@njit(**HELPER)
def _solve_arcs(arcs: Any, admittance: Floats, current: Floats, system: Floats) -> None:
    """The voltages of several arcs at once: (Y + g) u = i, by elimination."""
    count = len(arcs)
    for r in range(count):
        for c in range(count):
            system[r, c] = admittance[arcs[r].chain, arcs[c].chain]
        system[r, r] += arcs[r].g
        system[r, count] = current[arcs[r].chain]
    for pivot in range(count):
        for r in range(count):
            if r != pivot:
                factor = system[r, pivot] / system[pivot, pivot]
                for c in range(pivot, count + 1):
                    system[r, c] -= factor * system[pivot, c]
    for r in range(count):
        arcs[r].volts = system[r, count] / system[r, r]


@njit(**HELPER)
def _drift(
    actors: Any, current: Floats, time_s: float, dt: float, rng: NDArray[np.uint64], admittance: Floats, column: Floats
) -> None:
    """Moves speeds and temperatures on."""
    for actor in actors:
        amps, ohm = current[actor.chain], actor.ohm
        if actor.kind == SATURATING and actor.time_s > 0.0:
            actor.drive += dt / 0.15 * -actor.drive + math.sqrt(24 * dt / 0.15) * (_uniform(rng) - 0.5)
            torque = (amps / actor.rated_a) ** 2 - actor.state**2 * (1.0 + actor.wander * actor.drive)
            actor.state = max(0.0, actor.state + dt / actor.time_s * (torque + 0.1 * (1.0 - actor.state) - 0.1))
        elif actor.kind == FILAMENT:
            # `state` is resistance over hot resistance. Radiation goes as its 3.3rd power.
            heat = (amps / actor.rated_a) ** 2 * actor.state - actor.state**3 * math.sqrt(math.sqrt(actor.state))
            actor.state = min(2.0, max(0.1, actor.state + dt / actor.time_s * heat))
            ohm = actor.volts / actor.rated_a * actor.state
        elif actor.kind == ROTOR:
            # `drive` tells a fed motor from one that coasts; `knee_a` is the running slip.
            actor.drive += dt / 0.02 * ((1.0 if abs(amps) > 0.05 else 0.0) - actor.drive)
            actor.state = min(1.0, max(0.0, actor.state + dt / actor.time_s * (1 if actor.drive > 0.3 else -2)))
            beat = 1.0 + actor.wander * math.sin(2 * math.pi * actor.tone_hz * time_s)
            ohm = actor.volts / (actor.knee_a * beat + (1.0 - actor.knee_a) * (1.0 - actor.state**2))
        elif actor.kind == INTERFERENCE:
            actor.drive += dt / 0.05 * -actor.drive + math.sqrt(24 * dt / 0.05) * (_uniform(rng) - 0.5)
        if abs(ohm - actor.ohm) > 1e-4 * ohm:
            _add_resistance(admittance, actor.chain, ohm - actor.ohm, column)
            actor.ohm = ohm


@njit(cache=True, nogil=True, **COMPILED)
def run(
    step_s: float,
    skipped: int,
    closed: Floats,
    chains: Any,
    actors: Any,
    arcs: Any,
    events: Floats,
    draws: Floats,
    cycle: Floats,
    envelope: Floats,
    phase: float,
    frequency_hz: float,
    source: tuple[int, float, float, float],
    probe: tuple[int, float],
    poles: Floats,
    rng: NDArray[np.uint64],
    work: tuple[Floats, Floats, Floats, Floats, Floats],
    current_a: NDArray[np.float32],
    voltage_v: NDArray[np.float32],
    arcing: Floats,
) -> None:
    """Fills `current_a`, `voltage_v` (unless it is empty) and `arcing`, after `skipped` unrecorded steps.

    `phase` counts cycles. `cycle` is one period of the supply and `envelope` its size in each half-cycle.
    `draws[arc, half-cycle]` is as `draw_half_cycles` gives it. `events` holds (step, command) rows.
    `arcing[half-cycle]` gets the first step, the number of steps and the peak current of any arc in it.
    """
    admittance, emf, current, column, system = work
    count = len(chains)
    source_chain, source_sign, source_ohm, source_inertia = source
    slow_every = max(1, round(SLOW_STEP_S / step_s))
    hold = round(STRIKE_HOLD_S / step_s)
    spark_decay = math.exp(-step_s / SPARK_S)
    until_slow, stale, points = 1, True, len(cycle) - 1

    for step in range(1 - skipped, len(current_a)):
        cycles = phase + (step + skipped) * step_s * frequency_hz
        half = int(2.0 * cycles)
        place = (cycles - int(cycles)) * points
        point = int(place)
        supply_v = envelope[half] * (cycle[point] + (place - point) * (cycle[point + 1] - cycle[point]))
        for k in range(count):
            chain = chains[k]
            chain.held_v = (4.0 * chain.v1 - chain.v2) * (1.0 / 3.0)
            emf[k] = chain.inertia * (4.0 * chain.i1 - chain.i2) - chain.held_v + chain.emf
            chain.emf = 0.0
        emf[source_chain] += source_sign * supply_v

        for _ in range(4):  # again if a diode turns out to be in the wrong state
            if stale:
                _refresh(admittance, closed, actors, column)
                stale = False
            for r in range(count):
                total = 0.0
                for c in range(count):
                    total += admittance[r, c] * emf[c]
                current[r] = total
            if len(arcs) == 1:
                arc = arcs[0]
                arc.volts = current[arc.chain] / (arc.g + admittance[arc.chain, arc.chain])
            elif len(arcs) > 1:
                _solve_arcs(arcs, admittance, current, system)
            for arc in arcs:
                for r in range(count):
                    current[r] -= admittance[arc.chain, r] * arc.volts
            for actor in actors:
                if actor.kind != DIODE:
                    break  # diodes come first
                forward_a = actor.sign * current[actor.chain]
                # With a little hysteresis, or rounding would switch an idle bridge at every step.
                if (forward_a < -1e-9) if actor.ohm == 0.0 else (forward_a > 1e-9):
                    actor.ohm, stale = OPEN_OHM - actor.ohm, True
            if not stale:
                break

        if step >= 0:
            current_a[step] = probe[1] * current[probe[0]]
            if len(voltage_v):
                chain, amps = chains[source_chain], current[source_chain]
                drop_v = source_ohm * amps + source_inertia * (3.0 * amps - 4.0 * chain.i1 + chain.i2)
                voltage_v[step] = supply_v - source_sign * drop_v
        for k in range(count):
            chain = chains[k]
            chain.i2, chain.i1 = chain.i1, current[k]
            chain.v2, chain.v1 = chain.v1, chain.held_v + chain.elastance * current[k]

        for actor in actors:
            amps = current[actor.chain]
            if actor.kind == DIODE:
                chains[actor.chain].emf -= actor.sign * actor.volts
            elif actor.kind in (SWITCH, TRIAC):
                while events[actor.event, 0] <= step:
                    actor.command = events[actor.event, 1]
                    actor.event += 1
                ohm = actor.ohm
                if actor.command == CLOSE or 0.0 < actor.knee_a < abs(current[actor.follows]):
                    ohm = 0.0
                elif actor.command == OPEN_NOW or amps * actor.last_a <= 0.0 or abs(amps) < actor.hold_a:
                    ohm = OPEN_OHM
                stale |= ohm != actor.ohm
                actor.ohm, actor.last_a = ohm, amps
            elif actor.kind == SATURATING:
                field = amps / math.sqrt(amps * amps + actor.knee_a * actor.knee_a)
                chains[actor.chain].emf -= actor.volts * actor.state * field
            elif actor.kind == INTERFERENCE:
                actor.cos, actor.sin = (
                    actor.cos * actor.turn_cos - actor.sin * actor.turn_sin,
                    actor.sin * actor.turn_cos + actor.cos * actor.turn_sin,
                )
                share = actor.tone * actor.sin
                if actor.hiss > 0.0:
                    actor.state = actor.state * spark_decay if abs(actor.state) > 1e-9 else 0.0
                    chance = _uniform(rng)
                    if chance < actor.sparks_hz * step_s * (1.0 + 0.5 * actor.drive):
                        actor.state -= actor.sparks * math.log(1e-3 + _uniform(rng))
                    share += actor.hiss * (1.0 + 0.25 * actor.drive) * _pink(actor.pink, poles, rng) - actor.state
                chains[actor.chain].emf += actor.sign * actor.volts * share * current[actor.follows]

        for n in range(len(arcs)):
            arc = arcs[n]
            amps = current[arc.chain]
            if arc.mode == SHORTED:
                if step >= arc.onset and (not arc.dynamic or abs(amps) > PARTING_A):
                    arc.mode, arc.struck = BURNING, step
                    arc.g = abs(amps) / draws[n, half, 0] if arc.dynamic else arc.g0
            elif arc.mode == OUT:
                if abs(arc.volts) >= draws[n, half, 1] and step >= arc.onset:
                    arc.mode, arc.struck, arc.g = BURNING, step, STRIKE_S
            else:
                if arc.dynamic:
                    arc.voltage_v = draws[n, half, 0]
                    chains[arc.chain].emf += draws[n, half, 2] * _pink(arc.pink, poles, rng)
                # Cassie's equation, with the heating carried forward to the middle of the step.
                heating = (arc.volts * (1.0 / arc.voltage_v)) ** 2
                x = arc.pace * (max(1.5 * heating - 0.5 * arc.heating, 0.5 * heating) - 1.0)
                # e^x; where an inductor forces current through a cold gap, the bound that the current sets.
                growth = 1.0 + x * (1.0 + x * (0.5 + x * (1 / 6 + x / 24))) if x < 0.5 else math.sqrt(1.7 + 2.0 * x)
                arc.g, arc.heating = max(arc.g * growth, 1e-100), heating
                if arc.dynamic and step > arc.struck + hold and (abs(amps) < CHOP_A or amps * arc.last_a < 0):
                    arc.mode, arc.g = OUT, arc.g0
                if arcing[half, 1] == 0.0:
                    arcing[half, 0] = step
                arcing[half, 1] += 1.0
                arcing[half, 2] = max(arcing[half, 2], abs(amps))
            arc.last_a = amps

        until_slow -= 1
        if until_slow == 0:
            until_slow = slow_every
            _drift(actors, current, step * step_s, slow_every * step_s, rng[1:], admittance, column)
