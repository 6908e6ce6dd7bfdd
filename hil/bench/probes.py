"""Test signals, and what a bench learns about itself from them."""

import math
from typing import NamedTuple

import numpy as np

from hil.bench.player import Player
from hil.bench.programme import Programme
from hil.case import Band, Stimulus
from hil.duts.device import DeviceFile
from hil.duts.terminals import TripSignal
from hil.errors import BenchError
from hil.measure.trip_line import first_edge
from hil.waveform import PASSBAND, Waveform

TONES = 16
TONES_S = 0.2
GRID_HZ = 50  # every tone is a multiple of it
HALF_POWER = math.sqrt(0.5)
POWER_PEAK_A = 2.0  # under every table's lowest current, so that no breaker should open
SINE_S = 0.1
KNOWN_DELAY_S = 0.25
PROOF_A = 10.0


class Response(NamedTuple):
    gain: float
    band_hz: Band


def response(player: Player) -> Response:
    """The band is that in which a tone arrives within 3 dB."""
    reader = player.reader
    tones_hz = np.unique(np.geomspace(4 * GRID_HZ, max(reader.top_hz, 4 * GRID_HZ), TONES) // GRID_HZ * GRID_HZ)
    time_s = np.arange(round(TONES_S * player.rate_hz)) / player.rate_hz
    tones = sum(np.sin(2 * np.pi * hz * time_s + n * n) for n, hz in enumerate(tones_hz))
    programme = _scaled(player, 8 * np.sin(2 * np.pi * GRID_HZ * time_s) + tones)
    record = player.record(programme, reset=True)
    fit, gain = reader.compare(programme, record, "current_a", math.inf)

    def sizes(signal: Waveform, start_s: float) -> np.ndarray:
        samples = signal.between(start_s + TONES_S / 4, start_s + TONES_S * 3 / 4).samples
        window = np.hanning(len(samples))
        turns = np.outer(tones_hz, np.arange(len(samples)) / signal.rate_hz)
        return np.asarray(np.abs(np.exp(-2j * np.pi * turns) @ (samples * window)) / window.sum())

    captured = reader.monitored(record, "current_a")
    ratios = sizes(captured, fit.start_s) / sizes(reader.intended(programme, "current_a"), 0.0)
    bent = np.flatnonzero((ratios < HALF_POWER) | (ratios > 1 / HALF_POWER))
    top_hz = float([GRID_HZ, *tones_hz][bent[0]]) if len(bent) else reader.top_hz
    return Response(gain, (max(reader.coupling_hz, default=0.0), top_hz))


def noise_a(player: Player) -> float:
    """At rest, in the device's band, on the digitiser's finest range and with its own noise included."""
    silence = player.plain(np.zeros(round(SINE_S * player.rate_hz), np.float32))
    captured = player.reader.monitored(player.record(silence, reset=True), "current_a")
    return float(captured.resampled(min(player.reader.top_hz / PASSBAND, captured.rate_hz)).samples.std())


def known_delay_error_s(player: Player) -> tuple[float, float]:
    """Times a step that comes a known time into a stimulus, as a trip is timed. Returns the error and its U."""
    rate_hz = player.rate_hz
    time_s = np.arange(round((KNOWN_DELAY_S + 0.01) * rate_hz)) / rate_hz
    step = np.arange(len(time_s)) >= round(KNOWN_DELAY_S * rate_hz)
    programme = _scaled(player, np.where(step, 1, 0.2 * np.sin(2 * np.pi * GRID_HZ * time_s)))
    take = player.reader.read(programme, player.record(programme, reset=True))
    as_trip = TripSignal(signal="pulse", tripped_v=float(programme.signals["current_a"][-1]), pulse_s=0.002)
    edge = first_edge(take.current, as_trip, take.start_s)
    if edge is None:
        raise BenchError("the step was not captured")
    terms_s = (*take.timing_s.values(), edge.uncertainty_s, 1 / rate_hz / 2, 1 / take.current.rate_hz / 2)
    return edge.at_s - take.start_s - KNOWN_DELAY_S, 2 * math.hypot(*terms_s)


def sine(player: Player) -> Programme:
    return _scaled(player, np.sin(2 * np.pi * GRID_HZ * np.arange(round(SINE_S * player.rate_hz)) / player.rate_hz))


def conducts(player: Player) -> bool:
    """Whether current flows through the device as it stands, with no reset."""
    current = player.reader.monitored(player.record(sine(player), reset=False), "current_a")
    return float(current.samples.std()) > 0.1 * POWER_PEAK_A


def plain_arc(device: DeviceFile) -> Stimulus:
    """A series arc that any working device must trip on."""
    from hil.circuit.scenario import Scenario  # with numba, slow to import
    from hil.circuit.solver import solve

    load = {"type": "resistor", "resistance_ohm": (device.rated_voltage_v - 50) / min(device.rated_current_a, PROOF_A)}
    scenario = Scenario.model_validate(
        {
            "duration_s": 1.3,
            "sample_rate_hz": 200_000,
            "step_s": 5e-6,
            "supply": {"voltage_v": device.rated_voltage_v, "frequency_hz": device.mains_hz, "resistance_ohm": 0.2},
            "branch": [{"load": load, "arc": {"model": "dynamic", "onset_s": 0.3}}],
        }
    )
    solution = solve(scenario)
    return Stimulus(solution.current, "simulated", (0.0, math.inf), solution.voltage, solution.arc_onset_s)


def _scaled(player: Player, shape: np.ndarray) -> Programme:
    wanted_a = POWER_PEAK_A if player.file.amplifier else player.device_file.rated_current_a
    peak_a = min(wanted_a, 0.8 * player.paths["current_a"].headroom)
    return player.plain((shape * peak_a / np.abs(shape).max()).astype(np.float32))
