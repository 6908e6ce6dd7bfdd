"""Stores the verdicts of scope captures as a run, with its report."""

import platform
import secrets
from collections.abc import Sequence
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from typing import Any

from hil.project import Project
from hil.report.publish import end_run
from hil.results.folder import RunFolder, now, run_id
from hil.results.laboratory import LABORATORY_FILE, read_laboratory
from hil.results.recorder import Recorder
from hil.results.records import RequiredCase, Run, Shot
from hil.results.trace import Trace
from hil.standards.readings import Limits

TITLE = "Real arcs, from scope captures"


def store_run(out: Path, judged: Sequence[tuple[Shot, Trace]], limits: Limits, device: dict[str, Any]) -> Path:
    laboratory = read_laboratory(Project.around(Path.cwd()).find(LABORATORY_FILE))
    started_at, standard = now(), limits.standard
    folder = RunFolder(out / run_id(started_at, "captures", secrets.token_hex(4)))
    basis = {
        "standard": standard.model_dump(mode="json", exclude={"test"}, exclude_none=True),
        "limit_factor": standard.factor(limits.arc_source),
    }
    if len(limits.tables) == 1:
        basis["table"] = limits.tables[0].model_dump(mode="json", exclude_none=True)
    folder.begin(
        Run(
            id=folder.path.name,
            plan="captures",
            title=TITLE,
            claims_conformity=False,
            level="power",
            standard=standard.name,
            arc_source=limits.arc_source,
            seed=0,
            required=tuple(
                RequiredCase(case=shot.case, clause=shot.clause, title=TITLE, expect="trip", repeats=1)
                for shot, _ in judged
            ),
            basis=basis,
            device=device,
            bench={"name": "Scope captures", "kind": "capture"},
            software={"python": platform.python_version(), "afdd-hil": version("afdd-hil")},
            started_at=started_at,
        )
    )
    with closing(Recorder(folder)) as recorder:
        for shot, trace in judged:
            recorder.add(shot, trace)
    end_run(folder, laboratory)
    return folder.path
