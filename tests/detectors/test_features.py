"""Every transform against a library that someone else wrote, or against a closed form."""

import antropy
import EntropyHub
import numpy as np
import pytest
import pywt
import vmdpy
from scipy import signal, stats

from hil.detectors import attention_cnn, entropies, ingo_logitboost, rime_rescnn, vmd, vmd_lightgbm, wavelets


def noise(count, seed=0):
    return np.random.default_rng(seed).standard_normal(count)


def tones(count, *pairs):
    return sum(size * np.sin(2 * np.pi * frequency * np.arange(count)) for size, frequency in pairs)


@pytest.mark.parametrize(
    "samples",
    [tones(1000, (1, 0.004), (0.3, 0.11), (0.1, 0.31)) + 0.02 * noise(1000), np.cumsum(noise(600, 1)), noise(400, 2)],
    ids=["tones", "walk", "noise"],
)
def test_vmd_agrees_with_vmdpy(samples):
    theirs, _, their_centres = vmdpy.VMD(samples, 1000, 0, 3, 0, 1, 1e-9)
    modes, centres = vmd.decompose(samples, 1000.0, 1e-9)
    assert centres == pytest.approx(their_centres[-1], abs=1e-5)
    # vmdpy fills the line at half the rate with a copy of its neighbour, which is the whole difference.
    assert np.abs(modes - theirs).max() < 3e-3 * samples.std()


def test_the_mode_of_the_mains_is_dropped_and_the_highest_comes_first():
    window_a = tones(5000, (10, 1 / 5000), (0.2, 0.1), (0.05, 0.3)).astype(np.float32)
    assert np.abs(np.fft.rfft(vmd_lightgbm.upper_modes(window_a))).argmax(axis=1).tolist() == [1500, 500]


def test_low_rank_is_the_truncated_svd():
    modes = noise(10_000).reshape(2, -1)
    left, values, right = np.linalg.svd(modes[1].reshape(10, 500), full_matrices=False)
    assert vmd_lightgbm.low_rank(modes)[1] == pytest.approx((left[:, :3] * values[:3] @ right[:3]).ravel())


def test_the_six_statistics_agree_with_scipy():
    mode = noise(5000) ** 3
    lines = np.abs(np.fft.fft(mode))[:2501]
    entropy = stats.entropy(np.histogram(mode, 32)[0], base=2)
    expected = [np.ptp(mode), stats.kurtosis(mode, fisher=False), mode.var(ddof=1), entropy, lines.mean(), lines.var()]
    assert vmd_lightgbm.statistics(mode[None]) == pytest.approx(expected, rel=1e-5)


def test_modwt_agrees_with_pywavelets():
    samples = noise(1024)
    theirs = pywt.swt(samples, "sym5", 5, norm=True, trim_approx=True)[:0:-1]
    for level, (ours, their) in enumerate(zip(wavelets.modwt(samples, 5), theirs, strict=True), 1):
        assert np.roll(ours, -5 * (2**level - 1)) == pytest.approx(their)  # it centres its filters


def test_packet_energies_agree_with_pywavelets():
    samples = np.cumsum(noise(800))
    nodes = pywt.WaveletPacket(samples, "sym5", "periodization").get_level(3, "freq")
    assert wavelets.packet_energies(samples, 3) == pytest.approx([node.data @ node.data for node in nodes])


@pytest.mark.parametrize("samples", [noise(400), tones(400, (3, 0.02)) + 0.1 * noise(400), noise(301) ** 3])
def test_entropies_agree_with_other_libraries(samples):
    fuzzy = EntropyHub.FuzzEn(samples / samples.std(), m=2, r=(0.2, 2))[0][-1]
    assert entropies.fuzzy_entropy(samples) == pytest.approx(fuzzy, abs=1e-4)
    assert entropies.permutation_entropy(samples) == pytest.approx(antropy.perm_entropy(samples, 3))
    assert entropies.envelope_entropy(samples) == pytest.approx(stats.entropy(np.abs(signal.hilbert(samples)), base=2))


def test_fuzzy_entropy_of_fewer_patterns_stays_near():
    samples = noise(2000)
    thinned = entropies.fuzzy_entropy(samples, ingo_logitboost.FUZZY_EVERY)
    assert thinned == pytest.approx(entropies.fuzzy_entropy(samples), rel=0.1)


def test_the_spectrum_is_a_hann_stft():
    window_a = (tones(2000, (5, 1 / 2000)) + 0.1 * noise(2000)).astype(np.float32)
    lines = np.abs(signal.ShortTimeFFT.from_window("hann", 1e5, 2000, 0).stft(window_a, k_offset=1000, p0=0, p1=1))[
        1:, 0
    ]
    assert 10 ** (3 * attention_cnn.spectrum(window_a) - 3) == pytest.approx(lines / lines.max(), abs=3e-6)


@pytest.mark.parametrize("start", [0, 60, 125, 333])
def test_zero_rest_dispersion_and_harmonics(start):
    def read(window_a):
        return dict(zip(ingo_logitboost.FEATURES, ingo_logitboost.features(np.roll(window_a, start)), strict=True))

    sine = tones(2000, (7, 1 / 500))
    assert len(ingo_logitboost.FEATURES) == 37
    assert read(sine)["zero rest"] == pytest.approx(2 / np.pi * np.arcsin(0.05), abs=0.005)
    assert read(sine)["dispersion"] == pytest.approx(0, abs=1e-8)
    assert read(np.maximum(sine, sine / 2))["dispersion"] == pytest.approx(np.var([1, 0.5] * 3 + [1]), rel=1e-3)
    square = read(np.sign(sine))
    assert [square[f"harmonic {n}"] for n in (1, 2, 19)] == pytest.approx([4 / np.pi, 0, 4 / np.pi / 19], abs=0.005)


def test_the_22_features_of_a_sine():
    row = np.exp(rime_rescnn.features(tones(20_000, (2, 0.28125)).astype(np.float32)))
    read = dict(zip(rime_rescnn.FEATURES, row, strict=True))
    expected = {"RMS": 2**0.5, "peak to peak": 4, "kurtosis": 1.5, "crest factor": 2**0.5, "spectral centroid": 0.5625}
    assert len(read) == 22
    assert {name: read[name] for name in expected} == pytest.approx(expected, rel=1e-3)
    assert read["packet energy 5"] > 0.5


@pytest.mark.parametrize("level_a", [0, 3])
@pytest.mark.parametrize("module", [vmd_lightgbm, ingo_logitboost, rime_rescnn])
def test_a_flat_window_has_finite_features(module, level_a):
    assert np.isfinite(module.features(np.full(module.WINDOW, level_a, np.float32))).all()
