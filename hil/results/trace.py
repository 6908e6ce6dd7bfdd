"""The part of a capture that is kept for plots."""

import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.lib.format import read_array, write_array_header_1_0

from hil.waveform import Samples, Waveform

OUTLINE_BINS = 1000
DETAIL_SAMPLES = 16_000
BEFORE_S, AFTER_S = 0.04, 0.03


@dataclass(frozen=True, eq=False)
class Trace:
    """Times are from the start of the replay."""

    outline_a: Samples  # lowest and highest current in each of equal bins over the whole shot
    outline_s: tuple[float, float]
    detail_a: Samples  # evenly spaced, around the onset and the trip; thinned to lows and highs if long
    detail_s: tuple[float, float]

    @classmethod
    def of(cls, current: Waveform, start_s: float, onset_s: float | None, trip_at_s: float | None) -> "Trace":
        """`start_s` is where the replay begins in `current`."""
        played = current.between(start_s, None if trip_at_s is None else start_s + max(trip_at_s, 0) + AFTER_S)
        outline_a, end_s = _extremes(played.samples, OUTLINE_BINS), played.duration_s
        if onset_s is not None and onset_s < end_s:
            from_s = max(0.0, onset_s - BEFORE_S)
        elif trip_at_s is not None:
            from_s = max(0.0, end_s - 0.2)
        else:  # it held, so its largest current is the part to see
            from_s = max(0.0, end_s * int(np.abs(outline_a).max(axis=1).argmax()) / len(outline_a) - BEFORE_S)
            end_s = min(end_s, from_s + 0.15)
        detail_a = played.between(from_s, end_s).samples
        if len(detail_a) > DETAIL_SAMPLES:
            detail_a = _extremes(detail_a, DETAIL_SAMPLES // 2).ravel()
        return cls(outline_a, (0.0, played.duration_s), detail_a, (from_s, end_s))

    def to_bytes(self) -> bytes:
        """One `.npy` record with these fields. `numpy.save` would take longer than all else in a short shot."""
        fields = {name: np.asarray(value) for name, value in vars(self).items()}
        layout = [(name, value.dtype.str, value.shape) for name, value in fields.items()]
        write_array_header_1_0(header := io.BytesIO(), {"descr": layout, "fortran_order": False, "shape": ()})
        return b"".join([header.getvalue(), *(value.tobytes() for value in fields.values())])

    @classmethod
    def load(cls, path: Path, at: int) -> "Trace":
        with path.open("rb") as file:
            file.seek(at)
            record = read_array(file)
        outline_s, detail_s = (tuple(record[name].tolist()) for name in ("outline_s", "detail_s"))
        return cls(record["outline_a"], outline_s, record["detail_a"], detail_s)


def _extremes(samples: Samples, bins: int) -> Samples:
    bins = min(bins, len(samples))
    edges = np.arange(bins) * len(samples) // bins
    return np.array([np.minimum.reduceat(samples, edges), np.maximum.reduceat(samples, edges)]).T
