"""A campaign's folder: what was asked (`margin.json`) and each finished piece of work (`pieces.jsonl`)."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, ValidationError

from hil.errors import InputError
from hil.results.records import Record, ShotVerdict


class Job(Record):
    """Paths are as the user gave them, so that they hold in another host's copy of the project too."""

    plan: str
    dut: str | None = None
    bench: str | None = None
    seed: int
    shots: int
    matching: str = ""
    edges: bool = True


class MarginCase(Record):
    case: str
    expect: Literal["trip", "hold"]
    repeats: int  # that the plan requires
    limit_s: float | None = None
    limit_half_cycles: int | None = None


class Campaign(Record):
    schema_: Literal[1] = Field(1, alias="schema")
    job: Job
    title: str
    device: str
    whole_plan: bool
    cases: tuple[MarginCase, ...]
    spread: dict[str, tuple[float, float]]
    started_at: str


class Trial(Record):
    """A shot, cut down to what the statistics need."""

    number: int
    verdict: ShotVerdict
    reason: str = ""  # kept unless it passed
    stimulus_sha256: str | None = None
    duration_s: float = 0.0
    tripped: bool = False
    share: float | None = None  # trip time or half-cycles, over the limit


class Edge(Record):
    title: str
    value: float | None  # None if the device failed even at the easy end
    unit: str
    at_end: bool  # it passed right up to the hard end of the search


class Piece(Record):
    """One pytest item's work: a batch of one case's shots, or one search."""

    id: str
    fingerprint: dict[str, Any]  # of the device and the plan that the worker really had
    case: str | None = None
    trials: tuple[Trial, ...] = ()
    edge: Edge | None = None


@dataclass(frozen=True)
class MarginFolder:
    path: Path

    def begin(self, campaign: Campaign) -> None:
        self.path.mkdir(parents=True)
        (self.path / "pieces.jsonl").touch()
        (self.path / "margin.json").write_text(campaign.model_dump_json(indent=1), encoding="utf-8")

    def campaign(self) -> Campaign:
        try:
            return Campaign.model_validate_json((self.path / "margin.json").read_bytes())
        except (OSError, ValidationError) as error:
            raise InputError(f"{self.path} holds no readable margin.json, so it is no campaign's folder") from error

    def append(self, piece: Piece) -> None:
        with (self.path / "pieces.jsonl").open("ab") as file:
            file.write(piece.model_dump_json().encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())

    def pieces(self) -> Iterator[Piece]:
        with (self.path / "pieces.jsonl").open("rb") as file:
            yield from (Piece.model_validate_json(line) for line in file if line.endswith(b"\n"))

    def object(self, objections: Sequence[str]) -> None:
        """What a bench had against its shots stays with them."""
        if objections:
            (self.path / "objections.txt").write_text("\n".join(objections), encoding="utf-8")

    def objection(self) -> str | None:
        path = self.path / "objections.txt"
        return path.read_text(encoding="utf-8") if path.exists() else None

    def drop_cut_line(self) -> None:
        """After a kill the last line may be half written."""
        with (self.path / "pieces.jsonl").open("rb+") as file:
            file.truncate(sum(len(line) for line in file if line.endswith(b"\n")))
