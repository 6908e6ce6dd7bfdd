"""Whatever is wrong with the bench is an error that names it, and never the device's pass or fail."""

import pytest

from hil.emulators.harness import Faults
from hil.errors import BenchError, DeviceError
from tests.bench import lab
from tests.bench.lab import arc, device, fire, load, open_bench


@pytest.fixture(scope="module")
def proven(tmp_path_factory):
    with open_bench(tmp_path_factory.mktemp("trust")) as bench:
        yield bench


@pytest.fixture
def bench(proven):
    proven.rack.harness.faults = Faults()
    assert fire(proven, arc()).verdict == "pass"
    return proven


@pytest.mark.parametrize(
    ("faults", "named"),
    [
        (Faults(gain=2), "set for a 50 Ω load"),
        (Faults(gain=0.5), "has a 50 Ω load"),
        (Faults(gain=0.92), "the gain is 0.92"),
        (Faults(gain=-1), "polarity is reversed"),
        (Faults(gain=0), "output is dead"),
        (Faults(clip_ratio=0.75), "clipped"),
        (Faults(noise_ratio=0.03), "noise in the device's band"),
        (Faults(bandwidth_hz=3000), "is lost"),
        (Faults(cut_at_s=0.06), "cut off at 0.06"),
        (Faults(cut_at_s=0.13), "cut off at 0.13"),
        (Faults(trip_wire_open=True), "no longer trips"),
        (Faults(input_wire_open=True), "no longer trips"),
        (Faults(stuck={"power": False}), "no power with its relay closed"),
        (Faults(stuck={"reset": True}), "no longer trips"),
        (Faults(stuck={"reset": False}), "was not reset"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_is_named(bench, faults, named):
    bench.rack.harness.faults = faults
    bench.rack.harness.update()
    # Where the device itself may be at fault, the error is of the kind that is never retried.
    with pytest.raises(DeviceError if named == "no longer trips" else BenchError, match=named):
        fire(bench, arc())
    assert lab.live(bench.rack) == []


@pytest.mark.parametrize("faults", [Faults(trip_wire_open=True), Faults(input_wire_open=True), Faults(gain=0.5)])
def test_a_hold_is_not_believed_on_a_broken_bench(bench, faults):
    assert fire(bench, load(peak_a=16)).verdict == "fail"
    bench.rack.harness.faults = faults
    with pytest.raises((BenchError, DeviceError)):
        fire(bench, load(peak_a=16))


def test_a_wire_that_is_loose_only_during_the_hold_is_found_out(bench):
    faults = bench.rack.harness.faults
    faults.trip_wire_open = True
    bench.rig.after_burst, restore = lambda: setattr(faults, "trip_wire_open", False), bench.rig.after_burst
    with pytest.raises(DeviceError, match="while proving the trip line: the trip line is not idle"):
        fire(bench, load(peak_a=16))
    bench.rig.after_burst = restore


def test_what_happens_after_the_trip_does_not_matter(bench):
    bench.rack.harness.faults.cut_at_s = 0.157
    assert fire(bench, arc()).verdict == "pass"


def test_the_generators_own_load_setting_doubles_the_signal(tmp_path):
    with (
        open_bench(tmp_path, source={"load_ohm": 50}) as bench,
        pytest.raises(BenchError, match="leave out `load_ohm`"),
    ):
        fire(bench, arc())


def test_a_first_hold_is_proved_by_a_plain_arc(tmp_path):
    with open_bench(tmp_path) as bench:
        assert fire(bench, load()).verdict == "pass"


def test_a_device_that_never_trips_fails_its_arcs_and_passes_no_hold(tmp_path):
    with open_bench(tmp_path, device(threshold_a=1000)) as bench:
        shot = fire(bench, arc())
        assert shot.verdict == "fail" and "never been seen to trip" in shot.reason
        with pytest.raises(DeviceError, match="its holding proves nothing"):
            fire(bench, load())


def test_a_hold_in_part_of_the_band_is_inconclusive(tmp_path):
    with open_bench(tmp_path) as bench:
        bench.rack.harness.faults.bandwidth_hz = 6000
        assert fire(bench, arc()).verdict == "pass"
        assert fire(bench, load()).verdict == "inconclusive"


def test_a_broken_wire_on_a_line_that_trips_low_bars_the_run(tmp_path):
    with open_bench(tmp_path, device(trip={"idle_v": 5, "tripped_v": 0})) as bench:
        fire(bench, arc())
        bench.rack.harness.faults.trip_wire_open = True
        assert "closing check" in bench.objections()[0]


def test_a_clock_outside_its_tolerance(tmp_path):
    with (
        open_bench(tmp_path, rack={"clock_error_ppm": 600}) as bench,
        pytest.raises(BenchError, match="clocks of source and digitiser differ"),
    ):
        fire(bench, load(3.0))


def test_a_sound_cards_dropout(tmp_path):
    with open_bench(tmp_path, base=lab.ROOT / "fixtures/benches/soundcard.toml", rack={}) as bench:
        bench.rack.emulators["source"].dropouts = "input overflow"
        with pytest.raises(BenchError, match="dropped samples"):
            fire(bench, arc())


def test_a_bench_that_keeps_failing_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setattr("hil.bench.instrument_bench.MAX_ERRORS", 2)
    with open_bench(tmp_path) as bench:
        bench.rack.harness.faults.gain = 0
        for named in ("dead", "dead", "given up after 2 errors"):
            with pytest.raises(BenchError, match=named):
                fire(bench, arc())
        assert bench.rack.harness.bursts == 2
