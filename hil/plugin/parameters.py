"""Turns a plan's required cases into the parameters of its tests."""

import inspect
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import Any

import pytest

from hil.plan.plan import Entry

Cases = dict[tuple[str, str], Entry]  # by test function and parameter id


def parametrize(metafunc: pytest.Metafunc, clause: str, entries: Collection[Entry]) -> Cases:
    """Gives a test the required cases of its clause whose parameters are exactly its arguments."""
    given = {name for mark in metafunc.definition.iter_markers("parametrize") for name in _names(mark.args[0])}
    arguments = set(inspect.signature(metafunc.function).parameters) - given
    names = sorted(arguments & {name for entry in entries for name in entry.parameters})
    if not names:
        return {}
    own = [e for e in entries if e.clause == clause and set(e.parameters) == set(names)]
    ids = [e.setup.name.partition("/")[2].replace("/", "-") or e.setup.name for e in own]
    metafunc.parametrize(names, [[e.parameters[name] for name in names] for e in own], ids=ids)
    return {(metafunc.definition.nodeid, key): e for key, e in zip(ids, own, strict=True)}


def following(items: Sequence[pytest.Item], cases: Cases) -> dict[str, Entry]:
    """By each test's id, the case of the next test in the same plan."""
    found = {}
    for item, after in pairwise(items):
        key = (after.nodeid.partition("[")[0], getattr(getattr(after, "callspec", None), "id", ""))
        if key in cases and item.path.parent == after.path.parent:
            found[item.nodeid] = cases[key]
    return found


def _names(argnames: Any) -> list[str]:
    return [name.strip() for name in argnames.split(",")] if isinstance(argnames, str) else list(argnames)
