"""Keeps two runs off one instrument, whichever bench files name it. The system frees a dead process's locks."""

import hashlib
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from hil.bench.bench import BenchFile
from hil.bench.instruments import InstrumentsFile
from hil.errors import InputError

HELD = "HIL_HELD_LOCKS"
# Not TMPDIR, which differs between a terminal and a scheduled job.
FOLDER = Path(os.environ.get("PUBLIC", tempfile.gettempdir()) if os.name == "nt" else "/tmp")


@contextmanager
def held(file: BenchFile, wait_s: float = 0.0, *, for_children: bool = False) -> Iterator[None]:
    """With `for_children`, the processes started meanwhile may use the bench."""
    names = _names(file)
    inherited = os.environ.get(HELD, "")
    with ExitStack() as stack:
        for name in sorted(set(names) - set(inherited.split())):
            try:
                stack.enter_context(FileLock(FOLDER / f"afdd-hil-{name}.lock", timeout=wait_s, mode=0o666))
            except Timeout:
                raise InputError(f"the bench `{file.name}` is busy: another run holds {names[name]}") from None
        if for_children:
            stack.callback(os.environ.update, {HELD: inherited})
            os.environ[HELD] = " ".join([inherited, *names])
        yield


def call_halt(file: BenchFile) -> None:
    """Tells the run that holds the bench to switch nothing on again."""
    for spent in halts(file):
        with suppress(OSError):
            spent.unlink()
    for name in _names(file):
        (FOLDER / f"afdd-hil-{name}.{time.time_ns()}.halt").touch()  # a new file, since the last may be another user's


def halts(file: BenchFile) -> set[Path]:
    """A run halts once there is one that was not there when it began."""
    return {mark for name in _names(file) for mark in FOLDER.glob(f"afdd-hil-{name}.*.halt")}


def _names(file: BenchFile) -> dict[str, str]:
    own = file.instruments.values() if isinstance(file, InstrumentsFile) and not file.rack else ()
    places = {settings.address or settings.driver for settings in own}
    return {hashlib.sha256(place.lower().encode()).hexdigest()[:16]: place for place in places}
