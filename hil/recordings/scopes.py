"""Reads scopes' binary files with RigolWFM.

Its common interface takes every unit for volts, joins segments and turns NaN into zero. So for Keysight,
LeCroy and Tektronix the facts come from its parsers of their headers.
"""

import contextlib
import importlib
import io
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from hil.errors import InputError
from hil.recordings import units
from hil.recordings.recording import Channel, Recording, check_size, parsing
from hil.recordings.timebase import TimeBase, from_interval

KEYSIGHT_UNITS = {1: "V", 4: "A", 5: "dB"}
KEYSIGHT_HERTZ = 6
KEYSIGHT_HISTOGRAMS, KEYSIGHT_PEAK_DETECT = (4, 5), 2
LECROY_SWEEPS, LECROY_ENVELOPES = (0, 1, 7, 8), (6, 9)  # values of RECORD_TYPE
TEKTRONIX_MIN_MAX = 1  # of the explicit dimension's storage type
# RigolWFM's figures for these are 14 % above the scope's own CSV of the same record, and offset besides.
UNCALIBRATED = {"wfm1000z": "is from a DS1000Z, whose .wfm gives no true gain or offset: save it as CSV, from memory"}


def read_scope(path: Path) -> Recording:
    with path.open("rb") as file:
        magic = file.read(10)
    check_size(path.stat().st_size // 4)
    if magic[:2] == b"AG":
        return _keysight(path)
    if magic[2:7] == b":WFM#":
        return _tektronix(path, magic)
    with parsing("scope"), contextlib.redirect_stderr(io.StringIO()):
        from RigolWFM.siglent import detect_revision
        from RigolWFM.wfm import Wfm, detect_model

        if detect_model(str(path)).startswith("Siglent") and (revision := detect_revision(str(path))) != "v4":
            from hil.recordings.siglent import read_siglent

            return read_siglent(path, revision)
        file = Wfm.from_file(str(path))
        traces = [trace for trace in file.channels if trace.volts is not None and len(trace.volts) > 1]
        if any(len(trace.volts) != len(trace.times) for trace in traces):
            raise ValueError("a channel has fewer samples than its header declares")
        channels = tuple(
            Channel(
                trace.name.replace(" ", ""),
                {"v": "V", "a": "A", "w": "W"}.get(getattr(trace.unit, "name", "")),
                trace.volts.astype(np.float32),
                *from_interval(float(trace.times[-1] - trace.times[0]) / (len(trace.times) - 1)),
                sample_fault=UNCALIBRATED.get(file.parser_name),
            )
            for trace in traces
        )
    return Recording(
        path, f"scope binary ({file.header_name})", channels, float(traces[0].times[0]) if traces else None
    )


def read_lecroy(path: Path) -> Recording:
    check_size(path.stat().st_size // 2)
    with parsing("LeCroy"):
        from RigolWFM import lecroy

        with path.open("rb") as file:
            head = file.read(8192)
        head = head[head.index(b"WAVEDESC") :]
        version, order = "1_0" if b"LECROY_1_0" in head[:32] else "2_3", "le" if head[34] == 1 else "be"
        about = _parser(f"lecroy_{version}_{order}_trc").from_bytes(head).wavedesc
        if path.stat().st_size < about.wave_array_1_len:
            raise InputError(
                f"its header declares {about.wave_array_count:,} samples, but they are missing: it is cut short"
            )
        kind = int(getattr(about, "record_type", 0))
        if kind not in LECROY_SWEEPS + LECROY_ENVELOPES:
            raise InputError(f"it holds no time series: its RECORD_TYPE is {kind}")
        header = lecroy.from_file(str(path)).header
        slot = next(n for n, samples in enumerate(header.channel_data) if samples is not None)
        interval_s = header.x_increment * max(1, getattr(about, "sparsing_factor", 1))
        channel = Channel(
            f"C{slot + 1}",
            units.symbol(_text(about.vert_unit)),
            header.channel_data[slot],
            *_time_base(interval_s, _text(about.hor_unit)),
            envelope=kind in LECROY_ENVELOPES,
        )
        segments = max(1, getattr(about, "subarray_count", 1))
        if len(channel.samples) % segments:
            raise ValueError(f"{len(channel.samples)} samples do not make {segments} segments")
    return Recording(path, "LeCroy trace", (channel,), header.x_origin, segments)


def _tektronix(path: Path, magic: bytes) -> Recording:
    with parsing("Tektronix"):
        from RigolWFM import tek

        version, order = "001" if magic.endswith(b"001") else "002", "le" if magic[0] == 0x0F else "be"
        with path.open("rb") as file:
            about = _parser(f"tektronix_wfm_{version}_{order}_wfm").from_io(file).wfm_header
        first = tek.from_file(str(path))
        header = first.header
        base = _time_base(header.x_increment, _text(about.imp_dim1.units))
        if first.logic_channels:
            lines = first.logic_channels.items()
            channels = tuple(Channel(name, "digital", bits.astype(np.float32), *base) for name, bits in lines)
            return Recording(path, "Tektronix WFM", channels, header.x_origin)
        if header.channel_data[1] is not None:
            raise InputError("it holds I/Q pairs, not a plain time series")
        check_size(header.frame_count * path.stat().st_size // 100)  # the library reads the file again for each frame
        frames = [header, *(tek.from_file(str(path), frame).header for frame in range(1, header.frame_count))]
        channel = Channel(
            header.trace_label or "1",
            units.symbol(_text(about.exp_dim1.units)),
            np.stack([frame.channel_data[0] for frame in frames]).ravel(),
            *base,
            envelope=int(about.exp_dim1.storage_type) == TEKTRONIX_MIN_MAX,
        )
    return Recording(path, "Tektronix WFM", (channel,), header.x_origin, len(frames))


def _keysight(path: Path) -> Recording:
    with parsing("Keysight"), path.open("rb") as file:
        traces = defaultdict(list)  # segmented memory repeats each label
        for trace in _parser("agilent_agxx_bin").from_io(file).waveforms:
            traces[trace.wfm_header.waveform_label.strip()].append(trace)
        channels = []
        for n, (label, segments) in enumerate(traces.items(), 1):
            about, analog = segments[0].wfm_header, segments[0].buffers[0].data_header.bytes_per_point == 4
            samples = np.stack([np.frombuffer(s.buffers[0].data_raw, "<f4" if analog else "u1") for s in segments])
            if about.waveform_type in KEYSIGHT_HISTOGRAMS or about.x_units == KEYSIGHT_HERTZ:
                continue  # a measurement drawn beside the channels
            channels.append(
                Channel(
                    label or str(n),
                    KEYSIGHT_UNITS.get(about.y_units) if analog else "digital",
                    samples.ravel().astype(np.float32),
                    *from_interval(about.x_increment),
                    envelope=about.waveform_type == KEYSIGHT_PEAK_DETECT or len(segments[0].buffers) > 1,
                )
            )
        return Recording(path, "Keysight binary", tuple(channels), about.x_origin, max(map(len, traces.values())))


def _parser(module: str) -> Any:
    return getattr(importlib.import_module(f"RigolWFM.{module}"), module.title().replace("_", ""))


def _text(field: bytes) -> str:
    return field.partition(b"\0")[0].decode("latin-1").strip()


def _time_base(interval: float, unit: str) -> TimeBase:
    if unit and not units.factor(unit, "s"):
        raise InputError(f"it holds no time series: its horizontal unit is `{unit}`")
    return from_interval(interval * (units.factor(unit, "s") or 1.0))
