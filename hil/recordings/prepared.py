"""A recording fitted to a plan's device and scaled, which fixes the current that selects its limit."""

from functools import lru_cache
from pathlib import Path
from threading import Lock

from hil.config import load
from hil.errors import InputError
from hil.plan.conditions import Conditions
from hil.recordings import compose
from hil.recordings.labelled import Labelled, load_labelled
from hil.recordings.manifest import Manifest
from hil.standards.readings import table_current_a

RESISTOR_ALONE = (None, "B", "D-supply")  # the configurations whose arc carries only the resistor's current

_reading = Lock()  # the next shot is made on another thread, which must not read the same file again


def limiting_current_a(manifest: Manifest, take: Labelled, conditions: Conditions) -> float:
    """In the table's terms, from the recording before anything is looped or added."""
    if stated_a := manifest.prospective_current_a or manifest.arc_current_a:
        return stated_a
    current_a = table_current_a(conditions.standard, conditions.table, compose.running_a(take))
    if manifest.masking_load and manifest.configuration not in RESISTOR_ALONE and take.arc_onset_s:
        before = take.current.between(take.arc_onset_s - 5 / take.mains_hz, take.arc_onset_s)
        if manifest.setting != "starting" and before.duration_s >= 1 / take.mains_hz:
            current_a = max(current_a, before.rms)
    return round(current_a, 3)


def added_load(path: Path, conditions: Conditions) -> Labelled:
    manifest, take = prepared(path, conditions)
    if manifest.expect != "hold" or manifest.add_load:
        raise InputError(f'`add_load` must name a manifest with `expect = "hold"` and no load of its own, not {path}')
    return take


def prepared(path: Path, conditions: Conditions) -> tuple[Manifest, Labelled]:
    with _reading:
        return _read(path, conditions)


@lru_cache(maxsize=3)  # the one playing, the next, and a load; a folder may hold gigabytes
def _read(path: Path, conditions: Conditions) -> tuple[Manifest, Labelled]:
    manifest = load(Manifest, path)
    take = load_labelled(path)
    if stated_a := manifest.prospective_current_a or manifest.arc_current_a:
        take = take.noting(f"its test current of {stated_a:g} A is the manifest's, and was not measured")
    try:
        take = compose.at_mains(compose.until_current_stops(take), conditions.device.mains_hz)
        return manifest, compose.scaled(take, manifest.scale_to_a) if manifest.scale_to_a else take
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
