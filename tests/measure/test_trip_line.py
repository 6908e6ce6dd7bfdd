"""Constructed trip lines and currents, at 100 kS/s: a sample is 10 µs."""

import math

import numpy as np
import pytest

from hil.duts.terminals import TripSignal
from hil.errors import DeviceError
from hil.measure.trip_line import Edge, NotIdle, current_stop, first_edge, last_conduction_s
from hil.waveform import Waveform

LEVEL, PULSE = TripSignal(), TripSignal(signal="pulse", pulse_s=0.001)


def steps(*changes):
    """Each change is a sample, and the value from there on."""
    samples = np.zeros(10_000, np.float32)
    for at, value in changes:
        samples[at:] = value
    return Waveform(samples, 100e3)


def edge(*changes, trip=LEVEL, **keys):
    """Values are shares of the way from idle to tripped. The shot begins at sample 2000."""
    rest_v = 0 if keys.get("ac_coupled") else trip.idle_v
    volts = rest_v + (trip.tripped_v - trip.idle_v) * steps(*changes).samples
    return first_edge(Waveform(volts, 100e3), trip, 0.02, **keys)


@pytest.mark.parametrize("trip", [LEVEL, TripSignal(idle_v=5, tripped_v=1), TripSignal(idle_v=-12, tripped_v=12)])
def test_an_edge_is_timed_at_half_way_and_is_as_wide_as_its_rise(trip):
    assert edge((5000, 1), trip=trip) == pytest.approx((0.05, 1e-5))
    assert edge((4000, 0.24), (5000, 0.26), (5050, 0.49), (5099, 0.51), trip=trip) == pytest.approx((0.05099, 1e-3))
    assert edge(trip=trip) is None


def test_an_edge_lies_anywhere_in_its_width():
    assert Edge(0.05, 1e-3).uncertainty_s == pytest.approx(0.5e-3 / math.sqrt(3))


@pytest.mark.parametrize("changes", [[(0, 1)], [(0, 0.26)], [(0, -0.26)], [(1999, 1)], [(100, 1), (101, 0)]])
def test_a_line_must_be_idle_before_the_shot(changes):
    with pytest.raises(NotIdle):
        edge(*changes)
    assert edge((0, 0.24), (2000, 1)).at_s == pytest.approx(0.02)


def test_a_line_that_moves_part_of_the_way_is_no_hold():
    with pytest.raises(DeviceError, match="not half-way"):
        edge((5000, 0.31), (5101, 0))
    assert edge((5000, 0.31), (5099, 0)) is edge((5000, 0.29)) is None


def test_a_level_may_bounce_for_its_stated_time_and_then_must_stay():
    assert edge((5000, 1), (5001, 0), (5200, 1)).at_s == pytest.approx(0.05)
    for changes in ([(5001, 0), (5201, 1)], [(9999, 0)]):
        with pytest.raises(DeviceError, match=r"glitched 0\.0300 s"):
            edge((5000, 1), *changes)


@pytest.mark.parametrize(
    ("keys", "half"),
    [({"trip": PULSE}, 50), ({"trip": TripSignal(idle_v=3.3, tripped_v=0), "ac_coupled": True}, 100)],
)
def test_a_pulse_must_last_half_its_length_and_a_spike_cannot_borrow_a_later_one(keys, half):
    assert edge((5000, 1), (5000 + half, 0), **keys).at_s == pytest.approx(0.05)
    assert edge((5000, 1), (5001, 0), (5200, 1), **keys).at_s == pytest.approx(0.05)
    for changes in ([(4999 + half, 0)], [(5001, 0), (5500, 1)]):
        with pytest.raises(DeviceError, match="glitched"):
            edge((5000, 1), *changes, **keys)


@pytest.mark.parametrize("sign", [1, -1])
def test_current_flows_until_it_stays_under_a_fortieth_of_the_peak(sign):
    def last_s(*changes):
        return last_conduction_s(steps(*((at, sign * value) for at, value in changes)), 100)

    assert last_s((0, 100), (3000, 0), (5000, 2.6), (6000, 2.4)) == pytest.approx(0.06, abs=2e-5)
    assert last_s((0, 100), (3000, 0)) == pytest.approx(0.03005, abs=1e-5)
    assert last_s((0, 100), (3000, 0), (5000, 20), (5001, 0)) < 0.031
    assert last_s((0, 100), (3000, 0), (5000, 30), (5001, 0)) > 0.05
    assert last_s() == 0


@pytest.mark.parametrize("sign", [1, -1])
def test_a_break_in_a_shoulder_spans_the_shoulder(sign):
    stop = current_stop(steps((0, 100), (3000, 4.9), (3200, sign * 5.1)), 0.03, 100)
    assert stop.at_s == pytest.approx(0.031, abs=3e-5)
    assert stop.at_s - stop.width_s / 2 <= 0.03 - 5e-5 < 0.032 <= stop.at_s + stop.width_s / 2
    assert stop.width_s < 0.0022


def test_a_break_needs_four_milliseconds_of_current_that_did_not_flow():
    assert current_stop(steps((0, 100), (3399, 0)), 0.03, 100) is None
    assert current_stop(steps((0, 100), (3401, 0)), 0.03, 100).at_s == pytest.approx(0.03, abs=5e-5)
