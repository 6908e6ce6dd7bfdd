"""Shots through the emulated rack, over real sockets, on a device whose delay is known."""

import numpy as np
import pytest

from hil.errors import BenchError, DeviceError, InputError
from hil.measure.alignment import align
from hil.waveform import Waveform
from tests.bench import lab
from tests.bench.lab import arc, device, fire, load, open_bench
from tests.conftest import ROOT

SOUND_CARD = {"base": ROOT / "fixtures/benches/soundcard.toml", "rack": {}}
BENCHES = {
    "infiniivision": {},
    "rigol and chroma": lab.RIGOL | {"supply": {"driver": "chroma_61500"}},
    "rtu relays with a watchdog": {"switch": {"address": "COM3", "fail_safe": "watchdog"}},
    "reset by power": {"reset": None},
    "daq": lab.DAQ,
    "sound card": SOUND_CARD,
    "slow amplifier and a fast clock": {"rack": {"delay_s": 0.0023, "clock_error_ppm": 90}},
}
BY_CURRENT = {"current_a": {"point": "primary"}, "trip": {"signal": "current"}}


def assert_timed(shot, true_s):
    assert shot.verdict == "pass", shot.reason
    # The device itself sees the onset to one of its own samples.
    assert abs(shot.trip_time_s - true_s) <= shot.uncertainty_s + 1 / 40_000


@pytest.mark.parametrize("changes", BENCHES.values(), ids=BENCHES)
def test_a_known_delay_is_measured_on_every_bench(tmp_path, changes):
    with open_bench(tmp_path, **changes) as bench:
        shot = fire(bench, arc())
        assert_timed(shot, 0.05 + lab.OPENING_S)
        assert shot.uncertainty_s <= 0.2e-3
        assert fire(bench, load()).verdict == "pass"
        assert "unwanted trip" in fire(bench, load(peak_a=16)).reason
        assert bench.describe()["uncalibrated"] == (changes is SOUND_CARD)
        assert bench.objections() == []
    assert lab.live(bench.rack) == bench.rack.harness.abuse == []


def test_the_budget_at_one_second(tmp_path):
    with open_bench(tmp_path, device(delay_s=1.0), rack={"clock_error_ppm": -45}) as bench:
        shot = fire(bench, arc(1.4))
    assert shot.verdict == "fail"
    assert abs(shot.trip_time_s - 1.01) <= shot.uncertainty_s <= 0.2e-3
    assert {"sample clock", "onset", "timebase", "alignment", "skew"} <= set(shot.budget_s)
    assert shot.budget_s["timebase"] == pytest.approx(1.01 * 50e-6 / 3**0.5, rel=0.01)
    # 3 % of 10 A, rectangular, at k = 2, through a slope of 20 ms/A.
    assert shot.limit_uncertainty_s == pytest.approx(2 * 0.3 / 3**0.5 * 0.02, rel=0.05)


@pytest.mark.parametrize("scale", [0.18, 35])
def test_instruments_are_ranged_for_each_shot_and_the_device_is_not(tmp_path, scale):
    with open_bench(tmp_path, device(threshold_a=lab.THRESHOLD_A * scale)) as bench:
        assert_timed(fire(bench, arc(scale=scale)), 0.06)
        heard = bench.device.heard[-1]["current_a"]
        assert heard[:4000].max() == pytest.approx(7 * scale, rel=0.002)
        assert 0.2 * scale < bench.rack.emulators["source"].state[1]["vpp"] < 0.5 * scale


@pytest.mark.parametrize(
    "trip",
    [
        {"idle_v": 24, "tripped_v": 0, "bounce_s": 0.01},
        {"signal": "pulse", "pulse_s": 2e-5, "idle_v": 5, "tripped_v": 0},
    ],
    ids=["falls and bounces", "short pulse"],
)
def test_trip_signals(tmp_path, trip):
    with open_bench(tmp_path, device(trip=trip), digitiser={"dividers": {"trip": 10}}) as bench:
        assert_timed(fire(bench, arc()), 0.06)
        assert fire(bench, load()).verdict == "pass"
        assert bench.objections() == []


@pytest.mark.parametrize("point", ["primary", "sensor_output", "converter_pin"])
def test_each_stage_is_simulated_once_whatever_the_injection_point(tmp_path, point):
    pin = {"point": point, "volts_per_a": 0.02, "bias_v": 1.65, "limits_v": [0, 3.3]}
    front_end = {"sensor": "current_transformer", "sensor_low_hz": 20, "gain": -0.8, "offset_a": 2, "full_scale_a": 15}
    dut = device(front_end, pin)
    with open_bench(tmp_path, dut) as bench:
        fire(bench, arc())
    direct = dut.input.read(arc())["current_a"][:4000]
    assert np.abs(bench.device.heard[-1]["current_a"][:4000] - direct).max() < 0.05
    assert bench.rack.harness.abuse == []


@pytest.mark.parametrize(
    ("front_end", "threshold_a"),
    [({"sensor": "band_pass", "sensor_low_hz": 3000, "sensor_high_hz": 15_000}, 1.0), ({"sensor": "rogowski"}, 500)],
    ids=["band pass", "rogowski"],
)
def test_a_signal_with_little_mains_in_it_is_placed_too(tmp_path, front_end, threshold_a):
    pin = lab.SIGNAL | {"volts_per_a": 1 / threshold_a / 10}
    dut = device(front_end, pin, threshold_a=threshold_a, rated_current_a=125 if threshold_a > 1 else 16)
    with open_bench(tmp_path, dut) as bench:
        assert_timed(fire(bench, arc()), 0.06)


@pytest.mark.parametrize(
    ("channel", "pin"), [("voltage_v", {"volts_per_v": 0.01}), ("zero_cross", {"high_v": 3.3})], ids=["voltage", "zero"]
)
def test_a_second_channel_plays_on_the_same_clock(tmp_path, channel, pin):
    dut = device({"channels": ["current_a", channel]}, terminals={channel: pin | {"limits_v": [-5, 5]}})
    with open_bench(tmp_path, dut) as bench:
        assert_timed(fire(bench, arc()), 0.06)
    direct = dut.input.read(arc())[channel][:8000]
    differs = np.abs(bench.device.heard[-1][channel][:8000] - direct) > 0.01 * direct.max()
    assert differs.sum() <= 20  # a sample at each crossing of zero
    with (
        pytest.raises(InputError, match="each its own output"),
        open_bench(tmp_path, dut, source={"outputs": {"current_a": 1}}),
    ):
        pass


def test_ringing_near_the_top_of_the_band_is_placed_at_every_phase_of_the_scopes_clock():
    time_s = np.arange(20_000) / 100e3
    ringing = np.sin(2 * np.pi * 14e3 * time_s) * np.exp(-(time_s % 0.0137) / 3e-4)
    intended = Waveform(ringing.astype(np.float32), 100e3)
    for late in range(2000, 2006):
        captured = Waveform(np.pad(intended.samples, late), 100e3)
        assert align(intended, captured, 0.02, 0.004, 16e3, 3e-5).start_s == pytest.approx(late / 100e3, abs=2e-6)


def test_the_current_stopping_is_the_break_and_a_shoulder_is_not(tmp_path):
    with open_bench(tmp_path, device(**BY_CURRENT), **lab.POWER) as bench:
        assert_timed(shot := fire(bench, arc()), 0.06)  # the contacts' own 10 ms, measured and not added
        assert shot.uncertainty_s < 0.2e-3
        bench.device.file = device(delay_s=0.0552)  # so that they part in a shoulder
        assert_timed(fire(bench, arc()), 0.0652)
        bench.device.file = device(delay_s=0.2, threshold_a=lab.THRESHOLD_A)
        assert fire(bench, arc(0.5)).reason.startswith("late")
        assert fire(bench, load()).verdict == "pass"


def test_an_amplifier_that_cuts_out_is_not_a_break(tmp_path):
    with open_bench(tmp_path, device(delay_s=0.2, **BY_CURRENT), **lab.POWER) as bench:
        bench.rack.harness.faults.cut_at_s = 0.21
        bench.device.file = device(threshold_a=100)
        with pytest.raises(BenchError, match="the breaker is closed"):
            fire(bench, arc())


def test_power_and_arc_start_together_where_the_bench_can_do_it(tmp_path):
    # Deaf until the crest at 125 ms, 20 ms into the arc.
    with open_bench(tmp_path, device(startup_time_s=0.125)) as bench:
        shot = fire(bench, arc(power_up=True))
        assert_timed(shot, 0.02 + 0.06)
        assert "power edge" in shot.budget_s and not shot.notes
    assert bench.rack.harness.abuse == []


def test_else_the_declared_start_up_time_is_added(tmp_path):
    with open_bench(tmp_path, device(startup_time_s=0.03), **lab.RIGOL) as bench:
        assert_timed(shot := fire(bench, arc(power_up=True)), 0.03 + 0.06)
        assert "start-up time of 0.03 s was added" in shot.notes[0]


def test_the_limits_of_voltage_and_temperature(tmp_path):
    cold = arc(supply_ratio=0.85, temperature_c=-5)
    coils = {"power": 0, "reset": 1, "at_-5": 2, "at_23": 3}
    climate = {"relay": "at_{temperature_c}", "confirm": "ready"}
    with open_bench(tmp_path, switch={"coils": coils, "inputs": {"ready": 1}}, climate=climate) as bench:
        assert fire(bench, cold).temperature_c == -5
        assert bench.rack.emulators["supply"].state[1]["volts"] == 195.5
        assert fire(bench, arc()).temperature_c is None
        assert bench.rack.emulators["supply"].state[1]["volts"] == 230
        with pytest.raises(InputError, match=r"276 V, over `supply\.max_v`"):
            fire(bench, arc(supply_ratio=1.2))
    log = (tmp_path / "logs/instruments.log").read_text(encoding="utf-8")
    assert log.index("close `at_-5`") < log.index("close `at_23`")

    with open_bench(tmp_path, supply=None) as bench:
        shot = fire(bench, cold)
    assert shot.verdict == "pass" and shot.temperature_c is None
    assert "not the device's own supply" in shot.notes[0] and "-5 °C was not applied" in shot.notes[1]


def test_what_does_not_fit_is_refused_or_played_in_stated_pieces(tmp_path):
    def bursts(time_s):
        return time_s % 0.5 < 0.3

    with open_bench(
        tmp_path, device(current_a=lab.SIGNAL | {"limits_v": [-1, 1]}), rack={"generator_points": 65_536}
    ) as bench:
        fire(bench, arc())
        played = bench.rack.harness.bursts
        for stimulus, why in (
            (arc(scale=6), "the device's `limits_v` allows -1 to 1 V"),
            (arc(1.0), "an arc is never cut"),
            (load(1.0), "no pause to cut at"),
        ):
            with pytest.raises(InputError, match=why):
                fire(bench, stimulus)
        assert bench.rack.harness.bursts == played

        shot = fire(bench, load(1.5, on=bursts))
        assert (shot.verdict, shot.duration_s) == ("pass", 1.5) and "played in 3 pieces" in shot.notes[0]
        shot = fire(bench, load(1.5, on=lambda time_s: bursts(time_s) * np.where(time_s > 1.005, 3, 1)))
        assert shot.verdict == "fail" and shot.trip_at_s == pytest.approx(1.055, abs=1e-4)


def test_a_trip_on_the_end_of_the_signal_is_never_a_pass(tmp_path):
    with open_bench(tmp_path) as bench:
        assert fire(bench, arc(0.15)).verdict == "inconclusive"
        with pytest.raises(DeviceError, match="just after the signal ended"):
            fire(bench, load(0.05, peak_a=20))


def test_a_device_that_breaks_in_the_rack_is_its_own_error(tmp_path):
    def broken(channels):
        raise DeviceError("it crashed")

    with open_bench(tmp_path) as bench:
        fire(bench, arc())
        bench.device.play = broken
        with pytest.raises(DeviceError, match="it crashed"):
            fire(bench, load())
        assert lab.live(bench.rack) == []
