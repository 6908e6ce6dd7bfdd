"""The test circuits of fixtures/circuits, filled with a resistor, a masking load and an arc."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from hil.circuit.scenario import Branch
from hil.config import File, load, validate
from hil.errors import InputError
from hil.project import Project

Keys = Mapping[str, Any]
ArcKeys = Callable[[dict[str, Any]], Keys | None]  # from the keys that the circuit itself gives its arc


class CircuitFile(File):
    """A scenario's branches, in which a load may be "R" (the test resistor) or "M" (the masking load)."""

    title: str
    provenance: str
    branch: tuple[dict[str, Any], ...]


def _path(project: Project, name: str) -> Path:
    return project.find(f"fixtures/circuits/{name}.toml")


@lru_cache(maxsize=256)
def read_circuit(project: Project, name: str) -> CircuitFile:
    if not _path(project, name).exists():
        raise InputError(f"unknown circuit `{name}`: expected one of {', '.join(project.names('fixtures/circuits'))}")
    return load(CircuitFile, _path(project, name))


@dataclass(frozen=True)
class Wiring:
    project: Project
    circuit: str
    stand_ins: Mapping[str, Keys]  # "R" and "M" -> the keys of the branch that holds it

    def branches(self, arc: ArcKeys) -> tuple[Branch, ...]:
        return tuple(self._checked(keys, arc) for keys in read_circuit(self.project, self.circuit).branch)

    def behind_arc(self) -> tuple[Branch, bool] | None:
        """The device's branch that arcs, with its gap closed, and whether it holds the resistor alone."""
        pending = [keys for keys in read_circuit(self.project, self.circuit).branch if keys.get("side") != "supply"]
        while pending:
            keys = pending.pop()
            if "arc" in keys:
                return self._checked(keys, lambda own: None), keys.get("load") == "R"
            pending += keys.get("branch", [])
        return None

    def _checked(self, keys: Keys, arc: ArcKeys) -> Branch:
        return validate(Branch, self._filled(keys, arc), _path(self.project, self.circuit))

    def _filled(self, keys: Keys, arc: ArcKeys) -> dict[str, Any]:
        filled = dict(keys)
        if isinstance(keys.get("load"), str):
            filled |= self.stand_ins.get(keys["load"], {})
        if "arc" in keys:
            filled["arc"] = arc(keys["arc"])
        if "branch" in keys:
            filled["branch"] = [self._filled(child, arc) for child in keys["branch"]]
        return filled
