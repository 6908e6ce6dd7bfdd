"""Reads the record of one burst: where the stimulus lies in it, whether it was played truly, and when the trip came."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from hil.bench.instruments import InstrumentsFile
from hil.bench.paths import Path
from hil.bench.programme import Programme
from hil.bench.roles import BEFORE_S, Line, Record
from hil.duts.front_end import Channel
from hil.duts.terminals import Terminals
from hil.errors import BenchError
from hil.measure import trip_line
from hil.measure.alignment import Alignment, align
from hil.measure.fidelity import check_band, check_waveform
from hil.measure.trip_line import Edge
from hil.waveform import Waveform

HEADROOM = 1.25  # of the digitiser's range over the signal
ENOUGH_S = 0.08  # to place a stimulus by; at level `signal` it plays on after an early trip
LEAST_HEARD_S = 0.004
TOGETHER_S = 0.002  # between channels, and between power and arc
LEAST_OFFSET_V = 0.002  # a scope's own
CORNER_RATIO = 0.2  # how well the corners of an AC coupling are known
RECTANGULAR = math.sqrt(3)  # from a tolerance to a standard uncertainty


@dataclass(frozen=True, eq=False)
class Take:
    """Times are from the record's first sample, on the source's clock."""

    current: Waveform
    start_s: float  # of the programme's own first sample, after its lead
    trip: Edge | None
    gain: float = 1.0
    compared: bool = True  # false if the contacts opened before any current flowed
    timing_s: Mapping[str, float] = field(default_factory=dict)
    power_lead_s: float = 0.0

    @property
    def trip_at_s(self) -> float | None:
        return self.trip.at_s - self.start_s if self.trip else None


@dataclass(frozen=True, eq=False)
class Reader:
    file: InstrumentsFile
    terminals: Terminals
    paths: Mapping[Channel, Path]
    coupling_hz: tuple[float, ...]
    mains_hz: float
    top_hz: float

    @property
    def clock_ratio(self) -> float:
        return math.hypot(self.file.source.timebase_ppm, self.file.recording.timebase_ppm, 1) * 1e-6 / RECTANGULAR

    def ranges_v(self, programme: Programme, on_edge: bool) -> dict[int, tuple[float, float]]:
        """The digitiser is ranged to each shot, whatever the device's own scale."""
        trip, wires = self.terminals.trip, self.file.recording.inputs
        spans: dict[Line, tuple[float, float]] = {}
        for channel, path in self.paths.items():
            reach_v = abs(path.monitor_scale) * _peak(programme.framed[channel]) * HEADROOM
            spans[channel] = (path.bias_v - reach_v, path.bias_v + reach_v)
        if trip.signal != "current":
            spare_v = abs(trip.tripped_v - trip.idle_v) / 2
            spans["trip"] = (min(trip.idle_v, trip.tripped_v) - spare_v, max(trip.idle_v, trip.tripped_v) + spare_v)
        if on_edge:
            spans["power"] = (-self.terminals.supply_v / 2, self.terminals.supply_v * 1.5)
        return {
            wires[line]: (low / self._divider(line), high / self._divider(line))
            for line, (low, high) in spans.items()
            if line in wires
        }

    def line(self, record: Record, line: Line) -> Waveform:
        volts = record.volts[self.file.recording.inputs[line]]
        if not np.isfinite(volts).all():
            raise BenchError(f"the record of {line} holds values that are no numbers")
        return Waveform(volts * np.float32(self._divider(line)), record.rate_hz, "V")

    def monitored(self, record: Record, channel: Channel) -> Waveform:
        path, volts = self.paths[channel], self.line(record, channel).samples
        return Waveform((volts - np.float32(path.bias_v)) / np.float32(path.monitor_scale), record.rate_hz)

    def intended(self, programme: Programme, channel: Channel) -> Waveform:
        """As a sound bench would record it."""
        intended = programme.framed[channel]
        for corner_hz in self.coupling_hz:
            intended = ac_coupled(intended, corner_hz)
        return intended

    def compare(
        self, programme: Programme, record: Record, channel: Channel, until_s: float, heard_s: float | None = None
    ) -> tuple[Alignment, float]:
        """Places a channel by its record up to `heard_s`, and checks it up to `until_s`. Also returns its gain."""
        intended, path = self.intended(programme, channel), self.paths[channel]
        captured = self.monitored(record, channel).between(0, heard_s)
        fit = align(intended, captured, record.start_s, record.slack_s, self.top_hz, self.clock_ratio)
        peak = _peak(intended)
        most_offset = 0.05 * peak + (LEAST_OFFSET_V + 0.02 * abs(path.bias_v)) / abs(path.monitor_scale)
        until_s = min(until_s, fit.in_capture_s(programme.lead_s + programme.duration_s))
        try:
            gain = check_waveform(fit, until_s, peak, most_offset, self.file.tolerances)
        except BenchError as error:
            raise BenchError(f"{channel}: {error}") from None
        if math.isinf(fit.uncertainty_s):
            raise BenchError(f"{channel}: too little of the stimulus is in the record to place it")
        if abs(fit.drift) > 6 * self.clock_ratio:
            raise BenchError(
                f"the clocks of source and digitiser differ by {fit.drift * 1e6:.0f} ppm: see `timebase_ppm`"
            )
        return fit, gain

    def read(self, programme: Programme, record: Record, on_edge: bool = False) -> Take:
        current, intended = self.monitored(record, "current_a"), self.intended(programme, "current_a")
        signal, peak = self.terminals.trip, _peak(intended)
        flows_s = int(np.argmax(np.abs(intended.samples) > 0.1 * peak)) / intended.rate_hz + record.start_s
        quiet_s = record.start_s - record.slack_s
        if quiet_s < BEFORE_S / 4 or current.duration_s < record.start_s + programme.duration_s + 0.02:
            raise BenchError(f"the record, of {current.duration_s:.3f} s, does not span the replay")
        if record.rate_hz < max(2 * self.top_hz, 3 / (signal.pulse_s or math.inf)):
            raise BenchError(f"the record has {record.rate_hz:g} S/s, too few for the device's band or its trip pulse")

        if signal.signal == "current":
            trip = self._break(programme, record, current, flows_s)
        else:
            trip = trip_line.first_edge(self.line(record, "trip"), signal, quiet_s, ac_coupled=bool(self.coupling_hz))
        until_s, heard_s = math.inf, None
        if trip and self.file.amplifier:  # the contacts may cut the current from then on
            until_s = heard_s = trip.at_s - trip.width_s
            if until_s < flows_s + LEAST_HEARD_S:
                timing_s = {"trigger": record.slack_s / RECTANGULAR}
                return Take(current, record.start_s + programme.lead_s, trip, compared=False, timing_s=timing_s)
        elif trip:
            until_s, heard_s = trip.at_s, max(trip.at_s, flows_s + record.slack_s + ENOUGH_S)

        fit, gain = self.compare(programme, record, "current_a", until_s, heard_s)
        noise = self.file.tolerances.noise_percent / 100 * peak
        end_s = min(until_s, fit.in_capture_s(programme.lead_s + programme.duration_s))
        check_band(intended, current.between(0, heard_s), fit, end_s, self.top_hz, noise)
        for channel in set(self.paths) & set(self.file.recording.inputs) - {"current_a"}:
            apart_s = self.compare(programme, record, channel, until_s, heard_s)[0].start_s - fit.start_s
            if abs(apart_s) > TOGETHER_S:
                raise BenchError(f"{channel} is {apart_s * 1000:.1f} ms out of step with the current")

        start_s = fit.in_capture_s(programme.lead_s)
        power_lead_s = self._power_lead_s(record, start_s) if on_edge else 0.0
        timing_s = {
            "alignment": fit.uncertainty_s,
            "bandwidth": 1 / (2 * self.top_hz) / RECTANGULAR,  # over which the bench smears the onset
            "skew": self.file.recording.skew_s / RECTANGULAR,
            "trip edge": trip.uncertainty_s if trip else 0.0,
            # A corner that is off turns the phase of the mains, which correlation takes for a delay.
            "coupling": CORNER_RATIO * sum(self.coupling_hz) / (2 * math.pi * self.mains_hz**2) / RECTANGULAR,
            "power edge": power_lead_s / RECTANGULAR,
        }
        pace = 1 + fit.drift
        return Take(
            replace(current, rate_hz=current.rate_hz * pace),
            start_s / pace,
            trip._replace(at_s=trip.at_s / pace) if trip else None,
            gain,
            timing_s=timing_s,
            power_lead_s=power_lead_s,
        )

    def _break(self, programme: Programme, record: Record, current: Waveform, flows_s: float) -> Edge | None:
        intended = programme.framed["current_a"]
        resting = np.median(current.between(0, record.start_s - record.slack_s).samples)
        last_s = trip_line.last_conduction_s(replace(current, samples=current.samples - resting), _peak(intended))
        if last_s < flows_s + LEAST_HEARD_S:
            raise BenchError("no current flowed: the breaker was not closed, or the output is dead")
        fit = align(intended, current.between(0, last_s), record.start_s, record.slack_s, self.top_hz, self.clock_ratio)
        stop = trip_line.current_stop(intended, (last_s - fit.start_s) / (1 + fit.drift), _peak(intended))
        return stop._replace(at_s=fit.in_capture_s(stop.at_s)) if stop else None

    def _power_lead_s(self, record: Record, start_s: float) -> float:
        powered = self.line(record, "power").samples > self.terminals.supply_v / 2
        lead_s = start_s - int(powered.argmax()) / record.rate_hz
        if not powered[-1] or abs(lead_s) > TOGETHER_S:
            raise BenchError("power and arc did not start together: check the `power` line and the source's trigger")
        return max(lead_s, 0.0)

    def _divider(self, line: Line) -> float:
        return self.file.recording.dividers.get(line, 1.0)


def ac_coupled(signal: Waveform, corner_hz: float) -> Waveform:
    from scipy.signal import butter, lfilter  # a second to import, which a DC-coupled bench is spared

    return replace(
        signal, samples=lfilter(*butter(1, corner_hz, "highpass", fs=signal.rate_hz), signal.samples).astype(np.float32)
    )


def _peak(signal: Waveform) -> float:
    return max(float(signal.samples.max()), -float(signal.samples.min()), 1e-3)
