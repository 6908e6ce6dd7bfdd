"""Two population searches over the unit cube. Each returns the point of least cost, and the least cost by round."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from rich.progress import track

Point = NDArray[np.float64]
Cost = Callable[[Point], float]

RIME_STAGES = 5
CUBIC = 2.595  # the map x -> CUBIC x (1 - x²) is chaotic over nearly all of 0 to 1


class _Population:
    def __init__(self, cost: Cost, points: Point) -> None:
        self.cost, self.points = cost, points
        self.costs = np.array([cost(point) for point in points])

    @property
    def best(self) -> Point:
        return np.array(self.points[self.costs.argmin()])

    def offer(self, member: int, point: Point) -> None:
        """A member moves only to a better place."""
        point = point.clip(0, 1)
        if (point != self.points[member]).any() and (cost := self.cost(point)) < self.costs[member]:
            self.points[member], self.costs[member] = point, cost


def rime(cost: Cost, axes: int, members: int, rounds: int, rng: np.random.Generator) -> tuple[Point, list[float]]:
    """The soft-rime step of the RIME-ResCNN paper's equations 1 to 4, then the hard-rime puncture."""
    population = _Population(cost, rng.random((members, axes)))
    history = [float(population.costs.min())]
    for turn in track(range(1, rounds + 1), "RIME search"):
        best, progress = population.best, turn / rounds
        reach = math.cos(math.pi * progress / 10) * (1 - round(RIME_STAGES * progress) / RIME_STAGES)
        badness = population.costs / (np.linalg.norm(population.costs) or 1.0)
        for member in range(members):
            drifted = best + rng.uniform(-1, 1) * reach * rng.random(axes)
            point = np.where(rng.random(axes) < progress**0.5, drifted, population.points[member])
            population.offer(member, np.where(rng.random(axes) < badness[member], best, point))
        history.append(float(population.costs.min()))
    return population.best, history


def cubic_chaos(count: int, rng: np.random.Generator) -> Point:
    values = [rng.uniform(0.1, 0.9)]
    while len(values) < count:
        values.append(CUBIC * values[-1] * (1 - values[-1] ** 2))
    return np.array(values)


def northern_goshawk(
    cost: Cost, axes: int, members: int, rounds: int, rng: np.random.Generator
) -> tuple[Point, list[float]]:
    """The attack and the pursuit of the INGO-LogitBoost paper's equations 5 to 10, from a chaotic start."""
    population = _Population(cost, cubic_chaos(members * axes, rng).reshape(members, axes))
    points, costs = population.points, population.costs
    history = [float(costs.min())]
    for turn in track(range(1, rounds + 1), "Goshawk search"):
        for hawk in range(members):
            prey = (hawk + rng.integers(1, members)) % members
            towards, away = points[prey] - rng.integers(1, 3) * points[hawk], points[hawk] - points[prey]
            population.offer(hawk, points[hawk] + rng.random(axes) * (towards if costs[prey] < costs[hawk] else away))
            radius = 0.02 * (1 - turn / rounds)
            population.offer(hawk, points[hawk] * (1 + radius * rng.uniform(-1, 1, axes)))
        history.append(float(costs.min()))
    return population.best, history
