"""A run in a few kilobytes (`summary.json`), so that a history of thousands need not read their shots."""

import hashlib
import json
from collections.abc import Sequence

from hil.results.records import Record, Run, RunVerdict, Shot, ShotVerdict
from hil.results.tally import grouped, largest_share
from hil.results.verdict import standing, worst

SUMMARY = "summary.json"


class Summary(Record):
    id: str
    plan: str
    device: str
    firmware: str
    level: str
    seed: int
    started_at: str
    verdict: RunVerdict
    cases: dict[str, tuple[ShotVerdict, float | None]]  # the worst verdict, and the largest share of the limit

    @classmethod
    def of(cls, run: Run, shots: Sequence[Shot]) -> "Summary":
        by_case = grouped(standing(shots), lambda shot: shot.case)
        return cls(
            **{key: getattr(run, key) for key in ("id", "plan", "level", "seed", "started_at", "verdict")},
            device=run.device["name"],
            firmware=firmware_sha256(run),
            cases={
                case: (worst(own), (share := largest_share(own)) and round(share, 4)) for case, own in by_case.items()
            },
        )


def firmware_sha256(run: Run) -> str:
    """One hash over all that identifies what was tested: its file, and its code, model or firmware."""
    return hashlib.sha256(json.dumps(run.device.get("identity", {}), sort_keys=True).encode()).hexdigest()
