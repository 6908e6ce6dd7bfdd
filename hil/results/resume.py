"""What an interrupted run must have in common with its continuation, and which of its shots stand."""

from collections.abc import Iterable
from typing import Any

from hil.errors import InputError
from hil.results.records import Run, Shot
from hil.results.tally import grouped
from hil.results.verdict import SEVERITY, standing


def check_same(earlier: Run, later: Run) -> None:
    before, after = _terms(earlier), _terms(later)
    if changed := [name for name in before if before[name] != after[name]]:
        raise InputError(f"cannot resume {earlier.id}: not the same {', '.join(changed)}. Start a new run")


def _terms(run: Run) -> dict[str, Any]:
    keys = run.model_dump(mode="json")
    return {
        "device": {key: value for key, value in keys["device"].items() if key != "identity"},
        "firmware or device file": keys["device"].get("identity"),
        "bench": [run.level, *map(keys["bench"].get, ("name", "kind", "equipment", "settings_sha256"))],
        "plan": [keys[key] for key in ("plan", "standard", "arc_source", "required", "exclusions")],
        "limits and circuits": keys["basis"],
        "seed": run.seed,
        "software versions": run.software,
    }


def last_word(shots: Iterable[Shot]) -> dict[tuple[str, int], Shot]:
    """The shot that counts for each case and repeat."""
    groups = grouped(standing(shots), lambda shot: (shot.case, shot.repeat))
    return {key: min(own, key=lambda shot: SEVERITY.index(shot.verdict)) for key, own in groups.items()}
