"""Sets one run beside another, shot by shot."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from hil.errors import InputError
from hil.results.records import Run, Shot
from hil.results.resume import last_word
from hil.results.slowing import Pair, Slowing, slowings, timed
from hil.results.summary import firmware_sha256

Stored = tuple[Run, Sequence[Shot]]


class NotComparable(InputError):
    """Two runs differ in more than the device."""


@dataclass(frozen=True)
class Comparison:
    pairs: int
    worse: list[Pair]
    better: list[Pair]
    vanished: list[str]  # cases that lost a shot or more
    new_failures: list[Shot]  # with no shot to pair with
    slower: list[Slowing]
    notes: list[str]

    @property
    def regressed(self) -> bool:
        return bool(self.worse or self.vanished or self.new_failures or self.slower)

    def lines(self, most: int | None = None) -> Iterator[str]:
        """`most` limits the lines under each title."""
        parts = {
            "Verdicts that got worse": list(map(_change, self.worse)),
            "Failures with no earlier shot": [f"{s.case}, shot {s.repeat}: {s.reason}" for s in self.new_failures],
            "Cases that vanished, or lost shots": self.vanished,
            "Slower than the scatter explains": list(map(str, self.slower)),
            "Verdicts that got better": list(map(_change, self.better)),
        }
        for title, found in parts.items():
            if found:
                yield f"{title} ({len(found)}):"
                yield from (f"  {line}" for line in found[:most])
        yield from (f"Note: {note}" for note in self.notes)


def compare(old: Stored, new: Stored) -> Comparison:
    if reasons := incomparable(old[0], new[0]):
        raise NotComparable(f"the runs are not comparable: they differ in {', '.join(reasons)}")
    before, after = last_word(old[1]), last_word(new[1])
    # With one seed for both runs, the same case and repeat have the same seed.
    pairs = [(shot, after[key]) for key, shot in before.items() if key in after]
    if not pairs:
        raise NotComparable("the runs are not comparable: they have no shot in common")
    changed = [pair for pair in pairs if pair[0].verdict != pair[1].verdict]
    return Comparison(
        pairs=len(pairs),
        worse=[pair for pair in changed if not _is_better(pair)],
        better=[pair for pair in changed if _is_better(pair)],
        vanished=list(dict.fromkeys(case for case, repeat in before if (case, repeat) not in after)),
        new_failures=[shot for key, shot in after.items() if key not in before and shot.verdict == "fail"],
        slower=slowings(pairs),
        notes=list(_notes(old[0], new[0], pairs)),
    )


def incomparable(old: Run, new: Run) -> list[str]:
    before, after = _terms(old), _terms(new)
    return [
        name + f" ({before[name]} and {after[name]})" * isinstance(before[name], str | int)
        for name in before
        if before[name] != after.get(name, before[name])
    ]


def _terms(run: Run) -> dict[str, Any]:
    basis = run.basis
    return {
        "standard": run.standard,
        "seed": run.seed,
        "level": run.level,
        "arc source": run.arc_source,
        "the device's rating": [run.device.get(key) for key in ("rated_voltage_v", "rated_current_a", "mains_hz")],
        "limits": [basis.get("table"), basis.get("limit_factor"), basis.get("standard", {}).get("parallel")],
        "supply or arc": [basis.get("supply"), basis.get("arc")],
        **{f"the circuit {name}": keys["branch"] for name, keys in basis.get("circuits", {}).items()},
        **{f"the load {name}": keys["element"] for name, keys in basis.get("loads", {}).items()},
    }


def _is_better(pair: Pair) -> bool:
    return pair[1].verdict == "pass" or (pair[0].verdict, pair[1].verdict) == ("fail", "inconclusive")


def _change(pair: Pair) -> str:
    old, new = pair
    return f"{new.case}, shot {new.repeat}: {old.verdict} -> {new.verdict}: {new.reason}"


def _notes(old: Run, new: Run, pairs: Sequence[Pair]) -> Iterator[str]:
    if firmware_sha256(old) != firmware_sha256(new):
        yield "the firmware or the device file changed"
    if old.bench.get("settings_sha256") != new.bench.get("settings_sha256"):
        yield "the bench file changed"
    if other := sum(a.played and b.played and a.stimulus_sha256 != b.stimulus_sha256 for a, b in pairs):
        yield f"{other} of the pairs did not play exactly the same samples"
    if len(timed(pairs)) == 1:
        yield "one pair of trip times shows no scatter, so times were not compared"
    if new.verdict != "pass":
        yield f"the new run's own verdict is {new.verdict}"
