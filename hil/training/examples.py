"""Gathers a recipe's examples from simulated shots and from the user's recordings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from hil.duts.device import load_device
from hil.duts.front_end import Input
from hil.errors import InputError
from hil.project import SHIPPED
from hil.training.job import Job
from hil.training.recorded import recorded_splits
from hil.training.shots import Arrays, LabelledShot, examples_by_split
from hil.waveform import Samples, Waveform

Draw = Callable[[np.random.Generator, bool], LabelledShot]  # true for a shot beyond the training range
Read = Callable[[LabelledShot, np.random.Generator], Arrays]  # a row and a class for each window
BEYOND_SHARE = 0.12
BEYOND_SEED = 2**40  # added to the job's, so that these shots share no draw with the others
SPLIT_NAMES = ("training", "validation", "test")


@dataclass(frozen=True, eq=False)
class Examples:
    x: NDArray[Any]
    y: NDArray[Any]
    load: NDArray[np.str_]

    @classmethod
    def joined(cls, parts: Sequence[Arrays]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def thinned(self, about: int) -> Self:
        every = max(1, len(self.y) // about)
        return type(self)(self.x[::every], self.y[::every], self.load[::every])


@dataclass(frozen=True, eq=False)
class Splits:
    train: Examples
    validation: Examples
    tests: dict[str, Examples]  # by title; the first is the one that comparisons are made on

    @property
    def test(self) -> Examples:
        return next(iter(self.tests.values()))

    def mapped(self, change: Callable[[NDArray[Any]], NDArray[Any]]) -> "Splits":
        """The same examples, with other rows."""

        def changed(part: Examples) -> Examples:
            return replace(part, x=change(part.x))

        return Splits(changed(self.train), changed(self.validation), {k: changed(v) for k, v in self.tests.items()})


def windows_of(
    shot: LabelledShot, rng: np.random.Generator, window: int, count: int
) -> tuple[Samples, NDArray[np.bool_]]:
    """Windows at random places, none astride the onset, and whether each holds an arc."""
    samples = shot.current.samples
    if len(samples) < window:
        raise InputError(
            f"{shot.load} lasts {shot.current.duration_s:.3g} s, "
            f"and this model needs {window / shot.current.rate_hz:g} s or more"
        )
    onset = len(samples) if shot.arc_onset_s is None else int(np.ceil(shot.arc_onset_s * shot.current.rate_hz))
    healthy, arcing = max(0, onset - window + 1), max(0, len(samples) - onset - window + 1)  # places to start at
    places = rng.integers(0, max(healthy + arcing, 1), count if healthy + arcing else 0)
    starts = np.where(places < healthy, places, places - healthy + onset)
    return samples[starts[:, None] + np.arange(window)], places >= healthy


def gather(job: Job, draw: Draw, read: Read, shots: int, rate_hz: float, *, beyond: bool = True) -> Splits:
    """No shot, and no recorded file, gives windows to two splits."""

    def labelled(shot: LabelledShot, rng: np.random.Generator) -> Arrays:
        x, y = read(shot, rng)
        return x, y, np.full(len(y), shot.load)

    count = job.scaled(shots, 20)
    parts: list[list[Arrays]] = [[], [], []]
    if job.recordings:
        rng = np.random.default_rng(job.seed)
        splits = recorded_splits(job.recordings, rate_hz)
        # Each recording weighs the same, and together they weigh half as much as the simulated shots.
        readings = max(1, count // (1 + job.simulated) // sum(map(len, splits)))
        parts = [[labelled(shot, rng) for shot in split for _ in range(readings)] for split in splits]
    tests = {"Held-out recordings": Examples.joined(parts[2])} if parts[2] else {}
    if job.simulated:
        made = examples_by_split(lambda rng: labelled(draw(rng, False), rng), count, job.seed)
        parts = [[own, *recorded] for own, recorded in zip(made, parts, strict=True)]
        tests = {"Held-out shots": Examples(*made[2]), **tests}
        if beyond:
            few = max(20, round(BEYOND_SHARE * count))
            far = examples_by_split(lambda rng: labelled(draw(rng, True), rng), few, job.seed + BEYOND_SEED)
            tests["Beyond the training range"] = Examples.joined(far)
    for name, part in zip(SPLIT_NAMES, parts, strict=True):
        if not part or len(np.unique(Examples.joined(part).y)) < 2:
            raise InputError(
                f"{job.recordings}: too few recordings to put healthy and arcing windows in the {name} split: "
                "give four files or more of each kind, or train on simulated shots as well"
            )
    return Splits(Examples.joined(parts[0]), Examples.joined(parts[1]), tests)


def shipped_input(device: str) -> Input:
    """A model learns through the sensor and the converter of its own device file."""
    return load_device(SHIPPED / "devices" / f"{device}.toml").input


def through(front_end: Input, shot: LabelledShot, rng: np.random.Generator) -> LabelledShot:
    samples = front_end.converted(front_end.sensed(shot.current), int(rng.integers(2**62)))
    return replace(shot, current=Waveform(samples, front_end.sample_rate_hz))
