"""The bench as a user meets it: its file, a plan, `hil doctor` and `hil emulate`."""

import re
import subprocess
from contextlib import closing
from datetime import date, timedelta

import pytest

from hil.bench.bench import load_bench
from hil.cli import main
from hil.duts.device import load_device
from hil.emulators.rack import Rack
from hil.errors import InputError
from tests.bench import lab

PLAN = "testplans/iec62606"
WIRED = lab.ROOT / "devices/wired.toml"
BAND = "band_hz = [0, 16000]"


def test_the_plan_gives_the_virtual_benchs_times_and_verdicts(run_plan, write_device):
    dut = write_device(lab.KNOWN_DELAY.format(threshold_a=1.5, delay_s=0.2), input=BAND)
    words = (PLAN, "-k", "switched or closing or cross_talk")
    virtual, rack = run_plan(*words, dut=dut, repeat=1), run_plan(*words, dut=dut, repeat=1, bench=lab.EMULATED)
    assert [shot["verdict"] for shot in rack.shots] == [shot["verdict"] for shot in virtual.shots], rack.output
    assert {"pass", "fail"} == {shot["verdict"] for shot in rack.shots}
    for ours, theirs in zip(rack.shots, virtual.shots, strict=True):
        if theirs["trip_time_s"]:
            assert abs(ours["trip_time_s"] - theirs["trip_time_s"]) <= ours["uncertainty_s"] <= 0.2e-3
    assert rack.run["level"] == "signal" and rack.run["bench"]["emulated"]
    assert [row["role"] for row in rack.run["bench"]["equipment"]] == ["source", "switch", "supply", "digitiser"]
    assert "*TRG" in (rack.folder / "logs/instruments.log").read_text(encoding="utf-8")


def test_expired_calibration_bars_a_pass(run_plan, tmp_path):
    yesterday = date.today() - timedelta(1)
    bench = lab.write_bench(tmp_path, digitiser={"calibration_due": yesterday})
    run = run_plan(PLAN, "-k", "sudden and 16A", dut=WIRED, bench=bench, repeat=1)
    assert [shot["verdict"] for shot in run.shots] == ["pass"], run.output
    assert run.status == 1 and f"the calibration of the digitiser was due on {yesterday}" in run.run["shortfalls"]


def test_workers_are_refused(run_plan):
    run = run_plan(PLAN, "-k", "sudden", "-n", "1", bench=lab.EMULATED)
    assert run.status and "leave out -n" in run.output


def test_hil_emulate_serves_a_rack_for_other_commands(tmp_path, write_device, capsys):
    dut, served = (
        write_device(lab.KNOWN_DELAY.format(threshold_a=13.5, delay_s=0.05), input=BAND),
        tmp_path / "a é.toml",
    )
    bench = lab.write_bench(tmp_path, supply={"settle_s": 0}, switch={"settle_s": 0})
    words = [*lab.HIL, "emulate", "--bench", bench, "--dut", dut, "-o", served]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as rack:
        try:
            assert all("127.0.0.1" in rack.stdout.readline() for _ in range(4))
            assert "Serving" in rack.stdout.readline()
            assert main(["doctor", "--bench", str(served), "--dut", str(WIRED)]) == 0, capsys.readouterr().out
            assert main(["emulate", "-o", str(served)]) == 2
        finally:
            rack.terminate()
    assert rack.returncode == 0 and not served.exists()
    checks = re.findall(r"^ok +(\w+)", capsys.readouterr().out, re.MULTILINE)
    assert checks[4:] == ["calibration", "wiring", "gain", "bandwidth", "noise", "timing", "trip"]


@pytest.mark.parametrize(
    ("changes", "threshold_a", "fix"),
    [
        ({"source": {"load_ohm": 50}}, 13.5, "FIX gain .* leave out `load_ohm`"),
        ({"source": {"calibration_due": date(2020, 1, 1)}}, 13.5, "FIX calibration .* due on 2020-01-01"),
        ({"digitiser": {"inputs": {"current_a": 1}}}, 13.5, "FIX wiring .* must include the trip line"),
        ({**lab.DAQ, "source": lab.DAQ["source"] | {"max_rate_hz": 20_000}}, 13.5, "FIX bandwidth .* faster source"),
        ({}, 1000, "FIX trip .* check the trip wire"),
    ],
    ids=["gain", "calibration", "wiring", "bandwidth", "trip"],
)
def test_the_doctor_says_what_to_fix(tmp_path, capsys, monkeypatch, changes, threshold_a, fix):
    monkeypatch.setattr("hil.duts.device.load_device", lambda path: lab.device(threshold_a=threshold_a))
    assert main(["doctor", "--bench", str(lab.write_bench(tmp_path, **changes))]) == 1
    assert re.search(fix, capsys.readouterr().out)


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"source": {"adress": "x"}}, "unknown key `source.adress`"),
        ({"source": {"driver": "siglent"}}, "expected one of keysight_33500"),
        ({"source": {"driver": "rigol_ds1000z"}}, "is no source"),
        ({"source": {"driver": "absent.py:Source"}}, "does not load"),
        ({"source": {"max_v": None}}, "`source.max_v` is required"),
        ({"source": {"calibration_due": "01/02/2027"}}, "`source.calibration_due`"),
        ({"digitiser": None}, "needs a \\[digitiser\\]"),
        ({"digitiser": {"sync": 1}}, "both `sync` and one of `inputs`"),
        ({"level": "power"}, "\\[amplifier\\]"),
        ({"switch": {"address": "tcp://relays"}}, "expected tcp://HOST:PORT"),
        ({"switch": {"coils": {"power": 0, "reset": 0}}}, "each only once"),
        ({"switch": {"coils": {"reset": 1}}}, "always_powered"),
        ({"reset": {"relay": "rest"}}, "`reset.relay` is 'rest'"),
        ({"reset": {"prompt": "Press it"}}, "exactly one of"),
        ({"climate": {"relay": "reset"}}, "climate.confirm"),
        ({"rack": None}, "`source.address` is required"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_bench_file(tmp_path, changes, named):
    with pytest.raises(InputError, match=named):
        load_bench(lab.write_bench(tmp_path, **changes))


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("band_hz = [0, 16_000]", "", "`input.band_hz` is required"),
        ("[-10, 10]", "[0.5, 3]", "the 0 V of an output that is off"),
        (", limits_v = [-10, 10]", "", "`limits_v` is required"),
        ('"level"', '"pulse"', "`pulse_s` go together"),
        ("mains_referenced = false", "", "`terminals.mains_referenced` is required"),
        ("opening_time_s = 0.01", "", "`opening_time_s` is required"),
    ],
)
def test_a_wrong_wired_device(tmp_path, old, new, named):
    (tmp_path / "device.toml").write_text(WIRED.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
    with pytest.raises(InputError, match=named):
        load_device(tmp_path / "device.toml")


def test_the_shipped_benches_load_and_name_only_loopback():
    for path in (lab.ROOT / "fixtures/benches").glob("*.toml"):
        for settings in getattr(load_bench(path), "instruments", {}).values():
            assert not settings.address or "127.0.0.1" in settings.address


def test_the_driver_on_the_docs_page_works_from_outside_the_package(tmp_path):
    page = (lab.ROOT / "docs/bench.md").read_text(encoding="utf-8")
    (tmp_path / "my_supply.py").write_text(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], encoding="utf-8")
    with closing(Rack(load_bench(lab.write_bench(tmp_path)), lab.device(), tmp_path)) as rack:
        rack.plug()
        changes = {role: {"address": settings.address} for role, settings in rack.file.instruments.items()}
        changes["supply"] |= {"driver": "my_supply.py:MySupply", "range_v": 310, "settle_s": 0}
        with lab.open_bench(tmp_path, rack=None, **changes) as bench:
            assert lab.fire(bench, lab.arc(supply_ratio=1.1)).verdict == "pass"
            assert rack.emulators["supply"].state[1]["volts"] == pytest.approx(253)
        assert lab.live(rack) == []

        changes["source"]["serial_number"] = "MY123"
        with (
            pytest.raises(InputError, match="the source is unit 'EMULATED'"),
            lab.open_bench(tmp_path, rack=None, **changes),
        ):
            pass
