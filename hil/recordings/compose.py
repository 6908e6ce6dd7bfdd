"""Makes a stimulus of a recording: fitted to the mains, scaled, looped, led in, and joined by a load."""

from dataclasses import replace

import numpy as np

from hil.errors import InputError
from hil.recordings import mains
from hil.recordings.break_time import stops_s
from hil.recordings.labelled import Labelled
from hil.recordings.looping import FADE_CYCLES, fade, looped
from hil.waveform import Samples, Waveform

SCALE_RANGE = (0.5, 2.0)  # an arc's voltage and noise do not follow its current, so more would be another arc
MAX_SAMPLES = 200_000_000
MIN_SINE_SHARE = 0.8  # of the RMS, for a sine to stand for the current before the arc
CLEAN_CYCLES = 1.5


def at_mains(take: Labelled, device_hz: float) -> Labelled:
    """Plays a 50 Hz recording faster for a 60 Hz device, or the reverse."""
    own_hz, device_hz = mains.nominal_hz(take.mains_hz), mains.nominal_hz(device_hz)
    if own_hz == device_hz:
        return take
    return _faster(take, device_hz / own_hz).noting(
        f"played at {device_hz:g} Hz, having been recorded at {own_hz:g} Hz"
    )


def until_current_stops(take: Labelled) -> Labelled:
    """Silence after an arc would lower its RMS, and so lengthen its limit, and would count as arcing unanswered."""
    if take.arc_onset_s is None:
        return take
    end_s = stops_s(take.current, take.mains_hz, take.arc_onset_s)
    if end_s is None:
        return take
    if end_s <= take.arc_onset_s + 2 / take.current.rate_hz:
        raise InputError("no current flows after `arc_onset_s`")
    tracks = _tracks(take)[:, : round(end_s * take.current.rate_hz)]
    return _with(take, tracks).noting(f"cut at {end_s:.3f} s, where the current stops")


def running_a(take: Labelled) -> float:
    """The RMS current while arcing, or throughout if there is no arc."""
    return take.current.between(take.arc_onset_s or 0.0).rms


def scaled(take: Labelled, current_a: float) -> Labelled:
    own_a = running_a(take)
    low, high = SCALE_RANGE
    if not low * own_a <= current_a <= high * own_a:
        raise InputError(
            f"`scale_to_a` is {current_a:g}, but a recording of {own_a:.3g} A may be scaled only by {low:g} to "
            f"{high:g}: from {low * own_a:.3g} A to {high * own_a:.3g} A"
        )
    current = replace(take.current, samples=take.current.samples * np.float32(current_a / own_a))
    return replace(take, current=current).noting(f"scaled by {current_a / own_a:.3f}, from {own_a:.2f} A")


def lengthened(take: Labelled, duration_s: float) -> Labelled:
    """Never shortens: what was recorded is played."""
    rate_hz, own_s = take.current.rate_hz, take.current.duration_s
    if duration_s <= own_s:
        return take
    earliest = 0 if take.arc_onset_s is None else round((take.arc_onset_s + take.onset_uncertainty_s) * rate_hz)
    tracks, cycles = looped(_tracks(take), rate_hz / take.mains_hz, sample_count(duration_s, rate_hz), earliest)
    repeated = "cycle" if cycles == 1 else f"{cycles} cycles"
    return _with(take, tracks).noting(
        f"lengthened from {own_s:.3f} s to {duration_s:g} s by repeating its last {repeated}"
    )


def led_in(take: Labelled, lead_in_s: float) -> Labelled:
    """Puts more clean current in front: the recording's own first cycles, or failing those a sine."""
    rate_hz, tracks = take.current.rate_hz, _tracks(take)
    period, extra = rate_hz / take.mains_hz, sample_count(lead_in_s, rate_hz)
    clean = tracks.shape[1]
    if take.arc_onset_s is not None:
        clean = round((take.arc_onset_s - take.onset_uncertainty_s) * rate_hz)
    if clean >= CLEAN_CYCLES * period:
        backwards, _ = looped(tracks[:, :clean][:, ::-1], period, clean + extra)
        tracks, made_of = np.concatenate([backwards[:, ::-1], tracks[:, clean:]], axis=1), "its own first cycles"
    else:
        overlap = min(round(FADE_CYCLES * period), tracks.shape[1])
        sines = np.stack([_sine_before(Waveform(row, rate_hz), take.mains_hz, extra, overlap) for row in tracks])
        join = fade(sines[:, extra:], tracks[:, :overlap])
        tracks, made_of = np.concatenate([sines[:, :extra], join, tracks[:, overlap:]], axis=1), "a sine, not recorded"
    onset_s = None if take.arc_onset_s is None else take.arc_onset_s + extra / rate_hz
    return replace(_with(take, tracks), arc_onset_s=onset_s).noting(f"led in by {lead_in_s:.3f} s of {made_of}")


def with_load(take: Labelled, load: Labelled) -> Labelled:
    """Adds a load's current, as if it ran beside the arc's branch on the same supply."""
    by_voltage = take.voltage is not None and load.voltage is not None
    rate_hz = max(take.current.rate_hz, load.current.rate_hz)
    sample_count(take.current.duration_s, rate_hz)

    def reference(one: Labelled) -> Waveform:
        return one.voltage if by_voltage and one.voltage else one.current

    # Looping rounds a period to whole samples, so both frequencies are measured on what will be played.
    hz = mains.mains_hz(reference(take)) or take.mains_hz
    long = lengthened(load, 1.1 * (take.current.duration_s + 2 / hz) * hz / load.mains_hz)
    long = _faster(long, hz / (mains.mains_hz(reference(long)) or long.mains_hz))
    own, other = (mains.phasor(reference(one).between(0, take.current.duration_s), hz) for one in (take, long))
    current = take.current.resampled(rate_hz)
    added = (
        long.current.resampled(rate_hz)
        .between(np.angle(own * other.conjugate()) % (2 * np.pi) / (2 * np.pi * hz))
        .samples
    )
    if by_voltage:  # both draw power, whichever way round their probes were
        added = added * np.float32(_power_sign(take) * _power_sign(load))
    phased = "by their voltages" if by_voltage else "by their currents, as one has no voltage channel"
    return replace(
        take,
        current=replace(current, samples=current.samples + added[: len(current.samples)]),
        voltage=take.voltage and take.voltage.resampled(rate_hz),
        band_hz=(max(take.band_hz[0], long.band_hz[0]), min(take.band_hz[1], long.band_hz[1])),
    ).noting(f"a load of {load.current.rms:.2f} A was added, phased {phased} ({'; '.join(long.notes)})")


def _power_sign(take: Labelled) -> float:
    assert take.voltage
    return -1.0 if np.dot(take.current.samples, take.voltage.samples) < 0 else 1.0


def _sine_before(wave: Waveform, hz: float, before: int, overlap: int) -> Samples:
    first = wave.between(0, 4 / hz)
    fundamental = mains.phasor(first, hz)
    if abs(fundamental) / 2**0.5 < MIN_SINE_SHARE * first.samples.std():
        raise InputError(
            f"`lead_in_s` needs {CLEAN_CYCLES:g} clean cycles before the onset: this current is too far from a sine"
        )
    sine = (fundamental * np.exp(2j * np.pi * hz * np.arange(-before, overlap) / wave.rate_hz)).real
    # With the recorder's own offset and noise, or their arrival would give the onset away.
    rough = np.diff(first.samples, 2)
    quiet = np.quantile([part.std() for part in np.array_split(rough, min(32, len(rough)))], 0.2) / 6**0.5
    noise = quiet * np.random.default_rng(0).standard_normal(len(sine))
    made: Samples = (sine + noise + first.samples.mean()).astype(np.float32)
    return made


def _faster(take: Labelled, ratio: float) -> Labelled:
    rate_hz = take.current.rate_hz * ratio
    return replace(
        take,
        current=replace(take.current, rate_hz=rate_hz),
        voltage=take.voltage and replace(take.voltage, rate_hz=rate_hz),
        arc_onset_s=take.arc_onset_s and take.arc_onset_s / ratio,
        onset_uncertainty_s=take.onset_uncertainty_s / ratio,
        mains_hz=take.mains_hz * ratio,
        band_hz=(take.band_hz[0] * ratio, take.band_hz[1] * ratio),
    )


def sample_count(duration_s: float, rate_hz: float) -> int:
    if duration_s * rate_hz > MAX_SAMPLES:
        raise InputError(f"{duration_s:g} s at {rate_hz:g} Hz is over the limit of {MAX_SAMPLES:,} samples")
    return round(duration_s * rate_hz)


def _tracks(take: Labelled) -> Samples:
    return np.stack([wave.samples for wave in (take.current, take.voltage) if wave])


def _with(take: Labelled, tracks: Samples) -> Labelled:
    voltage = take.voltage and replace(take.voltage, samples=tracks[1])
    return replace(take, current=replace(take.current, samples=tracks[0]), voltage=voltage)
