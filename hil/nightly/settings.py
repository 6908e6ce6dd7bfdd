"""The nightly file."""

from pathlib import Path
from typing import Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from hil.config import File, RelativePath


class NightlyFile(File):
    plans: tuple[RelativePath, ...] = Field(min_length=1)
    dut: RelativePath
    bench: RelativePath | None = None  # the virtual bench if left out
    lab: RelativePath | None = None
    recordings: RelativePath | None = None
    out: RelativePath
    seed: int | None = None  # the fixed one
    changing_seed: bool = True
    baselines: dict[str, RelativePath] = {}  # a plan's name -> the run pinned for it
    deploy: tuple[str, ...] = ()  # a command and its arguments, run in this file's folder
    notify: tuple[str, ...] = ()  # the same; it reads the summary on its standard input
    lock_wait_s: NonNegativeFloat = 3600
    timeout_s: PositiveFloat = 6 * 3600  # for each command and each run
    replays: NonNegativeInt = 20  # the most failures of one run that are replayed and plotted
    keep_nights: PositiveInt = 30

    @model_validator(mode="after")
    def _names_its_plans(self) -> Self:
        names = [plan.name for plan in self.plans]
        if lost := [plan for plan in self.plans if not (plan / "plan.toml").is_file()]:
            raise ValueError(f"`plans`: {lost[0]} holds no plan.toml")
        if len(set(names)) < len(names):
            raise ValueError("`plans`: two have the same name")
        if stray := [name for name in self.baselines if name not in names]:
            raise ValueError(f"`baselines` names `{stray[0]}`; expected one of {', '.join(names)}")
        return self

    def options(self, *names: str, prefix: str) -> list[str]:
        """Those of the named paths that are given, as a command's options."""
        paths: dict[str, Path | None] = {name: getattr(self, name) for name in names}
        return [f"{prefix}{name}={path}" for name, path in paths.items() if path]
