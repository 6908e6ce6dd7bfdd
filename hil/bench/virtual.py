"""The bench with no instruments: samples go straight to the device's software."""

import math
from pathlib import Path

import numpy as np

from hil.bench.bench import Bench, BenchFile
from hil.case import Stimulus
from hil.duts.device import DeviceFile
from hil.errors import DeviceError
from hil.measure.capture import Capture
from hil.waveform import Waveform

NEAR_LIMIT_S = 0.021  # one block, and a little for the uncertainty


class VirtualFile(BenchFile):
    def open(self, device: DeviceFile, log_folder: Path) -> Bench:
        return VirtualBench(device, log_folder)


FILE = VirtualFile


class VirtualBench(Bench):
    def __init__(self, file: DeviceFile, log_folder: Path) -> None:
        self.file = file
        self.device = file.open(log_folder)
        self.level = self.device.level

    def replay(self, stimulus: Stimulus) -> Capture:
        front_end, rate_hz = self.file.input, self.file.input.sample_rate_hz
        channels = front_end.read(stimulus)
        current_a = channels["current_a"]
        deaf = math.ceil(self.file.startup_time_s * rate_hz) if stimulus.power_up else 0
        heard = {name: samples[deaf:] for name, samples in channels.items()}
        response = self.device.play(heard)

        notes = []
        trip = None
        if (index := response.trip_index) is not None:
            lag = deaf + math.ceil(response.lag_s * rate_hz)
            near_s = NEAR_LIMIT_S + stimulus.onset_uncertainty_s
            near_limit = (
                stimulus.deadline_s is not None and abs((index + lag) / rate_hz - stimulus.deadline_s) <= near_s
            )
            if near_limit and self.device.is_backdated(heard, response):
                early_ms = (response.block_end - index) / rate_hz * 1000
                notes.append(f"the trip was backdated by {early_ms:.1f} ms, so the end of its block counts")
                index = response.block_end
            trip = index + lag
            if response.lag_s and stimulus.deadline_s is not None and trip / rate_hz > stimulus.deadline_s:
                notes.append(f"the processor answered {response.lag_s * 1000:.1f} ms after the sample that it names")
        elif response.load > 1 and stimulus.arc_onset_s is None:
            # Slightly too slow, it would pass every short trip shot, and in service fall behind without end.
            raise DeviceError(
                f"the processor cannot keep up: it computed for {response.load:.2f} s on each second of signal"
            )

        # A slow processor may answer after the last sample.
        tripped = np.zeros(max(len(current_a), (trip or 0) + 1), bool)
        if trip is not None:
            tripped[trip:] = True
        if len(tripped) > len(current_a):
            current_a = np.pad(current_a, (0, len(tripped) - len(current_a)))
        return Capture(
            Waveform(current_a, rate_hz),
            tripped,
            band_hz=(0.0, rate_hz / 2),
            notes=tuple(notes),
            diagnostics=response.diagnostics,
        )

    def close(self) -> None:
        self.device.close()
