"""Reads delimited text, as scopes, loggers and spreadsheets save it."""

import re
from pathlib import Path

import numpy as np

from hil.recordings import timebase, units
from hil.recordings.clock_times import from_clock_times
from hil.recordings.headings import Heading, headings, is_envelope, stated_time
from hil.recordings.recording import Channel, Recording, check_size
from hil.recordings.table import Table
from hil.recordings.timebase import TimeBase

TIME_NAMES = re.compile(r"t|x|x.?axis|x.?value|(?:rel\w*\W|elapsed\W)?time.*|zeit.*|temps|tiempo|tempo|时间", re.I)
INDEX_NAMES = re.compile(r"|x|n|no\.?|nr\.?|index|idx|row|id|samples?(?:.?(?:no\.?|number|index))?|unnamed: 0", re.I)
ENVELOPE_NAMES = re.compile(r"peak detect|envelope|\b(?:min|max)\b", re.I)


def read_text(path: Path) -> Recording:
    table = Table.find(path)
    heads = headings(table)
    counters = [c for c in table.columns if _is_counter(table, c, heads[c])]
    times = [c for c in table.columns if c not in counters and _is_time(table, c, heads[c])]
    return _read(table, heads, counters, times)


def _read(table: Table, heads: dict[int, Heading], counters: list[int], times: list[int]) -> Recording:
    data = [c for c in table.columns if c not in counters + times]
    clock = next(iter(times + counters), None)

    # A bytearray grows in place, where joining blocks at the end would hold everything twice.
    stores = {c: bytearray() for c in data}
    steps, first, last = bytearray(), None, 0.0
    for block in table.blocks():
        columns = dict(zip(table.columns, block, strict=True))
        for c, store in stores.items():
            store += columns[c].astype(np.float32).data
        if clock is not None and len(ticks := columns[clock]):
            steps += (np.diff(ticks) if first is None else np.diff(ticks, prepend=last)).astype(np.float32).data
            first, last = float(ticks[0]) if first is None else first, float(ticks[-1])
        check_size(sum(map(len, stores.values())) // 4)

    ticked = np.frombuffer(steps, np.float32)
    moves = np.count_nonzero(ticked)
    if times and 0.1 * moves < np.count_nonzero(ticked < 0) < 0.9 * moves:
        return _read(table, heads, counters, times[1:])  # it goes up and down: a signal, which began by rising

    notes = []
    interval_s, start_s = stated_time(table)
    base = timebase.from_interval(interval_s)
    if clock is not None and first is not None:
        unit_s = (interval_s or 1.0) if clock in counters else _time_unit_s(heads[clock])
        own = timebase.from_steps(ticked, last - first, unit_s or 1.0)
        if clock in counters:
            base = own if interval_s or own.rate_hz is None else base
        else:
            base, start_s = _trusted(own, heads[clock], base), first * (unit_s or 1.0)
            if unit_s is None and base.rate_hz and not interval_s and table.header:
                notes.append("the time column states no unit, and was read as seconds")
            elif not table.header and table.columns[0] == 0 and base.rate_hz:
                notes.append("the first column has no heading, and was read as time in seconds")
    if data and base == TimeBase(None):
        base = from_clock_times(table, len(stores[data[0]]) // 4)

    channels = tuple(
        Channel(
            heads[c].name or f"column {n}",
            heads[c].unit,
            np.frombuffer(stores[c], np.float32),
            *base,
            envelope=is_envelope(table) or bool(ENVELOPE_NAMES.search(heads[c].name)),
        )
        for n, c in enumerate(data, 1)
    )
    return Recording(table.path, "delimited text", channels, start_s, notes=tuple(notes))


def _time_unit_s(heading: Heading) -> float | None:
    return units.factor(heading.unit, "s") or units.factor(heading.name, "s")


def _is_counter(table: Table, column: int, heading: Heading) -> bool:
    if column != table.columns[0] or len(table.columns) == 1 or units.factor(heading.unit, "s"):
        return False
    steps = np.diff(table.first_values(column))
    return bool(INDEX_NAMES.fullmatch(heading.name)) and len(steps) > 0 and bool(np.median(steps) == 1)


def _is_time(table: Table, column: int, heading: Heading) -> bool:
    if _time_unit_s(heading) or TIME_NAMES.fullmatch(heading.name):
        return True
    values = table.first_values(column)
    if column != table.columns[0]:  # some scopes repeat the time beside each channel
        return _is_time(table, lead := table.columns[0], heading) and np.array_equal(values, table.first_values(lead))
    # PicoScope may head it `Frequency`, and many files have no headings: so what only rises is time.
    steps = np.diff(values)
    rises = len(steps) > 1 and np.mean(steps >= 0) > 0.99 and values[-1] > values[0]
    is_signal = heading.name and (units.factor(heading.unit, "A") or units.factor(heading.unit, "V"))
    return len(table.columns) > 1 and not is_signal and bool(rises)


def _trusted(own: TimeBase, heading: Heading, stated: TimeBase) -> TimeBase:
    """The time column's rate, unless its unit is in doubt."""
    if own.rate_hz is None or _time_unit_s(heading):
        return own
    if stated.rate_hz:
        agree = abs(own.rate_hz / stated.rate_hz - 1) < 0.01
        return own if agree else TimeBase(None, f"its time column disagrees with the stated {stated.rate_hz:g} Hz")
    if heading.unit and not units.factor(heading.unit, "V"):  # a header's one vertical unit lands on every column
        return TimeBase(None, f"its first axis is in `{heading.unit}`, which is no known unit of time")
    return timebase.if_seconds(own)
