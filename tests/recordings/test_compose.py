import numpy as np
import pytest

from hil.errors import InputError
from hil.recordings import compose
from hil.recordings.labelled import load_labelled
from tests.recordings.signals import RATE_HZ, arc, rms, sine, times, write_manifest


@pytest.fixture
def take(tmp_path):
    return lambda *samples, **keys: load_labelled(write_manifest(tmp_path / "m.toml", *samples, **keys))


def roughness(samples):
    return np.abs(np.diff(samples.astype(float), 2)).max()


@pytest.mark.parametrize("hz", [49.6, 50, 50.37, 59.8])
@pytest.mark.parametrize("duration_s", [0.04, 0.333])
def test_a_looped_sine_is_a_sine(take, hz, duration_s):
    own = sine(duration_s, hz=hz, phase=1)
    looped = compose.lengthened(take(own), 2).current
    assert looped.duration_s == 2
    assert roughness(looped.samples) < 1.1 * roughness(own)
    assert np.array_equal(looped.samples[: len(own) * 3 // 4], own[: len(own) * 3 // 4].astype(np.float32))


@pytest.mark.parametrize("name", ["laptop", "kettle", "vacuum-cleaner", "heater-and-vacuum", "microwave-start"])
def test_a_real_load_gains_no_step_or_change_of_level(shared_data, name):
    own = load_labelled(shared_data / f"recordings/{name}.toml")
    count, cycle = len(own.current.samples), round(own.current.rate_hz / 50)
    added = compose.lengthened(own, own.current.duration_s + 4).current.samples[count - cycle :]
    last = own.current.samples[-10 * cycle :]
    assert np.abs(np.diff(added)).max() <= 1.25 * np.abs(np.diff(last)).max()
    levels = added[: len(added) // cycle * cycle].reshape(-1, cycle).std(axis=1)
    assert levels == pytest.approx(last.std(), rel=0.06)


def test_two_noisy_cycles_of_a_small_load_are_looped_near_the_mains_frequency(take):
    for seed in range(20):
        coarse = np.round(sine(0.04, 0.5, phase=seed) + np.random.default_rng(seed).normal(0, 0.6, 800))
        assert take(coarse, mains_hz=50).mains_hz == pytest.approx(50, rel=0.01)


def test_a_switch_on_is_not_repeated(take):
    looped = compose.lengthened(take(sine(1) * np.clip(20 * (times(1) - 0.5), 0.1, 1)), 3).current
    assert looped.between(1).samples.reshape(-1, 400).std(axis=1) == pytest.approx(10, rel=0.001)


def test_a_looped_arc_never_goes_back_to_the_clean_cycles(take):
    looped = compose.lengthened(take(arc(0.5, 0.3)[0], arc_onset_s=0.3), 2).current
    at_rest = np.abs(looped.between(0.3).samples.reshape(-1, 200)) < 0.01
    assert at_rest.sum(axis=1).min() >= 15


def test_less_than_a_cycle_cannot_be_looped(take):
    with pytest.raises(InputError, match=r"only 0\.75 mains cycles"):
        compose.lengthened(take(sine(0.015), mains_hz=50), 1)


def test_a_lead_in_is_the_recordings_own_clean_current(take):
    own = arc(0.3, 0.05)[0]
    led = compose.led_in(take(own, arc_onset_s=0.05), 0.5)
    assert led.arc_onset_s == pytest.approx(0.55)
    assert led.current.between(0, 0.55).samples == pytest.approx(sine(0.55, rms(own[:800])), abs=0.05)
    assert np.array_equal(led.current.between(0.55).samples, own[1000:].astype(np.float32))


def test_an_arc_with_no_clean_cycles_is_led_in_by_a_sine_with_its_noise(take):
    noise = np.random.default_rng(0).normal(0, 0.05, 6000)
    led = compose.led_in(take(arc(0.3, 0)[0] + noise, arc_onset_s=0), 0.5)
    lead = led.current.between(0, led.arc_onset_s).samples
    assert (led.arc_onset_s, rms(lead)) == (0.5, pytest.approx(10, rel=0.04))
    assert np.diff(lead, 2).std() == pytest.approx(np.diff(noise, 2).std(), rel=0.25)
    assert "a sine, not recorded" in led.notes[-1]


def test_scaling_follows_the_current_while_arcing_and_has_limits(take):
    own = take(arc(0.5, 0.2)[0], arc_onset_s=0.2)
    assert rms(compose.scaled(own, 16).current.samples[4000:]) == pytest.approx(16)
    with pytest.raises(InputError, match="from 5 A to 20 A"):
        compose.scaled(own, 2.5)


def test_fitting_to_60_hz_moves_the_onset_with_the_signal(take):
    fitted = compose.at_mains(take(arc(0.6, 0.3)[0], arc_onset_s=0.3), 60)
    assert (fitted.current.duration_s, fitted.arc_onset_s) == pytest.approx((0.5, 0.25))


@pytest.mark.parametrize("polarity", [1, -1])
def test_a_load_keeps_its_own_power_factor_when_both_have_a_voltage(take, polarity):
    current = arc(2, 0.3, hz=50.1)[0]
    own = take(current, RATE_HZ, sine(2, 230, 50.1), arc_onset_s=0.3)
    load = take(polarity * sine(0.06, 5, 49.8, 5000, 2 - 0.6), 5000, sine(0.06, 230, 49.8, 5000, 2))
    both = compose.with_load(own, load)
    assert rms(both.current.samples - current - sine(2, 5, 50.1, phase=-0.6)) < 0.15
    assert both.band_hz[1] < 2500


def test_a_load_with_no_voltage_is_put_in_phase_with_the_current(take):
    both = compose.with_load(take(sine(1, 3, phase=1)), take(sine(0.1, 5, 50.2, phase=4)))
    assert rms(both.current.samples - sine(1, 8, phase=1)) < 0.1


def test_an_excerpt_counts_its_onset_from_the_files_start(take):
    part = take(arc(1, 0.6)[0] + 3, arc_onset_s=0.6, start_s=0.4, end_s=0.9, remove_offset=True)
    assert (part.current.duration_s, part.arc_onset_s) == pytest.approx((0.5, 0.2))
    assert part.current.samples[:4000].mean() == pytest.approx(0, abs=0.05)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"expect": "trip"}, "needs `arc_onset_s`"),
        ({"expect": "hold", "arc_onset_s": 0}, "goes only with"),
        ({"arc_onset_s": 0.5}, "ends at 0.5 s"),
        ({"amps_per_unt": 1}, "unknown key `amps_per_unt`"),
        ({"amps_per_unit": 0}, "cannot be zero"),
        ({"channel": 0}, "no channels `0`"),
        ({"end_s": 2}, "before `end_s`"),
        ({"sha256": "0" * 64}, "has changed"),
        ({"mains_hz": 60}, "alternates at 50 Hz"),
        ({"mains_hz": 50, "sample_rate_hz": 2 * RATE_HZ}, "alternates at 100 Hz"),
        ({"mains_hz": 50, "sample_rate_hz": RATE_HZ / 2}, "alternates at 25 Hz"),
        ({"file": "absent.csv"}, "no such file"),
    ],
)
def test_a_wrong_manifest_is_named(take, keys, cause):
    with pytest.raises(InputError, match=cause):
        take(sine(0.5), **keys)
