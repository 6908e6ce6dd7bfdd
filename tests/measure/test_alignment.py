import math

import numpy as np
import pytest

from hil.measure.alignment import align
from hil.waveform import Waveform
from tests.measure.constructed import RATE_HZ, mains, sampled, tone

INTENDED = sampled(mains, 0.33)


def placed(captured, intended=INTENDED, expected_s=0.03, slack_s=0.004, clock_ratio=1e-9):
    return align(intended, captured, expected_s, slack_s, 8000, clock_ratio)


@pytest.mark.parametrize(("start_s", "gain", "offset"), [(0.02613, 1, 0), (0.03, -0.5, 3), (0.03391, 2, -1)])
def test_a_delay_is_found_whatever_the_gain_and_offset(start_s, gain, offset):
    fit = placed(sampled(lambda t: gain * mains(t) + offset, 0.38, start_s))
    assert fit.start_s == pytest.approx(start_s, abs=1e-6)
    assert fit.intended == pytest.approx(sampled(mains, 0.38, start_s, rate_hz=2500).samples, abs=0.15)


@pytest.mark.parametrize("start_s", [0.0211, 0.1, 0.1789])
@pytest.mark.parametrize("quiet_s", [0, 0.1])
def test_it_slips_no_half_cycle_where_the_start_is_only_roughly_known(start_s, quiet_s):
    def signal(time_s):
        return mains(time_s - quiet_s)

    captured = sampled(lambda t: signal(t) + 4, 0.6, start_s, noise=0.1)
    assert placed(captured, sampled(signal, 0.43), 0.1, 0.08).start_s == pytest.approx(start_s, abs=1e-5)


@pytest.mark.parametrize("drift", [-3e-3, 2e-4, 3e-3])
def test_a_clock_that_runs_fast_or_slow_is_measured(drift):
    def signal(time_s):
        return mains(time_s, 2)

    fit = placed(sampled(signal, 2.1, 0.031, drift), sampled(signal, 2.03), clock_ratio=1e-3)
    assert fit.drift == pytest.approx(drift, abs=1e-6)
    assert [fit.start_s, fit.in_capture_s(2)] == pytest.approx([0.031, 0.031 + 2 * (1 + drift)], abs=2e-6)
    assert fit.intended == pytest.approx(sampled(signal, 2.1, 0.031, drift, rate_hz=2500).samples, abs=0.1)


@pytest.mark.parametrize(("clock_ratio", "factor"), [(1e-9, 1), (1e-2, 2)])
@pytest.mark.parametrize("gain", [1, -0.3])
def test_the_uncertainty_is_the_cramer_rao_bound(clock_ratio, factor, gain):
    """For a sine's phase, sqrt(2 / N) of the noise over its peak; twice that at its start, if its pace is unknown."""
    bound_s = factor * math.sqrt(2 / (0.3 * RATE_HZ)) * 0.1 / abs(10 * gain) / (2 * math.pi * 50)
    fit = placed(sampled(lambda t: gain * mains(t), 0.38, 0.031, noise=0.1), clock_ratio=clock_ratio)
    assert fit.uncertainty_s == pytest.approx(bound_s, rel=0.1)
    assert abs(fit.start_s - 0.031) < 3 * bound_s


def test_a_clock_as_well_known_as_the_signal_tells_it_counts_for_half():
    """The bound for the pace is sqrt(12) of that for the phase, over the signal's length."""
    phase_s = math.sqrt(2 / (0.3 * RATE_HZ)) * 0.2 / 5 / (2 * math.pi * 50)
    captured = sampled(lambda t: 0.5 * mains(t), 0.38, 0.031, 2e-4, noise=0.2)
    fit = placed(captured, clock_ratio=math.sqrt(12) * phase_s / 0.3)
    assert fit.drift == pytest.approx(1e-4, rel=0.3)
    assert fit.uncertainty_s == pytest.approx(math.sqrt(1 + 3 / 2) * phase_s, rel=0.15)


def test_a_signal_with_no_mains_in_it_is_placed_by_what_it_has():
    def bursts(time_s):
        return sum(tone(time_s, 3000 + 1e4 * at_s, 1, at_s, at_s + 0.004) for at_s in (0.01, 0.033, 0.047, 0.2))

    fit = placed(sampled(bursts, 0.38, 0.03177, noise=0.01), sampled(bursts, 0.33))
    assert fit.start_s == pytest.approx(0.03177, abs=1e-6)


@pytest.mark.parametrize("noise", [0, 1])
def test_a_record_with_no_signal_in_it_has_no_bound_on_its_error(noise):
    assert placed(sampled(np.zeros_like, 0.38, noise=noise)).uncertainty_s == math.inf


@pytest.mark.parametrize("scale", [1e-4, 1e3])
@pytest.mark.parametrize("quiet_s", [0, 0.1])
def test_neither_the_unit_nor_a_large_bias_changes_the_fit(scale, quiet_s):
    def signal(time_s):
        return mains(time_s - quiet_s)

    intended, captured = sampled(signal, 0.43), sampled(signal, 0.6, 0.1489, noise=0.1)
    plain = placed(captured, intended, 0.1, 0.08)
    biased = Waveform((captured.samples + 100) * scale, RATE_HZ)
    fit = placed(biased, Waveform(intended.samples * scale, RATE_HZ), 0.1, 0.08)
    assert (fit.start_s, fit.captured.rate_hz) == (pytest.approx(0.1489, abs=1e-5), 2500)
    assert fit.uncertainty_s == pytest.approx(plain.uncertainty_s, rel=0.1)
