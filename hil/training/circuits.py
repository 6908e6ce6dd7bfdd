"""Draws random circuits to train on. None is a plan's circuit: every value and every seed is its own."""

import math
from typing import Any, Literal

import numpy as np

from hil.circuit.elements import Element
from hil.circuit.loads import elements_of
from hil.circuit.scenario import Appliance, Supply
from hil.project import Project

Keys = dict[str, Any]
LoadClass = Literal["resistive", "motor", "gas_discharge", "power_electronics"]

# The four classes of the Arc_EffNet paper's Table 1, which counts a dimmed lamp as a gas discharge load.
CLASS_OF: dict[str, LoadClass] = {
    "resistor": "resistive",
    "vacuum_cleaner": "motor",
    "air_compressor": "motor",
    "hand_tool": "motor",
    "fluorescent_lamps": "gas_discharge",
    "dimmer": "gas_discharge",
    "switching_supply": "power_electronics",
    "halogen_lamps": "power_electronics",
    "inductive": "motor",
    "speed_control": "motor",
    "half_wave": "resistive",
    "microwave_oven": "power_electronics",
    "induction_cooker": "power_electronics",
    "inverter_drive": "power_electronics",
    "rectifier": "power_electronics",
}
STANDARD_LOADS = tuple(CLASS_OF)[:8]
FIXED_KEYS = ("charged_v", "drop_v", "lamp_v", "slip", "rated_a", "knee_a", "saturation_a")


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def draw_supply(rng: np.random.Generator, voltage_v: float, frequency_hz: float) -> Keys:
    distortion = log_uniform(rng, 0.002, 0.03)
    return {
        "voltage_v": voltage_v * rng.uniform(0.85, 1.1),
        "frequency_hz": frequency_hz * (1 + rng.normal(0, 0.003)),
        "resistance_ohm": log_uniform(rng, 0.08, 0.5),
        "inductance_h": log_uniform(rng, 5e-5, 6e-4),
        "phase_deg": rng.uniform(0, 360),
        "harmonics": {order: rng.normal(0, distortion * min(1, 6 / order)) for order in (3, 5, 7, 9, 11, 13)},
        "flicker": log_uniform(rng, 0.0005, 0.008),
    }


def draw_arc(rng: np.random.Generator, supply_v: float) -> Keys:
    return {
        "model": "dynamic",
        "voltage_v": rng.uniform(18, 58 if supply_v > 165 else 48),
        "tau_s": log_uniform(rng, 60e-6, 400e-6),
        "length_spread": rng.uniform(0.02, 0.2),
        "burst_share": max(0.0, rng.uniform(-0.15, 0.5)),
        "lost_share": log_uniform(rng, 0.001, 0.08),
        "noise": log_uniform(rng, 0.001, 0.015),
        "ring_hz": log_uniform(rng, 5_000, 30_000),
    }


def draw_load(rng: np.random.Generator, name: str, supply: Keys, spread: float = 0.2) -> Keys:
    """A load of this kind and of a random size, with each part's value off by about `spread`."""
    volts, omega = supply["voltage_v"], 2 * math.pi * supply["frequency_hz"]
    size = 230 / volts
    if name == "resistor":
        return resistor(volts, log_uniform(rng, 2.5, 85) if rng.random() < 0.6 else size * rng.uniform(2.6, 4))
    if name == "inductive":
        ohms, lag = volts / log_uniform(rng, 1, 25), math.acos(rng.uniform(0.4, 0.99))
        return {"type": name, "resistance_ohm": ohms * math.cos(lag), "inductance_h": ohms * math.sin(lag) / omega}
    if name == "rectifier":  # from a phone charger to a large supply
        ohms = log_uniform(rng, 100, 5000) / size**2
        stiffness = {
            "capacitance_f": log_uniform(rng, 0.015, 0.4) / ohms,
            "series_ohm": ohms * log_uniform(rng, 1e-3, 0.03),
        }
        return {"type": name, "resistance_ohm": ohms, **stiffness}
    if name == "half_wave":  # a hair dryer on its low setting
        ohms = volts / log_uniform(rng, 1, 10)
        heater = {"nodes": ("line", "neutral"), "resistance_ohm": ohms, "behaviour": {"kind": "diode"}}
        return {"type": "network", "element": [heater, {"nodes": ("line", "neutral"), "resistance_ohm": 8 * ohms}]}

    controlled = name == "speed_control"
    model = str(rng.choice(["vacuum_cleaner", "hand_tool"])) if controlled else name
    appliance = Appliance(type=model, scale=math.exp(rng.normal(0, 2.2 * spread)))
    rated = Supply(voltage_v=volts, frequency_hz=supply["frequency_hz"])
    elements = [_varied(rng, element, spread) for element in elements_of(appliance, rated, Project())]
    if name == "dimmer":
        elements[0]["behaviour"]["angle_deg"] = rng.uniform(3, 20) if rng.random() < 0.3 else rng.uniform(20, 160)
    if controlled:
        triac = {"kind": "triac", "angle_deg": rng.uniform(30, 130), "jitter_deg": log_uniform(rng, 0.1, 0.8)}
        elements[0]["nodes"] = ("triac", "neutral")
        elements.append({"nodes": ("line", "triac"), "resistance_ohm": 0.1, "behaviour": triac})
    return {"type": "network", "element": elements}


def resistor(supply_v: float, current_a: float) -> Keys:
    return {"type": "resistor", "resistance_ohm": supply_v / current_a}


def _varied(rng: np.random.Generator, element: Element, spread: float) -> Keys:
    def scattered(keys: Keys) -> Keys:
        for key, value in keys.items():
            if isinstance(value, float) and key not in FIXED_KEYS:
                is_noise = key in ("tone", "tone_hz", "hiss", "sparks", "sparks_hz", "jitter_deg", "beat", "wander")
                keys[key] = value * math.exp(spread * (3 if is_noise else 1) * np.clip(rng.normal(), -2, 2))
        return keys

    keys = scattered(element.model_dump())
    if element.behaviour:
        scattered(keys["behaviour"])
    return keys
