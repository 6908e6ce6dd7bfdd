"""Takes a text file's sample rate from the time of day on each row.

The date is not read, so its spelling does not matter: between neighbouring rows it changes only at midnight.
"""

import re

import numpy as np

from hil.recordings import timebase
from hil.recordings.table import Table
from hil.recordings.timebase import TimeBase

HALF_DAY_S = 43_200  # a clock of 12 or of 24 hours turns over by a multiple of this


def from_clock_times(table: Table, rows: int) -> TimeBase:
    marks = "." if table.dialect.separator == "," else ".,"
    pattern = rf"([0-9]{{1,2}}):([0-5][0-9]):([0-5][0-9](?:[{marks}][0-9]+)?)"
    if not any(re.search(pattern, text) for text in table.sample[0]):
        return TimeBase(None)

    import polars as pl

    parts = []
    for piece in table.pieces():
        found = pl.Series(piece.split("\n")).str.extract_groups(pattern).struct.unnest().drop_nulls()
        hours, minutes, seconds = (field.str.replace(",", ".").cast(pl.Float64) for field in found)
        parts.append((3600 * hours + 60 * minutes + seconds).to_numpy())
    times_s = np.concatenate(parts)
    if len(times_s) != rows:
        return TimeBase(None, f"it has a clock time on {len(times_s):,} of its {rows:,} rows")
    steps_s = np.diff(times_s)
    steps_s -= HALF_DAY_S * np.rint(steps_s / HALF_DAY_S)
    return timebase.from_steps(steps_s, float(steps_s.sum()))
