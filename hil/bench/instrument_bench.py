"""The bench with instruments: a shot, with all that must be shown before its capture can be believed."""

import atexit
import math
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hil.bench import probes
from hil.bench.bench import Bench
from hil.bench.instruments import InstrumentsFile
from hil.bench.opening import opened
from hil.bench.player import Player
from hil.bench.programme import Programme
from hil.bench.take import RECTANGULAR, Take
from hil.bench.witness import Witness
from hil.case import Band, Stimulus
from hil.duts.device import DeviceFile
from hil.errors import BenchError, HilError
from hil.measure.capture import Capture
from hil.waveform import Waveform

MAX_ERRORS = 15  # in a row; then the bench is given up, or a nightly run would wait on every shot


class InstrumentBench(Bench):
    def __init__(self, file: InstrumentsFile, device: DeviceFile, log_folder: Path) -> None:
        self.file, self.device_file, self.level, self.retries = file, device, file.level, file.retries
        with ExitStack() as stack:
            self.rig, self.rack = stack.enter_context(opened(file, device, log_folder))
            self.rig.make_safe()  # first, in case a killed run left something on; what fails here is named next
            for role in file.instruments:
                self.rig.identify(role)
            self.rig.insist_on_safety()
            self.player = Player(self.rig, device, log_folder)
            self.device = stack.enter_context(closing(self.player.device))
            if self.rack:
                self.rack.plug(self.device)
            # pytest can skip every finalizer, so the last resort lies outside it.
            atexit.register(self.close)
            self.stack = stack.pop_all()
        self.witness = Witness(self.player)
        self.band_hz: Band | None = None
        self.temperature_c: float | None = file.ambient_c  # None while it is not known
        self.errors: list[BenchError] = []

    def replay(self, stimulus: Stimulus) -> Capture:
        if len(self.errors) >= MAX_ERRORS:
            raise BenchError(f"the bench was given up after {MAX_ERRORS} errors in a row; the last: {self.errors[-1]}")
        self.rig.check_not_halted()
        whole = self.player.programme(stimulus)
        pieces = whole.pieces(self.player.longest_s, divisible=stimulus.arc_onset_s is None)
        for piece in pieces:
            self.player.volts(piece)  # what does not fit is refused before any of it plays
        with self._safe_on_error():
            if self.band_hz is None:
                self.band_hz = probes.response(self.player).band_hz
                self.player.narrow_to(self.band_hz[1])
            self._set_climate(stimulus.temperature_c)
            self.player.supply_ratio = stimulus.supply_ratio
            return self._capture(stimulus, pieces, self.band_hz)

    def describe(self) -> dict[str, Any]:
        rig, file = self.rig, self.file
        return {
            "equipment": [
                {
                    "role": role,
                    **rig.identities[role]._asdict(),
                    "calibrated": str(settings.calibrated or ""),
                    "calibration_due": str(settings.calibration_due or ""),
                }
                for role, settings in file.instruments.items()
            ],
            "uncalibrated": rig.uncalibrated,
            "emulated": rig.emulated,
            "isolation": file.isolation,
            "injection_point": self.player.terminals.current_a.point,
            "uncertainty": {
                "timebase": f"{file.source.timebase_ppm:g} ppm and {file.recording.timebase_ppm:g} ppm",
                "current": f"{file.recording.accuracy_percent:g} %, and each shot's measured error of gain",
                "skew": f"{file.recording.skew_s * 1e6:g} µs",
            },
        }

    def objections(self) -> list[str]:
        try:
            with self._safe_on_error():
                self.rig.check_not_halted()
                self.witness.see_last_trip_clear()
                self._set_climate(None)
        except HilError as error:
            return [*self.rig.expired(), f"the bench failed its closing check: {error}"]
        return self.rig.expired()

    def close(self) -> None:
        self.stack.close()
        atexit.unregister(self.close)

    @contextmanager
    def _safe_on_error(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            faults = "; ".join(self.rig.make_safe().values())
            if not isinstance(error, BenchError):
                raise
            self.errors.append(error)
            raise BenchError(f"{error}. The bench may not be safe: {faults}") if faults else error from None
        self.errors.clear()

    def _set_climate(self, temperature_c: float | None) -> None:
        wanted_c = self.file.ambient_c if temperature_c is None else temperature_c
        if self.file.climate and wanted_c != self.temperature_c:
            self.temperature_c = None
            self.file.climate.perform(self.rig.switch, self.rig.pause, wanted_c)
            self.temperature_c = wanted_c

    def _capture(self, stimulus: Stimulus, pieces: list[Programme], band_hz: Band) -> Capture:
        on_edge = stimulus.power_up and self.player.starts_on_edge
        earlier: list[Waveform] = []
        for piece in pieces:
            take, diagnostics = self.player.take(piece, reset=not earlier, on_edge=on_edge and not earlier)
            if take.trip or piece is pieces[-1]:
                break
            earlier.append(take.current.between(take.start_s, take.start_s + piece.duration_s))
        take, notes = self.witness.vouch(stimulus, piece, take)
        if earlier:
            take = _joined(earlier, take)

        tripped = np.zeros(len(take.current.samples), bool)
        if take.trip:
            tripped[round(take.trip.at_s * take.current.rate_hz) :] = True
        added_s = take.power_lead_s if on_edge or not stimulus.power_up else self.device_file.startup_time_s
        return Capture(
            take.current,
            tripped,
            take.start_s,
            band_hz,
            take.timing_s,
            timebase_ratio=self.player.reader.clock_ratio,
            current_ratio=math.hypot(self.file.recording.accuracy_percent / 100 / RECTANGULAR, take.gain - 1),
            contacts_measured=self.device_file.contacts_measured,
            added_s=added_s,
            temperature_c=stimulus.temperature_c if self.file.climate else None,
            notes=(*notes, *self._departures(stimulus, len(pieces), on_edge)),
            diagnostics=diagnostics,
        )

    def _departures(self, stimulus: Stimulus, pieces: int, on_edge: bool) -> Iterator[str]:
        if pieces > 1:
            yield f"played in {pieces} pieces, cut where no current flows, with no reset between them"
        if stimulus.power_up and not on_edge:
            yield f"already powered, so its declared start-up time of {self.device_file.startup_time_s:g} s was added"
        if stimulus.supply_ratio != 1 and not self.rig.supply:
            yield f"only the stimulus was at {stimulus.supply_ratio:g} Un, not the device's own supply"
        for channel in sorted(set(self.player.paths) - set(self.file.recording.inputs)):
            yield f"{channel} was played but not recorded"


def _joined(earlier: list[Waveform], last: Take) -> Take:
    rate_hz = last.current.rate_hz
    before = np.concatenate([part.resampled(rate_hz).samples for part in earlier])
    first = round(last.start_s * rate_hz)
    shift_s = (len(before) - first) / rate_hz
    return replace(
        last,
        current=Waveform(np.concatenate([before, last.current.samples[first:]]), rate_hz),
        start_s=0.0,
        trip=last.trip._replace(at_s=last.trip.at_s + shift_s) if last.trip else None,
    )
