"""What `hil train` hands to a recipe."""

import ctypes
import platform
from dataclasses import dataclass
from pathlib import Path

# glibc's M_TRIM_THRESHOLD, M_MMAP_MAX and M_ARENA_MAX.
HEAP_OPTIONS = {-1: 2**30, -4: 0, -8: 1}


@dataclass(frozen=True)
class Job:
    folder: Path  # where the model and its card go
    seed: int = 0
    effort: float = 1.0  # scales the number of shots and epochs, for a quick try
    recordings: Path | None = None  # a folder of manifests to learn from as well
    simulated: bool = True  # without it, from the recordings alone

    def scaled(self, count: int, least: int = 1) -> int:
        return max(least, round(count * self.effort))


def keep_freed_memory() -> None:
    """glibc hands each batch's tensors back to the kernel, and faulting them in again takes half of the time."""
    if platform.libc_ver()[0] == "glibc":
        for option, value in HEAP_OPTIONS.items():
            ctypes.CDLL(None).mallopt(option, value)
