"""What `hil train` hands to a recipe."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Job:
    folder: Path  # where the model and its card go
    seed: int = 0
    effort: float = 1.0  # scales the number of shots and epochs, for a quick try
    recordings: Path | None = None  # a folder of manifests to learn from as well
    simulated: bool = True  # without it, from the recordings alone

    def scaled(self, count: int, least: int = 1) -> int:
        return max(least, round(count * self.effort))
