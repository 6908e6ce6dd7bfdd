"""Reads Tektronix ISF: a waveform preamble, then an IEEE 488.2 block.

RigolWFM's reader is not used, as it takes unsigned samples for signed ones, and accepts a block that is cut short.
"""

import math
import re
from pathlib import Path

import numpy as np

from hil.errors import InputError
from hil.recordings import units
from hil.recordings.recording import Channel, Recording, check_size
from hil.recordings.timebase import from_interval

PREAMBLE_BYTES = 4096
KINDS = {"RI": "i", "RP": "u", "FP": "f"}


def read_isf(path: Path) -> Recording:
    with path.open("rb") as file:
        head = file.read(PREAMBLE_BYTES).decode("latin-1")
    curve = re.search(r":CURVE? ?#([1-9])([0-9]+)", head, re.IGNORECASE)
    if curve is None:
        raise InputError("it is not an ISF file with binary samples: it has no `:CURVE #`")

    def text(key: str) -> str:
        """`key` is the short form, which each long one begins with. PT_ORDER is no form of PT_OFF."""
        found = re.search(rf'(?:^|[:;])(?!PT_OR){key}\w* ("[^"]*"|[^;]*)', head[: curve.start()], re.IGNORECASE)
        return found[1].strip('" ') if found else ""

    def number(key: str, default: float = math.nan) -> float:
        try:
            value = float(text(key) or default)
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise InputError(f"its preamble has no number for {key}")
        return value

    kind, width = KINDS.get(text("BN_F").upper() or "RI"), number("BYT_N")
    if kind is None or width not in ((4, 8) if kind == "f" else (1, 2, 4)):
        raise InputError(f"its samples are of an unknown kind: BN_FMT {text('BN_F')[:20]}, BYT_NR {width:g}")
    if not units.factor(text("XUN") or "s", "s"):
        raise InputError(f"it holds no time series: its horizontal unit is `{text('XUN')[:20]}`")
    start, size = curve.end(1) + int(curve[1]), int(curve[2][: int(curve[1])])
    if path.stat().st_size < start + size:
        raise InputError(f"it is cut short: its header declares {size:,} bytes of samples")
    check_size(count := size // int(width))
    order = "<" if text("BYT_O").upper() == "LSB" else ">"
    codes = np.fromfile(path, f"{order}{kind}{width:.0f}", count, offset=start)
    samples = (codes.astype(np.float32) - np.float32(number("YOF", 0))) * np.float32(number("YMU"))
    channel = Channel(
        text("WFI").partition(",")[0] or "1",
        units.symbol(text("YUN") or None),
        samples + np.float32(number("YZE", 0)),
        *from_interval(number("XIN")),
        envelope=text("PT_F").upper().startswith("ENV"),
    )
    return Recording(path, "Tektronix ISF", (channel,), number("XZE", 0) - number("PT_O", 0) * number("XIN"))
