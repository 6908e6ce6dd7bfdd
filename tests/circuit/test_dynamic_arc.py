import numpy as np
import pytest

from hil.circuit.scenario import Scenario
from hil.circuit.solver import solve
from tests.circuit.spice import inductive, resistor


def arcing(load=None, seed=0, rate_hz=5000, duration_s=2.0, step_s=5e-6, **arc):
    branch = {"load": load or resistor(180 / 12.7), "arc": {"model": "dynamic", **arc}}
    keys = {"duration_s": duration_s, "sample_rate_hz": rate_hz, "step_s": step_s, "seed": seed, "branch": [branch]}
    return solve(Scenario.model_validate(keys | {"supply": {"resistance_ohm": 0.2}}))


def shoulders_ms(current):
    """The length of each stretch under 10 % of the peak."""
    low = np.abs(current.samples) < 0.1 * np.abs(current.samples).max()
    edges = np.flatnonzero(np.diff(np.concatenate([[0], low, [0]])))
    return (np.diff(edges)[::2] / current.rate_hz * 1000)[1:-1]


def band_rms(samples, rate_hz, low_hz, high_hz):
    spectrum = np.fft.rfft(samples * np.hanning(len(samples)))
    hz = np.fft.rfftfreq(len(samples), 1 / rate_hz)
    return np.sqrt(2 * np.sum(np.abs(spectrum[(hz >= low_hz) & (hz < high_hz)]) ** 2) / 0.375) / len(samples)


@pytest.mark.parametrize("seed", range(8))
def test_shoulders_are_like_those_of_a_real_arc(seed):
    """The real one, at 12.7 A and 5 kS/s: median 1.4 ms, 90th percentile 3.2 ms, deviation 0.86 ms."""
    shoulders = shoulders_ms(arcing(seed=seed).current)
    print(np.median(shoulders), np.percentile(shoulders, 90), shoulders.std())
    assert 1.1 <= np.median(shoulders) <= 1.8
    assert 2.2 <= np.percentile(shoulders, 90) <= 4
    assert 0.5 <= shoulders.std() <= 1.3


def test_long_shoulders_come_in_bursts():
    long = shoulders_ms(arcing(duration_s=6, lost_share=0).current) > 2.1
    assert np.mean(long[1:][long[:-1]]) > 2 * np.mean(long)


def test_half_waves_are_lost_at_the_stated_rate():
    solution = arcing(duration_s=6, lost_share=0.2)
    peaks = np.abs(solution.current.samples).reshape(-1, 50).max(axis=1)
    assert np.mean(peaks < 1) == pytest.approx(0.2, abs=0.05)


def test_noise_falls_as_one_over_f_and_is_absent_in_the_shoulders():
    noisy, clean = (arcing(rate_hz=1e6, step_s=1e-6, duration_s=0.5, noise=n).current for n in (0.007, 0))
    noise = noisy.samples - clean.samples
    burning = np.convolve(np.abs(clean.samples) > 3, np.ones(200), "same") == 200
    decades = [band_rms(noise * burning, 1e6, low, 10 * low) for low in (1e3, 1e4)]
    assert 0.001 < np.hypot(*decades) / clean.rms < 0.02
    assert decades[0] / decades[1] == pytest.approx(1, abs=0.3)
    assert np.median(np.abs(noise[np.abs(clean.samples) < 0.02])) < 1e-6


def test_an_inductive_load_rings_at_the_zeros():
    samples = arcing(inductive(20, 0.05), rate_hz=200e3, noise=0, duration_s=0.5).current.samples
    near_zero = np.abs(np.convolve(samples, np.ones(100) / 100, "same")) < 2
    assert band_rms(samples, 200e3, 10e3, 14e3) > 2 * band_rms(samples, 200e3, 20e3, 24e3)
    roughness = np.abs(np.diff(samples, 2, prepend=0, append=0))[100:-100]
    assert roughness[near_zero[100:-100]].mean() > 20 * roughness[~near_zero[100:-100]].mean()


def test_the_seed_alone_fixes_the_samples():
    first, other, again = (arcing(seed=seed, duration_s=0.3).current.samples for seed in (1, 2, 1))
    assert np.array_equal(first, again)
    assert np.abs(first - other).max() > 1


def test_the_onset_is_the_first_arcing_sample_even_when_the_load_draws_pulses():
    solution = arcing({"type": "switching_supply"}, rate_hz=200e3, duration_s=0.3, onset_s=0.2)
    assert 0.202 < solution.arc_onset_s < 0.206
    assert abs(solution.current.samples[round(solution.arc_onset_s * 200e3) - 1]) > 0.3
