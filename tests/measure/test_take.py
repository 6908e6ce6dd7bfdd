"""Constructed records of a 0.3 s sine, which was due 30 ms into the record and came at 31 ms."""

import math
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from hil.bench.paths import Path
from hil.bench.programme import Programme
from hil.bench.roles import Record
from hil.bench.take import Reader
from hil.duts.terminals import TripSignal
from hil.errors import BenchError
from hil.measure.fidelity import Tolerances
from tests.measure.constructed import RATE_HZ, mains, sampled, tone

START_S = 0.031
PLAYED = sampled(mains, 0.3).samples
BY_CURRENT = {"trip": TripSignal(signal="current"), "amplifier": True}


def reader(trip=None, amplifier=False, ppm=(30, 40), channels=("current_a",), coupling_hz=(), bias_v=1.5):
    inputs = {"current_a": 1, "trip": 2, "voltage_v": 3, "power": 4}
    file = SimpleNamespace(
        source=SimpleNamespace(timebase_ppm=ppm[0]),
        recording=SimpleNamespace(timebase_ppm=ppm[1], inputs=inputs, dividers={"trip": 10}, skew_s=3e-6),
        tolerances=Tolerances(),
        amplifier=amplifier,
    )
    paths = {channel: Path(channel, 1, bias_v, 0.1, {}, -0.1) for channel in channels}
    return Reader(file, SimpleNamespace(trip=trip or TripSignal(), supply_v=5), paths, coupling_hz, 50, 5000)


def record(current=mains, trip_s=9, voltage=mains, power=np.ones_like, length_s=0.38, bias_v=1.5, **keys):
    lines = {
        1: lambda t: bias_v - 0.1 * current(t),
        2: lambda t: 0.33 * (t > trip_s - 1e-7),
        3: lambda t: bias_v - 0.1 * voltage(t),
        4: lambda t: 2.4 + 0.2 * power(t),
    }
    waves = {n: sampled(line, length_s, START_S, **keys) for n, line in lines.items()}
    return Record({n: wave.samples for n, wave in waves.items()}, waves[1].rate_hz, 0.03)


def read(recorded, on_edge=False, played=PLAYED, **keys):
    programme = Programme(dict.fromkeys(keys.get("channels", ["current_a"]), played), RATE_HZ)
    return reader(**keys).read(programme, recorded, on_edge)


def cut(at_s):
    return lambda time_s: mains(time_s, at_s)


def test_a_trip_is_timed_from_the_signal_itself_and_its_budget_is_whole():
    take = read(record(lambda t: 1.02 * mains(t), 0.2, noise=1e-3))
    assert (take.start_s, take.trip_at_s) == pytest.approx((START_S, 0.2), abs=2e-6)
    assert (take.gain, take.compared, take.power_lead_s) == (pytest.approx(1.02, abs=1e-3), True, 0)
    assert take.current.between(START_S, 0.231).rms == pytest.approx(10.2 / 2**0.5, rel=1e-3)
    assert take.timing_s == pytest.approx(
        {
            "alignment": math.sqrt(2 / 4000) * 0.01 / 10.2 / (100 * math.pi) * 2,  # the bound, its pace unknown
            "bandwidth": 100e-6 / 3**0.5,
            "skew": 3e-6 / 3**0.5,
            "trip edge": 50e-6 / 12**0.5,
            "coupling": 0,
            "power edge": 0,
        },
        abs=3e-8,
    )
    assert reader().clock_ratio == pytest.approx(50e-6 / 3**0.5, rel=1e-3)
    assert read(record()).trip_at_s is None


@pytest.mark.parametrize("drift", [-3.3e-3, 3.3e-3])
def test_times_are_on_the_sources_clock_unless_the_two_disagree_by_six_sigma(drift):
    recorded = record(trip_s=0.25, drift=drift, rate_hz=100_000)
    take = read(recorded, ppm=(1000, 0))
    assert take.trip_at_s == pytest.approx(0.25, abs=1.2e-5)
    assert take.current.rate_hz == pytest.approx(100_000 * (1 + drift), rel=1e-5)
    with pytest.raises(BenchError, match="clocks"):
        read(recorded, ppm=(900, 0))


def test_an_ac_coupling_is_allowed_for_and_its_corner_is_in_the_budget():
    """A high-pass at 2 Hz leads 50 Hz by atan(2 / 50), and its corner is known to a fifth."""
    lead = math.atan(2 / 50)

    def coupled(time_s):
        settling = math.sin(lead) * np.exp(-2 * np.pi * 2 * time_s)
        return 10 * math.cos(lead) * (np.sin(100 * np.pi * time_s + lead) - settling) * (time_s >= 0) * (time_s < 0.3)

    take = read(record(coupled, 0.2), coupling_hz=(2,))
    assert take.trip_at_s == pytest.approx(0.2, abs=2e-6)
    assert take.timing_s["coupling"] == pytest.approx(0.2 * lead / (100 * math.pi) / 3**0.5, rel=0.01)


@pytest.mark.parametrize(
    ("recorded", "keys", "cause"),
    [
        (lambda: record(length_s=0.349), {}, "does not span"),
        (lambda: replace(record(), slack_s=0.026), {}, "does not span"),
        (lambda: record(rate_hz=9_900), {}, "too few"),
        (record, {"trip": TripSignal(signal="pulse", pulse_s=1.4e-4)}, "too few"),
        (lambda: record(lambda t: np.where(t > 0.1, np.nan, mains(t))), {}, "no numbers"),
        (lambda: record(trip_s=-0.006), {}, "not idle"),
        (lambda: record(cut(0.29)), {}, "current_a: the replay was cut off"),
        (lambda: record(cut(0.19), 0.2), {}, "cut off"),
        (lambda: record(cut(0.19), 0.2), {"amplifier": True}, "cut off|departs"),
        (lambda: record(lambda t: mains(t) + 0.84), {}, "offset"),
        (lambda: record(lambda t: mains(t) + tone(t, 3000, 0.24, 0.29)), {}, "noise"),
        (lambda: record(lambda t: mains(t) + tone(t, 3000, 0.24, 0.19), 0.2), {}, "noise"),
        (lambda: record(voltage=cut(0.1)), {"channels": ("current_a", "voltage_v")}, "voltage_v"),
        (lambda: record(voltage=lambda t: mains(t + 0.0021)), {"channels": ("current_a", "voltage_v")}, "out of step"),
        (lambda: record(np.zeros_like), BY_CURRENT, "no current flowed"),
        (lambda: record(cut(0.003)), BY_CURRENT, "no current flowed"),
        (lambda: record(power=lambda t: t > -0.0021), {"on_edge": True}, "together"),
        (lambda: record(power=lambda t: t > 0.0021), {"on_edge": True}, "together"),
        (lambda: record(power=lambda t: (t > 0) & (t < 0.2)), {"on_edge": True}, "together"),
    ],
)
def test_a_record_that_cannot_be_believed(recorded, keys, cause):
    with pytest.raises(BenchError, match=cause):
        read(recorded(), **keys)


def test_records_just_inside_those_bounds():
    assert read(record(lambda t: mains(t) + 0.8, length_s=0.351, rate_hz=10_000)).trip is None
    assert read(record(lambda t: mains(t) + tone(t, 3000, 0.18))).trip is None
    assert read(record(voltage=lambda t: mains(t + 0.0019)), channels=("current_a", "voltage_v")).trip is None
    assert read(record(trip_s=-0.004)).trip_at_s == pytest.approx(-0.004, abs=2e-6)
    assert read(record(lambda t: mains(t) + tone(t, 3000, 1, 0.2), 0.2)).trip_at_s == pytest.approx(0.2, abs=2e-6)


@pytest.mark.parametrize(("powered_s", "lead_s"), [(-0.0019, 0.0019), (0.001, 0)])
def test_a_device_powered_before_its_arc_is_charged_the_head_start(powered_s, lead_s):
    take = read(record(power=lambda t: t > powered_s - 1e-7), on_edge=True)
    assert (take.power_lead_s, take.timing_s["power edge"]) == pytest.approx((lead_s, lead_s / 3**0.5), abs=2e-6)


@pytest.mark.parametrize("break_s", [0.006, 0.105, 0.2, 0.293])
def test_the_current_stopping_is_timed_within_its_own_width(break_s):
    take = read(record(lambda t: mains(t, break_s) + 0.4), **BY_CURRENT)
    assert abs(take.trip_at_s - break_s) <= 2 * math.hypot(*take.timing_s.values()) < 4e-4
    assert read(record(), **BY_CURRENT).trip is None


def test_contacts_that_open_before_current_flows_leave_only_the_trigger_to_time_by():
    take = read(record(np.zeros_like, 0.003), amplifier=True)
    assert (take.compared, take.trip_at_s) == (False, pytest.approx(0.0039))
    assert take.timing_s == pytest.approx({"trigger": 0.004 / 3**0.5})


@pytest.mark.parametrize("trip_s", [0.0036, 0.004, 0.005])
def test_a_trip_on_the_first_current_is_no_bench_error_which_would_earn_a_second_chance(trip_s):
    take = read(record(cut(trip_s), trip_s), amplifier=True)
    assert (take.compared, take.trip_at_s) == (True, pytest.approx(trip_s, abs=1e-5))


def test_the_digitiser_is_ranged_a_quarter_beyond_the_signal():
    programme = Programme({"current_a": PLAYED.clip(-10, 5)}, RATE_HZ)
    ranges_v = reader(TripSignal(idle_v=5, tripped_v=1)).ranges_v(programme, True)
    assert ranges_v == {1: pytest.approx((0.25, 2.75)), 2: pytest.approx((-0.1, 0.7)), 4: (-2.5, 7.5)}
    assert set(reader(**BY_CURRENT).ranges_v(programme, False)) == {1}


def test_a_later_stretch_that_is_taken_for_the_start_is_an_error_and_no_shorter_trip_time():
    """Correlation prefers the louder of two that match equally, where the start is only roughly known."""

    def twice(time_s):
        return mains(time_s, 0.07) / 5 + mains(time_s - 0.1, 0.2)

    late = record(lambda t: twice(t - 0.02), trip_s=0.3, length_s=0.6)
    with pytest.raises(BenchError, match="current_a"):
        read(replace(late, start_s=0.12, slack_s=0.1), played=sampled(twice, 0.3).samples)
    near = read(replace(late, start_s=0.05), played=sampled(twice, 0.3).samples)
    assert near.trip_at_s == pytest.approx(0.28, abs=1e-4)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_digitiser_is_ranged_to_a_signal_of_one_sign(sign):
    ranges_v = reader().ranges_v(Programme({"current_a": sign * np.abs(PLAYED)}, RATE_HZ), on_edge=False)
    assert ranges_v[1] == pytest.approx((1.5 - 1.25, 1.5 + 1.25))
