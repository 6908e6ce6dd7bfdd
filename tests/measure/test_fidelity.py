"""Each tolerance, just inside and just outside, on a sine of 10 A peak that begins 30 ms into its record."""

import math
from contextlib import nullcontext

import numpy as np
import pytest

from hil.errors import BenchError
from hil.measure.alignment import Alignment
from hil.measure.fidelity import Tolerances, check_band, check_waveform
from tests.measure.constructed import mains, sampled, tone


def refused(cause):
    return pytest.raises(BenchError, match=cause) if cause else nullcontext()


def during(time_s, start_s, length_s):
    return (time_s > start_s - 1e-6) & (time_s < start_s + length_s - 1e-6)


def gain_of(captured, intended=mains, until_s=0.33):
    heard, meant = (sampled(signal, 0.36, 0.03, rate_hz=2500) for signal in (captured, intended))
    return check_waveform(Alignment(0.03, 0.0, 1e-6, heard, meant.samples), until_s, 10, 0.5, Tolerances())


@pytest.mark.parametrize(
    ("gain", "offset", "cause"),
    [
        (1.049, 0.49, None),
        (0.951, -0.49, None),
        (1.051, 0, "gain is 1.05.*probe"),
        (0.949, 0, "gain is 0.95.*probe"),
        (2, 0, "leave out `load_ohm`"),
        (0.5, 0, "set `load_ohm = 50`"),
        (-1, 0, "polarity"),
        (0, 0, "dead"),
        (1, 0.51, "offset"),
        (1, -0.51, "offset"),
    ],
)
def test_gain_and_offset(gain, offset, cause):
    with refused(cause):
        assert gain_of(lambda t: gain * mains(t) + offset) == pytest.approx(gain)


@pytest.mark.parametrize(("level", "cause"), [(9.55, None), (9.4, "clipped from 0.00"), (6, "at 60% of its peak")])
def test_clipping(level, cause):
    with refused(cause):
        assert gain_of(lambda t: mains(t).clip(-level, level)) == pytest.approx(1)


@pytest.mark.parametrize(("size", "cause"), [(0.48, None), (0.52, "departs.* 0.100 s"), (-0.52, "departs.* 0.100 s")])
def test_one_sample_may_be_off_by_a_twentieth_of_the_peak(size, cause):
    with refused(cause):
        gain_of(lambda t: mains(t) + size * during(t, 0.1, 4e-4))


@pytest.mark.parametrize(
    ("peak", "share", "cause"),
    [
        (1.5, 0.76, None),
        (1.5, 0.7, "departs.* 0.200 s"),
        (0.4, 0.55, None),
        (0.4, 0.48, "departs"),
        (0.4, 0, "cut off"),
    ],
)
def test_a_small_current_after_an_inrush_is_held_to_its_own_size(peak, share, cause):
    """A half-cycle's RMS error may be a quarter of its own RMS, with 1.1 % of the shot's peak for noise."""

    def intended(time_s):
        return mains(time_s) * np.where(time_s < 0.1, 1, peak / 10)

    with refused(cause):
        gain_of(lambda t: intended(t) * np.where(during(t, 0.2, 0.01), share, 1), intended)


@pytest.mark.parametrize(("until_s", "cause"), [(0.32, None), (0.33, "cut off at 0.290"), (math.tau, "cut off")])
def test_only_what_came_before_the_trip_is_compared(until_s, cause):
    with refused(cause):
        gain_of(lambda t: mains(t, 0.29), until_s=until_s)


def compare_band(captured, intended=mains, until_s=0.33, drift=0.0, top_hz=8000):
    heard = sampled(captured, 0.4, 0.03, drift, rate_hz=40_000)
    fit = Alignment(0.03, drift, 1e-6, heard, heard.samples)
    check_band(sampled(intended, 0.33), heard, fit, until_s, top_hz, 0.15)


@pytest.mark.parametrize(("hz", "top_hz"), [(1500, 8000), (7000, 8000), (1500, 2000)])
@pytest.mark.parametrize(("rms", "cause"), [(0.14, None), (0.16, "noise.* 1.1 times")])
def test_noise_that_a_device_could_take_for_an_arc(hz, top_hz, rms, cause):
    with refused(cause):
        compare_band(lambda t: mains(t) + tone(t, hz, rms * 2**0.5, 0.1, 0.11), top_hz=top_hz)


@pytest.mark.parametrize(
    ("start_s", "until_s", "cause"), [(0.004, 0.33, "noise"), (0.2, 0.2325, "noise"), (0.2, 0.23, None)]
)
def test_noise_is_looked_for_from_the_start_up_to_the_trip(start_s, until_s, cause):
    with refused(cause):
        compare_band(lambda t: mains(t) + tone(t, 3000, 3, start_s, start_s + 0.003), until_s=until_s)


@pytest.mark.parametrize("hz", [1500, 3000, 6000])
@pytest.mark.parametrize(("power", "cause"), [(0.28, "is lost"), (0.32, None), (1.9, None), (2.2, "noise")])
def test_the_arcs_own_band_may_be_neither_lost_nor_doubled(hz, power, cause):
    with refused(cause):
        compare_band(lambda t: tone(t, hz, power**0.5), lambda t: tone(t, hz, 1))


@pytest.mark.parametrize(("rms", "cause"), [(0.07, None), (0.08, "between 2000 and 4000 Hz is lost")])
def test_a_band_is_missed_if_it_held_half_the_noise_allowed(rms, cause):
    with refused(cause):
        compare_band(mains, lambda t: mains(t) + tone(t, 3000, rms * 2**0.5))


@pytest.mark.parametrize("drift", [-0.01, 0.01])
def test_bursts_are_compared_on_the_records_own_clock(drift):
    def burst(time_s):
        return tone(time_s, 3000, 3, 0.28, 0.29)

    compare_band(burst, burst, drift=drift)
    with refused("noise"):
        compare_band(lambda t: burst(t + 0.003), burst, drift=drift)
