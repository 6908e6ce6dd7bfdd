"""Shots as a device meets them in service: mixed loads that switch, a poor supply and an imperfect sensor."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import signal

from hil.circuit.arc import wander
from hil.training.circuits import CLASS_OF, Keys, draw_arc, draw_load, draw_supply, log_uniform, resistor
from hil.training.shots import LabelledShot, simulate
from hil.waveform import Waveform

LOADS = (*CLASS_OF, "resistor", "resistor", "air_compressor", "dimmer", "vacuum_cleaner", "microwave_oven")
DIMMED_SHARE = 0.14


def field_shot(rng: np.random.Generator, samples_per_cycle: int, cycles: int) -> LabelledShot:
    voltage_v, mains_hz = (230, 50) if rng.random() < 0.72 else (120, 60)
    duration_s = cycles / mains_hz
    supply = draw_supply(rng, voltage_v, mains_hz)
    names = [str(name) for name in rng.choice(LOADS, rng.choice([1, 2, 3], p=[0.5, 0.38, 0.12]))]
    arcing = rng.random() < 0.5
    if rng.random() < DIMMED_SHARE:
        return _dimmed_shot(rng, supply, arcing, duration_s, samples_per_cycle * mains_hz)
    branches = [
        {"load": draw_load(rng, name, supply), **_switching(rng, duration_s, stays_on=arcing and n == 0)}
        for n, name in enumerate(names)
    ]
    if rng.random() < 0.1:
        dip = {"start_s": rng.uniform(0, duration_s), "duration_s": log_uniform(rng, 0.01, 0.3)}
        supply["dips"] = [dip | {"remaining": rng.uniform(0.75, 1.1) if arcing else rng.uniform(0, 0.9)}]
    if rng.random() < 0.15:
        branches.append(
            {"load": {"type": "capacitor", "capacitance_f": log_uniform(rng, 1e-7, 4e-6), "resistance_ohm": 2}}
        )

    arc = draw_arc(rng, voltage_v) | {"onset_s": rng.uniform(0.05, 0.5) * duration_s}
    if rng.random() < 0.2:
        arc |= {"gap": "open", "onset_s": 0.0}
    small = {"load": resistor(supply["voltage_v"], 230 / voltage_v * rng.uniform(2.7, 5))}
    layout = rng.random()
    if not arcing:
        if layout < 0.2:
            neighbour = resistor(supply["voltage_v"], log_uniform(rng, 3, 16))
            branches.append({"side": "supply", "arc": arc, "load": neighbour})
        elif layout < 0.45:
            branches.append(small)
    elif layout < 0.12:  # across the line
        sputter = {"gap": "open", "burst_share": rng.uniform(0.2, 0.9), "lost_share": rng.uniform(0, 0.4)}
        fault = resistor(supply["voltage_v"], log_uniform(rng, 60, 900))
        branches = [{"arc": arc | sputter, "load": fault}, *branches[: rng.integers(2)]]
    elif layout < 0.38:
        branches.append(small | {"arc": arc})
    elif layout < 0.52:
        branches = [{"arc": arc, "branch": [*branches, small]}]
    else:
        branches[0]["arc"] = arc
    shot = simulate(rng, supply, branches, duration_s, samples_per_cycle * mains_hz, names[0])

    samples: NDArray[np.floating] = shot.current.samples
    if rng.random() < (0.08 if arcing else 0.3):
        turns = np.arange(len(samples)) * supply["frequency_hz"] / shot.current.rate_hz
        samples = samples + _restless(rng, turns) * min(max(shot.current.rms, 0.5), 12)
    if not arcing and rng.random() < 0.4:  # healthy is healthy at any size
        samples = samples * min(log_uniform(rng, 0.15, 3), 90 / max(shot.current.rms, 1))
    return replace(shot, current=Waveform(samples.astype(np.float32), shot.current.rate_hz))


def _dimmed_shot(
    rng: np.random.Generator, supply: Keys, arcing: bool, duration_s: float, rate_hz: float
) -> LabelledShot:
    """An arc behind a dimmer leaves no shoulder of its own, and chance alone draws too few to learn from."""
    volts = supply["voltage_v"]
    dimmer = {"load": draw_load(rng, "dimmer", supply)}
    if arcing:
        dimmer["arc"] = draw_arc(rng, volts) | {"onset_s": rng.uniform(0.05, 0.3) * duration_s}
    beside = [{"load": resistor(volts, log_uniform(rng, 2, 12))}] * (rng.random() < 0.85)
    return simulate(rng, supply, [dimmer, *beside], duration_s, rate_hz, "dimmer")


def _restless(rng: np.random.Generator, turns: NDArray[np.float64]) -> NDArray[np.float64]:
    """The rounded pulses of a load that is not at rest, such as a magnetron warming up. `turns` counts cycles."""
    total = np.zeros(len(turns))
    cycles = int(turns[-1]) + 2
    for _ in range(rng.integers(1, 4)):
        cycle, place = np.divmod(turns + rng.random(), 1)
        unrest, memory = log_uniform(rng, 0.005, 0.5), rng.uniform(0, 0.95)
        height = rng.normal(0, 0.8) * (1 + unrest * wander(rng, cycles, memory))
        width = rng.uniform(0.04, 0.22) * np.exp(0.4 * unrest * wander(rng, cycles, memory))
        at = cycle.astype(int)
        roundness, mirrored = rng.uniform(1, 2), rng.random() < 0.4
        for centre, sign in ((0.25, 1), (0.75, -1))[: 1 + mirrored]:
            bump = np.maximum(1 - ((place - centre) / np.minimum(width, 0.25)[at]) ** 2, 0)
            total += sign * height[at] * bump**roundness
    return total


def _switching(rng: np.random.Generator, duration_s: float, *, stays_on: bool) -> Keys:
    if rng.random() < (0.65 if stays_on else 0.45):
        return {}
    edges = np.sort(rng.uniform(0, 0.3 if stays_on else 1, 1 if stays_on else rng.choice([1, 1, 2, 3, 5]))) * duration_s
    edges = np.append(edges, [1e6] * (len(edges) % 2))
    return {"on_s": edges.reshape(-1, 2).tolist(), "bounce_s": max(0.0, rng.uniform(-0.003, 0.008))}


def through_a_real_sensor(shot: LabelledShot, rng: np.random.Generator) -> LabelledShot:
    """Droop, a narrow band, saturation, clipping, either polarity, offset, noise and coarse steps, each by chance."""
    samples, rate_hz = shot.current.samples * rng.choice([-1, 1]), shot.current.rate_hz
    peak_a = max(float(np.percentile(np.abs(samples), 99.5)), 0.3)
    knee_a = log_uniform(rng, 60, 300)
    if rng.random() < 0.3:
        samples = np.tanh(samples / knee_a) * knee_a
    if rng.random() < 0.5:
        samples = signal.lfilter(*signal.butter(1, log_uniform(rng, 0.5, 15), "highpass", fs=rate_hz), samples)
    if rng.random() < 0.3:
        samples = signal.lfilter(*signal.butter(1, log_uniform(rng, 1_000, 12_000), fs=rate_hz), samples)
    read = Waveform(samples.astype(np.float32), rate_hz)
    if rng.random() < 0.55:  # a slower converter, with or without a filter before it
        every = int(rng.choice([2, 4, 4, 8, 8, 10]))
        unfiltered = Waveform(read.samples[::every], rate_hz / every)
        read = unfiltered if rng.random() < 0.5 else read.resampled(rate_hz / every)
    samples = read.samples + rng.normal(0, 0.03 * min(peak_a, 30))
    step_a = min(peak_a, 60) * log_uniform(rng, 0.002, 0.08) if rng.random() < 0.35 else 0.0
    noise_a = max(min(peak_a, 60) * log_uniform(rng, 1e-4, 0.015), 0.3 * step_a * rng.random())
    samples = samples + noise_a * rng.standard_normal(len(samples))
    if step_a:
        samples = np.round(samples / step_a) * step_a
    if rng.random() < 0.3:
        samples = samples.clip(-knee_a, knee_a)
    return replace(shot, current=Waveform(samples.astype(np.float32), read.rate_hz).resampled(rate_hz))
