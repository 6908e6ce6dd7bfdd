"""Recordings in the `recorded` plan, and in place of a standard's simulated stimuli."""

import hashlib
from pathlib import Path

import numpy as np
import pytest

from hil.duts.device import load_device
from hil.errors import InputError
from hil.plan.plan import Plan
from tests.recordings.signals import arc, rms, sine, times, write_manifest

PLANS = Path(__file__).parents[2] / "testplans"
# Trips on its fifth shoulder: 0.6 ms or more at rest.
SHOULDERS = """
    class Detector:
        def reset(self):
            self.rest = self.shoulders = 0

        def feed(self, current_a):
            for n, resting in enumerate(np.abs(current_a) < 0.15):
                self.rest = (self.rest + 1) * resting
                self.shoulders += self.rest == 12
                if self.shoulders == 5:
                    return n
"""
DEAF = "class Detector:\n    def reset(self): ...\n    def feed(self, current_a): ..."


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "my recordings"


@pytest.fixture
def device(write_device):
    return write_device(SHOULDERS, sample_rate_hz=20_000)


@pytest.fixture
def case_of(folder, device):
    def make(case_id, plan="iec62606"):
        loaded = Plan.load(PLANS / plan, load_device(device), folder)
        return loaded.case(loaded.entries[case_id])

    return make


def by_name(done):
    return {shot["case"].removeprefix("recorded/"): shot for shot in done.shots}


def test_each_manifest_is_a_case_and_a_broken_one_stops_no_other(folder, device, run_plan):
    write_manifest(folder / "arc.toml", arc(0.8, 0.3)[0], arc_onset_s=0.3)
    write_manifest(folder / "led in.toml", arc(0.3, 0)[0], arc_onset_s=0, lead_in_s=0.5, scale_to_a=16)
    write_manifest(folder / "loads/kettle.toml", sine(0.04, hz=50.2), duration_s=2)
    write_manifest(folder / "faint.toml", arc(0.8, 0.3, rms=1)[0], arc_onset_s=0.3)
    write_manifest(folder / "doubtful.toml", arc(0.8, 0.3)[0], arc_onset_s=0.3, onset_uncertainty_s=0.2)
    write_manifest(folder / "lost.toml", file="lost.csv")
    (folder / "garbled.toml").write_text("expect = ")
    done = run_plan("testplans/recorded", dut=device, recordings=folder)
    shots = by_name(done)
    assert {name: shot["verdict"] for name, shot in shots.items()} == {
        "arc": "pass",
        "led in": "pass",
        "loads/kettle": "pass",
        "faint": "not_applicable",
        "doubtful": "inconclusive",
        "lost": "error",
        "garbled": "error",
    }
    assert (done.status, done.run["verdict"]) == (1, "incomplete")
    assert "no such file" in shots["lost"]["reason"] and "not valid TOML" in shots["garbled"]["reason"]
    assert [shots["arc"][key] for key in ("origin", "test_current_a", "limit_s")] == ["recorded", 10, 0.25]
    assert (shots["led in"]["limit_s"], shots["loads/kettle"]["duration_s"]) == (0.15, 2)
    assert "scaled by 1.600" in " ".join(shots["led in"]["notes"])


def test_silence_fails_only_on_an_arc_that_outlasts_its_limit(folder, write_device, run_plan):
    write_manifest(folder / "long.toml", arc(0.8, 0.3)[0], arc_onset_s=0.3)
    write_manifest(folder / "cleared.toml", arc(2, 0.3)[0] * (times(2) < 0.5), arc_onset_s=0.3)
    shots = by_name(run_plan("testplans/recorded", dut=write_device(DEAF), recordings=folder))
    assert (shots["long"]["verdict"], shots["cleared"]["verdict"]) == ("fail", "inconclusive")
    assert shots["cleared"]["test_current_a"] == pytest.approx(10, rel=0.03)


@pytest.mark.parametrize(("given", "cause"), [(False, "give --hil-recordings"), (True, "holds no manifest")])
def test_no_recordings_is_a_refusal(folder, device, run_plan, given, cause):
    folder.mkdir()
    done = run_plan("testplans/recorded", dut=device, **({"recordings": folder} if given else {}))
    assert done.status != 0
    assert cause in done.output and "Traceback" not in done.output


def test_the_reference_device_on_real_recordings(shared_data, run_plan):
    done = run_plan("testplans/recorded", recordings=shared_data / "recordings")
    shots = by_name(done)
    assert (done.status, [shot["verdict"] for shot in shots.values()]) == (0, ["pass"] * 6), done.output
    assert shots["series-arc"]["limit_s"] == pytest.approx(0.25 - 0.1 * 2.7 / 6, abs=0.001)


def test_a_recording_stands_in_for_its_case_alone(folder, device, run_plan):
    write_manifest(folder / "arc.toml", arc(0.8, 0.3, rms=9.5)[0], arc_onset_s=0.3, clause="9.9.2.2", lead_in_s=0.1)
    shots = run_plan("testplans/iec62606", "-k", "sudden and (10A or 16A)", dut=device, recordings=folder).shots
    recorded = [shot for shot in shots if shot["origin"] == "recorded"]
    assert [(s["case"], s["limit_s"], s["verdict"]) for s in recorded] == [("9.9.2.2/series_arc/10A", 0.25, "pass")] * 3
    assert len({shot["arc_onset_s"] for shot in recorded}) == 3
    assert len(shots) == 6


def test_a_higher_current_than_the_cases_shortens_the_limit(folder, case_of):
    write_manifest(folder / "a.toml", arc(0.8, 0.3, rms=10.6)[0], arc_onset_s=0.3, clause="9.9.2.2")
    assert case_of("9.9.2.2/series_arc/10A").limit.time_s == pytest.approx(0.24)


def test_a_table_of_currents_before_arcing(folder, case_of):
    write_manifest(folder / "a.toml", arc(0.8, 0.3, rms=13 * 170 / 220)[0], arc_onset_s=0.3, clause="9.9.2.2")
    case = case_of("9.9.2.2/series_arc/13A", "gbt31143")
    assert (case.origin, case.limit.time_s) == ("recorded", 0.25)


def test_a_masking_case_made_of_two_recordings(folder, case_of):
    write_manifest(folder / "load.toml", sine(0.1, 6))
    keys = {"clause": "9.9.4.2", "masking_load": "vacuum_cleaner", "configuration": "B", "add_load": "load.toml"}
    write_manifest(folder / "a.toml", arc(0.5, 0.2, rms=3)[0], arc_onset_s=0.2, scale_to_a=2.5, duration_s=1.5, **keys)
    case = case_of("9.9.4.2/masked_arc/vacuum_cleaner/B")
    assert (case.test_current_a, case.limit.time_s, case.masking_load) == (2.5, 1, "vacuum_cleaner")
    assert rms(case.stimulus(1).current.between(0.2).samples) == pytest.approx(8.5, rel=0.02)


def test_a_masking_load_in_the_arcs_branch_is_judged_by_its_current_before_the_arc(folder, case_of):
    current = arc(0.8, 0.3, rms=8)[0]
    keys = {"clause": "9.9.4.2", "masking_load": "hand_tool", "configuration": "A"}
    write_manifest(folder / "a.toml", current, arc_onset_s=0.3, **keys)
    assert case_of("9.9.4.2/masked_arc/hand_tool/A").test_current_a == pytest.approx(rms(current[:4000]), rel=1e-3)


def test_a_parallel_arc_is_counted_and_needs_enough_half_cycles(folder, case_of):
    def stimulus(end_s):
        current = arc(0.8, 0.3, rms=80)[0] * (times(0.8) >= 0.3) * (times(0.8) < end_s)
        write_manifest(folder / "a.toml", current, arc_onset_s=0.3, clause="9.9.3.1", prospective_current_a=100)
        case = case_of("9.9.3.1/parallel_arc/100A")
        assert (case.limit.half_cycles, case.limit.time_s) == (10, None)
        return case.stimulus(1)

    assert np.floor(np.array(stimulus(0.42).arcing_half_cycles_s) * 100).tolist() == list(range(30, 42))
    with pytest.raises(InputError, match=r"holds 11 arcing half-cycles within 0\.5 s, and needs 12"):
        stimulus(0.41)


def test_half_cycles_are_counted_from_the_earliest_that_the_arc_may_have_begun(folder, case_of):
    current = arc(0.8, 0.3, rms=80)[0] * (times(0.8) >= 0.3)
    keys = {"clause": "9.9.3.1", "prospective_current_a": 100}
    write_manifest(folder / "a.toml", current, arc_onset_s=0.32, onset_uncertainty_s=0.02, **keys)
    assert 0.3 < case_of("9.9.3.1/parallel_arc/100A").stimulus(1).arcing_half_cycles_s[0] < 0.31


@pytest.mark.parametrize(
    ("keys", "case_id", "cause"),
    [
        ({"clause": "9.9.9"}, "", "fit no case"),
        ({"clause": "9.9.2.2", "scale_to_a": 12.7}, "", r"fit no case at 12\.7 A"),
        ({"clause": "9.9.4.2", "masking_load": "hand_tool", "configuration": "B"}, "", "give `arc_current_a`"),
        ({"clause": "9.9.2.2", "arc_current_a": 2.5}, "", "only configurations B and C"),
        ({"clause": "9.9.2.4", "scale_to_a": 16}, "9.9.2.4/closing_onto_arc/16A", "must begin there"),
    ],
)
def test_a_stand_in_that_would_ease_its_case_is_refused(folder, case_of, keys, case_id, cause):
    write_manifest(folder / "a.toml", arc(0.8, 0.3)[0], arc_onset_s=0.3, **keys)
    with pytest.raises(InputError, match=cause):
        case_of(case_id).stimulus(1)


def test_a_short_load_cannot_stand_for_five_seconds_of_running(folder, case_of):
    write_manifest(folder / "a.toml", sine(0.1), clause="9.9.5", masking_load="hand_tool")
    with pytest.raises(InputError, match="needs 5 s"):
        case_of("9.9.5/disturbing_load/hand_tool").stimulus(1)


def test_two_recordings_for_one_case_are_refused(folder, case_of):
    for name in "ab":
        write_manifest(folder / f"{name}.toml", arc(0.8, 0.3)[0], arc_onset_s=0.3, clause="9.9.2.2")
    with pytest.raises(InputError, match="both stand for"):
        case_of("9.9.2.2/series_arc/10A")


def test_the_exported_stimulus_is_the_one_that_the_plan_plays(device, run_plan, hil, tmp_path):
    (shot,) = run_plan("testplans/iec62606", "-k", "sudden and 16A", dut=device, seed=7, repeat=2).shots
    options = ["--dut", device, "--seed", 7, "--repeat", 2, "-o", tmp_path / "shot.npz"]
    assert hil("export", PLANS / "iec62606", shot["case"], *options).status == 0
    with np.load(tmp_path / "shot.npz") as file:
        assert hashlib.sha256(file["current_a"].tobytes()).hexdigest() == shot["stimulus_sha256"]
        assert file["arc_onset_s"] == shot["arc_onset_s"]
    assert "9.9.2.2/series_arc/16A" in hil("export", PLANS / "iec62606", "9.9.2.2/series_arc/17A", *options).err
