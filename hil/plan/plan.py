"""A plan folder's `plan.toml`, and the cases that it requires of a device."""

import inspect
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any, Literal, Protocol

from hil.bench.bench import Reason
from hil.case import Case, Expect
from hil.circuit.loads import read_load
from hil.config import File, load
from hil.duts.device import DeviceFile
from hil.errors import InputError
from hil.plan import setups
from hil.plan.conditions import Conditions
from hil.plan.home import Home
from hil.plan.household_faults import faults
from hil.plan.household_nuisances import nuisances
from hil.plan.wiring import read_circuit
from hil.project import Project
from hil.standards.standard import ArcSource, Test, load_standard

HOUSEHOLD_REPEATS = 3


class Setup(Protocol):
    """What a test hands to the bench."""

    @property
    def name(self) -> str:
        """Follows the clause in the case's id."""

    def case(self, conditions: Conditions, clause: str, title: str, expect: Expect, repeats: int) -> Case: ...


class PlanFile(File):
    title: str
    standard: str  # a shipped name, or a file
    cases: Literal["standard", "recordings", "household"] = "standard"  # only the standard's can show conformity
    arc_source: ArcSource = "cable"
    device: str = "devices/reference.toml"  # in the project; tested unless the user names another
    exclusions: dict[str, Reason] = {}  # a clause, or the start of a case's id -> the reason


@dataclass(frozen=True)
class Entry:
    """A required case, before its current and limit are worked out."""

    clause: str
    title: str
    expect: Expect
    repeats: int
    setup: Setup
    parameters: Mapping[str, Any]  # the arguments of its test function

    @property
    def id(self) -> str:
        return f"{self.clause}/{self.setup.name}"


@dataclass(frozen=True, eq=False)
class Plan:
    name: str
    file: PlanFile
    conditions: Conditions
    recordings: Path | None = None

    @classmethod
    def load(cls, folder: Path, device: DeviceFile, recordings: Path | None = None) -> "Plan":
        file = load(PlanFile, folder / "plan.toml")
        conditions = Conditions(load_standard(file.standard, folder), device, Project.around(folder), file.arc_source)
        return cls(folder.absolute().name, file, conditions, recordings)

    @property
    def claims_conformity(self) -> bool:
        return self.file.cases == "standard"

    @cached_property
    def entries(self) -> dict[str, Entry]:
        """The required cases by id: from data, never from the tests that pytest found."""
        if self.file.cases == "recordings":
            from hil.plan.recorded import recorded_entries

            return {entry.id: entry for entry in recorded_entries(self.recordings, self.conditions)}
        if self.file.cases == "household":
            return {entry.id: entry for entry in _household(self.conditions)}
        entries = [entry for test in self.conditions.standard.test for entry in _entries(test, self.conditions)]
        if twice := [case for case, count in Counter(entry.id for entry in entries).items() if count > 1]:
            raise InputError(f"the standard `{self.conditions.standard.name}` lists {twice[0]} twice")
        if self.recordings:
            from hil.plan.recorded import with_stand_ins

            entries = with_stand_ins(entries, self.recordings, self.conditions)
        return {entry.id: entry for entry in entries}

    def case(self, entry: Entry) -> Case:
        return entry.setup.case(self.conditions, entry.clause, entry.title, entry.expect, entry.repeats)

    def entry(self, clause: str, setup: Setup, expect: Expect, repeats: int | None = None) -> Entry:
        """What a test asks for. A required case keeps its own set-up, which may be a recording."""
        required = self.entries.get(f"{clause}/{setup.name}")
        if required is None:
            title = next((e.title for e in self.entries.values() if e.clause == clause), "")
            return Entry(clause, title, expect, repeats or 1, setup, {})
        if required.expect != expect:
            raise InputError(f"{required.id} must {required.expect}, but its test expects it to {expect}")
        return replace(required, repeats=repeats or required.repeats)

    def basis(self) -> dict[str, Any]:
        """The limits, circuits and loads that the required cases rest on, for the run's record."""
        conditions, project = self.conditions, self.conditions.project

        def used(key: str) -> list[str]:
            return list(dict.fromkeys(filter(None, (getattr(e.setup, key, None) for e in self.entries.values()))))

        def plain(model: Any, *left_out: str) -> Any:
            return model.model_dump(mode="json", exclude=set(left_out), exclude_none=True)

        loads, home = used("masking_load"), {}
        if self.file.cases == "household":
            home = {"home": plain(_home(conditions))}
            loads = sorted({appliance.load for appliance in _home(conditions).appliances.values()} - {"resistor"})
        return {
            **home,
            "standard": plain(conditions.standard, "test"),
            "table": plain(conditions.table),
            "limit_factor": conditions.standard.factor(conditions.arc_source),
            "supply": plain(conditions.file.supply),
            "arc": conditions.file.arc.get(conditions.arc_source, {}),
            "circuits": {name: plain(read_circuit(project, name)) for name in used("circuit")},
            "loads": {name: plain(read_load(project, name)) for name in loads},
        }


def default_device(folder: Path) -> Path:
    return Project.around(folder).find(load(PlanFile, folder / "plan.toml").device)


def covers(prefix: str, case_id: str) -> bool:
    """`9.9.3` covers `9.9.3.1/...`, and not `9.9.30`."""
    return f"{case_id}/".startswith(f"{prefix}/") or ("/" not in prefix and case_id.startswith(f"{prefix}."))


def _entries(test: Test, conditions: Conditions) -> Iterator[Entry]:
    make = getattr(setups, test.setup, None)
    if not inspect.isfunction(make):
        raise InputError(f"clause {test.clause} names the set-up `{test.setup}`, which hil.plan.setups lacks")
    loads = [
        {"masking_load": name, "setting": setting}
        for name in test.loads
        for setting in [*(read_load(conditions.project, name).settings or [None])]
        + [setups.STARTING] * (name in test.starting)
    ]
    axes: list[list[dict[str, Any]]] = [
        [{"test_current": current_a} for current_a in _currents(test, conditions)],
        loads,
        [{"configuration": name} for name in test.configurations],
    ]
    for choice in product(*filter(None, axes)):
        parameters = {key: value for part in (*choice, test.arguments) for key, value in part.items()}
        try:
            setup = make(**parameters)
        except TypeError as error:
            raise InputError(f"clause {test.clause} does not fit its set-up: {error}") from error
        yield Entry(test.clause, test.title, test.expect, test.repeats, setup, parameters)


def _home(conditions: Conditions) -> Home:
    return load(Home, conditions.project.find("fixtures/household.toml"))


def _household(conditions: Conditions) -> Iterator[Entry]:
    home = _home(conditions)
    for condition, title, fault in faults(home, conditions):
        yield Entry(condition, title, "trip", HOUSEHOLD_REPEATS, fault, {"fault": fault})
    for condition, title, nuisance in nuisances(home):
        yield Entry(condition, title, "hold", HOUSEHOLD_REPEATS, nuisance, {"nuisance": nuisance})


def _currents(test: Test, conditions: Conditions) -> list[float]:
    rated_a, parallel = conditions.device.rated_current_a, conditions.standard.parallel
    if rated_a < conditions.lowest_a:
        raise InputError(f"`rated_current_a` is {rated_a:g}, under the lowest current of {conditions.table.name}")
    named = {
        "lowest": [conditions.lowest_a],
        "rated": [rated_a],
        # A table made for one rating is tested whole, though it goes beyond that rating.
        "table": [a for a in conditions.table.currents_a if a <= rated_a or conditions.table.rated_current_a],
        "parallel": list(parallel.currents_a if parallel else ()),
    }
    return sorted({a for item in test.currents for a in (named[item] if isinstance(item, str) else [item])})
