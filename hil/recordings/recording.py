"""What every reader returns: a file's channels, in the file's own units."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from hil.errors import InputError
from hil.recordings.units import split_heading
from hil.waveform import Samples

MAX_VALUES = 500_000_000  # over all channels: 2 GB once read
MAX_CHANNELS = 256
NO_RATE = "the file states no sample rate"


@dataclass(frozen=True, eq=False)
class Channel:
    name: str
    unit: str | None
    samples: Samples
    rate_hz: float | None
    time_fault: str = NO_RATE  # why `rate_hz` is None
    envelope: bool = False  # it holds the lowest and highest of each interval, not samples
    scale_fault: str | None = None  # why its unit cannot be taken as it stands
    sample_fault: str | None = None  # why no scale that the user could give makes its samples true


@dataclass(frozen=True, eq=False)
class Recording:
    path: Path
    format: str
    channels: tuple[Channel, ...]
    start_s: float | None = None  # the instrument's own time at the first sample
    segments: int = 1  # separate acquisitions of equal length, end to end
    notes: tuple[str, ...] = ()
    status: tuple[Channel, ...] = ()  # a fault recorder's on/off lines, which are chosen by name only

    def channel(self, which: str | int | None, option: str = "`channel`") -> Channel:
        """By name, or by number counted from 1. `option` is how the user says which."""
        if which is None:
            found = list(self.channels)
            found = found if len(found) == 1 else []
        elif isinstance(which, int):
            found = list(self.channels[which - 1 : which]) if which > 0 else []
        else:
            found = [c for c in (*self.channels, *self.status) if c.name == which]
            found = found or [c for c in self.channels if _plain(c.name) == _plain(which)]
            found = found or [c for c in self.channels if _plain(_bare(c.name)) == _plain(_bare(which))]
            if not found and which.isdecimal():
                return self.channel(int(which), option)
        if len(found) == 1:
            return found[0]
        listed = ", ".join(f"{n} `{c.name}`" for n, c in enumerate(self.channels[:20], 1))
        problem = "several channels" if which is None else f"{len(found) or 'no'} channels `{which}`"
        raise InputError(f"{self.path} has {problem}: give {option} as one of {listed}")


@contextmanager
def parsing(format: str) -> Iterator[None]:
    """Around a library's parser, which answers a damaged file with whatever exception comes first."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:300] or type(error).__name__
        raise InputError(f"it is damaged, cut short, or not a plain {format} waveform ({cause})") from error


def check_size(values: int) -> None:
    if values > MAX_VALUES:
        raise InputError(f"it holds over {MAX_VALUES:,} values, which is the limit: save a part of it")


def check_channels(count: int) -> None:
    if count > MAX_CHANNELS:
        raise InputError(f"it has {count:,} channels, over the limit of {MAX_CHANNELS}: save one recording in a file")


def _bare(name: str) -> str:
    """Without its unit, and without a TDMS group."""
    return split_heading(name)[0].rpartition("/")[2]


def _plain(name: str) -> str:
    return "".join(name.casefold().split())
