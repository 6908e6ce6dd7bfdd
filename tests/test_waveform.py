import numpy as np
import pytest

from hil.waveform import Waveform


def tone(hertz, rate_hz, duration_s=0.2):
    return Waveform(
        np.sin(2 * np.pi * hertz * np.arange(round(duration_s * rate_hz)) / rate_hz + 1).astype("f4"), rate_hz
    )


@pytest.mark.parametrize(
    ("old_hz", "new_hz"), [(200e3, 40e3), (1e6, 48e3), (5e3, 40e3), (10_020, 40e3), (249_997.3, 40e3)]
)
def test_resampling_moves_nothing_in_time_and_leaves_the_ends_clean(old_hz, new_hz):
    assert tone(50, old_hz).resampled(new_hz).samples[:7990] == pytest.approx(tone(50, new_hz).samples[:7990], abs=2e-3)
    high_hz = 0.45 * min(old_hz, new_hz)
    middle = slice(2000, 6000)
    assert tone(high_hz, old_hz).resampled(new_hz).samples[middle] == pytest.approx(
        tone(high_hz, new_hz).samples[middle], abs=0.02
    )


@pytest.mark.parametrize("hertz", [20_500, 39_000, 65_000])
def test_nothing_above_half_the_new_rate_aliases(hertz):
    assert tone(hertz, 200e3).resampled(40e3).between(0.05, 0.15).rms < 1e-4
