"""Finds the editable folders: a user's own copy first, else the one that ships with the package."""

from dataclasses import dataclass
from pathlib import Path

_PACKAGE = Path(__file__).parent
# In a wheel the folders travel inside the package; in a clone they lie beside it.
SHIPPED = _PACKAGE / "starter" if (_PACKAGE / "starter").is_dir() else _PACKAGE.parent


@dataclass(frozen=True)
class Project:
    root: Path = SHIPPED

    @classmethod
    def around(cls, path: Path) -> "Project":
        """The nearest folder at or above `path` that holds `testplans/`."""
        path = path.absolute()
        return cls(next((p for p in (path, *path.parents) if (p / "testplans").is_dir()), SHIPPED))

    def find(self, relative: str) -> Path:
        own = self.root / relative
        return own if own.exists() else SHIPPED / relative

    def names(self, folder: str) -> list[str]:
        """The stems of the TOML files that `find` can reach in a folder."""
        return sorted({p.stem for root in (self.root, SHIPPED) for p in (root / folder).glob("*.toml")})
