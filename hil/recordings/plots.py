"""Pictures of a recording: the whole of it, the cycles around its onset, and its spectrogram."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hil.errors import InputError
from hil.waveform import Waveform

BLUE, RED = "#1f5fa8", "#c62828"
POINTS = 3000
FRAMES = 600
AROUND_CYCLES = 4


@rc_context({"text.parse_math": False})
def overview(
    path: Path,
    title: str,
    channels: Mapping[str, Waveform],
    mains_hz: float | None,
    onset_s: float | None = None,
    uncertainty_s: float = 0.0,
    start_s: float = 0.0,
) -> None:
    """The first channel gets the close-up and the spectrogram. `start_s` is added to every time shown."""
    figure = Figure(figsize=(11, 2.1 * (len(channels) + 2)), layout="constrained")
    figure.suptitle(title)
    *wholes, close, spectral = figure.subplots(len(channels) + 2)
    for axes, (name, wave) in zip(wholes, channels.items(), strict=True):
        draw(axes, wave, start_s)
        axes.set_ylabel(f"{name[-30:]} ({wave.unit})" if wave.unit else name[-30:])
    first = next(iter(channels.values()))
    reach_s = AROUND_CYCLES / mains_hz + uncertainty_s if mains_hz else first.duration_s / 20
    from_s = max(0.0, (first.duration_s / 2 if onset_s is None else onset_s) - reach_s)
    draw(close, first.between(from_s, from_s + 2 * reach_s), start_s + from_s)
    close.set_ylabel(f"close-up ({first.unit})" if first.unit else "close-up")
    if onset_s is not None:
        at_s = start_s + onset_s
        for axes in (*wholes, close):
            axes.axvline(at_s, color=RED, lw=1, label=f"onset {at_s:.4f} s ± {uncertainty_s * 1000:.1f} ms")
            axes.axvspan(at_s - uncertainty_s, at_s + uncertainty_s, color=RED, alpha=0.15, lw=0)
        close.legend(loc="upper right")
    _spectrogram(spectral, first, start_s)
    save(figure, path)


def save(figure: Figure, path: Path) -> None:
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"{path}: a picture's name must end in .png, .svg or .pdf")
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=100)


def draw(axes: Axes, wave: Waveform, start_s: float = 0.0, colour: str = BLUE) -> None:
    """A long waveform is drawn by its lows and highs, so that no spike is lost."""
    samples, times_s = wave.samples, np.arange(min(len(wave.samples), 2 * POINTS)) / wave.rate_hz
    if len(samples) > 2 * POINTS:
        edges = np.linspace(0, len(samples), POINTS, endpoint=False).astype(int)
        samples = np.stack([np.fmin.reduceat(samples, edges), np.fmax.reduceat(samples, edges)], axis=1).ravel()
        times_s = edges.repeat(2) / wave.rate_hz
    axes.plot(start_s + times_s, samples, color=colour, lw=0.7)
    axes.set_xlim(start_s, start_s + max(wave.duration_s, 1 / wave.rate_hz))
    axes.grid(alpha=0.25)


def _spectrogram(axes: Axes, wave: Waveform, start_s: float) -> None:
    size = min(len(wave.samples), int(np.clip(len(wave.samples) // 100, 32, 1024)))
    starts = np.linspace(0, len(wave.samples) - size, FRAMES).astype(int)
    frames = np.nan_to_num(wave.samples[starts[:, None] + np.arange(size)], posinf=0, neginf=0)
    frames = (frames - frames.mean(axis=1, keepdims=True)) * np.blackman(size)
    level_db = 20 * np.log10(np.abs(np.fft.rfft(frames)).T + 1e-12)
    extent = (start_s, start_s + wave.duration_s, 0, wave.rate_hz / 2000)
    image = axes.imshow(level_db - level_db.max(), origin="lower", aspect="auto", extent=extent, vmin=-90, vmax=0)
    axes.set(xlabel="time from the first sample (s)", ylabel="frequency (kHz)")
    axes.figure.colorbar(image, ax=axes, label="dB", pad=0.01)
