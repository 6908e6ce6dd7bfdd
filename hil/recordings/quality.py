"""What limits a recording's worth: clipping and a narrow band."""

import numpy as np

from hil.recordings.mains import Floats, moving_mean
from hil.waveform import PASSBAND, Samples, Waveform

CLIPPED_SHARE = 0.005
FRAMES, MAX_FRAME = 200, 65_536
MIN_LEVELS = 8  # fewer make a logic signal


def clipping(samples: Samples) -> str | None:
    """Clipping piles samples on the outermost level, far beyond what the crest of a coarse sine leaves there."""
    levels, counts = np.unique(samples[:: max(1, len(samples) // 500_000) | 1], return_counts=True)
    if len(levels) < MIN_LEVELS:
        return None
    piled = [
        int(ends[0])
        for ends in (counts, counts[::-1])
        if ends[0] > max(CLIPPED_SHARE * counts.sum(), 4 * ends[1:4].max(), 5)
    ]
    return f"clipping: {sum(piled) / counts.sum():.1%} of the samples sit at the end of the range" if piled else None


def spectrum(wave: Waveform, resolution_hz: float) -> tuple[Floats, Floats]:
    """Frequencies, and the power density at each: Welch's method, on frames spread over the whole."""
    size = int(min(len(wave.samples), max(16, wave.rate_hz / resolution_hz), MAX_FRAME))
    starts = np.unique(np.linspace(0, len(wave.samples) - size, min(FRAMES, 2 * len(wave.samples) // size)).astype(int))
    window = np.blackman(size)
    frames = (wave.samples[start : start + size].astype(float) for start in starts)
    power = sum(np.abs(np.fft.rfft((frame - frame.mean()) * window)) ** 2 for frame in frames)
    return np.arange(size // 2 + 1) * wave.rate_hz / size, 2 * power / (len(starts) * wave.rate_hz * (window @ window))


def usable_bandwidth_hz(wave: Waveform) -> float | None:
    """Up to where the spectrum stands 6 dB above its own floor, which is the recorder's noise."""
    hz, density = spectrum(wave, max(wave.rate_hz / 2048, 16 / wave.duration_s))
    kept = hz <= PASSBAND * wave.rate_hz
    smooth = moving_mean(density[kept], 3)
    floor = max(np.quantile(smooth, 0.25), 1e-12 * smooth.max())
    eighths = [np.median(part) for part in np.array_split(smooth, min(8, len(smooth)))]
    if eighths[len(eighths) // 2] > 2 * eighths[-1] > 1e-11 * smooth.max():  # still falling: it has met no floor
        return PASSBAND * wave.rate_hz
    above = np.flatnonzero(smooth > 4 * floor)
    # Lone lines are mostly the recorder's own clocks, so the last twentieth of them does not count.
    return float(hz[int(np.quantile(above, 0.95, method="higher"))]) if len(above) else None
