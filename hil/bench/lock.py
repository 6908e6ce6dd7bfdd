"""Keeps two runs off one instrument, whichever bench files name it. The system frees a dead process's locks."""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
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
    own = file.instruments.values() if isinstance(file, InstrumentsFile) and not file.rack else ()
    places = {settings.address or settings.driver for settings in own}
    names = {hashlib.sha256(place.lower().encode()).hexdigest()[:16]: place for place in places}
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
