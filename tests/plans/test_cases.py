"""What the plans require, and what their stimuli hold."""

from collections import Counter

import numpy as np
import pytest

from hil.case import shot_seed
from hil.duts.device import load_device
from hil.errors import InputError
from hil.measure.half_cycles import most_in_window
from hil.plan.plan import Plan, covers
from hil.plan.setups import series_arc
from tests.conftest import ROOT


@pytest.fixture
def plan_for(write_device):
    def plan(name="iec62606", **keys):
        return Plan.load(ROOT / "testplans" / name, load_device(write_device("", **{"rated_current_a": 63, **keys})))

    return plan


def case_of(plan, case_id):
    return plan.case(plan.entries[case_id])


def currents(plan, clause):
    return [plan.case(entry).test_current_a for entry in plan.entries.values() if entry.clause == clause]


def test_currents_follow_the_rating(plan_for):
    plan = plan_for(rated_current_a=20)
    assert currents(plan, "9.9.2.2") == [2.5, 5, 10, 16, 20]
    assert currents(plan, "9.9.2.3") == currents(plan, "9.9.2.4") == currents(plan, "9.9.2.5") == [2.5, 20]
    assert currents(plan, "9.9.3.2") == [75, 100, 150, 200, 300, 500]
    assert currents(plan_for(rated_voltage_v=120, mains_hz=60, rated_current_a=32), "9.9.2.2") == [5, 10, 16, 32]
    assert currents(plan_for("gbt31143", rated_current_a=25), "9.9.2.2") == [3, 6, 13, 20, 25]
    assert currents(plan_for("ul1699", rated_voltage_v=120, mains_hz=60, rated_current_a=20), "clearing") == [
        5,
        10,
        20,
        30,
    ]
    assert {entry.repeats for entry in plan.entries.values()} == {3}


def test_all_seven_loads_meet_all_five_configurations(plan_for):
    masked = [e.parameters for e in plan_for().entries.values() if "configuration" in e.parameters]
    pairs = {(p["masking_load"], p["configuration"]) for p in masked}
    assert len({load for load, _ in pairs}) == 7
    assert Counter(configuration for _, configuration in pairs) == dict.fromkeys(["A", "B", "C", "D", "D-supply"], 7)


def test_only_dimmed_lamps_are_waived(plan_for):
    plan = plan_for()
    waived = {entry.id for entry in plan.entries.values() if plan.case(entry).waiver}
    settings = ("60deg", "90deg", "120deg", "minimum")
    assert waived == {f"9.9.4.2/masked_arc/dimmer/{setting}/{c}" for setting in settings for c in "AC"}


def test_the_limit_follows_the_arcs_own_branch(plan_for):
    plan = plan_for()
    cases = {c: case_of(plan, f"9.9.4.2/masked_arc/fluorescent_lamps/{c}") for c in ["A", "B", "C", "D", "D-supply"]}
    assert cases["B"].test_current_a == cases["D-supply"].test_current_a == 2.5
    assert cases["A"].test_current_a == cases["C"].test_current_a == pytest.approx(5.5, abs=0.1)
    assert cases["D"].test_current_a == pytest.approx(5.5 + 230 / 72, abs=0.1)
    assert cases["A"].limit.time_s == pytest.approx(0.5 - 0.05 * (cases["A"].test_current_a - 5))
    running, starting = (case_of(plan, f"9.9.4.2/masked_arc/air_compressor/{s}A") for s in ("", "starting/"))
    assert starting.limit == running.limit


@pytest.mark.parametrize(
    ("name", "case_id", "before_a"),
    [
        ("iec62606", "9.9.2.2/series_arc/10A", 230 / 18.2),
        ("iec62606", "9.9.2.5/arc_at_limits/2.5A/0.85Un/-5C", 195.5 / (145.5 / 2.5 + 0.2)),
        ("gbt31143", "9.9.2.2/series_arc/13A", 230 / (230 / 13 + 0.2)),
        ("iec62606", "9.9.2.3/load_onto_arc/63A", 0),
        ("iec62606", "9.9.3.1/parallel_arc/75A", 0),
    ],
)
def test_the_current_before_the_arc(plan_for, name, case_id, before_a):
    stimulus = case_of(plan_for(name), case_id).stimulus(1)
    assert stimulus.current.between(0, 0.3).rms == pytest.approx(before_a, rel=0.01, abs=0.05)


def test_a_tables_current_flows_while_arcing(plan_for):
    stimulus = case_of(plan_for(), "9.9.2.2/series_arc/10A").stimulus(1)
    assert stimulus.current.between(stimulus.arc_onset_s).rms == pytest.approx(10, rel=0.06)


def test_each_shot_has_its_own_onset_phase_and_mains(plan_for):
    case = case_of(plan_for(), "9.9.2.2/series_arc/32A")
    shots = [case.stimulus(shot_seed(1, case.id, repeat)) for repeat in range(12)]
    assert 0.3 <= min(s.arc_onset_s for s in shots) < max(s.arc_onset_s for s in shots) - 0.1
    assert np.ptp([s.current.samples[round(s.arc_onset_s * 200e3) - 2] for s in shots]) > 60
    lead = shots[0].current.between(0, 0.3).samples
    spectrum = np.abs(np.fft.rfft(lead * np.hanning(len(lead))))
    assert 0.008 < spectrum[75] / spectrum[15] < 0.035
    assert case.stimulus(shot_seed(1, case.id, 3)).sha256 == shots[3].sha256
    assert len({s.sha256 for s in shots}) == 12


def test_closing_onto_an_arc_starts_with_the_supply(plan_for):
    stimulus = case_of(plan_for(), "9.9.2.4/closing_onto_arc/63A").stimulus(1)
    assert stimulus.power_up
    assert stimulus.arc_onset_s < 0.02


@pytest.mark.parametrize("current_a", [75, 150, 500])
def test_a_parallel_arc_sputters_with_half_cycles_to_spare(plan_for, current_a):
    case = case_of(plan_for(), f"9.9.3.2/cable_cut/{current_a}A")
    for seed in range(5):
        stimulus = case.stimulus(seed)
        starts_s = stimulus.arcing_half_cycles_s
        assert case.limit.half_cycles + 2 <= most_in_window(starts_s, 0.5) < 46
        assert np.abs(stimulus.current.samples).max() == pytest.approx(current_a * (325 - 28) / 230, rel=0.08)
        assert starts_s[0] == stimulus.arc_onset_s


def test_a_disturbing_load_starts_five_times_and_runs_for_five_seconds(plan_for):
    current = case_of(plan_for(), "9.9.5/disturbing_load/hand_tool").stimulus(1).current
    on = np.abs(current.samples[: len(current.samples) // 2000 * 2000]).reshape(-1, 2000).max(axis=1) > 0.5
    assert np.diff(np.flatnonzero(np.diff(on)))[::2] / 100 == pytest.approx([5] * 5, abs=0.03)


def test_a_neighbours_arc_reaches_the_device_only_through_the_supply(plan_for):
    stimulus = case_of(plan_for(), "9.9.5/neighbouring_arc/5A").stimulus(1)
    before, during = (np.abs(np.diff(stimulus.current.between(*span).samples)).max() for span in ((0, 0.3), (0.7, 2)))
    assert stimulus.arc_onset_s is None
    assert during > 10 * before
    assert stimulus.current.between(0.7).rms == pytest.approx(stimulus.current.between(0, 0.3).rms, rel=0.01)


def test_a_test_cannot_turn_a_required_trip_into_a_hold(plan_for):
    with pytest.raises(InputError, match="must trip"):
        plan_for().entry("9.9.2.2", series_arc(5), "hold")


def test_a_standard_that_lists_a_case_twice_is_refused(write_device, tmp_path):
    test = '[[test]]\nclause = "1"\ntitle = ""\nsetup = "series_arc"\ncurrents = [5]\n'
    (tmp_path / "own.toml").write_text('base = "iec62606"\nname = "own"\nprovenance = "ours"\n' + test * 2)
    (tmp_path / "plan.toml").write_text('title = ""\nstandard = "own.toml"')
    with pytest.raises(InputError, match="lists 1/series_arc/5A twice"):
        _ = Plan.load(tmp_path, load_device(write_device(""))).entries


def test_an_exclusion_covers_whole_names_only():
    assert covers("9.9.3", "9.9.3.1/parallel_arc/75A")
    assert not covers("9.9.2.2/series_arc/2", "9.9.2.2/series_arc/2.5A")
    assert not covers("9.9.4.2/masked_arc/dimmer/full/D", "9.9.4.2/masked_arc/dimmer/full/D-supply")


def test_the_household_has_the_papers_appliances_and_conditions(plan_for):
    plan = plan_for("household")
    counts = Counter(entry.clause for entry in plan.entries.values() if entry.expect == "trip")
    assert list(counts.values()) == [12, 12, 4, 12, 4, 11, 24]
    assert not plan.claims_conformity
    assert plan.basis()["home"]["circuit"]["kitchen"]["kettle"]["watts"] == 1500
    assert "microwave_oven" in plan.basis()["loads"]
    case = case_of(plan, "load-in-home/water_dispenser")
    assert case.test_current_a == pytest.approx(550 / 230, abs=0.02)
    assert (case.limit.time_s, case.waiver) == (1, None)
    assert case.stimulus(1).current.between(0, 0.3).rms == pytest.approx(50, abs=5)
    assert "over the rated 16 A" in case_of(plan_for("household", rated_current_a=16), case.id).waiver
