"""Finds a trip in a capture: an edge on the trip line, or the current stopping. Doubt is an error."""

import math
from typing import NamedTuple

import numpy as np

from hil.duts.terminals import TripSignal
from hil.errors import BenchError, DeviceError
from hil.waveform import Waveform

COUPLED_PULSE_S = 0.002  # through AC coupling a level is a pulse, and lasts at least this long
CONDUCTING = 0.025  # of the shot's peak
SMOOTHING_S = 1e-4  # against the digitiser's noise
MISSING_S = 0.004  # this much current must be missing before the circuit counts as open


class NotIdle(BenchError):
    """The trip line was not at rest before the signal began."""


class Edge(NamedTuple):
    """It came between two moments of the capture."""

    at_s: float
    width_s: float

    @property
    def uncertainty_s(self) -> float:
        return self.width_s / math.sqrt(12)


def first_edge(line: Waveform, trip: TripSignal, quiet_until_s: float, *, ac_coupled: bool = False) -> Edge | None:
    """The first edge of a trip, however it then bounces. The line must be idle until `quiet_until_s`."""
    rate_hz = line.rate_hz
    share = (line.samples - np.float32(0 if ac_coupled else trip.idle_v)) / np.float32(trip.tripped_v - trip.idle_v)
    high = share > 0.5
    before = share[: max(1, round(quiet_until_s * rate_hz))]
    if abs(resting := float(np.median(before))) > 0.25 or high[: len(before)].any():
        cause = "the device was not reset, or has no power" if before.max() > 0.5 else "check its wire and `idle_v`"
        volts = trip.idle_v + resting * (trip.tripped_v - trip.idle_v)
        raise NotIdle(f"the trip line is not idle before the shot, but near {volts:.2f} V: {cause}")
    if not high.any():
        if np.count_nonzero(share > 0.3) > 0.001 * rate_hz:
            raise DeviceError("the trip line moved, but not half-way to `tripped_v`: check that, and `dividers`")
        return None

    first = int(high.argmax())
    settled = first + round(trip.bounce_s * rate_hz)
    if trip.pulse_s or ac_coupled:
        pulse = (trip.pulse_s or COUPLED_PULSE_S) * rate_hz
        is_trip = bool(np.count_nonzero(high[first : settled + round(pulse)]) >= pulse / 2)
    else:
        is_trip = bool(high[settled:].all())
    if not is_trip:
        raise DeviceError(  # it may have been a trip, so the shot is not played again
            f"the trip line glitched {first / rate_hz - quiet_until_s:.4f} s into the shot: "
            "check its wire, and `bounce_s` or `pulse_s`"
        )
    rising = first - int(np.argmax(share[first::-1] < 0.25))
    return Edge(first / rate_hz, (rising and first - rising) / rate_hz)


def last_conduction_s(captured: Waveform, peak_a: float) -> float:
    """When current last flowed. That is a break only if `current_stop` says so."""
    width = max(1, round(SMOOTHING_S * captured.rate_hz))
    conducting = (
        np.abs(np.convolve(captured.samples, np.full(width, 1 / width, np.float32), "same")) > CONDUCTING * peak_a
    )
    return (len(conducting) - int(conducting[::-1].argmax())) / captured.rate_hz if conducting.any() else 0.0


def current_stop(intended: Waveform, last_s: float, peak_a: float) -> Edge | None:
    """A shoulder is in the intended current too: only current that should flow, and never does again, is a break.

    The contacts parted between the last current that flowed, at `last_s` of `intended`, and the first that did not.
    """
    missing = np.abs(intended.between(last_s).samples) > 2 * CONDUCTING * peak_a
    if np.count_nonzero(missing) < MISSING_S * intended.rate_hz:
        return None
    width_s = int(missing.argmax()) / intended.rate_hz
    return Edge(last_s + (width_s - SMOOTHING_S / 2) / 2, width_s + SMOOTHING_S)
