"""The course that every device is put through."""

import os
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
from rich.console import Console
from rich.progress import track

from hil.config import load
from hil.duts.device import DeviceFile
from hil.evaluation.contestant import Contestant
from hil.evaluation.figures import BEYOND, HELD_OUT, RECORDED, Figures, PlanResult
from hil.plan.conditions import SOLVER_RATES_HZ
from hil.recordings import compose
from hil.recordings.labelled import load_labelled
from hil.recordings.manifest import Manifest, manifests_in
from hil.results.folder import RUN, RunFolder
from hil.training.laboratories import rig_shot
from hil.training.shots import LabelledShot

STREAM = 0xE7A1  # keeps these seeds apart from training's and from a plan's
DURATION_S = 1.2
BATCH = 8  # shots, of 5 MB for each channel
RATE_HZ = SOLVER_RATES_HZ[-1]  # whatever the devices, so that one's figures do not depend on its company

T = TypeVar("T")


@dataclass(frozen=True)
class Course:
    shots: int  # held out; half as many lie beyond the training range
    seed: int
    plans: tuple[Path, ...]
    repeat: int | None = None
    recordings: Path | None = None


def contest(files: Sequence[DeviceFile], course: Course, folder: Path) -> list[Figures]:
    recordings = manifests_in(course.recordings) if course.recordings else {}
    names = _names(files)
    with ExitStack() as stack:
        field = [Contestant(f, names[n], folder / "logs" / str(n + 1), stack) for n, f in enumerate(files)]
        for name, path in _shown(recordings.items(), RECORDED):
            recording = _recording(name, path)
            for contestant in field:
                contestant.study(RECORDED, recording, course.seed)
        for title, count in ((HELD_OUT, course.shots), (BEYOND, course.shots // 2)):
            _shoot(field, title, count, course.seed)
    runs = [(n, plan) for n in range(len(files)) for plan in course.plans]
    for n, plan in _shown(runs, "Plans"):
        field[n].figures.plans[plan.name] = _run(plan, files[n], course, folder / "runs" / str(n + 1) / plan.name)
    return [contestant.figures for contestant in field]


def _shoot(field: Sequence[Contestant], title: str, count: int, seed: int) -> None:
    """Devices of one mains get the very same shots."""
    voltage = any(contestant.file.input.needs_voltage for contestant in field)
    supplies = [(contestant.file.rated_voltage_v, contestant.file.mains_hz) for contestant in field]

    def make(seeds: list[int]) -> dict[tuple[float, float], LabelledShot]:
        return {
            mains: rig_shot(np.random.default_rng(seeds), RATE_HZ, DURATION_S, title == BEYOND, mains, voltage=voltage)
            for mains in set(supplies)
        }

    each = [[STREAM, seed, title == BEYOND, number] for number in range(count)]
    for seeds, shots in zip(_shown(each, title), _in_batches(make, each), strict=True):
        noise_seed = int(np.random.SeedSequence(seeds).generate_state(1)[0])
        for contestant, mains in zip(field, supplies, strict=True):
            if shots[mains].arc_onset_s is not None:  # or the gap never struck
                contestant.meet(title, shots[mains], noise_seed)


def _in_batches(make: Callable[[list[int]], T], each: Sequence[list[int]]) -> Iterator[T]:
    """A whole batch is made before any of it is played, or the solver would slow a device that is being timed."""
    with ThreadPoolExecutor(min(os.cpu_count() or 1, BATCH)) as pool:
        for first in range(0, len(each), BATCH):
            yield from list(pool.map(make, each[first : first + BATCH]))


def _recording(name: str, path: Path) -> LabelledShot:
    take, duration_s = load_labelled(path), load(Manifest, path).duration_s
    take = compose.until_current_stops(take)
    if duration_s:
        take = compose.lengthened(take, duration_s)
    return LabelledShot(take.current, take.mains_hz, take.arc_onset_s, name, "resistive", voltage=take.voltage)


def _run(plan: Path, file: DeviceFile, course: Course, out: Path) -> PlanResult:
    options = {"dut": file.path, "out": out.absolute(), "repeat": course.repeat}
    if plan.name == "recorded" and course.recordings:
        options |= {"recordings": course.recordings.absolute(), "repeat": None}
    words = [f"--hil-{key}={value}" for key, value in options.items() if value is not None]
    out.mkdir(parents=True)
    with (out / "pytest.log").open("wb") as log:
        command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", str(plan), *words]
        subprocess.run(command, stdout=log, stderr=subprocess.STDOUT, check=False)
    record = next(out.glob(f"*/{RUN}"), None)
    if record is None:
        return PlanResult("not run", str(out / "pytest.log"), [])
    run, shots = RunFolder(record.parent).read()
    standing = {(shot.case, shot.repeat): shot for shot in shots}  # a retried shot's last attempt
    return PlanResult(run.verdict_in_words, str(record.parent), list(standing.values()))


def _names(files: Sequence[DeviceFile]) -> list[str]:
    counts = Counter(file.name for file in files)
    return [file.name + f" ({n})" * (counts[file.name] > 1) for n, file in enumerate(files, 1)]


def _shown(items: Iterable[T], title: str) -> Iterable[T]:
    return track(listed, title, console=Console(stderr=True)) if (listed := list(items)) else ()
