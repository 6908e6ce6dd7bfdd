"""The stored form of a run (`run.json`) and of a shot (a line of `shots.jsonl`)."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

ShotVerdict = Literal["pass", "fail", "inconclusive", "error", "not_applicable", "not_tested"]
RunVerdict = Literal["pass", "fail", "incomplete"]
Fault = Literal["bench", "device", "input"]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, serialize_by_alias=True, defer_build=True)


class Shot(Record):
    case: str
    repeat: int = 1
    clause: str = ""
    node_id: str = ""
    attempt: int = 1
    seed: int | None = None
    stimulus_sha256: str | None = None
    origin: Literal["simulated", "recorded"] = "simulated"
    expect: Literal["trip", "hold"]
    test_current_a: float | None = None
    masking_load: str | None = None
    setting: str | None = None
    configuration: str | None = None
    circuit: str | None = None
    temperature_c: float | None = None  # only if the bench applied it
    duration_s: float = 0.0
    arc_onset_s: float | None = None
    trip_at_s: float | None = None
    trip_time_s: float | None = None
    limit_s: float | None = None
    uncertainty_s: float | None = None
    limit_uncertainty_s: float | None = None
    budget_s: dict[str, float] = {}  # standard uncertainties of the time, by cause
    half_cycles: int | None = None
    limit_half_cycles: int | None = None
    verdict: ShotVerdict
    reason: str
    fault: Fault | None = None  # whose an `error` is
    notes: tuple[str, ...] = ()
    replay: str | None = None  # the command that plays this one shot again
    trace: str | None = None  # its file, relative to the run folder
    trace_at: int = 0  # the byte of that file at which it begins
    signals: str | None = None  # the file of its whole stimulus and capture, if it failed and those were kept
    diagnostics: dict[str, Any] | None = None

    @property
    def share_of_limit(self) -> float | None:
        """How much of its limit a trip on an arc used."""
        if self.trip_time_s is None or self.before_arc or not self.played:
            return None
        if self.limit_half_cycles and self.half_cycles is not None:
            return self.half_cycles / self.limit_half_cycles
        return self.trip_time_s / self.limit_s if self.limit_s else None

    @property
    def deadline_s(self) -> float | None:
        """From the start of the replay: when its time ran out. For a trip, the latest command that would have done."""
        if self.arc_onset_s is None or self.limit_s is None:
            return None
        if self.trip_at_s is None or self.trip_time_s is None:
            return self.arc_onset_s + self.limit_s
        return self.trip_at_s + self.limit_s - self.trip_time_s

    @property
    def before_arc(self) -> bool:
        return self.trip_at_s is not None and self.arc_onset_s is not None and self.trip_at_s < self.arc_onset_s

    @property
    def may_be_retried(self) -> bool:
        """A device gets no second chance, even after a crash."""
        return self.verdict == "error" and self.fault != "device"

    @property
    def played(self) -> bool:
        return self.verdict in ("pass", "fail", "inconclusive")


class RequiredCase(Record):
    case: str
    clause: str
    title: str
    expect: Literal["trip", "hold"]
    repeats: int


class Exclusion(Record):
    clause: str
    cases: tuple[str, ...]
    reason: str
    declared_by: Literal["plan", "bench"]


class Run(Record):
    schema_: Literal[1] = Field(1, alias="schema")
    id: str  # the folder's name
    verdict: RunVerdict = "incomplete"
    shortfalls: tuple[str, ...] = ()  # why the verdict is not `pass`
    plan: str
    title: str
    claims_conformity: bool
    level: Literal["virtual", "processor", "signal", "power"]
    standard: str
    arc_source: Literal["cable", "generator"] = "cable"
    seed: int
    required: tuple[RequiredCase, ...]
    exclusions: tuple[Exclusion, ...] = ()
    # The data that the run used, in the form of their files: `standard` and its `tests`, `table`
    # (the device's table of times), `limit_factor`, `supply`, `arc`, and `circuits` and `loads` by name.
    basis: dict[str, Any]
    device: dict[str, Any]  # its file's common keys, and `identity`
    bench: dict[str, Any]  # `name`, `kind`, and what it says of itself
    software: dict[str, str]
    started_at: str
    finished_at: str | None = None  # None after a kill or an abort
    resumed_at: tuple[str, ...] = ()
    objections: tuple[str, ...] = ()  # anything beside its shots that bars a pass

    @property
    def verdict_in_words(self) -> str:
        return "pass, with exclusions" if self.verdict == "pass" and self.exclusions else self.verdict
