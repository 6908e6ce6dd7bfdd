"""The events of a real test, each in a signal constructed around it."""

import numpy as np
import pytest

from hil.recordings.break_time import gap_opens_s, line_changes_s, resolution_s, stops_s
from hil.waveform import Waveform
from tests.recordings.signals import RATE_HZ, sine, times

T, SUPPLY = times(0.4), sine(0.4, 230)
U_S = 0.25e-3  # the smoothing and a sample


def wave(samples, noise=0.0):
    return Waveform((samples + np.random.default_rng(0).normal(0, noise, len(T))).astype(np.float32), RATE_HZ)


def during(start_s, end_s=9):
    return (start_s - 1e-9 < T) & (end_s - 1e-9 > T)


def opens_s(gap, current=None, noise=0.0):
    return gap_opens_s(wave(gap, noise), wave((SUPPLY - gap) / 23 if current is None else current), 50)


def test_the_resolution():
    assert resolution_s(wave(T)) == pytest.approx(U_S)


@pytest.mark.parametrize("onset_s", [0.102, 0.112])
@pytest.mark.parametrize("noise", [0, 2])
def test_a_first_arc_of_12_volts_is_seen_though_the_gap_later_holds_the_mains(onset_s, noise):
    gap = np.select([during(0.3), during(0.12), during(onset_s)], [SUPPLY, SUPPLY.clip(-40, 40), SUPPLY.clip(-12, 12)])
    assert opens_s(gap, noise=noise) == pytest.approx(onset_s, abs=U_S)


def test_contacts_that_part_in_a_shoulder_start_the_time_and_an_open_gap_does_not():
    arcing = SUPPLY.clip(-40, 40)
    assert opens_s(SUPPLY * during(0.101, 0.109) + arcing * during(0.109)) == pytest.approx(0.101, abs=U_S)
    assert opens_s(SUPPLY * during(0.1, 0.104) + arcing * during(0.104)) == pytest.approx(0.1, abs=U_S)
    assert opens_s(SUPPLY * during(0.09, 0.105) + arcing * during(0.105)) == pytest.approx(0.105, abs=U_S)
    assert opens_s(SUPPLY * during(0, 0.005) + arcing * during(0.005)) < 0.005 + U_S
    assert opens_s(SUPPLY * during(0.1), sine(0.4) * during(0, 0.1)) is None


def test_noise_and_an_offset_on_the_gap_are_no_arc():
    assert opens_s(SUPPLY.clip(-40, 40) * during(0.105) + 20, noise=8) == pytest.approx(0.105, abs=U_S)


def test_the_drop_across_closed_contacts_is_no_arc():
    gap = np.where(during(0.105), SUPPLY.clip(-40, 40), SUPPLY / 325)
    assert opens_s(gap) == pytest.approx(0.105, abs=U_S)


def test_a_small_arc_is_seen_though_a_large_current_follows():
    current = sine(0.4, 3) * np.where(during(0.3, 0.32), 30, 1)
    assert opens_s(SUPPLY.clip(-40, 40) * during(0.105), current) == pytest.approx(0.105, abs=U_S)


@pytest.mark.parametrize("offset", [0, 2])
def test_a_weak_current_just_above_the_noise_is_no_break(offset):
    current = sine(0.4) * during(0, 0.2) + sine(0.4, 0.6) * during(0.2, 0.255) + offset
    assert stops_s(wave(current, 0.3), 50, 0.1) == pytest.approx(0.255, abs=2 * U_S)


@pytest.mark.parametrize(("offset", "noise"), [(0, 0), (2, 0.1), (-2, 0.1)])
@pytest.mark.parametrize("end_s", [0.205, 0.215, 0.375])
def test_the_current_stops_where_it_stops_for_good(end_s, offset, noise):
    current = sine(0.4) * during(0, end_s) * ~during(0.15, 0.19) + offset
    assert stops_s(wave(current, noise), 50, 0.1) == pytest.approx(end_s, abs=U_S)


def test_current_in_the_last_cycle_is_no_break():
    assert stops_s(wave(sine(0.4) * during(0, 0.383)), 50, 0.1) is None
    assert stops_s(wave(sine(0.4) * np.where(during(0.2), 0.06, during(0.1))), 50, 0.1) is None


def test_an_arc_that_dwindles_to_a_thirtieth_still_burns():
    current = sine(0.4) * np.where(during(0.2), 1 / 30, 1) * during(0.1, 0.305)
    assert stops_s(wave(current), 50, 0.1) == pytest.approx(0.305, abs=U_S)


@pytest.mark.parametrize("noise", [0, 0.5])
def test_a_load_beside_a_parallel_arc_must_stop_too(noise):
    fault, load = sine(0.4, 500) * during(0.1, 0.15), sine(0.4, 3)
    assert stops_s(wave(fault + load * during(0, 0.305), noise), 50, 0.1) == pytest.approx(0.305, abs=U_S)
    assert stops_s(wave(fault + load * np.where(during(0.15), 0.3, 1), noise), 50, 0.1) is None


def test_noise_is_no_load_and_hum_is_no_current():
    fault = sine(0.4, 100) * during(0.1, 0.155)
    assert stops_s(wave(fault, 1), 50, 0.1) == pytest.approx(0.155, abs=U_S)
    assert stops_s(wave(fault + sine(0.4, 4) * during(0.1)), 50, 0.1) == pytest.approx(0.155, abs=U_S)


@pytest.mark.parametrize(("idle_v", "tripped_v"), [(0, 3.3), (24, 0), (0, 0.6)])
def test_a_trip_line_changes_half_way(idle_v, tripped_v):
    line = np.interp(T, [0.2, 0.21], [idle_v, tripped_v])
    share = max(0.5, 0.5 / abs(tripped_v - idle_v))
    assert line_changes_s(wave(line)) == pytest.approx(0.2 + 0.01 * share, abs=1e-4)


def test_interference_on_a_trip_line_is_no_change():
    assert line_changes_s(wave(3.3 * during(0.1, 0.1004))) is line_changes_s(wave(0.4 * during(0.1))) is None
    assert line_changes_s(wave(3.3 * (during(0.1, 0.1004) | during(0.2, 0.2006)))) == pytest.approx(0.2)
    assert line_changes_s(wave(1.5 * during(0.1, 0.11) + 3.3 * during(0.2))) == pytest.approx(0.2)
