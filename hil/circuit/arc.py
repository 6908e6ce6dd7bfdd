"""Draws what is random in a dynamic arc, once for each half-cycle of the supply."""

import numpy as np
from numpy.typing import NDArray

from hil.circuit.elements import DynamicArc

LENGTH_MEMORY = 0.8  # correlation of the arc's length from one half-cycle to the next
CALM_STRIKE = (1.2, 2.0)  # re-ignition voltage over the mean burning voltage
BURST_STRIKE = (0.42, 0.85)  # re-ignition voltage over the supply's peak
BURST_HALF_CYCLES = (2, 7)
NOISE_SPREAD = 0.6  # of the logarithm of the noise level


def wander(rng: np.random.Generator, count: int, memory: float) -> NDArray[np.float64]:
    """Gaussian values of unit variance, each correlated with the one before."""
    values = rng.standard_normal(count).tolist()
    fresh = (1 - memory**2) ** 0.5
    for n in range(1, count):
        values[n] = memory * values[n - 1] + fresh * values[n]
    return np.array(values)


def draw_half_cycles(arc: DynamicArc, supply_v: float, count: int, rng: np.random.Generator) -> NDArray[np.float64]:
    """A row a half-cycle: burning voltage, re-ignition voltage, RMS noise voltage."""
    # A stream for each, so that a longer run begins with the same arc.
    length, calm, late, bursts, lost, noise = rng.spawn(6)
    peak_v = supply_v * 2**0.5
    burning_v = arc.voltage_v * (1 + arc.length_spread * wander(length, count, LENGTH_MEMORY).clip(-2.4, 2.4))
    strike_v = np.minimum(arc.voltage_v * calm.uniform(*CALM_STRIKE, count), BURST_STRIKE[1] * peak_v)
    late_v = np.maximum(strike_v, peak_v * late.uniform(*BURST_STRIKE, count))
    strike_v = np.where(_in_burst(bursts, count, arc.burst_share), late_v, strike_v)
    strike_v[lost.random(count) < arc.lost_share] = 1e9
    noise_v = arc.noise * supply_v * np.exp(NOISE_SPREAD * wander(noise, count, 0.6).clip(-3, 1.75))
    return np.stack([burning_v, strike_v, noise_v], axis=1)


def _in_burst(rng: np.random.Generator, count: int, share: float) -> NDArray[np.bool_]:
    in_burst = np.zeros(count, bool)
    if share > 0:
        mean_calm = np.mean(BURST_HALF_CYCLES) * (1 - share) / share
        at = -int(rng.integers(100, 200))  # so that a run may begin anywhere in a burst or between two
        while at < count:
            length = int(rng.integers(*BURST_HALF_CYCLES, endpoint=True))
            in_burst[max(at, 0) : max(at + length, 0)] = True
            at += length + round(mean_calm * rng.uniform(0.3, 1.7))
    return in_burst
