"""Judges a scope's capture of a device that was tested on a real arc."""

from dataclasses import dataclass, replace

import numpy as np

from hil.case import Case, Stimulus
from hil.errors import InputError
from hil.measure.capture import Capture
from hil.measure.shot import COVERAGE, measure
from hil.plan.shooting import unplayed
from hil.recordings import units
from hil.recordings.arcing import arcing_half_cycles
from hil.recordings.break_time import line_changes_s, resolution_s, stops_s
from hil.recordings.labelled import file_sha256, without_offset
from hil.recordings.onset import Onset, proposed_onset
from hil.recordings.quality import clipping
from hil.recordings.source import Source
from hil.results.records import Shot
from hil.results.trace import Trace
from hil.standards.decision import judge_shot
from hil.standards.readings import Limits, table_current_a
from hil.units import ms
from hil.waveform import Waveform

CLAUSE = "capture"
CURRENT_RATIO = 0.02  # standard uncertainty of an RMS current from an 8-bit scope and a probe: an estimate


@dataclass(frozen=True)
class Setup:
    """What the user has said of the test."""

    channel: str | None = None
    arc_voltage_channel: str | None = None
    trip_channel: str | None = None
    amps_per_unit: float | None = None
    mains_hz: float | None = None
    arc_onset_s: float | None = None
    test_current: float | None = None
    prospective_current: float | None = None
    opening_time_ms: float | None = None
    uncertainty_ms: float = 0.0


@dataclass(frozen=True)
class _End:
    at_s: float | None  # of the break, or of a trip command if the contacts were not measured
    arcing_until_s: float
    note: str
    contacts_measured: bool = True


def judge_capture(source: Source, setup: Setup, limits: Limits) -> tuple[Shot, Trace]:
    path, channel = source.recording.path, source.channel(setup.channel)
    current = source.scaled(channel, "A", setup.amps_per_unit)
    hz = source.mains_hz(current, setup.mains_hz)
    notes = [f"captured in {path.name} (sha256 {file_sha256(path)[:16]})", *source.recording.notes]
    notes += filter(None, [clipping(current.samples)])
    current = without_offset(current, hz)
    gap, line = (_other(source, current, getattr(setup, key), key) for key in ("arc_voltage_channel", "trip_channel"))

    onset = proposed_onset(current, hz, gap)
    if setup.arc_onset_s is not None:
        onset = Onset(setup.arc_onset_s - source.start_s, 0.0, "it was given")
    elif onset and onset.at_s < 0.25 / hz:
        raise InputError(
            f"{path} is arcing from its start, so the onset may be earlier: give --arc-onset-s if it is not"
        )
    if onset is None or not 0 <= onset.at_s < current.duration_s - 0.5 / hz:
        raise InputError(f"{path}: no arc begins in it: check the channels, or give --arc-onset-s")
    end = _end(current, gap, line, onset.at_s, hz, setup.opening_time_ms is not None)
    notes += [
        f"the onset is proposed, ± {ms(onset.uncertainty_s)}: {onset.basis}"
        if onset.uncertainty_s
        else "the onset was given",
        end.note,
    ]

    arcing = current.between(onset.at_s, max(end.arcing_until_s, onset.at_s + 0.5 / hz))
    measured_a = round(table_current_a(limits.standard, limits.tables[0], arcing.rms), 2)
    current_a = setup.prospective_current or setup.test_current or measured_a
    if setup.test_current:
        notes.append(f"the test current was given; the capture shows {measured_a:g} A")
    limit = limits.at(current_a)
    if (limit.half_cycles is None) == bool(setup.prospective_current):
        raise InputError(
            f"{path}: an arc of {current_a:g} A is judged by "
            + ("time: leave out --prospective-current" if limit.time_s else "counting: give --prospective-current")
        )
    played = current if end.at_s is not None else current.between(0, max(end.arcing_until_s, onset.at_s))
    try:
        # From the earliest that the arc may have begun: after a break, no later half-cycle makes up for one missed.
        earliest_s = onset.at_s - onset.uncertainty_s
        counted_s = arcing_half_cycles(played, hz, current_a, earliest_s) if limit.half_cycles else ()
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    stimulus = Stimulus(
        played, "recorded", (0.0, current.rate_hz / 2), None, onset.at_s, onset.uncertainty_s, counted_s
    )
    tripped = np.zeros(len(played.samples), bool)
    if end.at_s is not None:
        tripped[min(round(end.at_s * current.rate_hz), len(tripped) - 1) :] = True
    capture = Capture(
        played,
        tripped,
        timing_s={"break": resolution_s(current) / COVERAGE, "stated": setup.uncertainty_ms / 1000 / COVERAGE},
        current_ratio=0.0 if setup.test_current else CURRENT_RATIO,
        contacts_measured=end.contacts_measured,
    )
    case = Case(
        f"{CLAUSE}/{path.as_posix().lstrip('/')}",
        CLAUSE,
        "",
        "trip",
        lambda seed: stimulus,
        1,
        "recorded",
        current_a,
        limit,
    )
    measured = measure(capture, stimulus, case, (setup.opening_time_ms or 0.0) / 1000)
    verdict, reason = judge_shot(measured, limit)
    shot = unplayed(
        case,
        verdict,
        reason if verdict == "pass" else f"{reason}; {end.note}",
        stimulus_sha256=stimulus.sha256,
        half_cycles=measured.half_cycles and measured.half_cycles[1],
        notes=notes,
        **{key: value for key, value in vars(measured).items() if key in Shot.model_fields and key != "half_cycles"},
    )
    if current_a < limits.lowest_a and not shot.before_arc:
        waiver = f"there is no duty to trip under {limits.lowest_a:g} A; if it was set for more, give --test-current"
        shot = shot.model_copy(update={"verdict": "not_applicable", "reason": waiver, "limit_s": None})
    elif limit.half_cycles and not counted_s and verdict == "pass":
        doubt = "no half-cycle counts as arcing: check --prospective-current and --amps-per-unit"
        shot = shot.model_copy(update={"verdict": "inconclusive", "reason": doubt})
    return shot, Trace.of(current, 0.0, shot.arc_onset_s, shot.trip_at_s)


def _other(source: Source, current: Waveform, which: str | None, key: str) -> Waveform | None:
    if which is None:
        return None
    channel = source.beside(current, which, key)
    wave = source.raw(channel)
    return replace(wave, samples=wave.samples * np.float32(units.factor(channel.unit, "V") or 1.0))


def _end(
    current: Waveform, gap: Waveform | None, line: Waveform | None, onset_s: float, hz: float, timed: bool
) -> _End:
    """An arc may go out by itself, so a current that stops is a break only if the gap or the trip line agrees.

    `timed` is true if the contacts' opening time is known.
    """
    command_s = line_changes_s(line) if line else None
    stop_s = stops_s(current, hz, onset_s)
    until_s = current.duration_s if stop_s is None else stop_s
    if command_s is not None and command_s < onset_s:
        return _End(command_s, until_s, "the trip line changed before the arc")
    if stop_s is not None and (line is None or command_s is not None):
        # With the device still closed, the supply's voltage would stand across the dead gap.
        dead_s = stops_s(gap, hz, onset_s) if gap else None
        if dead_s is not None or (gap is None and command_s is not None and command_s <= stop_s):
            break_s = max(stop_s, dead_s or 0.0, command_s or 0.0)
            return _End(break_s, stop_s, "the break is where the current stops")
    if command_s is not None and timed and command_s <= until_s:
        return _End(command_s, until_s, "the break is the trip line's edge plus the opening time given", False)
    if stop_s is not None:
        return _End(None, stop_s, f"the arc went out after {ms(stop_s - onset_s)}, with nothing to show a break")
    hint = "the trip line changed, but " * (command_s is not None)
    option = "; for a device with no contacts, give --opening-time-ms" * (command_s is not None)
    return _End(None, until_s, f"{hint}current still flows in the last cycle{option}")
