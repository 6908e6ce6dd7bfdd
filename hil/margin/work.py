"""What a campaign has to do, cut into pieces that any worker can play in any order."""

import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from hil.bench.bench import Bench, load_bench
from hil.case import Case, shot_seed
from hil.duts.device import file_hashes, load_device
from hil.errors import InputError
from hil.margin.edges import searches
from hil.margin.records import Campaign, Job, MarginCase, Piece, Trial
from hil.plan.attempts import attempts
from hil.plan.plan import Entry, Plan, default_device
from hil.plan.run_record import exclusions
from hil.plan.shooting import make_stimulus
from hil.results.folder import now

BATCH = {"trip": 15, "hold": 3}  # shots in a piece; a hold shot is far longer


class Work:
    def __init__(self, job: Job, log_folder: Path) -> None:
        self.job, self.log_folder = job, log_folder
        folder = Path(job.plan)
        device = load_device(Path(job.dut) if job.dut else default_device(folder))
        plan = Plan.load(folder, device)
        if plan.file.cases == "recordings":
            raise InputError(f"{folder} plays recordings, and the same samples again would be no new trial")
        self.plan = replace(plan, conditions=replace(plan.conditions, varied=True))
        self.bench_file = load_bench(
            Path(job.bench) if job.bench else plan.conditions.project.find("fixtures/benches/virtual.toml")
        )
        self.opened: Bench | None = None

    @cached_property
    def entries(self) -> list[Entry]:
        excluded = {case for exclusion in exclusions(self.plan, self.bench_file) for case in exclusion.cases}
        entries = [e for e in self.plan.entries.values() if self.job.matching.lower() in e.id.lower()]
        return [e for e in entries if e.id not in excluded]

    def campaign(self) -> Campaign:
        cases = [case for case in map(self.plan.case, self.entries) if not case.waiver]
        if not cases:
            raise InputError(f"{self.job.plan} has no case to play with `{self.job.matching}` in its id")
        return Campaign(
            job=self.job,
            title=self.plan.file.title,
            device=self.plan.conditions.device.name,
            whole_plan=len(self.entries) == len(self.plan.entries),
            cases=tuple(
                MarginCase(
                    case=c.id,
                    expect=c.expect,
                    repeats=c.repeats,
                    limit_s=c.limit.time_s,
                    limit_half_cycles=c.limit.half_cycles,
                )
                for c in cases
            ),
            spread=dict(self.plan.conditions.file.margin),
            started_at=now(),
        )

    def pieces(self, cases: tuple[MarginCase, ...]) -> Iterator[tuple[str, Callable[[], dict[str, Any]]]]:
        """By id, in rounds, so that a campaign cut short has tried every case about equally."""
        for first in range(1, self.job.shots + 1):
            for case in cases:
                if (first - 1) % BATCH[case.expect] == 0:
                    numbers = range(first, min(first + BATCH[case.expect], self.job.shots + 1))
                    yield f"{case.case}#{first}", partial(self._batch, case.case, numbers)
            if first == 1 and self.job.edges and self.plan.claims_conformity:
                for name, search in searches(self.plan, self.trial):
                    yield f"edge/{name}", lambda search=search: {"edge": search()}  # type: ignore[misc]

    def piece(self, name: str, play: Callable[[], dict[str, Any]]) -> Piece:
        return Piece(id=name, fingerprint=self.fingerprint, **play())

    @property
    def bench(self) -> Bench:
        if self.opened is None:
            self.opened = self.bench_file.open(self.plan.conditions.device, self.log_folder)
        return self.opened

    @cached_property
    def fingerprint(self) -> dict[str, Any]:
        data = json.dumps([self.plan.basis(), self.plan.conditions.file.model_dump(mode="json")], sort_keys=True)
        return {
            **file_hashes([self.plan.conditions.device.path]),
            **self.bench.device.identity(),
            "plan sha256": hashlib.sha256(data.encode()).hexdigest(),
            "bench": self.bench_file.name,
            "level": self.bench.level,
        }

    def trial(self, case: Case, number: int) -> Trial:
        seed = shot_seed(self.job.seed, case.id, number)
        stimulus = partial(make_stimulus, case, seed, self.plan.conditions.device)
        *_, (shot, _) = attempts(self.plan, self.bench, case, seed, stimulus)
        return Trial(
            number=number,
            verdict=shot.verdict,
            reason="" if shot.verdict == "pass" else shot.reason,
            stimulus_sha256=shot.stimulus_sha256,
            duration_s=shot.duration_s,
            tripped=shot.trip_at_s is not None,
            share=shot.share_of_limit,
        )

    def close(self) -> list[str]:
        """Returns the bench's objections."""
        if self.opened is None:
            return []
        with closing(self.opened) as bench:
            self.opened = None
            return bench.objections()

    def _batch(self, case_id: str, numbers: range) -> dict[str, Any]:
        case = self.plan.case(self.plan.entries[case_id])
        return {"case": case_id, "trials": [self.trial(case, number) for number in numbers]}
