"""Reads National Instruments' TDMS and LVM files."""

from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from hil.errors import InputError
from hil.recordings import timebase, units
from hil.recordings.arrays import channels_of, check_limits, stand_in
from hil.recordings.dialect import open_text
from hil.recordings.recording import Channel, Recording, parsing

MAX_LVM_BYTES = 500_000_000  # its parser holds every value as a Python object


def read_tdms(path: Path) -> Recording:
    from nptdms import TdmsFile

    channels = []
    with parsing("TDMS"), TdmsFile.open(path) as file:
        check_limits({g.name: {t.name: stand_in(len(t), t.dtype) for t in g.channels()} for g in file.groups()})
        for group in file.groups():
            traces = {t.name: t for t in group.channels() if len(t) > 1 and t.dtype.kind in "biufM"}
            # A group with no waveform properties may have a channel of times.
            for channel in channels_of({name: trace[:] for name, trace in traces.items()}):
                stated = traces[channel.name].properties
                unit_s = units.factor(stated.get("wf_xunit_string") or "s", "s")
                if "wf_increment" in stated and unit_s and not channel.rate_hz:
                    channel = replace(channel, rate_hz=timebase.from_interval(stated["wf_increment"] * unit_s).rate_hz)
                unit = stated.get("unit_string") or channel.unit
                channels.append(replace(channel, name=f"{group.name}/{channel.name}", unit=unit))
        cut = file.file_status.incomplete_final_segment
    return Recording(path, "TDMS", tuple(channels), notes=("it is cut short: its last segment is incomplete",) * cut)


def read_lvm(path: Path) -> Recording:
    import lvm_read

    if path.stat().st_size > MAX_LVM_BYTES:
        raise InputError(f"it is over the limit of {MAX_LVM_BYTES:,} bytes for LVM: save it as TDMS")
    with parsing("LVM"), open_text(path) as text:
        # Never `lvm_read.read`, which unpickles any file of the same name that lies beside it.
        file = lvm_read.read_str(text.read().rstrip() + "\n")
        parts = [file[n] for n in range(file["Segments"])]
        first, names = parts[0], parts[0]["Channel names"]
        if any(part["Channel names"] != names for part in parts):
            raise InputError("its segments hold different channels")
        separate = not all(_follows(before, after) for before, after in pairwise(parts))
        if separate and len({len(part["data"]) for part in parts}) > 1:
            raise InputError("it holds separate acquisitions of unequal length: save each in a file of its own")
        if (axis := first.get("X_Dimension", ["Time"])[0]) != "Time":
            raise InputError(f"it holds no time series: its X_Dimension is `{axis}`")

        channels, base, start_s = [], None, first["X0"][0]
        setting = 0  # the header's rows begin above the first channel, whether or not a column of times leads
        for name, values in zip(names, np.concatenate([part["data"] for part in parts]).T, strict=False):
            if name == "X_Value":
                times_s = values[: len(first["data"])] if separate else values
                setting, start_s, base = setting + (base is not None), times_s[0], timebase.from_times(times_s)
                continue
            if name != "Comment" and not np.isnan(values).all():
                unit = [*first.get("Y_Unit_Label", [])[setting:], ""][0] or None
                clock = base or timebase.from_interval(first["Delta_X"][setting])
                channels.append(Channel(name, unit, values.astype(np.float32), *clock))
            setting += 1
    return Recording(path, "LabVIEW LVM", tuple(channels), float(start_s), len(parts) if separate else 1)


def _follows(before: dict[str, Any], after: dict[str, Any]) -> bool:
    """A continuous acquisition may write a header for each block. Either X0 or the time of day then runs on."""

    def of_day_s(part: dict[str, Any]) -> float:
        hours, minutes, seconds = part.get("Time", ["0:0:0"])[0].replace(",", ".").split(":")
        return 3600 * int(hours) + 60 * int(minutes) + float(seconds)

    step_s, count = before["Delta_X"][0], len(before["data"])
    elapsed_s = (after["X0"][0] - before["X0"][0], of_day_s(after) - of_day_s(before))
    return any(abs(seconds / step_s - count) < max(0.5, 1e-3 * count) for seconds in elapsed_s)
