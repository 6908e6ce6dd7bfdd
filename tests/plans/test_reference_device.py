import shutil

import pytest

from tests.conftest import ROOT
from tests.plans.detectors import REFERENCE

SAMPLE = "sudden or cable_cutting or vacuum_cleaner-B or air_compressor-A or cross_talk"


def test_the_main_job_passes_and_writes_its_report(run_plan):
    run = run_plan("testplans/iec62606")
    assert (run.status, run.run["verdict"], run.run["exclusions"]) == (0, "pass", [])
    assert len(run.shots) == 3 * len(run.run["required"]) > 300
    assert (run.folder / "report.pdf").read_bytes().startswith(b"%PDF")
    assert any("-5 °C was not applied" in " ".join(s["notes"]) for s in run.shots if s["clause"] == "9.9.2.5")


@pytest.mark.parametrize(
    ("plan", "cases", "lowest_a"),
    [("gbt31143", SAMPLE, 3), ("ul1699", "clearing or point_contact or hand_tool-B", 5), ("household", "kettle", 6.48)],
)
def test_the_other_plans_play_their_own_cases(run_plan, plan, cases, lowest_a):
    run = run_plan(f"testplans/{plan}", "-k", cases, repeat=1)
    played = [shot for shot in run.shots if shot["clause"] != "load-in-home"]
    assert {shot["verdict"] for shot in played} == {"pass"}
    assert min(shot["test_current_a"] for shot in played if shot["expect"] == "trip") == pytest.approx(
        lowest_a, abs=0.02
    )
    assert run.run["claims_conformity"] == (plan != "household")


@pytest.mark.parametrize(
    "flaws",
    [
        "gain = -1\noffset_a = 0.8\nfull_scale_a = 128\nbits = 10\nnoise_a = 0.03",
        'sensor = "current_transformer"\nsensor_low_hz = 8\nsensor_high_hz = 3000\nsaturation_a = 150',
    ],
    ids=["reversed, offset and coarse", "drooping, narrow and saturating"],
)
def test_it_copes_with_a_real_sensor(run_plan, write_device, flaws):
    device = write_device(REFERENCE + "Detector = Right", input=flaws, rated_current_a=63)
    run = run_plan("testplans/iec62606", "-k", f"{SAMPLE} or (disturbing and 90deg)", dut=device, repeat=1)
    assert {shot["verdict"] for shot in run.shots} == {"pass"}


def test_it_trips_on_the_real_arc_and_holds_on_real_appliances(run_plan, shared_data):
    run = run_plan("testplans/recorded", recordings=shared_data / "recordings")
    assert sorted((shot["expect"], shot["verdict"]) for shot in run.shots) == [("hold", "pass")] * 5 + [
        ("trip", "pass")
    ]


def test_a_plan_can_choose_the_arc_generator_and_a_stricter_table(run_plan, tmp_path):
    plan = shutil.copytree(ROOT / "testplans/iec62606", tmp_path / "own")
    (plan / "plan.toml").write_text('title = "Own"\nstandard = "house.toml"\narc_source = "generator"')
    (plan / "house.toml").write_text(
        'base = "iec62606"\nname = "house"\nprovenance = "ours"\n[[series]]\nname = "Ours"\nprovenance = "ours"\n'
        'voltage_v = 230\ncurrents_flow = "while_arcing"\ncurrents_a = [2.5, 10]\nlimits_s = [0.8, 0.01]'
    )
    run = run_plan(plan, "-k", "sudden and (2.5A or 10A)", repeat=1)
    assert [(shot["limit_s"], shot["verdict"]) for shot in run.shots] == [(2, "pass"), (0.025, "fail")]
    assert (run.run["standard"], run.run["arc_source"]) == ("house", "generator")
