"""Makes cases of recordings: on their own, or in place of a standard's simulated stimuli."""

import warnings
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from hil.case import Case, Expect, Limit, Stimulus
from hil.config import load
from hil.errors import InputError
from hil.measure.half_cycles import most_in_window
from hil.plan.conditions import Conditions
from hil.plan.plan import Entry
from hil.plan.simulated import ON_S
from hil.plan.staging import SPARE_HALF_CYCLES
from hil.recordings import compose
from hil.recordings.arcing import arcing_half_cycles
from hil.recordings.labelled import Labelled
from hil.recordings.manifest import Manifest, manifests_in
from hil.recordings.prepared import RESISTOR_ALONE, added_load, limiting_current_a, prepared

CLAUSE = "recorded"
CURRENT_TOLERANCE = 0.1  # a stand-in's current, against that of its case
BESIDE_THE_ARC = ("B", "C")  # those in which the device carries more than the arc does


@dataclass(frozen=True)
class Recorded:
    """The set-up of one manifest."""

    name: str
    path: Path
    expect: Expect
    stands_for: Entry | None = None

    def case(self, conditions: Conditions, clause: str, title: str, expect: Expect, repeats: int) -> Case:
        """A fault in the manifest or its file is raised by the stimulus, where it becomes one shot's error."""
        case = Case(f"{clause}/{self.name}", clause, title, expect, partial(self._stimulus, conditions), repeats)
        try:
            manifest, take = prepared(self.path, conditions)
            current_a, limit, waiver = self._terms(manifest, take, conditions)
        except InputError:
            return replace(case, origin="recorded")
        named = self.stands_for.parameters if self.stands_for else manifest.model_dump()
        return replace(
            case,
            origin="recorded",
            test_current_a=current_a,
            limit=limit,
            waiver=waiver,
            masking_load=named.get("masking_load"),
            setting=named.get("setting"),
            configuration=named.get("configuration"),
        )

    def _terms(
        self, manifest: Manifest, take: Labelled, conditions: Conditions
    ) -> tuple[float | None, Limit, str | None]:
        if manifest.expect == "hold":
            return None, Limit(), None
        current_a = limiting_current_a(manifest, take, conditions)
        if manifest.prospective_current_a:
            parallel = conditions.standard.parallel
            if parallel is None or current_a < parallel.currents_a[0]:
                raise InputError(f"{self.path}: {conditions.standard.title} counts no half-cycles at {current_a:g} A")
            return current_a, parallel.limit(current_a), None
        if self.stands_for:
            # A recording cannot waive a required case, nor lengthen the limit of a resistor's.
            current_a = max(current_a, _nominal_a(self.stands_for, conditions) or conditions.lowest_a)
        elif current_a < conditions.lowest_a:
            lowest = f"the lowest current of {conditions.table.name}, {conditions.lowest_a:g} A"
            return current_a, Limit(), f"the arc carries {current_a:.3g} A, under {lowest}; is `amps_per_unit` right?"
        parallel = conditions.standard.parallel
        if parallel and current_a >= parallel.currents_a[0]:
            raise InputError(
                f"{self.path}: an arc of {current_a:.0f} A is judged by counting half-cycles: "
                "give `prospective_current_a`, or check `amps_per_unit`"
            )
        return current_a, conditions.time_limit(current_a), None

    def _stimulus(self, conditions: Conditions, seed: int) -> Stimulus:
        manifest, take = prepared(self.path, conditions)
        _, limit, _ = self._terms(manifest, take, conditions)
        setup = self.stands_for and self.stands_for.setup
        try:
            if manifest.duration_s:
                take = compose.lengthened(take, manifest.duration_s)
            if manifest.lead_in_s:  # up to a cycle more, so that each shot meets the device at another point
                take = compose.led_in(take, manifest.lead_in_s + np.random.default_rng(seed).random() / take.mains_hz)
            counted_s: tuple[float, ...] = ()
            if manifest.prospective_current_a and take.arc_onset_s is not None:
                earliest_s = take.arc_onset_s - take.onset_uncertainty_s  # so that a late onset hides no half-cycle
                counted_s = arcing_half_cycles(take.current, take.mains_hz, manifest.prospective_current_a, earliest_s)
            if manifest.add_load:
                take = compose.with_load(take, added_load(manifest.add_load, conditions))
            self._check(take, limit, counted_s)
        except InputError as error:
            raise InputError(f"{self.path}: {error}") from error
        if conditions.device.input.needs_voltage and take.voltage is None:
            raise InputError(f"{self.path}: the device reads the voltage too, so give `voltage_channel`")
        return Stimulus(
            current=take.current,
            voltage=take.voltage,
            origin="recorded",
            band_hz=take.band_hz,
            arc_onset_s=take.arc_onset_s,
            onset_uncertainty_s=take.onset_uncertainty_s,
            arcing_half_cycles_s=counted_s,
            power_up=getattr(setup, "sequence", None) == "power_up",
            supply_ratio=getattr(setup, "supply_ratio", None) or 1.0,
            temperature_c=getattr(setup, "temperature_c", None),
            notes=take.notes,
        )

    def _check(self, take: Labelled, limit: Limit, counted_s: tuple[float, ...]) -> None:
        """Refuses a stimulus that would ask less of a device than its case does."""
        if limit.half_cycles is not None:
            needed = limit.half_cycles + SPARE_HALF_CYCLES
            if (most := most_in_window(counted_s, limit.window_s)) < needed:
                raise InputError(f"it holds {most} arcing half-cycles within {limit.window_s:g} s, and needs {needed}")
        if self.stands_for is None:
            return
        if take.expect == "hold" and take.current.duration_s < ON_S:
            raise InputError(
                f"it lasts {take.current.duration_s:g} s, and the clause needs {ON_S:g} s: give `duration_s`"
            )
        if (
            getattr(self.stands_for.setup, "sequence", None) == "power_up"
            and (take.arc_onset_s or 0) > 1 / take.mains_hz
        ):
            raise InputError("the supply closes at the first sample, so the arc must begin there: give `start_s`")


def recorded_entries(folder: Path | None, conditions: Conditions) -> list[Entry]:
    if folder is None:
        raise InputError("this plan plays recordings: give --hil-recordings DIR, a folder of manifests")
    entries = []
    for name, path in manifests_in(folder).items():
        try:
            expect = load(Manifest, path).expect
        except InputError:
            expect = "trip"  # its shot will be the error
        setup = Recorded(name, path, expect)
        entries.append(Entry(CLAUSE, "Recordings", expect, 1, setup, {"recording": setup}))
    return entries


def with_stand_ins(entries: list[Entry], folder: Path, conditions: Conditions) -> list[Entry]:
    """The same entries, each that a manifest stands for playing its recording."""
    standing: dict[str, Recorded] = {}
    for path in manifests_in(folder).values():
        manifest = load(Manifest, path)
        if manifest.clause is not None:
            entry = _entry_for(path, manifest, entries, conditions)
            if entry.id in standing:
                raise InputError(f"{path} and {standing[entry.id].path} both stand for {entry.id}: keep one `clause`")
            standing[entry.id] = Recorded(entry.setup.name, path, entry.expect, entry)
    if not standing:
        warnings.warn(f"no manifest in {folder} names a `clause`, so every shot is simulated", stacklevel=1)
    return [replace(entry, setup=standing.get(entry.id, entry.setup)) for entry in entries]


def _entry_for(path: Path, manifest: Manifest, entries: list[Entry], conditions: Conditions) -> Entry:
    of_clause = [entry for entry in entries if entry.clause == manifest.clause]
    found = [
        entry
        for entry in of_clause
        if entry.expect == manifest.expect
        and all(
            entry.parameters.get(key) == getattr(manifest, key) for key in ("masking_load", "setting", "configuration")
        )
    ]
    carrying, beside = "", manifest.add_load or manifest.arc_current_a
    if found and beside and manifest.configuration not in BESIDE_THE_ARC:
        raise InputError(f"{path}: `add_load` and `arc_current_a` fit only configurations B and C")
    if found and manifest.expect == "trip":
        if manifest.configuration in BESIDE_THE_ARC and not beside:
            raise InputError(f"{path}: the limit follows the current in the arc's own branch, so give `arc_current_a`")
        current_a = limiting_current_a(*prepared(path, conditions), conditions)
        carrying = f" at {current_a:.3g} A (`scale_to_a` changes that)"
        found = [entry for entry in found if _fits(entry, manifest, current_a, conditions)]
    if not found:
        known = ", ".join(dict.fromkeys([e.setup.name for e in of_clause[:12]] or [e.clause for e in entries]))
        raise InputError(
            f"{path}: its `clause`, `expect`, `masking_load`, `setting` and `configuration` fit no case{carrying}; "
            f"the plan has {known}{', ...' * (len(of_clause) > 12)}"
        )
    return found[-1]


def _fits(entry: Entry, manifest: Manifest, current_a: float, conditions: Conditions) -> bool:
    nominal_a = _nominal_a(entry, conditions)
    parallel = conditions.standard.parallel
    if bool(parallel and (nominal_a or 0) >= parallel.currents_a[0]) != bool(manifest.prospective_current_a):
        return False
    return nominal_a is None or abs(current_a / nominal_a - 1) <= CURRENT_TOLERANCE


def _nominal_a(entry: Entry, conditions: Conditions) -> float | None:
    """None where a masking load sets the current."""
    if entry.parameters.get("configuration") not in RESISTOR_ALONE:
        return None
    return float(entry.parameters.get("test_current", conditions.lowest_a))
