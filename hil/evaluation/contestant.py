"""One open device, which is shown shots and recordings and keeps its own figures."""

import time
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from hil.agent.detector import named_files
from hil.case import Stimulus
from hil.duts.device import DeviceFile
from hil.duts.python import PythonFile
from hil.evaluation.figures import Figures
from hil.evaluation.scorer import Scorer
from hil.training.examples import windows_of
from hil.training.shots import LabelledShot
from hil.waveform import Samples, Waveform

WINDOWS, RECORDED_WINDOWS = 12, 100  # of each


class Contestant:
    def __init__(self, file: DeviceFile, name: str, log_folder: Path, stack: ExitStack) -> None:
        self.file = file
        self.device = stack.enter_context(closing(file.open(log_folder)))
        self.scorer = stack.enter_context(closing(Scorer(file, log_folder))) if isinstance(file, PythonFile) else None
        models = set(named_files(getattr(file, "options", {}), file.path.parent))
        self.figures = Figures(name, self.device.identity(), sum((file.path.parent / p).stat().st_size for p in models))

    def meet(self, title: str, shot: LabelledShot, seed: int) -> None:
        """Streams the shot to the device, and then scores some of its windows."""
        assert shot.arc_onset_s is not None
        channels, rate_hz = self._read(shot, seed), self.file.input.sample_rate_hz
        started_s = time.perf_counter()
        response = self.device.play(channels)
        took_s = time.perf_counter() - started_s
        heard_s = (len(channels["current_a"]) if response.trip_index is None else response.block_end + 1) / rate_hz
        self.figures.signal_s += heard_s
        self.figures.computing_s += response.load * heard_s or took_s

        trial = self.figures.trials[title]
        trial.shots += 1
        if response.trip_index is not None:
            index = response.block_end if self.device.is_backdated(channels, response) else response.trip_index
            if response.trip_index / rate_hz < shot.arc_onset_s:
                trial.early += 1
            else:
                delay_s = response.lag_s + (self.file.opening_time_s or 0)
                trial.trip_times_s.append(index / rate_hz - shot.arc_onset_s + delay_s)
        self._score(title, shot, channels["current_a"], seed, WINDOWS)

    def study(self, title: str, recording: LabelledShot, seed: int) -> None:
        """By window only: a recording's verdict comes from the `recorded` plan."""
        if self.scorer and self.scorer.window:
            self._score(title, recording, self._read(recording, seed)["current_a"], seed, RECORDED_WINDOWS)

    def _read(self, shot: LabelledShot, seed: int) -> dict[str, Samples]:
        band_hz = (0.0, shot.current.rate_hz / 2)
        return self.file.input.read(Stimulus(shot.current, "simulated", band_hz, shot.voltage, seed=seed))

    def _score(self, title: str, shot: LabelledShot, samples: Samples, seed: int, count: int) -> None:
        if self.scorer and self.scorer.window and self.scorer.window <= len(samples):
            read = replace(shot, current=Waveform(samples, self.file.input.sample_rate_hz))
            windows_a, arcing = windows_of(read, np.random.default_rng(seed), self.scorer.window, count)
            self.figures.trials[title].score(shot.load, arcing, self.scorer.flags(windows_a))
