"""Plays a plan's cases on an open bench, and records each shot before the next begins."""

import platform
import re
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from importlib.metadata import version
from typing import Literal

from hil.bench.bench import Bench, BenchFile
from hil.case import Case, Stimulus, shot_seed
from hil.duts.device import DeviceFile, file_hashes
from hil.errors import BenchError, HilError, InputError
from hil.plan.plan import Entry, Plan, covers
from hil.plan.shooting import make_stimulus, shoot, unplayed
from hil.results.folder import RunFolder, now
from hil.results.records import Exclusion, RequiredCase, Run, Shot
from hil.results.trace import Trace

LIBRARIES = ("afdd-hil", "numpy", "numba", "soxr", "pytest")


class Runner:
    def __init__(self, plan: Plan, bench_file: BenchFile, bench: Bench, folder: RunFolder, seed: int) -> None:
        self.plan, self.bench, self.folder, self.seed = plan, bench, folder, seed
        self.device = plan.conditions.device
        exclusions = tuple(_exclusions(plan, bench_file))
        self.excluded = {case: exclusion.reason for exclusion in exclusions for case in exclusion.cases}
        self.maker = ThreadPoolExecutor(1, "stimulus")
        self.coming: dict[tuple[str, int], Future[Stimulus]] = {}
        folder.begin(_run_record(plan, bench_file, bench, folder, seed, exclusions))

    def play(
        self,
        entry: Entry,
        node_id: str = "",
        replay: Callable[[int], str | None] = lambda repeat: None,
        only: Collection[int] | None = None,
        then: Entry | None = None,
    ) -> list[Shot]:
        """The last attempt at each repeat. `then` is the case likely to follow, to be made while this one plays."""
        case = self.plan.case(entry)
        repeats = [n for n in range(1, case.repeats + 1) if only is None or n in only]
        if reason := self.excluded.get(case.id):
            return [self._record(unplayed(case, "not_tested", reason, repeat=n, node_id=node_id)) for n in repeats]
        if reason := case.waiver:
            return [self._record(unplayed(case, "not_applicable", reason, repeat=n, node_id=node_id)) for n in repeats]

        shots = []
        for repeat, following in zip(repeats, [*repeats[1:], None], strict=False):
            made = self.coming.pop((case.id, repeat), None) or self._make(entry, repeat)
            self.coming.clear()
            if following:
                self.coming[case.id, following] = self._make(entry, following)
            elif then and then.id not in self.excluded:
                self.coming[then.id, 1] = self._make(then, 1)
            keys = {"repeat": repeat, "node_id": node_id, "replay": replay(repeat)}
            shots.append(self._attempts(case, made, shot_seed(self.seed, case.id, repeat), keys))
        return shots

    def close(self) -> None:
        self.maker.shutdown(cancel_futures=True)

    def _make(self, entry: Entry, repeat: int) -> Future[Stimulus]:
        seed = shot_seed(self.seed, entry.id, repeat)
        return self.maker.submit(lambda: make_stimulus(self.plan.case(entry), seed, self.device))

    def _attempts(self, case: Case, made: Future[Stimulus], seed: int, keys: dict[str, object]) -> Shot:
        """Only a bench's error earns another attempt: never a device's failure or crash."""
        attempt = 1
        while True:
            try:
                shot, capture = shoot(
                    case, made.result(), self.bench, self.device, whole_band=self.plan.claims_conformity
                )
            except HilError as error:
                shot = self._record(unplayed(case, "error", str(error), seed=seed, attempt=attempt, **keys))
                if not isinstance(error, BenchError) or attempt > self.bench.retries:
                    return shot
                attempt += 1
            else:
                name = f"traces/{re.sub(r'[^A-Za-z0-9.-]+', '_', case.id)[:80]}_{seed:012x}.npz"
                Trace.of(capture.current, capture.start_s, shot.arc_onset_s, shot.trip_at_s).save(
                    self.folder.path / name
                )
                return self._record(shot.model_copy(update={**keys, "attempt": attempt, "trace": name}))

    def _record(self, shot: Shot) -> Shot:
        self.folder.append(shot)
        return shot


def _exclusions(plan: Plan, bench_file: BenchFile) -> Iterator[Exclusion]:
    if stray := [key for key in plan.file.exclusions if not any(covers(key, case) for case in plan.entries)]:
        raise InputError(f"{plan.name}/plan.toml excludes `{stray[0]}`, which is no clause or case of this plan")
    grouped: dict[tuple[str, str, Literal["plan", "bench"]], list[str]] = {}
    for entry in plan.entries.values():
        declared = [
            *((why, "plan") for key, why in plan.file.exclusions.items() if covers(key, entry.id)),
            *((why, "bench") for key, why in bench_file.exclusions.items() if covers(key, entry.id)),
        ]
        if declared:
            why, by = declared[0]
            grouped.setdefault(
                (entry.clause, why or "no reason given", "plan" if by == "plan" else "bench"), []
            ).append(entry.id)
    for (clause, reason, declared_by), cases in grouped.items():
        yield Exclusion(clause=clause, cases=tuple(cases), reason=reason, declared_by=declared_by)


def _run_record(
    plan: Plan,
    bench_file: BenchFile,
    bench: Bench,
    folder: RunFolder,
    seed: int,
    exclusions: tuple[Exclusion, ...],
) -> Run:
    device = plan.conditions.device
    identity = file_hashes([device.path]) | bench.device.identity()
    # Only the keys common to every kind: the others may hold an address or a secret.
    described = device.model_dump(mode="json", include=set(DeviceFile.model_fields))
    return Run(
        id=folder.path.name,
        plan=plan.name,
        title=plan.file.title,
        claims_conformity=plan.claims_conformity,
        level=bench.level,
        standard=plan.conditions.standard.name,
        arc_source=plan.conditions.arc_source,
        seed=seed,
        required=tuple(
            RequiredCase(case=e.id, clause=e.clause, title=e.title, expect=e.expect, repeats=e.repeats)
            for e in plan.entries.values()
        ),
        exclusions=exclusions,
        basis=plan.basis(),
        device={**described, "contacts_measured": device.contacts_measured, "identity": identity},
        bench={"name": bench_file.name, "kind": bench_file.kind, **bench.describe()},
        software={"python": platform.python_version(), **{name: version(name) for name in LIBRARIES}},
        started_at=now(),
    )
