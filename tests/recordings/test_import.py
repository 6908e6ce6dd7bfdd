"""Proposing an onset, `hil inspect`, `hil import` and `hil likeness`."""

import hashlib
import tomllib

import numpy as np
import pytest

from hil.circuit.scenario import Scenario
from hil.circuit.solver import solve
from hil.recordings.labelled import load_labelled
from hil.recordings.onset import proposed_onset
from hil.waveform import Waveform
from tests.recordings.signals import RATE_HZ, arc, sine, times, write_csv, write_manifest

RESISTOR = {"type": "resistor", "resistance_ohm": 72}
LOADS = ["vacuum_cleaner", "switching_supply", "air_compressor", "fluorescent_lamps", "halogen_lamps", "hand_tool"]


def solved(*branches):
    supply = {"frequency_hz": 49.9, "resistance_ohm": 0.2}
    keys = {"duration_s": 0.8, "settle_s": 0.7, "sample_rate_hz": 40_000, "step_s": 5e-6, "supply": supply}
    return solve(Scenario.model_validate(keys | {"branch": branches}), voltage=False)


def proposed(samples, gap=None):
    current, voltage = (None if s is None else Waveform(s.astype(np.float32), RATE_HZ) for s in (samples, gap))
    return proposed_onset(current, 50, voltage)


@pytest.mark.parametrize("load", LOADS)
def test_an_arc_is_found_beside_each_load_and_none_without_it(load):
    running = {"load": {"type": load}}
    solution = solved(running, {"load": RESISTOR, "arc": {"model": "dynamic", "onset_s": 0.403}})
    assert proposed_onset(solution.current, 49.9).at_s == pytest.approx(solution.arc_onset_s, abs=0.01)
    assert proposed_onset(solved(running).current, 49.9) is None


def test_a_steady_textbook_arc_is_found():
    solution = solved({"load": RESISTOR, "arc": {"model": "cassie", "onset_s": 0.305}})
    assert proposed_onset(solution.current, 49.9).at_s == pytest.approx(0.305, abs=0.01)


def test_a_load_that_is_switched_on_is_no_arc_and_hides_none():
    step = sine(1.5, 8) * (times(1.5) > 0.3)
    assert proposed(sine(1.5) + step) is None
    assert proposed(arc(1.5, 0.9)[0] + step).at_s == pytest.approx(0.9, abs=0.01)


def test_a_short_arc_that_a_device_cleared():
    assert proposed(arc(2, 0.5)[0] * (times(2) < 0.58)).at_s == pytest.approx(0.5, abs=0.01)


def test_the_real_arc_is_arcing_from_its_first_cycle(shared_data, hil):
    about = hil("inspect", shared_data / "recordings/series-arc.csv", "--sample-rate-hz", 5000, "--json").json
    assert (about["arc_onset_s"], about["mains_hz"]) == (0, pytest.approx(50, abs=0.1))


@pytest.mark.parametrize("onset_s", [0.3, 0.3013, 0.305, 0.3098])
@pytest.mark.parametrize("probe", [1, 0.01])
def test_the_gaps_voltage_gives_the_onset_within_its_uncertainty(onset_s, probe):
    current, gap = arc(0.6, onset_s)
    noise = np.random.default_rng(1).normal(2, 1.5, len(gap))
    onset = proposed(current, (gap + noise) * probe)
    assert abs(onset.at_s - onset_s) <= onset.uncertainty_s < 1e-3


def test_an_open_gap_is_no_arc_until_current_flows():
    current, gap = arc(0.6, 0)
    on = times(0.6) >= 0.305
    assert proposed(current * on, np.where(on, gap, sine(0.6, 230))).at_s == pytest.approx(0.305, abs=3e-4)


def test_inspect_measures_the_mains_and_the_usable_band(hil, tmp_path):
    rng = np.random.default_rng(0)
    lines = np.fft.rfft(rng.normal(0, 0.3, RATE_HZ))
    lines[3000:] = 0
    path = write_csv(
        tmp_path / "a.csv", current_a=sine(1, hz=59.7) + np.fft.irfft(lines) + rng.normal(0, 0.01, RATE_HZ)
    )
    about = hil("inspect", path, "--json", "--plot", tmp_path / "a$_$.png").json
    assert about["mains_hz"] == pytest.approx(59.7, abs=0.02)
    assert about["channels"][0]["bandwidth_hz"] == pytest.approx(3000, rel=0.1)
    assert (tmp_path / "a$_$.png").stat().st_size > 10_000


def test_an_import_is_ready_to_play(hil, tmp_path):
    current, gap = arc(1, 0.605)
    path = write_csv(tmp_path / "Prüfung #1.csv", CH1=gap, CH2=current / 10 + 0.1)
    options = ["--channel", "ch2", "--amps-per-unit", 10, "--arc-voltage-channel", 1, "--start-s", 0.4]
    assert hil("import", path, "--into", tmp_path / "out", *options).status == 0
    manifest = tmp_path / "out/Prüfung #1.toml"
    keys = tomllib.loads(manifest.read_text(encoding="utf-8"))
    assert (keys["sha256"], keys["onset_proposed"]) == (hashlib.sha256(path.read_bytes()).hexdigest(), True)
    assert manifest.with_suffix(".png").exists()
    take = load_labelled(manifest)
    assert take.arc_onset_s == pytest.approx(0.205, abs=take.onset_uncertainty_s)
    assert take.current.samples == pytest.approx(current[8000:], abs=0.05)

    manifest.write_text(edited := manifest.read_text(encoding="utf-8") + "# confirmed\n", encoding="utf-8")
    assert "already imported" in hil("import", path, "--into", tmp_path / "out", *options).out
    assert hil("import", path, "--into", tmp_path / "out", *options[:-1], 0.2).status == 0
    assert manifest.read_text(encoding="utf-8") == edited
    assert len(list(manifest.parent.glob("*.toml"))) == 2


def test_nothing_is_labelled_hold_unasked_and_one_bad_file_stops_no_other(hil, tmp_path):
    clean = write_csv(tmp_path / "clean.csv", current_a=sine(0.5))
    arcing = write_csv(tmp_path / "arcing.csv", current_a=arc(0.8, 0.3)[0])
    done = hil("import", clean, arcing, "--into", tmp_path / "out")
    assert (done.status, "--expect hold" in done.err) == (2, True)
    assert [path.name for path in (tmp_path / "out").glob("*.toml")] == ["arcing.toml"]
    assert hil("import", clean, "--into", tmp_path / "out", "--expect", "hold").status == 0
    assert load_labelled(tmp_path / "out/clean.toml").expect == "hold"


def test_likeness_measures_a_constructed_arc(hil, tmp_path):
    """It strikes 2.5 ms after each zero, at 71 % of the peak; the sine is under 10 % for its last 0.32 ms."""
    manifest = write_manifest(tmp_path / "a.toml", sine(0.5) * (np.arange(10_000) % 200 >= 50), arc_onset_s=0)
    figures = hil("likeness", manifest, "--json", "--plot", tmp_path / "a.png").json
    own = figures["recorded"]
    assert own["shoulder_median_ms"] == pytest.approx(2.82, abs=0.1)
    assert own["reignition_step_median_percent"] == pytest.approx(73, abs=3)
    assert own["cycle_rms_spread_percent"] == 0
    assert figures["simulated"]["rms_a"] == pytest.approx(own["rms_a"], rel=0.02)
    assert (tmp_path / "a.png").exists()


def test_likeness_gives_the_real_arcs_known_shoulders(hil, shared_data):
    own = hil("likeness", shared_data / "recordings/series-arc.toml", "--json").json["recorded"]
    assert [value for name, value in own.items() if "shoulder" in name] == [1.0, 1.4, 3.2, 0.86]
