"""The IEC plan on each kind of device, as a user runs it."""

import pytest

from tests.conftest import ROOT
from tests.devices.kit import ABOVE

SOME = ("testplans/iec62606", "-k", "(sudden and (2.5A or 32A)) or (closing and 63A)")


@pytest.mark.parametrize(("kind", "model"), [("pi", "reference.tflite"), ("stm32", "vmd-lightgbm.txt")])
def test_the_trip_sample_is_the_same_in_process_over_ssh_and_over_modbus(run_plan, kind, model):
    here = run_plan(*SOME, repeat=1, dut=(ROOT / "devices" / model).with_suffix(".toml"))
    samples = [round(shot["trip_at_s"] * here.run["device"]["input"]["sample_rate_hz"]) for shot in here.shots]
    assert len(samples) == 3
    there = run_plan(*SOME, repeat=1, dut=ROOT / f"devices/{kind}-emulated.toml")
    assert [shot["diagnostics"]["trip_sample"] for shot in there.shots] == samples
    assert all(a["trip_at_s"] > b["trip_at_s"] for a, b in zip(there.shots, here.shots, strict=True))
    assert there.run["level"] == "processor"
    assert there.run["device"]["identity"][f"{model} sha256"] == here.run["device"]["identity"][f"{model} sha256"]
    assert not [path for path in there.folder.rglob("*") if path.is_file() and b"PRIVATE KEY" in path.read_bytes()]


@pytest.mark.parametrize("kind", ["pi", "stm32"])
def test_a_stand_in_plugs_into_the_emulated_rack(run_plan, kind):
    bench, dut = ROOT / "fixtures/benches/emulated.toml", ROOT / f"devices/{kind}-emulated.toml"
    result = run_plan("testplans/iec62606", "-k", "sudden and 2.5A", repeat=1, bench=bench, dut=dut)
    assert [shot["verdict"] for shot in result.shots] == ["pass"], result.output
    assert result.run["level"] == "signal"


def test_the_c_example_clears_a_plain_arc_and_trips_on_a_dimmer(run_plan):
    cases = "(sudden and 16A) or (disturbing and 90deg)"
    result = run_plan("testplans/iec62606", "-k", cases, repeat=1, dut=ROOT / "devices/threshold-c.toml")
    assert [shot["verdict"] for shot in result.shots] == ["pass", "fail"]
    assert result.run["device"]["identity"]["detector version"] == "threshold 1.0"


def test_a_device_that_always_hangs_does_not_stall_the_run(run_plan, write_device):
    dut = write_device(ABOVE.replace("self.seen += len(current_a)", "time.sleep(600)"), timeout_s=0.2)
    result = run_plan("testplans/iec62606/test_series_arcs.py", dut=dut)
    reasons = [shot["reason"] for shot in result.shots if shot["verdict"] == "error"]
    assert len(reasons) == len(result.shots) > 20
    assert sum(not reason.startswith("not played") for reason in reasons) == 4
    assert (result.status, result.run["verdict"]) == (1, "incomplete")
