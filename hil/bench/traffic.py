"""The log of all that is said to the instruments, and their replies."""

import threading
from datetime import UTC, datetime
from pathlib import Path


class Traffic:
    def __init__(self, folder: Path | None = None) -> None:
        """With no folder nothing is kept."""
        self.file = None
        if folder:
            folder.mkdir(parents=True, exist_ok=True)
            self.file = (folder / "instruments.log").open("a", encoding="utf-8", buffering=1)
        self.lock = threading.Lock()
        self.last = ""

    def note(self, instrument: str, sent: str, reply: str = "") -> None:
        """A poll that gets the same reply again is kept once."""
        line = f"{instrument} > {sent}" + (f" < {reply!r:.200}" if reply else "")
        with self.lock:
            if self.file and line != self.last:
                self.last = line
                try:
                    self.file.write(f"{datetime.now(UTC):%H:%M:%S.%f} {line}\n")
                except OSError:  # a full disk must not come between a driver and switching off
                    self.file = None

    def close(self) -> None:
        with self.lock:
            if self.file:
                self.file.close()
            self.file = None
