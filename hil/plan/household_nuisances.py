"""The household plan's disturbances, on which a device must not trip."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from hil.case import Case, Expect
from hil.circuit.scenario import Branch, Scenario, Supply
from hil.plan.conditions import Conditions, Variation
from hil.plan.home import Home, Keys
from hil.plan.staging import drawn_case, framed, overload

# Harmonic voltages at the compatibility levels of EN 50160 (recalled), as fractions of the fundamental.
DISTORTED = {3: 0.05, 5: 0.06, 7: 0.05, 9: 0.015, 11: 0.035, 13: 0.03}
MAX_THD = 0.08
# Voltage that remains, and for how long: the usual steps of an immunity test (recalled).
DIPS = ((0.0, 0.01), (0.0, 0.02), (0.4, 0.2), (0.7, 0.5), (0.8, 1.0))
LONG_RUN_S, MEAN_SPELL_S = 30.0, 4.0


@dataclass(frozen=True)
class Scene:
    duration_s: float
    switched: dict[str, Keys]  # by appliance
    supply: Keys


@dataclass(frozen=True)
class Nuisance:
    name: str
    home: Home
    running: tuple[str, ...]
    scene: Callable[[tuple[str, ...], np.random.Generator], Scene]

    def case(self, conditions: Conditions, clause: str, title: str, expect: Expect, repeats: int) -> Case:
        def branches(switched: dict[str, Keys]) -> list[Branch]:
            wired = self.home.branches(conditions.device.rated_voltage_v, self.running, switched)
            return [Branch.model_validate(keys) for keys in wired]

        def draw(rng: np.random.Generator, varied: Variation) -> Scenario:
            scene = self.scene(self.running, rng)
            supply = conditions.drawn_supply(rng, varied.supply_ratio, varied.frequency_ratio)
            supply = Supply.model_validate(supply.model_dump() | scene.supply)
            return framed(conditions, rng, supply, branches(scene.switched), scene.duration_s)

        terms = {"title": title, "expect": expect, "repeats": repeats, "waiver": overload(conditions, *branches({}))}
        return drawn_case(conditions, draw, self.name, clause, **terms)


def _operated(bounce_s: float, running: tuple[str, ...], rng: np.random.Generator) -> Scene:
    """Five times on and off. A switch bounces for a few milliseconds, and a plug for tens."""
    edges_s = np.cumsum(rng.uniform(0.3, 0.7, 10))
    switched = {"on_s": edges_s.reshape(-1, 2).tolist(), "bounce_s": bounce_s}
    return Scene(edges_s[-1] + 0.2, dict.fromkeys(running, switched), {})


def _dipping(running: tuple[str, ...], rng: np.random.Generator) -> Scene:
    at_s, dips = 0.0, []
    for remaining, duration_s in DIPS:
        at_s += rng.uniform(0.5, 0.7)
        dips.append({"start_s": at_s, "duration_s": duration_s, "remaining": remaining})
        at_s += duration_s
    return Scene(at_s + 0.5, {}, {"dips": dips})


def _distorted(running: tuple[str, ...], rng: np.random.Generator) -> Scene:
    sizes = np.array(list(DISTORTED.values())) * rng.choice([-1, 1], len(DISTORTED))
    harmonics = dict(zip(DISTORTED, (sizes * MAX_THD / np.linalg.norm(sizes)).tolist(), strict=True))
    return Scene(3.0, {}, {"harmonics": harmonics, "flicker": 0.01})


def _started(running: tuple[str, ...], rng: np.random.Generator) -> Scene:
    return Scene(6.0, {name: {"on_s": [(rng.uniform(0.3, 1.5), 5.5)], "bounce_s": 0.002} for name in running}, {})


def _at_random(running: tuple[str, ...], rng: np.random.Generator) -> Scene:
    def spells() -> Keys:
        edges_s = np.cumsum(0.2 + rng.exponential(MEAN_SPELL_S, 2 * round(LONG_RUN_S / MEAN_SPELL_S)))
        return {"on_s": edges_s.reshape(-1, 2).tolist(), "bounce_s": rng.uniform(0, 0.005)}

    return Scene(LONG_RUN_S, {name: spells() for name in running}, {})


def nuisances(home: Home) -> Iterator[tuple[str, str, Nuisance]]:
    """Each with its condition's name and title."""
    for name in home.appliances:
        yield "bounce", "A switch bounces", Nuisance(name, home, (name,), partial(_operated, 0.005))
    for name in home.appliances:
        yield "plugging", "An appliance is plugged in", Nuisance(name, home, (name,), partial(_operated, 0.03))
    for name, appliance in home.appliances.items():
        if appliance.load in ("inverter_drive", "induction_cooker"):
            yield "inverters", "An inverter starts, runs and stops", Nuisance(name, home, (name,), _started)
    for condition, title, scene in (
        ("dips", "The voltage dips", _dipping),
        ("distortion", "The supply is distorted and flickers", _distorted),
        ("long-run", "Appliances switch at random", _at_random),
    ):
        for circuit, appliances in home.circuit.items():
            yield condition, title, Nuisance(circuit, home, tuple(appliances), scene)
