"""What is recorded of a run before its first shot."""

import hashlib
import platform
from collections.abc import Iterator
from importlib.metadata import version
from typing import Literal

from hil.bench.bench import Bench, BenchFile
from hil.duts.device import DeviceFile, file_hashes
from hil.errors import InputError
from hil.plan.plan import Plan, covers
from hil.results.folder import now
from hil.results.records import Exclusion, RequiredCase, Run

LIBRARIES = ("afdd-hil", "numpy", "numba", "soxr", "pytest")

Declarer = Literal["plan", "bench"]


def run_record(run_id: str, plan: Plan, bench_file: BenchFile, bench: Bench, seed: int) -> Run:
    device, standard = plan.conditions.device, plan.conditions.standard
    identity = file_hashes([device.path]) | bench.device.identity()
    # Only the keys common to every kind, and of the bench's only a hash: the others may hold an address or a secret.
    described = device.model_dump(mode="json", include=set(DeviceFile.model_fields))
    settings_sha256 = hashlib.sha256(bench_file.model_dump_json().encode()).hexdigest()
    return Run(
        id=run_id,
        plan=plan.name,
        title=plan.file.title,
        claims_conformity=plan.claims_conformity,
        level=bench.level,
        standard=standard.name,
        arc_source=plan.conditions.arc_source,
        seed=seed,
        required=tuple(
            RequiredCase(case=e.id, clause=e.clause, title=e.title, expect=e.expect, repeats=e.repeats)
            for e in plan.entries.values()
        ),
        exclusions=tuple(exclusions(plan, bench_file)),
        basis=plan.basis() | {"tests": [test.model_dump(mode="json") for test in standard.test]},
        device={**described, "contacts_measured": device.contacts_measured, "identity": identity},
        bench={"name": bench_file.name, "kind": bench_file.kind, "settings_sha256": settings_sha256} | bench.describe(),
        software={"python": platform.python_version(), **{name: version(name) for name in LIBRARIES}},
        started_at=now(),
    )


def exclusions(plan: Plan, bench_file: BenchFile) -> Iterator[Exclusion]:
    if stray := [key for key in plan.file.exclusions if not any(covers(key, case) for case in plan.entries)]:
        raise InputError(f"{plan.name}/plan.toml excludes `{stray[0]}`, which is no clause or case of this plan")
    files: dict[Declarer, dict[str, str]] = {"plan": plan.file.exclusions, "bench": bench_file.exclusions}
    grouped: dict[tuple[str, str, Declarer], list[str]] = {}
    for entry in plan.entries.values():
        declared = ((why, by) for by, keys in files.items() for key, why in keys.items() if covers(key, entry.id))
        if first := next(declared, None):
            grouped.setdefault((entry.clause, first[0] or "no reason given", first[1]), []).append(entry.id)
    for (clause, reason, declared_by), cases in grouped.items():
        yield Exclusion(clause=clause, cases=tuple(cases), reason=reason, declared_by=declared_by)
