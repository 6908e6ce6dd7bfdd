"""A recording's manifest: which file and channel, its scale, its label, and what to make of it."""

from pathlib import Path
from typing import Any, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, StrictInt, field_validator, model_validator

from hil.case import Expect
from hil.config import File, RelativePath
from hil.errors import InputError

MAX_DURATION_S = 600.0


class Manifest(File):
    """Times are from the file's first sample."""

    file: RelativePath
    sha256: str | None = Field(None, pattern=r"^[0-9a-fA-F]{64}$")
    channel: StrictInt | str | None = None
    sample_rate_hz: float | None = Field(None, gt=0, le=1e12)
    amps_per_unit: float | None = None  # negative for a reversed probe
    voltage_channel: StrictInt | str | None = None  # the supply's voltage
    volts_per_unit: float | None = None
    remove_offset: bool = False
    mains_hz: float | None = Field(None, ge=45, le=65)
    band_hz: tuple[NonNegativeFloat, PositiveFloat] | None = None  # of the probe, if narrower than the rate allows
    segment: StrictInt | None = Field(None, ge=1)
    start_s: NonNegativeFloat = 0.0
    end_s: PositiveFloat | None = None

    expect: Expect
    arc_onset_s: NonNegativeFloat | None = None
    onset_uncertainty_s: NonNegativeFloat = 0.0  # expanded, k = 2
    onset_proposed: bool = False  # by `hil import`, and not yet confirmed
    arc_current_a: PositiveFloat | None = None  # in the arc's own branch, where the recording holds other loads too
    prospective_current_a: PositiveFloat | None = None  # of a parallel arc, which is judged by counting

    scale_to_a: PositiveFloat | None = None
    lead_in_s: float | None = Field(None, gt=0, le=MAX_DURATION_S)
    duration_s: float | None = Field(None, gt=0, le=MAX_DURATION_S)
    add_load: RelativePath | None = None  # the manifest of a load to put in parallel

    clause: str | None = None
    masking_load: str | None = None
    setting: str | None = None
    configuration: str | None = None

    @field_validator("expect", mode="before")
    @classmethod
    def _in_any_case(cls, value: Any) -> Any:
        return value.strip().lower() if isinstance(value, str) else value

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.expect == "trip" and self.arc_onset_s is None:
            raise ValueError('`expect = "trip"` needs `arc_onset_s`; `hil inspect` proposes one')
        for key in ("arc_onset_s", "arc_current_a", "prospective_current_a"):
            if self.expect == "hold" and getattr(self, key) is not None:
                raise ValueError(f'`{key}` goes only with `expect = "trip"`')
        if 0 in (self.amps_per_unit, self.volts_per_unit):
            raise ValueError("`amps_per_unit` and `volts_per_unit` cannot be zero")
        if self.end_s is not None and self.end_s <= self.start_s:
            raise ValueError("`end_s` must come after `start_s`")
        if self.arc_onset_s is not None and self.arc_onset_s < self.start_s:
            raise ValueError("`arc_onset_s` lies before `start_s`: both count from the file's first sample")
        if self.band_hz and self.band_hz[0] >= self.band_hz[1]:
            raise ValueError("`band_hz` must be [low, high]")
        if self.onset_proposed and not self.onset_uncertainty_s:
            raise ValueError("a proposed onset needs its `onset_uncertainty_s`")
        if self.scale_to_a and (self.prospective_current_a or self.arc_current_a):
            raise ValueError("`scale_to_a` is for a recording of one series arc or load, with nothing beside it")
        return self


def manifests_in(folder: Path) -> dict[str, Path]:
    """Every manifest in a folder and below it, by its path there without the ending."""
    if not folder.is_dir():
        raise InputError(f"--hil-recordings: {folder} is not a folder")
    found: dict[str, Path] = {}
    for path in sorted(folder.rglob("*.[tT][oO][mM][lL]")):
        relative = path.relative_to(folder)
        if not any(part.startswith(".") for part in relative.parts):
            name = relative.with_suffix("").as_posix()
            found[relative.as_posix() if name in found else name] = path
    if not found:
        raise InputError(f"--hil-recordings: {folder} holds no manifest (*.toml); `hil import` writes them")
    return found
