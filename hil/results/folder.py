"""Begins, reads, reopens and seals a run folder."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import ValidationError

from hil.errors import InputError
from hil.results import manifest
from hil.results.laboratory import DETAILS, LOGO
from hil.results.records import Run, Shot
from hil.results.verdict import judge_run

RUN, SHOTS, TRACES = "run.json", "shots.jsonl", "traces"


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def run_id(started_at: str, plan: str, token: str) -> str:
    """Names sort by time."""
    return f"{_stamp(started_at)}-{plan}-{token}"


def _stamp(moment: str) -> str:
    return f"{datetime.fromisoformat(moment):%Y%m%dT%H%M%SZ}"


def stored(run: Run) -> bytes:
    return run.model_dump_json(indent=1).encode()


def judged(run: Run, shots: Sequence[Shot], objections: Sequence[str] = ()) -> Run:
    run = run.model_copy(update={"objections": (*dict.fromkeys([*run.objections, *objections]),)})
    verdict, shortfalls = judge_run(run, shots)
    return run.model_copy(update={"verdict": verdict, "shortfalls": shortfalls})


def is_signed(pdf: Path) -> bool:
    return pdf.exists() and b"/ByteRange [" in pdf.read_bytes()


@dataclass(frozen=True)
class RunFolder:
    path: Path
    shared: bool = False  # with other workers

    @property
    def logs(self) -> Path:
        return self.path / "logs"

    def resumed_logs(self, at: str) -> Path:
        """A continuation has a folder of its own, so that one which is refused changes no sealed file."""
        return self.logs / f"resumed-{_stamp(at)}"

    def begin(self, run: Run, files: Mapping[str, bytes] | None = None) -> None:
        """The first worker to arrive writes the record, and any further `files`."""
        (self.path / TRACES).mkdir(parents=True, exist_ok=True)
        with self.lock:
            if not (self.path / RUN).exists():
                self._replace({SHOTS: b"", **(files or {}), RUN: stored(run)})

    def reopen(self, at: str) -> None:
        """For a run that is resumed: it is unfinished again, and its reports are void."""
        with self.lock:
            run, shots = self.read()
            run = run.model_copy(update={"finished_at": None, "resumed_at": (*dict.fromkeys([*run.resumed_at, at]),)})
            (self.path / manifest.MANIFEST).unlink(missing_ok=True)
            self._replace({**self.superseded(), RUN: stored(judged(run, shots))})
            # In place, since another worker may have it open already.
            os.truncate(self.path / SHOTS, (self.path / SHOTS).read_bytes().rfind(b"\n") + 1)
            for name in manifest.REPORTS:
                (self.path / name).unlink(missing_ok=True)

    def object(self, objections: Sequence[str]) -> None:
        """Bars the run from passing."""
        if objections:
            with self.lock:
                self._replace({RUN: stored(judged(*self.read(), objections))})

    def seal(self, files: Mapping[str, bytes], evidence: manifest.Hashes) -> None:
        """Writes the reports, and a manifest of them and of the evidence."""
        if LOGO not in files:
            (self.path / LOGO).unlink(missing_ok=True)
        self._replace({**files, manifest.MANIFEST: manifest.written(evidence | manifest.hash_contents(files))})
        (self.path / ".lock").unlink(missing_ok=True)

    def check(self) -> None:
        if not (self.path / RUN).is_file():
            raise InputError(f"{self.path} is not a run folder: it holds no {RUN}")

    def read(self) -> tuple[Run, list[Shot]]:
        """The run's verdict is judged afresh from its shots, so a killed run reads true."""
        self.check()
        where = RUN
        try:
            run = Run.model_validate_json((self.path / RUN).read_bytes())
            shots = []
            # What follows the last line end is a shot that a kill or a full disk cut short.
            for number, line in enumerate((self.path / SHOTS).read_bytes().split(b"\n")[:-1], 1):
                where = f"line {number} of {SHOTS}"
                shots.append(Shot.model_validate_json(line))
        except OSError as error:
            raise InputError(f"{error.filename}: {error.strerror}") from error
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(
                f"{self.path}: {where} is damaged: {' '.join(map(str, (*first['loc'], first['msg'])))}"
            ) from error
        return judged(run, shots), shots

    def laboratory_files(self) -> dict[str, bytes]:
        return {name: (self.path / name).read_bytes() for name in (DETAILS, LOGO) if (self.path / name).exists()}

    def superseded(self) -> dict[str, bytes]:
        """Every signed PDF so far, under the name that it keeps. Without the key none could be made again."""
        earlier = sorted(self.path.glob("report.superseded-*.pdf"))
        files = {path.name: path.read_bytes() for path in earlier}
        if is_signed(pdf := self.path / "report.pdf"):
            number = max((int(path.stem.rpartition("-")[2]) for path in earlier), default=0) + 1
            files[f"report.superseded-{number}.pdf"] = pdf.read_bytes()
        return files

    def hold(self) -> None:
        """Until it is released, no other process resumes, reports or deletes the run."""
        try:
            self._in_use.acquire()
        except Timeout:
            raise InputError(f"{self.path} is still being run") from None

    def release(self) -> None:
        self._in_use.release(force=True)
        with suppress(OSError):
            (self.path / ".in-use").unlink()

    @contextmanager
    def held(self) -> Iterator[None]:
        self.check()
        self.hold()
        try:
            yield
        finally:
            self.release()

    def _replace(self, files: Mapping[str, bytes]) -> None:
        """All are drafted before any takes its place, so a full disk leaves the old ones whole."""
        drafts = {self.path / f".{name}.draft": self.path / name for name in files}
        try:
            for draft, content in zip(drafts, files.values(), strict=True):
                with draft.open("wb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
            for draft, target in drafts.items():
                draft.replace(target)
        finally:
            for draft in drafts:
                draft.unlink(missing_ok=True)

    @cached_property
    def lock(self) -> FileLock:
        return FileLock(self.path / ".lock", timeout=60, poll_interval=0.002)

    @cached_property
    def _in_use(self) -> FileLock:
        return FileLock(self.path / ".in-use", timeout=0)
