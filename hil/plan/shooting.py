"""One shot from end to end: stimulus, replay, measurement, verdict."""

from dataclasses import replace
from typing import Any

from hil.bench.bench import Bench
from hil.case import Band, Case, Stimulus
from hil.duts.device import DeviceFile
from hil.measure.capture import Capture
from hil.measure.half_cycles import first_over
from hil.measure.shot import measure
from hil.results.records import Shot
from hil.standards.decision import MIN_BAND_COVERAGE, judge_shot


def make_stimulus(case: Case, seed: int, device: DeviceFile) -> Stimulus:
    stimulus = case.stimulus(seed)
    if (stimulus.arc_onset_s is None) != (case.expect == "hold"):
        raise AssertionError(f"{case.id}: a stimulus has an onset exactly when a trip is expected")
    break_by_s = None
    if case.limit.half_cycles is not None:
        break_by_s = first_over(stimulus.arcing_half_cycles_s, case.limit.window_s, case.limit.half_cycles)
    elif case.limit.time_s is not None and stimulus.arc_onset_s is not None:
        break_by_s = stimulus.arc_onset_s + case.limit.time_s
    deadline_s = None if break_by_s is None else break_by_s - (device.opening_time_s or 0.0)
    stimulus = replace(stimulus, seed=seed, deadline_s=deadline_s)
    _ = stimulus.sha256  # here, so that it is hashed while the shot before it plays
    return stimulus


def unplayed(case: Case, verdict: Any, reason: str, **keys: Any) -> Shot:
    """A shot's record, with all that is fixed before it is played."""
    return Shot(
        case=case.id,
        clause=case.clause,
        origin=case.origin,
        expect=case.expect,
        test_current_a=case.test_current_a,
        masking_load=case.masking_load,
        setting=case.setting,
        configuration=case.configuration,
        circuit=case.circuit,
        limit_s=case.limit.time_s,
        limit_half_cycles=case.limit.half_cycles,
        verdict=verdict,
        reason=reason,
        **keys,
    )


def shoot(
    case: Case, stimulus: Stimulus, bench: Bench, device: DeviceFile, *, whole_band: bool, **keys: Any
) -> tuple[Shot, Capture]:
    """`whole_band` is true in a standard's plan, where silence proves nothing outside the band played."""
    capture = bench.replay(stimulus)
    measured = measure(capture, stimulus, case, device.opening_time_s or 0.0)
    coverage = band_coverage(device.input.band_hz, stimulus.band_hz, capture.band_hz)
    verdict, reason = judge_shot(measured, case.limit, coverage if whole_band else 1.0)

    notes = [*stimulus.notes, *capture.notes]
    if coverage < MIN_BAND_COVERAGE:
        notes.append(f"the replay covers {int(coverage * 100)} % of the device's band")
    if stimulus.temperature_c is not None and capture.temperature_c is None:
        notes.append(f"the temperature of {stimulus.temperature_c:g} °C was not applied")
    if verdict != "pass" and capture.notes:
        reason = "; ".join([reason, *capture.notes])
    shot = unplayed(
        case,
        verdict,
        reason,
        seed=stimulus.seed,
        stimulus_sha256=stimulus.sha256,
        temperature_c=capture.temperature_c,
        duration_s=measured.duration_s,
        arc_onset_s=measured.arc_onset_s,
        trip_at_s=measured.trip_at_s,
        trip_time_s=measured.trip_time_s,
        uncertainty_s=measured.uncertainty_s,
        limit_uncertainty_s=measured.limit_uncertainty_s,
        budget_s=measured.budget_s,
        half_cycles=measured.half_cycles and measured.half_cycles[1],
        notes=notes,
        diagnostics=capture.diagnostics,
        **keys,
    )
    return shot, capture


def band_coverage(needed: Band | None, *carried: Band) -> float:
    if needed is None:
        return 1.0
    low_hz, high_hz = max(b[0] for b in (needed, *carried)), min(b[1] for b in (needed, *carried))
    return max(0.0, high_hz - low_hz) / (needed[1] - needed[0])
