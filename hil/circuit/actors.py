"""Translates each behaviour and arc into the record that the kernel steps."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from hil.circuit import elements as el
from hil.circuit import kernel
from hil.circuit.netlist import Part

INTERFERENCE_OHM = 1e5  # a current source, as an EMF behind this resistance
SHORT_S = 1e9  # the conductance of an arc's gap before it opens
GATE_ENDS_DEG = 172.0
BOUNCES = 3
ALWAYS_S = (-1e3, 1e6)  # a running load was switched on long ago

Events = list[tuple[float, float]]  # (time, command)


@dataclass(frozen=True)
class Clock:
    step_s: float
    frequency_hz: float
    first_zero_s: float  # the supply's last rising zero before the solver starts
    half_cycles: int


def actor_fields(part: Part, clock: Clock, rng: np.random.Generator) -> tuple[dict[str, Any], Events]:
    running = part.on_s is None
    match part.element.behaviour:
        case el.Diode() as diode:
            return {"kind": kernel.DIODE, "ohm": kernel.OPEN_OHM, "volts": diode.drop_v}, []
        case el.Switch() as switch:
            return _contacts(switch.closed_s, switch.bounce_s, rng)
        case el.Starter() as starter:
            on_s = part.on_s or (ALWAYS_S,)
            windows = [(on + a, min(on + b, off)) for on, off in on_s for a, b in starter.during_s]
            return _contacts([(a, b) for a, b in windows if a < b], 0.0, rng)
        case el.Triac() as triac:
            fields = {"kind": kernel.TRIAC, "ohm": kernel.OPEN_OHM, "hold_a": triac.hold_a}
            return fields, _gate(triac, clock, rng)
        case el.Core() as core:
            return {"kind": kernel.SWITCH, "ohm": kernel.OPEN_OHM, "knee_a": core.knee_a}, []
        case el.Filament() as lamp:
            heat = 1.0 if running else 0.1
            rating = {"volts": lamp.hot_ohm * lamp.rated_a, "rated_a": lamp.rated_a, "time_s": lamp.thermal_s}
            return {"kind": kernel.FILAMENT, "state": heat, "ohm": heat * lamp.hot_ohm, **rating}, []
        case el.SeriesMotor() as motor:
            field = {"volts": motor.emf_ohm * motor.saturation_a, "knee_a": motor.saturation_a}
            shaft = {"rated_a": motor.rated_a, "time_s": motor.run_up_s, "wander": motor.wander}
            return {"kind": kernel.SATURATING, "state": float(running), **field, **shaft}, []
        case el.Discharge() as tube:
            return {"kind": kernel.SATURATING, "state": 1.0, "volts": tube.lamp_v, "knee_a": tube.knee_a}, []
        case el.Rotor() as rotor:
            start = {"state": float(running), "drive": float(running), "ohm": rotor.rotor_ohm}
            winding = {"volts": rotor.rotor_ohm, "knee_a": rotor.slip, "time_s": rotor.run_up_s}
            return {
                "kind": kernel.ROTOR,
                "wander": rotor.beat,
                "tone_hz": rotor.beat_hz,
                **start,
                **winding,
            }, []
        case el.Interference() as noise:
            # No two units run at quite the same frequency. A tone that the step cannot carry is left out.
            turn = 2 * math.pi * noise.tone_hz * rng.uniform(0.95, 1.05) * clock.step_s
            tone = {"tone": noise.tone * (turn < math.pi), "cos": 1.0}
            tone |= {"turn_cos": math.cos(turn), "turn_sin": math.sin(turn)}
            hiss = max(noise.hiss, 1e-12) if noise.sparks else noise.hiss
            sparks = {"hiss": hiss, "sparks": noise.sparks, "sparks_hz": noise.sparks_hz}
            return {"kind": kernel.INTERFERENCE, "volts": INTERFERENCE_OHM, **tone, **sparks}, []
    raise AssertionError("an element with no behaviour has no actor")


def arc_fields(arc: el.CassieArc | el.DynamicArc, step_s: float) -> dict[str, Any]:
    dynamic = isinstance(arc, el.DynamicArc)
    mode = kernel.SHORTED
    if isinstance(arc, el.DynamicArc) and arc.gap == "open":
        mode = kernel.OUT
    elif not dynamic and arc.onset_s == 0:
        mode = kernel.BURNING
    return {
        "dynamic": dynamic,
        "mode": mode,
        "onset": min(round(arc.onset_s / step_s), 2**62),
        "g": SHORT_S if mode == kernel.SHORTED else arc.g0_s,
        "g0": arc.g0_s,
        "pace": step_s / arc.tau_s,
        "voltage_v": arc.voltage_v,
    }


def _contacts(windows: Any, bounce_s: float, rng: np.random.Generator) -> tuple[dict[str, Any], Events]:
    events = []
    for on, off in windows:
        events.append((on, kernel.CLOSE))
        if bounce_s:
            edges = np.sort(rng.uniform(on, min(on + bounce_s, off), 2 * BOUNCES))
            events += zip(edges, [kernel.OPEN_NOW, kernel.CLOSE] * BOUNCES, strict=True)
        events.append((off, kernel.OPEN_AT_ZERO))
    return {"kind": kernel.SWITCH, "ohm": kernel.OPEN_OHM}, events


def _gate(triac: el.Triac, clock: Clock, rng: np.random.Generator) -> Events:
    halves = np.arange(clock.half_cycles)
    angle_deg = triac.angle_deg + triac.asymmetry_deg * (halves % 2) + triac.jitter_deg * rng.normal(size=len(halves))
    edges_deg = np.stack([angle_deg.clip(0, GATE_ENDS_DEG), np.full(len(halves), GATE_ENDS_DEG)], axis=1)
    times_s = clock.first_zero_s + (halves[:, None] + edges_deg / 180) / (2 * clock.frequency_hz)
    return list(zip(times_s.ravel().tolist(), [kernel.CLOSE, kernel.OPEN_AT_ZERO] * len(halves), strict=True))
