"""What every bench returns for a shot: the current and the trip line on one sample clock."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hil.case import Band
from hil.waveform import Waveform


@dataclass(frozen=True, eq=False)
class Capture:
    current: Waveform  # in amperes, as the device was given it
    tripped: NDArray[np.bool_]  # for each sample of `current`: has the device commanded a trip?
    start_s: float = 0.0  # where the stimulus's first sample lies in this capture
    band_hz: Band = (0.0, math.inf)  # what the bench carries to the device
    # Standard uncertainties by cause, beside the sample clock's resolution, which measuring adds.
    timing_s: Mapping[str, float] = field(default_factory=dict)
    timebase_ratio: float = 0.0
    current_ratio: float = 0.0
    contacts_measured: bool = False  # `tripped` is the current stopping, so no opening time is added
    added_s: float = 0.0  # a delay that the bench could not play, such as the device's start-up time
    temperature_c: float | None = None  # only if the bench applied it
    notes: tuple[str, ...] = ()
    diagnostics: Mapping[str, Any] | None = None  # the device's own
