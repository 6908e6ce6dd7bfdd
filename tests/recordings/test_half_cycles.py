"""Each boundary of the definition of an arcing half-cycle, at a prospective current of 100 A."""

import numpy as np
import pytest

from hil.circuit.scenario import Scenario
from hil.circuit.solver import solve
from hil.errors import InputError
from hil.measure.half_cycles import counts_as_arcing, most_in_window
from hil.recordings.arcing import arcing_half_cycles
from hil.waveform import Waveform
from tests.recordings.signals import sine, times

RATE_HZ = 100_000


def found(samples, hz=50, onset_s=0.0, rate_hz=RATE_HZ):
    return arcing_half_cycles(Waveform(samples.astype(np.float32), rate_hz), hz, 100, onset_s)


def pulses(*each):
    """Each is its start in seconds, its length in samples and its height."""
    samples = np.zeros(RATE_HZ)
    for start_s, length, height_a in each:
        samples[round(start_s * RATE_HZ) :][:length] = height_a
    return samples


@pytest.mark.parametrize(("height_a", "count"), [(4.99, 0), (5.0, 1), (-4.99, 0), (-5.0, 1)])
def test_five_percent_of_the_prospective_current(height_a, count):
    assert len(found(pulses((0.013, 300, height_a)))) == count


@pytest.mark.parametrize(("length", "count"), [(41, 0), (42, 0), (43, 1)])
def test_more_than_420_microseconds(length, count):
    assert len(found(pulses((0.013, length, 80)))) == count


@pytest.mark.parametrize("hz", [50, 60])
@pytest.mark.parametrize("rate_hz", [10_000, RATE_HZ, 1_000_000])
def test_a_complete_sine_half_wave_does_not_count_even_on_a_distorted_supply(hz, rate_hz):
    supply = sine(0.1, 100, hz, rate_hz) + sine(0.1, 3, 5 * hz, rate_hz)
    assert found(supply, hz, rate_hz=rate_hz) == ()


@pytest.mark.parametrize(("late_s", "count"), [(0.2e-3, 0), (0.5e-3, 10), (9.2e-3, 10), (9.6e-3, 0)])
def test_a_half_wave_that_strikes_late(late_s, count):
    assert len(found(sine(0.1, 100, rate_hz=RATE_HZ) * (times(0.1, RATE_HZ) % 0.01 >= late_s))) == count


def test_a_half_wave_of_full_length_counts_if_it_is_no_sine():
    assert len(found(sine(0.1, 100, rate_hz=RATE_HZ).clip(-70, 70))) == 10


@pytest.mark.parametrize(("third_a", "count"), [(5, 0), (7, 10)])
def test_a_half_wave_of_full_length_counts_if_it_is_over_six_percent_off_a_sine(third_a, count):
    assert len(found(sine(0.1, 100, rate_hz=RATE_HZ) + sine(0.1, third_a, 150, RATE_HZ))) == count


def test_an_arc_that_sputters_within_a_half_cycle_counts_once():
    assert found(pulses((0.011, 30, 80), (0.014, 30, 80), (0.018, 30, 80))) == (0.011,)


def test_neighbours_count_apart_and_none_before_the_onset():
    samples = pulses((0.005, 300, 80), (0.027, 200, 80), (0.031, 300, -80), (0.041, 300, 80))
    assert found(samples, onset_s=0.02) == (0.027, 0.031, 0.041)


def test_a_strike_late_in_one_cycle_is_not_joined_to_an_early_one_in_the_next():
    assert found(pulses((0.0092, 60, 80), (0.0205, 800, 80))) == (0.0092, 0.0205)


def test_a_long_pause_ends_a_half_cycle_even_before_a_pulse_of_the_same_sign():
    assert found(pulses((0.010, 60, 80), (0.017, 60, 80))) == (0.010, 0.017)


def test_spikes_of_its_own_sign_do_not_join_a_half_cycle_to_the_next_but_one():
    samples = pulses((0.010, 800, 80), (0.021, 5, 80), (0.025, 5, 80), (0.030, 600, 80))
    assert found(samples) == (0.010, 0.025)


def chopped(arc_v, rate_hz=RATE_HZ, phase=0.0):
    """Twenty half-cycles through 2.3 ohms and an arc of constant voltage."""
    supply = sine(0.2, 230, rate_hz=rate_hz, phase=phase)
    return (supply - supply.clip(-arc_v, arc_v)) / 2.3


@pytest.mark.parametrize("phase", [0, 0.01, 0.02])
def test_the_shortest_arc_is_told_from_a_sine_or_the_recording_is_refused(phase):
    assert len(found(chopped(15, 10_000, phase), rate_hz=10_000)) == 20
    with pytest.raises(InputError, match="10,000 S/s or more"):
        found(chopped(15, 9_999, phase), rate_hz=9_999)


def test_spikes_of_the_other_sign_do_not_join_half_cycles():
    samples = chopped(50)
    samples[500::1000] *= -0.1
    assert len(found(samples)) == 20


def test_the_window_slides():
    starts_s = found(pulses(*((start_s, 300, 80) for start_s in (0.1, 0.4, 0.58, 0.62, 0.88, 0.98))))
    assert most_in_window(starts_s, 0.5) == 4


def test_it_agrees_with_the_simulators_own_arc_state():
    arc = {"model": "dynamic", "onset_s": 0.1, "lost_share": 0.3}
    branch = {"load": {"type": "resistor", "resistance_ohm": 2.3}, "arc": arc, "on_s": [[0.1, 9]]}
    keys = {"duration_s": 0.6, "sample_rate_hz": 2e5, "step_s": 5e-6, "supply": {}, "branch": [branch]}
    solution = solve(Scenario.model_validate(keys))
    own = [half.start_s for half in solution.arcing if counts_as_arcing(half.duration_s, half.peak_a, 100)]
    assert len(own) > 20
    assert arcing_half_cycles(solution.current, 50, 100, 0.1) == pytest.approx(own, abs=0.005)  # the same half-cycles
