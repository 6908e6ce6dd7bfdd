"""Reads COMTRADE (IEEE C37.111), as fault recorders and relays save it."""

from pathlib import Path

import comtrade
import numpy as np

from hil.errors import InputError
from hil.recordings import timebase
from hil.recordings.dialect import encoding_of
from hil.recordings.read import files_of
from hil.recordings.recording import Channel, Recording, check_channels, check_size, parsing


def read_comtrade(path: Path) -> Recording:
    with parsing("COMTRADE"):
        record = comtrade.Comtrade(use_numpy_arrays=True, use_double_precision=True, ignore_warnings=True)
        if path.suffix.lower() == ".cff":
            record.load(str(path))
        elif len(files := files_of(path)) == 1:
            raise InputError(f"its samples are missing: there is no {path.stem}.dat beside it")
        else:
            record.cfg.load(str(path), encoding=(encoding := encoding_of(path)))
            check_size(record.cfg.sample_rates[-1][1] * record.channels_count)
            check_channels(record.cfg.analog_count)
            record.load(str(path), str(files[1]), encoding=encoding)
        check_size(record.total_samples * record.channels_count)
        # The library leaves zeros where the samples ran out.
        if record.total_samples < 2 or not record.time[-1]:
            raise InputError(f"it is cut short: it declares {record.total_samples:,} samples, and holds fewer")
        base = timebase.from_times(record.time)
        if len(rates := {rate for rate, _ in record.cfg.sample_rates}) > 1:
            base = timebase.TimeBase(
                None, f"its time is uneven: it changes rate, from {max(rates):g} to {min(rates):g} Hz"
            )
        channels = []
        for about, values in zip(record.cfg.analog_channels, record.analog, strict=True):
            fault = None
            if about.pors.lower() == "s" and about.primary != about.secondary:
                fault = f"holds secondary values, of a {about.primary:g}:{about.secondary:g} transformer"
            channels.append(Channel(about.name, about.uu or None, values.astype(np.float32), *base, scale_fault=fault))
        lines = zip(record.status_channel_ids, record.status, strict=True)
        status = tuple(Channel(name, "digital", values.astype(np.float32), *base) for name, values in lines)
    return Recording(path, f"COMTRADE {record.ft}", tuple(channels), float(record.time[0]), status=status)
