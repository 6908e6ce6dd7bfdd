import subprocess
import sys

import numpy as np
import pytest

from hil.circuit.scenario import Scenario
from hil.circuit.solver import solve
from hil.errors import InputError
from tests.circuit.spice import CASSIE, TWINS, inductive, resistor
from tests.conftest import ROOT


def rms(samples):
    return float(np.sqrt(np.mean(np.square(samples, dtype=float))))


def solved(*branches, duration_s=0.2, **keys):
    return solve(Scenario.model_validate({"duration_s": duration_s, "branch": branches, **keys}))


@pytest.mark.parametrize("name", TWINS)
def test_agrees_with_ngspice(name, tmp_path):
    theirs = TWINS[name].ngspice_current(0.1, tmp_path)
    ours = solve(TWINS[name].scenario(0.1)).current.samples
    print(f"{name}: {rms(ours - theirs) / rms(theirs):.3%}")
    assert rms(ours - theirs) < 0.005 * rms(theirs)


@pytest.mark.parametrize(("volts", "hertz"), [(230, 50), (120, 60)])
def test_an_inductive_load_follows_the_closed_form_with_no_time_shift(volts, hertz):
    solution = solved(
        {"load": inductive(20, 0.05)}, supply={"voltage_v": volts, "frequency_hz": hertz}, sample_rate_hz=40e3
    )
    time_s, omega = np.arange(8000) / 40e3, 2 * np.pi * hertz
    lag = np.arctan2(omega * 0.05, 20)
    shape = np.sin(omega * time_s - lag) + np.sin(lag) * np.exp(-time_s * 20 / 0.05)
    assert solution.current.samples == pytest.approx(volts * 2**0.5 / np.hypot(20, omega * 0.05) * shape, abs=2e-3)
    assert solution.voltage.samples == pytest.approx(volts * 2**0.5 * np.sin(omega * time_s), abs=0.05)


def test_a_supply_side_load_sags_the_voltage_and_passes_the_device_by():
    solution = solved({"side": "supply", "load": resistor(10)}, {"load": resistor(100)}, supply={"resistance_ohm": 1})
    both = 1 / (1 / 10 + 1 / 100)
    assert solution.voltage.rms == pytest.approx(230 * both / (1 + both), rel=1e-4)
    assert solution.current.rms == pytest.approx(solution.voltage.rms / 100, rel=1e-4)


def test_a_switch_closes_on_time_and_opens_at_a_current_zero():
    current = solved({"load": resistor(23), "on_s": [[0.045, 0.105]]}, sample_rate_hz=1e6).current
    flowing_s = np.flatnonzero(np.abs(current.samples) > 1e-3) / 1e6
    assert (flowing_s[0], flowing_s[-1]) == pytest.approx((0.045, 0.110), abs=3e-6)


def test_harmonics_and_dips_are_as_asked():
    supply = {"harmonics": {"5": 0.03}, "dips": [{"start_s": 0.2, "duration_s": 0.1, "remaining": 0.4}]}
    voltage = solved({"load": resistor(23)}, duration_s=0.4, supply=supply).voltage
    spectrum = np.abs(np.fft.rfft(voltage.between(0, 0.2).samples))
    assert spectrum[50] / spectrum[10] == pytest.approx(0.03, rel=1e-3)
    assert voltage.between(0.2, 0.3).rms / voltage.between(0.3).rms == pytest.approx(0.4, rel=1e-3)


def test_a_cassie_arc_begins_at_its_onset():
    solution = solved({"load": resistor(23), "arc": CASSIE | {"onset_s": 0.105}}, sample_rate_hz=1e6)
    healthy = solved({"load": resistor(23)}, sample_rate_hz=1e6).current.samples
    assert np.flatnonzero(np.abs(solution.current.samples - healthy) > 0.01)[0] / 1e6 == pytest.approx(
        solution.arc_onset_s
    )
    assert solution.arc_onset_s == pytest.approx(0.105, abs=2e-6)


@pytest.mark.parametrize(
    ("load", "message"),
    [
        ({"type": "toaster"}, "unknown load type `toaster`"),
        ({"type": "dimmer", "setting": "bright"}, "no setting `bright`"),
        ({"type": "network", "element": [{"nodes": ["line", "neutral"]}]}, "loop with no impedance"),
        ({"type": "network", "element": [{"nodes": ["line", "nuetral"], "resistance_ohm": 5}]}, "no current can flow"),
    ],
)
def test_an_impossible_circuit_is_refused(load, message):
    with pytest.raises(InputError, match=message):
        solved({"load": load})


def test_the_run_that_compiles_the_solver_plays_the_samples_of_every_later_one(tmp_path, monkeypatch):
    """An arc behind a switching supply is chaotic, so it shows a difference in the last bit."""
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    case = "9.9.4.2/masked_arc/switching_supply/A"
    export = [sys.executable, "-m", "hil", "export", "testplans/iec62606", case, "-o"]
    for name in ("first.npz", "second.npz"):
        subprocess.run([*export, tmp_path / name], cwd=ROOT, check=True)
        assert list(tmp_path.glob("cache/*/kernel.*.nbc"))
    assert np.array_equal(np.load(tmp_path / "first.npz")["current_a"], np.load(tmp_path / "second.npz")["current_a"])
