"""Bench files, a device with a known delay, and shots whose right answer is known by construction."""

import sys
from contextlib import closing, contextmanager

import numpy as np
import tomli_w

from hil.bench.bench import load_bench
from hil.case import Case, Limit, Stimulus
from hil.config import read_toml
from hil.duts.device import Device, DeviceFile, Response
from hil.plan.shooting import shoot
from hil.waveform import Waveform
from tests.conftest import ROOT

EMULATED = ROOT / "fixtures/benches/emulated.toml"
HIL = [sys.executable, "-m", "hil"]
RATE_HZ = 200_000
ONSET_S = 0.105  # at a crest
LIMIT_S, OPENING_S = 0.12, 0.01
THRESHOLD_A = 13.5  # half-way between the crest before the arc and that after

SIGNAL = {"point": "sensor_output", "volts_per_a": 0.01, "limits_v": [-10, 10]}
POWER = {
    "level": "power",
    "amplifier": {"amperes_per_v": 10, "monitor_v_per_a": 0.05, "max_a": 100},
    "reset": None,
    "reclose": {"relay": "reset"},
}
RIGOL = {"digitiser": {"driver": "rigol_ds1000z", "inputs": {"current_a": 1, "trip": 2}, "sync": 4}}
DAQ = {
    "source": {"driver": "ni_daq", "outputs": {"current_a": 0, "voltage_v": 1}},
    "digitiser": None,
}

KNOWN_DELAY = """
class Detector:
    def reset(self):
        self.seen, self.due = 0, None

    def feed(self, current_a):
        start, self.seen = self.seen, self.seen + len(current_a)
        if self.due is None and np.abs(current_a).max() > {threshold_a}:
            self.due = start + int(np.argmax(np.abs(current_a) > {threshold_a})) + round({delay_s} * 40_000)
        return self.due - start if self.due is not None and self.due < self.seen else None
"""


class Threshold(Device):
    """Trips a fixed time after the current first passes a threshold."""

    def __init__(self, file):
        self.file, self.heard = file, []

    def play(self, channels):
        self.heard.append(channels)
        over = np.abs(channels["current_a"]) > self.file.threshold_a
        index = int(over.argmax()) + round(self.file.delay_s * self.file.input.sample_rate_hz)
        return Response(index, index) if over.any() and index < len(over) else Response()


class ThresholdFile(DeviceFile):
    delay_s: float = 0.05
    threshold_a: float = THRESHOLD_A

    @property
    def contacts_measured(self):
        return self.terminals.trip.signal == "current"

    def open(self, log_folder):
        return Threshold(self)


def device(input=None, current_a=SIGNAL, trip=None, terminals=None, **keys):
    file = ThresholdFile.model_validate(
        {
            "name": "Threshold",
            "kind": "python",
            "rated_voltage_v": 230,
            "rated_current_a": 16,
            "mains_hz": 50,
            "opening_time_s": OPENING_S,
            "input": {"sample_rate_hz": 40_000, "band_hz": [0, 16_000], **(input or {})},
            "terminals": {"mains_referenced": False, "current_a": current_a, "trip": trip or {}, **(terminals or {})},
            **keys,
        }
    )
    file._path = ROOT / "devices/wired.toml"
    return file


def write_bench(folder, base=EMULATED, **changes):
    """A table is merged into the base's, and None takes a key out."""
    keys = read_toml(base)
    for name, change in changes.items():
        keys[name] = {**keys.get(name, {}), **change} if isinstance(change, dict) else change
    path = folder / "bench.toml"
    path.write_text(tomli_w.dumps(_without_none(keys)), encoding="utf-8")
    return path


def _without_none(keys):
    return {k: _without_none(v) if isinstance(v, dict) else v for k, v in keys.items() if v is not None}


@contextmanager
def open_bench(folder, dut=None, **changes):
    with closing(load_bench(write_bench(folder, **changes)).open(dut or device(), folder / "logs")) as bench:
        yield bench


def arc(duration_s=0.4, scale=1.0, **keys):
    """7 A at the crest; from the onset 20 A, with shoulders and noise."""
    time_s = np.arange(round(duration_s * RATE_HZ)) / RATE_HZ
    sine = np.sin(2 * np.pi * 50 * time_s)
    noise = Waveform(np.random.default_rng(1).normal(0, 0.6, len(sine) // 5).astype(np.float32), RATE_HZ / 5)
    arcing = (20 * sine + noise.resampled(RATE_HZ).samples) * (np.abs(sine) > 0.3)
    arcing[round(ONSET_S * RATE_HZ) :][:100] = 20
    return _stimulus(scale * np.where(time_s < ONSET_S - 1e-9, 7 * sine, arcing), arc_onset_s=ONSET_S, **keys)


def load(duration_s=0.4, peak_a=7.0, on=lambda time_s: 1, **keys):
    time_s = np.arange(round(duration_s * RATE_HZ)) / RATE_HZ
    return _stimulus(peak_a * np.sin(2 * np.pi * 50 * time_s) * on(time_s), **keys)


def _stimulus(current_a, **keys):
    volts = 325 * np.sin(2 * np.pi * 50 * np.arange(len(current_a)) / RATE_HZ)
    current, voltage = (Waveform(samples.astype(np.float32), RATE_HZ) for samples in (current_a, volts))
    return Stimulus(current, "simulated", (0, 90_000), voltage, **keys)


def case_of(stimulus, name="own/shot", limit_s=LIMIT_S):
    if stimulus.arc_onset_s is None:
        return Case(name, "own", "", "hold", lambda seed: stimulus)
    return Case(name, "own", "", "trip", lambda seed: stimulus, test_current_a=10, limit=Limit(limit_s, 0.02))


def fire(bench, stimulus):
    return shoot(case_of(stimulus), stimulus, bench, bench.device_file, whole_band=True)[0]


def live(rack):
    """All that is on, as the emulators have it."""
    on = [name for name, closed in rack.harness.coils.items() if closed]
    for role in ("source", "supply"):
        emulator = rack.emulators.get(role)
        on += [f"{role} {n}" for n, state in getattr(emulator, "state", {}).items() if state["on"]]
        on += [f"{role} {n}" for n, volts in getattr(emulator, "resting_v", {}).items() if volts]
    return on
