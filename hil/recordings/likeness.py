"""Sets a recorded arc beside the simulator's, in figures and in a picture."""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from hil.circuit.scenario import Scenario
from hil.circuit.solver import solve
from hil.config import load, validate
from hil.errors import InputError
from hil.plan.conditions import ConditionsFile, solver_rate_hz
from hil.project import Project
from hil.recordings.mains import Floats, moving_mean, nominal_hz
from hil.recordings.plots import BLUE, RED, draw, save
from hil.recordings.quality import spectrum
from hil.standards.standard import ArcSource
from hil.waveform import PASSBAND, Waveform

SHOULDER = 0.1  # of the peak
STEP_S = 0.2e-3  # a re-ignition's rise is taken over this long
MIN_CYCLES = 4
SIMULATED_S = 4.0
BANDS_HZ = (100, 300, 1_000, 3_000, 10_000, 30_000, 100_000, 300_000)


@dataclass(frozen=True, eq=False)
class Traits:
    """Of a current that is arcing throughout."""

    current: Waveform
    mains_hz: float
    shoulders_ms: Floats
    steps: Floats  # the rise at each re-ignition, as a share of the peak
    cycle_rms_a: Floats
    hz: Floats
    density_db: Floats  # of the whole power, in each hertz

    @classmethod
    def of(cls, current: Waveform, mains_hz: float) -> "Traits":
        rate_hz, period = current.rate_hz, round(current.rate_hz / mains_hz)
        if len(current.samples) < MIN_CYCLES * period:
            raise InputError(
                f"it arcs for {current.duration_s * mains_hz:.1f} cycles, and a comparison takes {MIN_CYCLES}"
            )
        size = np.abs(moving_mean(current.samples, STEP_S / 2 * rate_hz))
        edges = np.flatnonzero(np.diff(size < SHOULDER * size.max(), prepend=False, append=False))
        begins, ends = edges[::2], edges[1::2]
        reach = max(1, round(STEP_S * rate_hz))
        # Noise at the threshold makes slivers, and the ends of the recording cut a shoulder short.
        whole = (ends - begins > reach) & (begins > 0) & (ends + reach < len(size))
        if not whole.any():
            raise InputError("its current has no shoulders to compare")
        begins, ends = begins[whole], ends[whole]
        steps = np.maximum(size[ends + reach - 1] - size[ends - 1], size[ends + reach] - size[ends]) / size.max()
        cycles = current.samples[: len(size) // period * period].reshape(-1, period)
        hz, density = spectrum(current, mains_hz / 6)
        density_db = 10 * np.log10(density / current.rms**2 + 1e-30)
        return cls(
            current, mains_hz, (ends - begins) / rate_hz * 1000, steps, cycles.std(axis=1, dtype=float), hz, density_db
        )

    @property
    def top_hz(self) -> float:
        return PASSBAND * self.current.rate_hz

    def figures(self, top_hz: float) -> dict[str, float]:
        figures = {
            "rms_a": self.current.rms,
            "shoulder_shortest_ms": self.shoulders_ms.min(),
            "shoulder_median_ms": np.median(self.shoulders_ms),
            "shoulder_90th_percentile_ms": np.percentile(self.shoulders_ms, 90),
            "shoulder_deviation_ms": self.shoulders_ms.std(),
            "reignition_step_median_percent": 100 * np.median(self.steps),
            "reignition_step_90th_percentile_percent": 100 * np.percentile(self.steps, 90),
            "cycle_rms_spread_percent": 100 * self.cycle_rms_a.std() / self.cycle_rms_a.mean(),
        }
        for low_hz, high_hz in pairwise([*(hz for hz in BANDS_HZ if 1.2 * hz < top_hz), round(top_hz)]):
            power = (10 ** (self.density_db[(self.hz >= low_hz) & (self.hz < high_hz)] / 10)).sum() * self.hz[1]
            figures[f"power_{low_hz}_to_{high_hz}_hz_db"] = 10 * np.log10(power + 1e-30)
        return {name: round(float(value), 2) for name, value in figures.items()}


def simulated_like(arcing: Waveform, mains_hz: float, volts: float | None, source: ArcSource, seed: int) -> Waveform:
    """The plans' arc, on a resistor that is set for the recording's current, and read at the recording's rate."""
    volts = volts or (230.0 if nominal_hz(mains_hz) == 50 else 120.0)
    project = Project.around(Path.cwd())
    conditions = load(ConditionsFile, path := project.find("fixtures/conditions.toml"))
    step_s, resistance_ohm = 1 / solver_rate_hz(arcing.rate_hz), volts / arcing.rms
    for _ in range(2):  # the second resistor allows for what the arc takes
        branch = {
            "load": {"type": "resistor", "resistance_ohm": resistance_ohm},
            "arc": {"model": "dynamic", **conditions.arc.get(source, {})},
        }
        keys = {
            "duration_s": SIMULATED_S,
            "sample_rate_hz": min(arcing.rate_hz, 1 / step_s),
            "step_s": step_s,
            "seed": abs(seed),
            "supply": {"voltage_v": volts, "frequency_hz": mains_hz}
            | conditions.supply.model_dump(include={"resistance_ohm", "inductance_h"}),
            "branch": [branch],
        }
        current = solve(validate(Scenario, keys, path), project, voltage=False).current
        resistance_ohm *= current.rms / arcing.rms
    return current


def plot_side_by_side(path: Path, title: str, recorded: Traits, simulated: Traits, top_hz: float) -> None:
    figure = Figure(figsize=(12, 9), layout="constrained")
    figure.suptitle(title, parse_math=False)
    axes = figure.subplot_mosaic("aaa;bbb;cde;fff")
    axes["b"].sharey(axes["a"])
    for key, name, traits, colour in (("a", "recorded", recorded, BLUE), ("b", "simulated", simulated, RED)):
        draw(
            axes[key], traits.current.between(0, min(recorded.current.duration_s, 12 / traits.mains_hz)), colour=colour
        )
        axes[key].set(ylabel=f"{name} (A)", xlabel="time (s)")
        axes["c"].ecdf(traits.shoulders_ms, color=colour)
        axes["d"].ecdf(100 * traits.steps, color=colour)
        axes["e"].ecdf(100 * traits.cycle_rms_a / traits.cycle_rms_a.mean(), color=colour)
        shown = (traits.hz > 0) & (traits.hz <= top_hz)
        axes["f"].semilogx(traits.hz[shown], traits.density_db[shown], color=colour, lw=0.8, label=name)
    axes["c"].set(xlabel="shoulder (ms)", ylabel="share at or below")
    axes["d"].set(xlabel="re-ignition step (% of the peak)")
    axes["e"].set(xlabel="a cycle's RMS (% of the mean)")
    axes["f"].set(xlabel="frequency (Hz)", ylabel="dB of the whole, per Hz")
    axes["f"].legend()
    for key in "cdef":
        axes[key].grid(alpha=0.25)
    save(figure, path)
