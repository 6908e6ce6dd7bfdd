"""Each masking load against its rating."""

import numpy as np
import pytest

from hil.circuit.scenario import Scenario
from hil.circuit.solver import solve
from tests.circuit.test_dynamic_arc import band_rms

MASKING = [
    "vacuum_cleaner",
    "switching_supply",
    "air_compressor",
    "dimmer",
    "fluorescent_lamps",
    "halogen_lamps",
    "hand_tool",
]


class Running:
    def __init__(self, name, setting=None, volts=230, hertz=50, rate_hz=200e3, step_s=5e-6, seed=0, **branch):
        supply = {"voltage_v": volts, "frequency_hz": hertz, "resistance_ohm": 0.2, "inductance_h": 2e-4}
        keys = {"duration_s": 1, "settle_s": 1, "sample_rate_hz": rate_hz, "step_s": step_s, "seed": seed}
        branches = [{"load": {"type": name, "setting": setting}, **branch}]
        solution = solve(Scenario.model_validate(keys | {"supply": supply, "branch": branches}))
        self.current, self.samples, self.volts = solution.current, solution.current.samples, solution.voltage.samples
        self.rms = solution.current.rms
        self.watts = float(np.mean(self.samples * self.volts))
        self.power_factor = self.watts / self.rms / solution.voltage.rms
        lines = np.abs(np.fft.rfft(self.samples))[::hertz][:41]
        self.harmonic = lines / lines[1]

    def without_resistor(self):
        return self.samples - self.volts / 46


def test_vacuum_cleaner():
    running = Running("vacuum_cleaner")
    assert 5 <= running.rms <= 7
    assert 0.10 <= running.harmonic[3] <= 0.25
    assert 2 <= Running("vacuum_cleaner", on_s=[[0.1, 9]]).current.between(0.1, 0.2).rms / running.rms <= 3


def test_switching_supply():
    running = Running("switching_supply")
    assert running.rms >= 2.5
    assert np.linalg.norm(running.harmonic[2:]) >= 1
    assert all(running.harmonic[[3, 5, 7]] >= [0.75, 0.5, 0.25])
    assert band_rms(running.samples, 200e3, 55e3, 75e3) > 3 * band_rms(running.samples, 200e3, 30e3, 50e3)


@pytest.mark.parametrize("on_s", [0.1, 0.1025, 0.105, 0.1075])
def test_air_compressor(on_s):
    running, starting = Running("air_compressor"), Running("air_compressor", on_s=[[on_s, 9]])
    assert running.watts == pytest.approx(2200, rel=0.05)
    assert 0.7 <= running.power_factor <= 0.85
    assert np.abs(starting.samples).max() == pytest.approx(65, rel=0.1)
    assert starting.current.between(0.7).rms == pytest.approx(running.rms, rel=0.03)


@pytest.mark.parametrize(("setting", "angle_deg"), [("60deg", 60), ("90deg", 90), ("120deg", 120), ("minimum", 150)])
def test_dimmer_fires_at_its_angle(setting, angle_deg):
    fired = (np.abs(Running("dimmer", setting).samples).reshape(100, -1) > 0.5).argmax(axis=1)
    assert np.mean(fired) / 2000 * 180 == pytest.approx(angle_deg, abs=1.5)


def test_dimmer_has_600_w_of_lamps_that_start_cold():
    assert Running("dimmer", "full").watts == pytest.approx(600, rel=0.02)
    assert np.abs(Running("dimmer", "full", on_s=[[0.105, 9]]).samples).max() > 7 * 600 / 230 * 2**0.5


def test_fluorescent_lamps():
    running = Running("fluorescent_lamps")
    lamps_a = running.without_resistor()
    assert np.mean(lamps_a * running.volts) - 25 * np.mean(lamps_a**2) == pytest.approx(80, rel=0.1)
    assert lamps_a.std() == pytest.approx(2 * 0.43, rel=0.1)


def test_halogen_lamps():
    running = Running("halogen_lamps")
    lamps_a = running.without_resistor()
    assert np.mean(lamps_a * running.volts) == pytest.approx(300, rel=0.05)
    assert 0.1 < np.mean(np.abs(lamps_a) < 0.03) < 0.2
    assert band_rms(lamps_a, 200e3, 30e3, 50e3) > 0.1


def test_hand_tool():
    drill, vacuum = Running("hand_tool"), Running("vacuum_cleaner")
    assert drill.watts >= 600
    drill_noise, vacuum_noise = (band_rms(r.samples, 200e3, 3e3, 20e3) / r.rms for r in (drill, vacuum))
    assert drill_noise > vacuum_noise > 0.01  # above an arc's


@pytest.mark.parametrize("name", MASKING)
def test_each_load_has_a_120_v_model_of_the_same_character(name):
    low, high = Running(name, volts=120, hertz=60), Running(name)
    assert low.rms >= 5
    assert low.power_factor == pytest.approx(high.power_factor, abs=0.05)
    assert low.harmonic[3] == pytest.approx(high.harmonic[3], abs=0.05)


@pytest.mark.parametrize("arc", [None, {"model": "dynamic", "onset_s": 0.2}], ids=["healthy", "arcing"])
@pytest.mark.parametrize("name", MASKING)
def test_the_plans_step_gives_the_waveform_of_1_us(name, arc):
    """Noise is drawn step by step, so it is compared by its level, and the rest sample by sample."""
    coarse, fine = (Running(name, rate_hz=40e3, step_s=step_s, arc=arc).samples for step_s in (5e-6, 1e-6))
    # Sparks that recharge an X capacitor follow one another chaotically, so only their spectrum can agree.
    if not (arc and name == "switching_supply"):
        assert band_rms(coarse - fine, 40e3, 0, 1e3) < 0.02 * fine.std()
    for band in ((0, 1e3), (1e3, 4e3), (4e3, 8e3), (8e3, 16e3)):
        assert band_rms(coarse, 40e3, *band) == pytest.approx(band_rms(fine, 40e3, *band), rel=0.15, abs=1e-3)
