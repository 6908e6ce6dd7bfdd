"""Finds an intended signal in a captured one by correlation, so that trigger and amplifier delay cancel."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hil.waveform import PASSBAND, Samples, Waveform

MAINS_BAND_RATE_HZ = 2_500.0  # enough to place and weigh a current, where an 8-bit scope's noise is small
FINER = 8  # the intended signal is interpolated between samples this much closer
HEAD_S = 0.06  # from the first strong sample: short, so that a slip of half a cycle shows
MARGIN_S = 0.02  # of silence around the intended signal, for its filter's ringing


@dataclass(frozen=True, eq=False)
class Alignment:
    start_s: float  # where the intended signal's first sample lies in the capture
    drift: float  # by this fraction the capture's clock runs fast
    uncertainty_s: float  # standard, from the scatter of the fit
    captured: Waveform  # both in the band that was compared, on the capture's clock
    intended: Samples

    def in_capture_s(self, intended_s: float) -> float:
        return self.start_s + intended_s * (1 + self.drift)


def align(
    intended: Waveform, captured: Waveform, expected_s: float, slack_s: float, top_hz: float, clock_ratio: float
) -> Alignment:
    """`intended` is silent before it starts. `clock_ratio` is the standard uncertainty between the two clocks."""
    rate_hz = MAINS_BAND_RATE_HZ
    coarse = _in_band(intended, rate_hz)
    if np.sum(np.square(coarse.samples)) / rate_hz < 0.5 * intended.rms**2 * intended.duration_s:
        # Behind a band-pass coupler or a Rogowski coil there is too little of the mains to go by.
        rate_hz = min(top_hz / PASSBAND, intended.rate_hz)
        coarse = _in_band(intended, rate_hz)
    heard = captured.resampled(rate_hz)
    y = heard.samples.astype(np.float64)
    fine = coarse.resampled(rate_hz * FINER).samples

    # Both in samples of `heard`.
    strong = int(np.argmax(np.abs(coarse.samples) >= 0.1 * np.abs(coarse.samples).max()))
    head = strong + round(HEAD_S * rate_hz)
    # On the finer grid, since half a sample off, a signal near the top of its band hardly matches itself.
    near = heard.between(0, expected_s + slack_s + head / rate_hz).resampled(rate_hz * FINER)
    lag = _best_lag(fine[: head * FINER], near.samples, (expected_s - MARGIN_S) * near.rate_hz, slack_s * near.rate_hz)
    start = lag / FINER
    drift, scatter = 0.0, math.inf

    # Over ever longer spans, so that drift never carries the far end out of step before it is known.
    # A record that ends within the head, as after an early trip, correlates best some samples off: a step mends one.
    spans = [min(len(y), max(round(start), 0) + head)] * (3 if len(y) >= start + head else 16)
    while spans[-1] < len(y):
        spans.append(min(len(y), 4 * spans[-1]))
    for span in [*spans, len(y)]:
        since = np.arange(span) - start
        x, slope = _sampled(fine, since / (1 + drift))
        basis = np.stack([x, np.ones(span), -slope, -slope * since])
        normal, right = basis @ basis.T, basis @ y[:span]
        gain, offset = np.linalg.lstsq(normal[:2, :2], right[:2])[0]
        noise = float(np.mean(np.square(y[:span] - gain * x - offset))) + 1e-12 * normal[0, 0] / span
        if gain**2 * normal[0, 0] < 25 * noise or not normal[2, 2]:
            continue  # nothing to lock on to, as comparing the two will show
        weight = noise / (gain * clock_ratio) ** 2  # the clocks' tolerance, as a prior
        normal[3, 3] += weight
        right[3] -= weight * gain * drift
        size = np.sqrt(np.diag(normal))
        inverse = np.linalg.pinv(normal / np.outer(size, size)) / np.outer(size, size)
        step = inverse @ right / gain
        start += float(np.clip(step[2], -1, 1))
        drift = float(np.clip(drift + step[3], -0.01, 0.01))
        scatter = math.sqrt(noise * inverse[2, 2]) / abs(gain)

    start_s = start / rate_hz + MARGIN_S * (1 + drift)
    x, _ = _sampled(fine, (np.arange(len(y)) - start) / (1 + drift))
    return Alignment(start_s, drift, scatter / rate_hz, heard, x.astype(np.float32))


def _in_band(intended: Waveform, rate_hz: float) -> Waveform:
    return Waveform(np.pad(intended.samples, round(MARGIN_S * intended.rate_hz)), intended.rate_hz).resampled(rate_hz)


def _best_lag(head: Samples, y: Samples, expected: float, slack: float) -> int:
    """By normalised correlation, whatever the gain and polarity."""
    first, count = math.floor(expected - slack), math.ceil(2 * slack) + 2
    near = np.take(y, np.arange(first, first + count + len(head) - 1), mode="clip") - np.mean(y[:64], dtype=float)
    near[max(len(y) - first, 0) :] = 0
    size = 1 << len(near).bit_length()
    products = np.fft.irfft(np.fft.rfft(near, size) * np.fft.rfft(head, size).conj(), size)[:count]
    running = np.concatenate([[0], np.cumsum(np.square(near))])
    energies = running[len(head) :] - running[:count]
    return first + int(np.argmax(np.square(products) / (energies + 1e-3 * energies.max() + 1e-30)))


def _sampled(fine: Samples, at: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The value and the slope at fractional samples."""
    position = (at * FINER).clip(0, len(fine) - 2)
    index = position.astype(np.intp)
    rise = fine[index + 1] - fine[index]
    return fine[index] + rise * (position - index), rise.astype(np.float64) * FINER
