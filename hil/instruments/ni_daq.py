"""An NI-DAQmx card as source and digitiser: one finite task of each, started by one trigger."""

import math
from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any, Literal

import numpy as np
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat

from hil.bench.roles import BEFORE_S, RATES_HZ, Identity, Line, Record
from hil.bench.traffic import Traffic
from hil.duts.front_end import Channel
from hil.errors import BenchError
from hil.instruments.card import Card, CardSettings


class DaqSettings(CardSettings):
    address: str = "Dev1"
    outputs: dict[Channel, NonNegativeInt] = {"current_a": 0}
    inputs: dict[Line, NonNegativeInt] = {"current_a": 0, "trip": 1}
    input_mode: Literal["DIFF", "RSE", "NRSE"] = "DIFF"
    max_rate_hz: PositiveFloat = 100_000  # for each input: the card's total, shared among them
    accuracy_percent: NonNegativeFloat = 0.1
    skew_s: NonNegativeFloat = 1e-5  # its inputs take turns at one converter


class NiDaq(Card):
    SETTINGS = DaqSettings
    LIBRARY, EXTRA = "nidaqmx", "daq"
    bandwidth_ratio = 0.2  # it holds each sample, with no filter after

    def __init__(self, settings: DaqSettings, traffic: Traffic) -> None:
        super().__init__(settings, traffic)
        self.tasks = ExitStack()

    def identify(self) -> Identity:
        with self.calling("identify itself"):
            device = self.library.system.Device(self.settings.address)
            return Identity(f"NI {device.product_type}", f"{device.serial_num:X}")

    def rate_for(self, top_hz: float) -> float:
        reached = [rate for rate in RATES_HZ if rate <= self.settings.max_rate_hz]
        return min(super().rate_for(top_hz), max(reached, default=float(self.settings.max_rate_hz)))

    def enable(self) -> None:
        self._rest(dict(zip(self.outputs, self.volts[:, 0].tolist(), strict=True)))

    def arm(self, ranges_v: Mapping[int, tuple[float, float]], duration_s: float, rate_hz: float) -> None:
        device, points = self.settings.address, self.volts.shape[1]
        self.inputs = list(ranges_v)
        with self.calling(f"arm {points} samples at {self.rate_hz:g} S/s"):
            self.writer = self._output_task(self.tasks, self.outputs)
            self.reader = self.tasks.enter_context(self.library.Task())
            mode = self.library.constants.TerminalConfiguration[self.settings.input_mode]
            for n, (low, high) in ranges_v.items():
                reach_v = min(max(-low, high), self.peak_v)
                self.reader.ai_channels.add_ai_voltage_chan(
                    f"{device}/ai{n}", terminal_config=mode, min_val=-reach_v, max_val=reach_v
                )
            for task in (self.writer, self.reader):
                finite = self.library.constants.AcquisitionType.FINITE
                task.timing.cfg_samp_clk_timing(self.rate_hz, sample_mode=finite, samps_per_chan=points)
                if not math.isclose(task.timing.samp_clk_rate, self.rate_hz, rel_tol=1e-6):
                    raise BenchError(f"{device} runs at {task.timing.samp_clk_rate:g} S/s, not {self.rate_hz:g}")
            self.writer.triggers.start_trigger.cfg_dig_edge_start_trig(f"/{device}/ai/StartTrigger")
            self.writer.write(np.squeeze(self.volts.astype(np.float64)), auto_start=False)
            self.writer.start()  # first, to wait for the other's trigger

    def fire(self) -> None:
        with self.calling("start"):
            self.reader.start()

    def fetch(self) -> Record:
        with self.calling("read"), self.tasks:
            volts = np.array(self.reader.read(self.volts.shape[1], timeout=self.timeout_s), np.float32, ndmin=2)
            self.writer.wait_until_done(timeout=self.settings.timeout_s)
        return Record(dict(zip(self.inputs, volts, strict=True)), self.rate_hz, BEFORE_S)

    def make_safe(self) -> None:
        self._rest(dict.fromkeys(self.settings.outputs.values(), 0.0))

    def _rest(self, volts: Mapping[int, float]) -> None:
        """An output holds its last sample, even once its task is closed."""
        with self.calling(f"rest at {dict(volts)} V"), ExitStack() as stack:
            self.tasks.close()
            levels = list(volts.values())
            self._output_task(stack, list(volts)).write(levels if len(levels) > 1 else levels[0], auto_start=True)

    def _output_task(self, stack: ExitStack, outputs: list[int]) -> Any:
        task = stack.enter_context(self.library.Task())
        reach_v = min(self.settings.max_v, self.peak_v)
        for n in outputs:
            task.ao_channels.add_ao_voltage_chan(f"{self.settings.address}/ao{n}", min_val=-reach_v, max_val=reach_v)
        return task


DRIVER = NiDaq
