"""Reads and writes a run folder. Several workers may append to one."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock
from pydantic import ValidationError

from hil.errors import InputError
from hil.results.records import Run, Shot
from hil.results.verdict import judge_run


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def logs(self) -> Path:
        return self.path / "logs"

    def begin(self, run: Run) -> None:
        """The first worker to arrive writes the record."""
        (self.path / "traces").mkdir(parents=True, exist_ok=True)
        with self._lock():
            if not (self.path / "run.json").exists():
                (self.path / "shots.jsonl").touch()
                self._write(run)

    def append(self, shot: Shot) -> None:
        with self._lock(), (self.path / "shots.jsonl").open("ab") as file:
            file.write(shot.model_dump_json().encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())

    def object(self, objections: Sequence[str]) -> None:
        """Bars the run from passing."""
        if objections:
            with self._lock():
                run, _ = self.read()
                self._write(run.model_copy(update={"objections": (*dict.fromkeys([*run.objections, *objections]),)}))

    def finish(self, *, aborted: bool = False) -> Run:
        run, shots = self.read()
        run = _judged(run.model_copy(update={"finished_at": None if aborted else now()}), shots)
        self._write(run)
        (self.path / ".lock").unlink(missing_ok=True)
        return run

    def read(self) -> tuple[Run, list[Shot]]:
        """The run's verdict is judged afresh from its shots, so a killed run reads true."""
        try:
            run = Run.model_validate_json((self.path / "run.json").read_bytes())
            # What follows the last line end is a shot that a kill or a full disk cut short.
            lines = (self.path / "shots.jsonl").read_bytes().split(b"\n")[:-1]
            shots = [Shot.model_validate_json(line) for line in lines]
        except OSError as error:
            raise InputError(f"{self.path} is not a run folder: {error.filename}: {error.strerror}") from error
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(f"{self.path}: a damaged {error.title} record: {first['loc']}: {first['msg']}") from error
        return _judged(run, shots), shots

    def _write(self, run: Run) -> None:
        draft = self.path / "run.json.draft"
        draft.write_text(run.model_dump_json(indent=1), encoding="utf-8")
        draft.replace(self.path / "run.json")

    def _lock(self) -> FileLock:
        return FileLock(self.path / ".lock", timeout=60)


def _judged(run: Run, shots: list[Shot]) -> Run:
    verdict, shortfalls = judge_run(run, shots)
    return run.model_copy(update={"verdict": verdict, "shortfalls": shortfalls})
