"""Reads Siglent's binary files of formats 1 to 3, through RigolWFM's parsers of their headers.

Its own conversion is right only for format 4. For the earlier ones it adds the offset where the scope subtracts it,
leaves out the probe, and gives a file marked 2 a fixed 25 codes a division, though the file states its own.
"""

from pathlib import Path
from typing import Any

import numpy as np
from RigolWFM.siglent_v1_bin import SiglentV1Bin
from RigolWFM.siglent_v3_bin import SiglentV3Bin

from hil.errors import InputError
from hil.recordings.recording import Channel, Recording
from hil.recordings.timebase import from_interval

V1_CODES_PER_DIVISION = 25
V1_PROBES_AT = 0x11C  # four doubles, which early firmware leaves empty
V1_UNITS = {0: "V", 1: "A"}
UNITS = {(0, 1, 1, 0, 1, 0, 1): "V", (0, 0, 1, 1, 1, 0, 1): "A"}  # a kind, then the powers of V, A and s as fractions
PROBE_RATIOS = (1e-6, 1e6)
NO_PROBE = "states no probe ratio, so it is as the scope's socket saw it"


def read_siglent(path: Path, revision: str) -> Recording:
    if revision not in ("v1", "v2", "v3"):
        raise InputError(f"the scaling of Siglent's binary format `{revision}` is not established: save it as CSV")
    with path.open("rb") as file:
        about: Any = (SiglentV1Bin if revision == "v1" else SiglentV3Bin).from_io(file)
        scales, offsets = about.ch_volt_div.entries, about.ch_vert_offset.entries
        if revision == "v1":
            kind, per_division = np.dtype("u1"), [V1_CODES_PER_DIVISION] * 4
            probes = np.fromfile(path, "<f8", 4, offset=V1_PROBES_AT).tolist()
            units = [V1_UNITS.get(scale.unit) for scale in scales]
        else:
            kind = np.dtype(f"{'>' if about.byte_order else '<'}u{about.data_width + 1}")
            per_division, probes = about.ch_vert_code_per_div.entries, about.ch_probe.entries
            units = [UNITS.get(tuple(scale.unit_words)) for scale in scales]
        shown = [n for n, on in enumerate(about.ch_on.entries) if on]
        rows = np.frombuffer(about.wave_data, kind, len(shown) * about.wave_length).reshape(len(shown), -1)
        base = from_interval(1 / _value(about.sample_rate))

    channels = []
    for n, codes in zip(shown, rows, strict=True):
        if per_division[n] <= 0:
            raise InputError("it does not state its codes for each division: save it as CSV")
        divisions = (codes.astype(np.float32) - 2 ** (8 * kind.itemsize - 1)) / per_division[n]
        stated = PROBE_RATIOS[0] <= probes[n] <= PROBE_RATIOS[1]
        samples = (divisions * _value(scales[n]) - _value(offsets[n])) * (probes[n] if stated else 1)
        channels.append(Channel(f"CH{n + 1}", units[n], samples, *base, scale_fault=None if stated else NO_PROBE))
    notes = tuple(f"`{channel.name}` {NO_PROBE}" for channel in channels if channel.scale_fault)
    return Recording(path, f"scope binary (Siglent {revision.upper()}.0)", tuple(channels), notes=notes)


def _value(field: Any) -> float:
    """Its magnitude counts thousands, and 8 stands for one."""
    return float(field.value * 1000.0 ** (field.magnitude - 8))
