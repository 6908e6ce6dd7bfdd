"""Plays one burst, in the order that keeps the device safe: powered, then driven, and off again after."""

import math
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hil.bench.paths import check_fit, paths, terminals_of
from hil.bench.programme import Programme
from hil.bench.rig import Rig
from hil.bench.roles import Record
from hil.bench.take import Reader, Take
from hil.case import Stimulus
from hil.duts.device import DeviceFile
from hil.waveform import Samples

LEAST_RATE_HZ = 20_000  # of a record, so that its clock adds under 0.03 ms


class Player:
    def __init__(self, rig: Rig, device_file: DeviceFile, log_folder: Path) -> None:
        self.rig, self.file, self.device_file = rig, rig.file, device_file
        self.terminals = terminals_of(device_file, rig.emulated)
        check_fit(self.file, device_file, self.terminals)
        source = rig.source
        self.paths = paths(self.file, device_file, self.terminals, source)

        assert device_file.input.band_hz
        self.rate_hz = source.rate_for(device_file.input.band_hz[1])
        carried_hz = source.bandwidth_ratio * self.rate_hz
        top_hz = min(device_file.input.band_hz[1], carried_hz)
        self.reader = Reader(self.file, self.terminals, self.paths, source.coupling_hz, device_file.mains_hz, top_hz)
        # Fast enough that nothing the source plays is aliased, and that no trip pulse is missed.
        self.record_rate_hz = max(2.2 * carried_hz, 4 / (self.terminals.trip.pulse_s or math.inf), LEAST_RATE_HZ)
        inputs = len(self.reader.ranges_v(self.plain(np.zeros(1, np.float32)), "power" in self.file.recording.inputs))
        self.longest_s = min(source.capacity() / self.rate_hz, rig.digitiser.longest_s(inputs, self.record_rate_hz))

        self.supply_ratio = 1.0
        self._power_up()
        self.device = device_file.open(log_folder)

    @property
    def has_link(self) -> bool:
        """A device that the bench talks to is reset over that link, and keeps its power between shots."""
        return self.device.level == "processor"

    @property
    def starts_on_edge(self) -> bool:
        """The device's supply can trigger the source, and nothing drives its pins while it has none."""
        trip = self.terminals.trip
        return (
            self.rig.source.starts_on_edge
            and self.file.switches_power
            and "power" in self.file.recording.inputs
            and not self.has_link
            and not any(path.bias_v for path in self.paths.values())
            and (trip.signal == "current" or trip.idle_v == 0)
        )

    def programme(self, stimulus: Stimulus) -> Programme:
        return Programme.of(stimulus, self.device_file.input, self.terminals.current_a.point, self.rate_hz)

    def plain(self, current_a: Samples) -> Programme:
        """A test signal, with any further inputs at rest."""
        return Programme({name: current_a * (name == "current_a") for name in self.paths}, self.rate_hz)

    def volts(self, programme: Programme) -> dict[int, Samples]:
        return {path.output: path.volts(programme.framed[name].samples) for name, path in self.paths.items()}

    def take(
        self, programme: Programme, *, reset: bool, on_edge: bool = False
    ) -> tuple[Take, Mapping[str, Any] | None]:
        """With the device's diagnostics."""
        take = self.reader.read(programme, self._play(programme, reset, on_edge), on_edge)
        diagnostics = self.device.confirm(take.trip is not None)
        self.rig.source.make_safe()
        return take, diagnostics

    def record(self, programme: Programme, *, reset: bool) -> Record:
        """For a test signal, to which the device may do as it likes."""
        record = self._play(programme, reset, False)
        self.rig.source.make_safe()
        return record

    def narrow_to(self, top_hz: float) -> None:
        self.reader = replace(self.reader, top_hz=top_hz)

    def _play(self, programme: Programme, reset: bool, on_edge: bool) -> Record:
        rig, file = self.rig, self.file
        programme.pieces(self.longest_s, divisible=False)  # refuses a test signal that is too long
        rig.source.load(self.volts(programme), self.rate_hz, on_edge)
        if on_edge or (reset and file.switches_power and not (file.reset or file.reclose or self.has_link)):
            rig.power(False)
            rig.check_power()
        self._power_up(not on_edge)
        rig.source.enable()
        # After the output is on, since the device may take the step to its bias for a fault.
        for action in (file.reclose, None if on_edge else file.reset):
            if action and reset:
                action.perform(rig.switch, rig.pause)
        self.device.arm()
        if reset and not on_edge:
            rig.pause(self.device_file.startup_time_s)

        duration_s = programme.framed["current_a"].duration_s
        rig.digitiser.arm(self.reader.ranges_v(programme, on_edge), duration_s, self.record_rate_hz)
        if on_edge:
            rig.power(True, settle=False)
        else:
            rig.source.fire()
        record = rig.digitiser.fetch()
        rig.after_burst()
        rig.check_power()
        return record

    def _power_up(self, close_relay: bool = True) -> None:
        self.rig.supply_with(self.device_file.rated_voltage_v * self.supply_ratio, self.device_file.mains_hz)
        if close_relay:
            self.rig.power(True)
            self.rig.check_power()
